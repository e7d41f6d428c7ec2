// What any transport on the host's sockets must do. The clock stands still while the network is
// awaited, so no timeout can strike by chance. A call that waited would hang the test.

#pragma once

#include <RungMQBroker.h>
#include <arpa/inet.h>
#include <unistd.h>

#include "rig.h"

#define AWAIT(device, condition)                                                                   \
    while (!(condition))                                                                           \
    ACCEPTED((device).loop()), usleep(200)

// A port on loopback. It refuses connections until listen(), its own or that of a second socket.
struct Listener {
    const int handle = socket(AF_INET, SOCK_STREAM, 0);
    uint16_t port;

    Listener() {
        sockaddr_in address = {};
        address.sin_family = AF_INET;
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        socklen_t size = sizeof address;
        OK(bind(handle, reinterpret_cast<sockaddr *>(&address), size));
        const int yes = 1;
        OK(setsockopt(handle, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes));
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

// `listener` is for the port of `reserved`.
inline void a_broker_serves_a_device_past_a_peer_that_reads_nothing(rungmq::Listener &listener,
                                                                    rungmq::Transport &network,
                                                                    const Listener &reserved) {
    static rungmq::Broker<2> broker;
    static std::string peer;
    static int echoes;
    auto note = [](const rungmq_broker_notice &it) { peer.assign(it.who.peer, it.who.peer_len); };
    ACCEPTED(broker.begin(listener, rungmq::BrokerConfig().allowAnonymous().onNotice(note)));
    ACCEPTED(broker.loop());

    const Listener deaf;
    const sockaddr_in port = {AF_INET, htons(reserved.port), {htonl(INADDR_LOOPBACK)}, {}};
    OK(connect(deaf.handle, reinterpret_cast<const sockaddr *>(&port), sizeof port));
    const char hello[] = "\x10\x0D\0\4MQTT\4\2\0\0\0\1d\x82\6\0\1\0\1f\0";
    EQUAL(write(deaf.handle, hello, sizeof hello - 1), sizeof hello - 1);
    AWAIT(broker, broker.status().subscriptions == 1);
    CHECK(peer == "127.0.0.1:" + std::to_string(deaf.port));
    const std::string flood(500, 'x');
    while (broker.status().counters.dropped == 0)
        CHECK(broker.publish("f", flood.c_str()) && broker.loop());

    {
        SocketRig rig(network, "127.0.0.1", reserved.port);
        ACCEPTED(rig.mqtt.on("echo", [](const rungmq::Message &it) { echoes += it.is("hello"); }));
        ACCEPTED(rig.mqtt.publish("echo", "hello", rungmq::Qos2));
        AWAIT(rig.mqtt, broker.loop() && echoes == 1);
    }
    AWAIT(broker, broker.status().clients == 1);
    ACCEPTED(broker.end());
}
