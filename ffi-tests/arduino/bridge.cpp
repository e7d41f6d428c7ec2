// The Bridge class, between two brokers in memory.

#include "rig.h"

using namespace rungmq;

struct RestingWire : Wire {
    uint32_t rest = 0;

    uint32_t restMs() override { return rest; }
};

static unsigned undelivered;

struct Site {
    Wire local;
    RestingWire upstream;
    Bridge<> bridge;

    Result begin(const Mapping &mapping, const BridgeConfig &config = BridgeConfig()) {
        const Mapping mappings[] = {mapping};
        return bridge.begin(local, IPAddress(10, 0, 0, 1), upstream, F("hq"), "site7", mappings,
                            config);
    }

    void pass(int ms) {
        for (; ms > 0; ms--, virtualMs++)
            ACCEPTED(bridge.loop());
    }
};

static void messages_cross_under_their_other_prefix() {
    Site site;
    ACCEPTED(site.begin(Mapping("#", Direction::Both, Retained::Keep).prefixes("line/", "7/"),
                        BridgeConfig().port(Side::Upstream, 8883)));
    ACCEPTED(site.bridge.setCredentials(Side::Upstream, "site", F("token")));
    site.bridge.onEvent([](const rungmq_bridge_event &event) {
        undelivered += event.kind == RUNGMQ_BRIDGE_EVENT_UNDELIVERED;
    });
    site.pass(20);
    CHECK(site.local.host == "10.0.0.1" && site.local.port == 1883 && site.upstream.port == 8883);
    CHECK(has(site.upstream.broker.connects.at(0), "token"));

    site.local.broker.deliver("line/level", std::string(4000, 'x'), true);
    site.upstream.broker.deliver("7/order", "start");
    site.upstream.broker.deliver("7/image", std::string(5000, 'x'));
    site.pass(50);
    const Broker::Publish &level = site.upstream.broker.published.at(0);
    CHECK(level.topic == "7/level" && level.payload == std::string(4000, 'x') && level.isRetained);
    CHECK(site.local.broker.published.at(0).topic == "line/order");
    CHECK(undelivered == 1 && site.bridge.status().inbound.dropped == 1);

    ACCEPTED(site.bridge.finish(1000));
    site.pass(20);
    CHECK(site.bridge.isIdle() && site.upstream.broker.sawDisconnect);
}

static void a_transport_that_asks_for_a_rest_gets_it() {
    Site site;
    site.upstream.rest = 100;
    ACCEPTED(site.begin(Mapping("a", Direction::Out, Retained::Strip)));
    site.pass(50);
    site.upstream.rest = 0;
    CHECK(site.bridge.isConnected(Side::Local) && site.upstream.broker.dials == 0);
    site.pass(100);
    CHECK(site.bridge.isConnected(Side::Upstream));
}

static void calls_out_of_turn_and_faulty_mappings_are_refused() {
    Site site;
    const Mapping both("a", Direction::Both, Retained::Keep);
    DENIED(site.bridge.loop(), BAD_HANDLE);
    DENIED(site.begin(both, BridgeConfig(rungmq_mqtt311())), MAPPING_LOOPS);
    DENIED(site.begin(Mapping(both).upToQos(3)), INVALID_ARGUMENT);
    ACCEPTED(site.begin(both));
    DENIED(site.begin(both), NOT_NOW);
    ACCEPTED(site.bridge.end());
    CHECK(!site.bridge.handle() && !site.bridge.isConnected(Side::Local));
    ACCEPTED(site.begin(both, BridgeConfig().discardRefused()));
}

int main() {
    RUN(messages_cross_under_their_other_prefix)();
    RUN(a_transport_that_asks_for_a_rest_gets_it)();
    RUN(calls_out_of_turn_and_faulty_mappings_are_refused)();
}
