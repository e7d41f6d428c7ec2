// The lwIP transport on the host's sockets, against the mosquitto whose port is the argument.

#include <RungMQLwip.h>

#include <functional>
#include <thread>

#include "sockets.h"

using std::string;

namespace {

netif wifi;
rungmq::LwipTransport network;
uint16_t brokerPort;

const std::thread::id sketch = std::this_thread::get_id();
int fullMailboxes;
bool isResolverSlow;
std::function<void()> lateAnswer;

int openDescriptors() {
    int count = 0;
    for (int descriptor = 0; descriptor < 64; descriptor++)
        count += fcntl(descriptor, F_GETFD) != -1;
    return count;
}

void before_wifi_has_begun_nothing_is_reachable() {
    EQUAL(SocketRig(network, "127.0.0.1", brokerPort).fault(), RUNGMQ_FAULT_UNREACHABLE);
    netif_list = &wifi;
}

void an_address_a_name_and_a_cached_name_all_connect() {
    fullMailboxes = 3;
    for (const char *host : {"127.0.0.1", "broker.example", "cached.example"})
        messages_make_the_round_trip(network, host, brokerPort);
}

void an_unknown_name_and_a_refusal_are_named() {
    EQUAL(SocketRig(network, "nobody.example", brokerPort).fault(), RUNGMQ_FAULT_NAME_NOT_FOUND);
    Listener closed;
    EQUAL(SocketRig(network, "127.0.0.1", closed.port).fault(), RUNGMQ_FAULT_LINK_REFUSED);
}

void a_late_answer_is_not_taken_for_that_of_the_next_name() {
    isResolverSlow = true;
    EQUAL(SocketRig(network, "broker.example", brokerPort).timeout(), RUNGMQ_FAULT_LOOKUP_TIMEOUT);
    isResolverSlow = false;
    SocketRig rig(network, "nobody.example", brokerPort);
    pass(rig.mqtt, 10);
    std::thread(lateAnswer).join();
    EQUAL(rig.fault(), RUNGMQ_FAULT_NAME_NOT_FOUND);
}

void a_stalled_connect_is_named() {
    // Linux ignores a SYN while the listener's queue is full.
    Listener listener;
    OK(listen(listener.handle, 0));
    rungmq::LwipTransport first;
    OK(first.open("127.0.0.1", listener.port));
    fd_set queued;
    FD_ZERO(&queued);
    FD_SET(listener.handle, &queued);
    CHECK(first.pollOpen() > 0 &&
          select(listener.handle + 1, &queued, nullptr, nullptr, nullptr) == 1);
    EQUAL(SocketRig(network, "127.0.0.1", listener.port).timeout(), RUNGMQ_FAULT_CONNECT_TIMEOUT);
    first.close();
}

} // namespace

netif *netif_list;

err_t tcpip_try_callback(void (*function)(void *), void *context) {
    CHECK(netif_list);
    if (fullMailboxes > 0)
        return fullMailboxes--, ERR_MEM;
    std::thread(function, context).join();
    return ERR_OK;
}

err_t dns_gethostbyname_addrtype(const char *name, ip_addr_t *cached, dns_found_callback found,
                                 void *context, uint8_t) {
    CHECK(std::this_thread::get_id() != sketch);
    static const ip_addr_t loopback = {htonl(INADDR_LOOPBACK)};
    if (name == string("cached.example"))
        return *cached = loopback, ERR_OK;
    const ip_addr_t *address = name == string("broker.example") ? &loopback : nullptr;
    const auto answer = [=] { found("", address, context); };
    if (isResolverSlow)
        lateAnswer = answer;
    else
        std::thread(answer).detach();
    return ERR_INPROGRESS;
}

int main(int, char **arguments) {
    brokerPort = atoi(arguments[1]);
    const int inherited = openDescriptors();
    RUN(before_wifi_has_begun_nothing_is_reachable)();
    RUN(an_address_a_name_and_a_cached_name_all_connect)();
    RUN(an_unknown_name_and_a_refusal_are_named)();
    RUN(a_late_answer_is_not_taken_for_that_of_the_next_name)();
    RUN(a_stalled_connect_is_named)();
    RUN(a_peer_that_reads_nothing_stalls_no_write_and_its_close_is_seen)(network);
    EQUAL(openDescriptors(), inherited);

    const Listener reserved;
    rungmq::LwipListener listener(reserved.port, {127, 0, 0, 1});
    RUN(a_broker_serves_a_device_past_a_peer_that_reads_nothing)(listener, network, reserved);
}
