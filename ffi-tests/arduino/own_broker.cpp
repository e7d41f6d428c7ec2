// The Broker class, on a stock server whose Clients lead to Devices in the same program.

#include <RungMQBroker.h>

#include <deque>
#include <memory>

#include "rig.h"

using std::string;

namespace {

struct Pipe {
    string up, down;
    bool isOpen = true;
};

// As in the Arduino libraries, a copy stands for the same connection.
struct PipeClient : Client {
    std::shared_ptr<Pipe> pipe;

    explicit operator bool() const { return bool(pipe); }
    IPAddress remoteIP() { return {192, 0, 2, 7}; }
    uint16_t remotePort() { return 49152; }

    int connect(const char *, uint16_t) override { return 0; }
    size_t write(uint8_t byte) override { return write(&byte, 1); }
    int availableForWrite() override { return 40 - pipe->down.size(); }
    int available() override { return pipe->up.size(); }
    uint8_t connected() override { return pipe->isOpen; }
    void stop() override { virtualMs += 5, pipe->isOpen = false, pipe.reset(); }

    size_t write(const uint8_t *bytes, size_t size) override {
        // A real one would wait for room.
        CHECK(size <= size_t(availableForWrite()));
        return pipe->down.append(bytes, bytes + size), size;
    }

    int read(uint8_t *buffer, size_t size) override {
        size = pipe->up.copy(reinterpret_cast<char *>(buffer), size);
        return pipe->up.erase(0, size), size;
    }
};

struct PipeServer {
    std::deque<std::shared_ptr<Pipe>> callers;

    PipeClient accept() {
        PipeClient client;
        if (!callers.empty())
            client.pipe = callers.front(), callers.pop_front();
        return client;
    }
} server;

struct Station : rungmq::Transport {
    std::shared_ptr<Pipe> pipe;
    rungmq::Device<> mqtt;

    Station(const char *id, const char *user, const char *password) {
        ACCEPTED(mqtt.begin(*this, "panel", id));
        ACCEPTED(mqtt.setCredentials(user, password));
    }

    int32_t open(const char *, uint16_t) override {
        return server.callers.push_back(pipe = std::make_shared<Pipe>()), 0;
    }

    ptrdiff_t receive(uint8_t *buffer, size_t size) override {
        size = pipe->down.copy(reinterpret_cast<char *>(buffer), size);
        pipe->down.erase(0, size);
        return size || pipe->isOpen ? ptrdiff_t(size) : ptrdiff_t(RUNGMQ_LINK_ERROR_CLOSED);
    }

    ptrdiff_t transmit(const uint8_t *bytes, size_t size) override {
        return pipe->up.append(bytes, bytes + size), size;
    }

    int32_t pollOpen() override { return RUNGMQ_STAGE_OPEN; }
    int32_t pollShutdown() override { return 1; }
    void close() override { pipe->isOpen = false; }
};

rungmq::ServerListener<PipeServer> listener(server);
rungmq::Broker<> broker;
string heard;

void hear(const rungmq::Message &it) { heard += it.topic() + string("=") + it.payload() + ";"; }

void settle(Station &one, Station &other) {
    for (int i = 0; i < 60; i++, virtualMs++)
        CHECK(one.mqtt.loop() && other.mqtt.loop() && broker.loop());
}

void it_begins_only_with_a_choice_about_who_may_connect() {
    for (const rungmq::BrokerResult result :
         {broker.loop(), broker.publish("a", "b"), broker.subscribe("a"), broker.unsubscribe("a"),
          broker.endSession("a"), broker.end()})
        DENIED(result, BAD_HANDLE);
    const rungmq::BrokerResult result = broker.begin(listener, rungmq::BrokerConfig());
    CHECK(result.code() == RUNGMQ_BROKER_ERROR_OPEN_TO_ANYONE && has(result.text(), "anonymous"));

    const rungmq::BrokerConfig open = rungmq::BrokerConfig().allowAnonymous();
    rungmq::ServerListener<PipeServer, 9> narrow(server);
    EQUAL(broker.begin(narrow, open).code(), RUNGMQ_BROKER_ERROR_INVALID_LIMITS);
    ACCEPTED(broker.begin(listener, open));
    DENIED(broker.begin(listener, open), NOT_NOW);
    ACCEPTED(broker.end());

    static rungmq::Broker<1, 64, 0, 0, 3> least;
    static rungmq::Broker<8, 8192, 500, 300, 200> large;
    CHECK(least.begin(listener, open) && large.begin(listener, open));
}

void the_sketch_and_its_clients_hear_each_other() {
    ACCEPTED(broker.begin(listener, rungmq::BrokerConfig().allowAnonymous()));
    broker.onMessage([](const rungmq::Message &message) {
        int number;
        if (message.parse(number))
            ACCEPTED(broker.publish("twice", 2 * number, rungmq::Qos2));
        DENIED(broker.loop(), NESTED);
        hear(message);
    });
    ACCEPTED(broker.subscribe("once"));
    ACCEPTED(broker.publish(F("kept"), String("old"), rungmq::Retain));
    rungmq::Draft<2> draft;
    draft.print("too long");
    DENIED(broker.publish("kept", draft), TOO_LARGE);

    Station one("one", nullptr, nullptr), two("two", nullptr, nullptr);
    CHECK(two.mqtt.on("kept", hear) && two.mqtt.on("twice", hear));
    settle(one, two);
    ACCEPTED(one.mqtt.publish("once", 21, rungmq::Qos1));
    settle(one, two);
    CHECK(heard == "kept=old;once=21;twice=42;");

    const string longest(512 - strlen("once"), 'x');
    heard.clear();
    ACCEPTED(broker.publish("once", longest.c_str()));
    CHECK(!broker.publish("once", (longest + "x").c_str()));
    ACCEPTED(broker.unsubscribe("once"));
    ACCEPTED(broker.endSession("one"));
    settle(one, two);
    CHECK(heard == "once=" + longest + ";" && broker.status().clients == 1);
    ACCEPTED(broker.end());
    EQUAL(listener.blockedMs(), 2 * 5);
}

void handlers_decide_who_connects_and_what_they_may_do() {
    static string peer;
    auto onLogin = [](const rungmq::Login &it) { return it.is("ann", "1") || it.is("bob", "2"); };
    auto onAccess = [](const rungmq::Access &it) {
        return it.isPublish() ? it.isBy("ann") : it.isSubscribe() || it.matches("open/#");
    };
    auto onNotice = [](const rungmq_broker_notice &it) {
        peer.assign(it.who.peer, it.who.peer_len);
    };
    ACCEPTED(broker.begin(
        listener,
        rungmq::BrokerConfig().authenticate(onLogin).authorize(onAccess).onNotice(onNotice)));
    Station ann("a", "ann", "1"), bob("b", "bob", "2"), eve("e", "ann", "2");
    ACCEPTED(bob.mqtt.on("#", hear));
    settle(bob, eve);
    CHECK(bob.mqtt.isConnected() && eve.mqtt.status().reason_code == 0x87);
    CHECK(peer == "192.0.2.7:49152");

    heard.clear();
    CHECK(ann.mqtt.publish("open/a", "1") && ann.mqtt.publish("shut", "2"));
    ACCEPTED(bob.mqtt.publish("open/b", "3"));
    settle(ann, bob);
    CHECK(heard == "open/a=1;");
    ACCEPTED(broker.end());
}

} // namespace

int main() {
    RUN(it_begins_only_with_a_choice_about_who_may_connect)();
    RUN(the_sketch_and_its_clients_hear_each_other)();
    RUN(handlers_decide_who_connects_and_what_they_may_do)();
}
