// What any transport on the host's sockets must do. The clock stands still while the network is
// awaited, so no timeout can strike by chance. A call that waited would hang the test.

#pragma once

#include <arpa/inet.h>
#include <unistd.h>

#include "rig.h"

#define AWAIT(device, condition)                                                                   \
    while (!(condition))                                                                           \
    ACCEPTED((device).loop()), usleep(200)

// A port on loopback. It refuses connections until listen().
struct Listener {
    const int handle = socket(AF_INET, SOCK_STREAM, 0);
    uint16_t port;

    Listener() {
        sockaddr_in address = {};
        address.sin_family = AF_INET;
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        socklen_t size = sizeof address;
        OK(bind(handle, reinterpret_cast<sockaddr *>(&address), size));
        OK(getsockname(handle, reinterpret_cast<sockaddr *>(&address), &size));
        port = ntohs(address.sin_port);
    }

    ~Listener() { close(handle); }
};

struct SocketRig {
    rungmq::Device<> mqtt;

    SocketRig(rungmq::Transport &network, const char *host, uint16_t port) {
        ACCEPTED(mqtt.begin(network, host, "sockets", rungmq::Config().port(port)));
    }

    ~SocketRig() { ACCEPTED(mqtt.end()); }

    rungmq_fault fault() {
        AWAIT(mqtt, mqtt.status().fault);
        return mqtt.status().fault;
    }

    rungmq_fault timeout() {
        pass(mqtt, 14000);
        EQUAL(mqtt.status().fault, RUNGMQ_FAULT_NONE);
        pass(mqtt, 1500);
        return mqtt.status().fault;
    }
};

inline void messages_make_the_round_trip(rungmq::Transport &network, const char *host,
                                         uint16_t port) {
    static int echoes;
    echoes = 0;
    SocketRig rig(network, host, port);
    ACCEPTED(rig.mqtt.on("echo", [](const rungmq::Message &it) { echoes += it.is("hello"); }));
    for (const rungmq::Flags qos : {rungmq::Qos0, rungmq::Qos1, rungmq::Qos2})
        ACCEPTED(rig.mqtt.publish("echo", "hello", qos));
    AWAIT(rig.mqtt, echoes == 3);
    ACCEPTED(rig.mqtt.finish(1000));
    AWAIT(rig.mqtt, rig.mqtt.isIdle());
    CHECK(rig.mqtt.isSafeToSleep() && rig.mqtt.status().fault == RUNGMQ_FAULT_NONE);
}

inline void
a_peer_that_reads_nothing_stalls_no_write_and_its_close_is_seen(rungmq::Transport &network) {
    Listener listener;
    OK(listen(listener.handle, 1));
    OK(network.open("127.0.0.1", listener.port));
    while (const int32_t stage = network.pollOpen())
        CHECK(stage > 0), usleep(200);

    static uint8_t bytes[8192];
    EQUAL(network.receive(bytes, sizeof bytes), 0);
    while (const ptrdiff_t count = network.transmit(bytes, sizeof bytes))
        CHECK(count > 0);

    close(accept(listener.handle, nullptr, nullptr));
    ptrdiff_t result;
    while ((result = network.receive(bytes, sizeof bytes)) == 0)
        usleep(200);
    EQUAL(result, RUNGMQ_LINK_ERROR_CLOSED);
    EQUAL(network.transmit(bytes, 1), RUNGMQ_LINK_ERROR_CLOSED);
    network.close();
}
