// The transport over a stock Client, whose waits move the virtual clock.

#include "rig.h"

using std::string;

namespace {

struct SlowClient : Client {
    Broker broker;
    uint32_t connectMs = 0, writeMs = 0, stopMs = 0;
    // Below 0, availableForWrite() is left as Print has it.
    int room = -1;
    size_t largestWrite = 0;
    int failure = 0;

    int connect(const char *, uint16_t) override {
        virtualMs += connectMs;
        return broker.dial() == Peer::Answer::Accepts ? 1 : failure;
    }

    size_t write(uint8_t byte) override { return write(&byte, 1); }

    size_t write(const uint8_t *bytes, size_t size) override {
        // A real one would wait for room.
        CHECK(room < 0 || size <= size_t(room));
        virtualMs += writeMs;
        largestWrite = std::max(largestWrite, size);
        broker.send(string(bytes, bytes + size));
        return size;
    }

    int availableForWrite() override { return room < 0 ? Print::availableForWrite() : room; }
    int available() override { return broker.waiting(); }

    int read(uint8_t *buffer, size_t size) override {
        CHECK(size <= broker.waiting());
        return broker.receive(size).copy(reinterpret_cast<char *>(buffer), size);
    }

    void stop() override { virtualMs += stopMs, broker.hangUp(); }
    uint8_t connected() override { return broker.isOpen && !broker.hasClosed(); }
};

struct ClientRig {
    SlowClient client;
    Broker &broker = client.broker;
    rungmq::ClientTransport network{client};
    rungmq::Device<> mqtt;

    ClientRig() { ACCEPTED(mqtt.begin(network, "broker", "rig")); }

    void run(uint32_t ms) {
        for (const uint64_t end = virtualMs + ms; virtualMs < end; virtualMs++)
            ACCEPTED(mqtt.loop());
    }
};

void a_connect_that_takes_five_seconds_is_reported_and_rationed() {
    ClientRig rig;
    rig.client.connectMs = 5000;
    rig.broker.answer = Peer::Answer::Silent;
    rig.run(49000);
    EQUAL(rig.broker.dials, 1);
    EQUAL(rig.network.connectMs(), 5000);
    EQUAL(rig.mqtt.status().max_poll_us, 5000000);
    EQUAL(rig.mqtt.status().fault, RUNGMQ_FAULT_LINK_FAILED);
    CHECK(has(statusOf(rig.mqtt), "microseconds: 5000000"));

    rig.run(551000);
    CHECK(rig.broker.dials >= 8);
    EQUAL(rig.network.blockedMs(), rig.broker.dials * 5000);
    CHECK(rig.network.blockedMs() <= 600000 / 10);

    rig.broker.answer = Peer::Answer::Accepts;
    rig.run(70000);
    CHECK(rig.mqtt.isConnected());
}

void a_slow_handshake_with_a_broker_that_hangs_up_is_rationed_too() {
    ClientRig rig;
    rig.client.connectMs = 5000;
    rig.broker.highestVersion = 0;
    rig.run(55000);
    EQUAL(rig.broker.dials, 2);
}

void falling_back_at_the_start_is_not_held_up() {
    ClientRig rig;
    rig.client.connectMs = 2000;
    rig.broker.highestVersion = 4;
    rig.run(4100);
    CHECK(rig.mqtt.isConnected());
    EQUAL(rig.mqtt.status().version, 4);
}

void a_connect_that_outlasts_the_timeout_still_counts() {
    ClientRig rig;
    rig.client.connectMs = 20000;
    rig.run(20100);
    CHECK(rig.mqtt.isConnected());
    EQUAL(rig.mqtt.status().fault, RUNGMQ_FAULT_NONE);
}

void a_negative_answer_to_connect_is_a_failure() {
    ClientRig rig;
    rig.client.failure = -2;
    rig.broker.answer = Peer::Answer::Refuses;
    rig.run(10);
    EQUAL(rig.mqtt.status().fault, RUNGMQ_FAULT_LINK_FAILED);
}

void a_client_that_states_no_room_is_written_to_in_pieces() {
    ClientRig rig;
    const string text(2000, 'x');
    ACCEPTED(rig.mqtt.publish("t", text.c_str(), rungmq::Qos1));
    rig.run(100);
    CHECK(rig.broker.published.at(0).payload == text);
    CHECK(rig.client.largestWrite <= 512);
}

void a_client_that_states_its_room_is_never_given_more() {
    ClientRig rig;
    rig.client.room = 9;
    rig.run(100);
    rig.client.room = 0;
    ACCEPTED(rig.mqtt.publish("tank/level", "a payload of some length"));
    rig.run(1000);
    CHECK(rig.mqtt.isConnected() && rig.broker.published.empty());
    rig.client.room = 9;
    rig.run(100);
    CHECK(rig.broker.published.at(0).payload == "a payload of some length");
}

void waits_in_write_and_stop_are_counted() {
    ClientRig rig;
    rig.run(100);
    rig.client.writeMs = 300, rig.client.stopMs = 1000;
    ACCEPTED(rig.mqtt.finish(5000));
    rig.run(1400);
    CHECK(rig.mqtt.isSafeToSleep());
    EQUAL(rig.network.blockedMs(), 1300);
}

void a_finish_waits_two_seconds_for_the_broker_to_close() {
    ClientRig rig;
    rig.broker.closesAfterDisconnect = false;
    rig.run(100);
    ACCEPTED(rig.mqtt.finish(10000));
    rig.run(1900);
    CHECK(rig.broker.sawDisconnect && !rig.mqtt.isSafeToSleep());
    rig.run(200);
    CHECK(rig.mqtt.isSafeToSleep());
}

void a_close_is_noticed_after_the_last_message() {
    ClientRig rig;
    rig.run(100);
    rig.broker.deliver("t", "last words");
    rig.broker.close();
    rig.run(10);
    EQUAL(rig.mqtt.status().received, 1);
    EQUAL(rig.mqtt.status().fault, RUNGMQ_FAULT_LINK_CLOSED);
}

} // namespace

int main() {
    RUN(a_connect_that_takes_five_seconds_is_reported_and_rationed)();
    RUN(a_slow_handshake_with_a_broker_that_hangs_up_is_rationed_too)();
    RUN(falling_back_at_the_start_is_not_held_up)();
    RUN(a_connect_that_outlasts_the_timeout_still_counts)();
    RUN(a_negative_answer_to_connect_is_a_failure)();
    RUN(a_client_that_states_no_room_is_written_to_in_pieces)();
    RUN(a_client_that_states_its_room_is_never_given_more)();
    RUN(waits_in_write_and_stop_are_counted)();
    RUN(a_finish_waits_two_seconds_for_the_broker_to_close)();
    RUN(a_close_is_noticed_after_the_last_message)();
}
