// The Mbed transport on the host's threads and sockets, against the mosquitto whose port is the
// argument.

#include <RungMQMbed.h>

#include <atomic>

#include "sockets.h"

using std::string;

namespace {

NetworkInterface ethernet;
// Its thread outlives main().
rungmq::MbedTransport &network = *new rungmq::MbedTransport;
uint16_t brokerPort;

const std::thread::id sketch = std::this_thread::get_id();
std::atomic<bool> isUp{false}, isStalled{false};
std::atomic<const char *> stallAt{""};

void without_a_network_nothing_is_reachable() {
    EQUAL(SocketRig(network, "127.0.0.1", brokerPort).fault(), RUNGMQ_FAULT_UNREACHABLE);
    network.begin(&ethernet);
    EQUAL(SocketRig(network, "127.0.0.1", brokerPort).fault(), RUNGMQ_FAULT_UNREACHABLE);
    isUp = true;
}

void an_unknown_name_and_a_refusal_are_faults() {
    EQUAL(SocketRig(network, "nobody.example", brokerPort).fault(), RUNGMQ_FAULT_NAME_NOT_FOUND);
    Listener closed;
    EQUAL(SocketRig(network, "127.0.0.1", closed.port).fault(), RUNGMQ_FAULT_LINK_FAILED);
}

void a_stall_is_named_and_its_late_end_is_not_taken_for_the_next_attempt() {
    for (const char *stage : {"look-up", "connect"}) {
        stallAt = stage;
        {
            SocketRig rig(network, "broker.example", brokerPort);
            AWAIT(rig.mqtt, isStalled);
            EQUAL(rig.timeout(),
                  *stage == 'l' ? RUNGMQ_FAULT_LOOKUP_TIMEOUT : RUNGMQ_FAULT_CONNECT_TIMEOUT);
        }
        SocketRig next(network, "nobody.example", brokerPort);
        pass(next.mqtt, 10);
        stallAt = "";
        EQUAL(next.fault(), RUNGMQ_FAULT_NAME_NOT_FOUND);
    }
}

void a_finish_waits_for_the_close_but_loop_does_not() {
    SocketRig rig(network, "broker.example", brokerPort);
    AWAIT(rig.mqtt, rig.mqtt.isConnected());
    stallAt = "close";
    ACCEPTED(rig.mqtt.finish(5000));
    AWAIT(rig.mqtt, isStalled);
    pass(rig.mqtt, 1000);
    uint8_t byte = 0;
    CHECK(network.receive(&byte, 1) == 0 && network.transmit(&byte, 1) == 0);
    CHECK(!rig.mqtt.isSafeToSleep());
    stallAt = "";
    AWAIT(rig.mqtt, rig.mqtt.isSafeToSleep());
}

} // namespace

void mayWait(const char *what) {
    CHECK(std::this_thread::get_id() != sketch);
    while ((isStalled = string(what) == stallAt.load()))
        usleep(200);
}

nsapi_connection_status_t NetworkInterface::get_connection_status() {
    return isUp ? NSAPI_STATUS_GLOBAL_UP : NSAPI_STATUS_DISCONNECTED;
}

nsapi_error_t NetworkInterface::gethostbyname(const char *name, SocketAddress *address) {
    mayWait("look-up");
    address->native.sin_family = AF_INET;
    address->native.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return name == string("nobody.example") ? NSAPI_ERROR_DNS_FAILURE : NSAPI_ERROR_OK;
}

int main(int, char **arguments) {
    brokerPort = atoi(arguments[1]);
    RUN(without_a_network_nothing_is_reachable)();
    RUN(messages_make_the_round_trip)(network, "broker.example", brokerPort);
    RUN(an_unknown_name_and_a_refusal_are_faults)();
    RUN(a_stall_is_named_and_its_late_end_is_not_taken_for_the_next_attempt)();
    RUN(a_finish_waits_for_the_close_but_loop_does_not)();
    RUN(a_peer_that_reads_nothing_stalls_no_write_and_its_close_is_seen)(network);

    const Listener reserved;
    static rungmq::MbedListener &listener = *new rungmq::MbedListener(reserved.port);
    listener.begin(&ethernet);
    RUN(a_broker_serves_a_device_past_a_peer_that_reads_nothing)(listener, network, reserved);
}
