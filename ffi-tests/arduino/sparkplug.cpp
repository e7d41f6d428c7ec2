// A Sparkplug node, its history and a host. Each has a scripted broker, and a relay joins the two.

#include <RungMQSparkplug.h>

#include "rig.h"

using std::string;

namespace {

const uint64_t Epoch = 1800000000000;

struct Edge : Rig {
    rungmq::SparkplugNode<6> node{mqtt};
    rungmq::SparkplugDevice pump;
    rungmq::Metric<float> level;
    rungmq::Metric<int16_t> speed;
    rungmq::Metric<char[8]> mode;
    int16_t rpm = 5;

    Edge() {
        ACCEPTED(node.firstBdSeq(3).begin(F("Plant"), String("Tank")));
        ACCEPTED(node.add(level.named("Level").unit(F("m")).deadband(0.5)));
        ACCEPTED(node.add(pump, "Pump"));
        ACCEPTED(node.add(speed.named("Speed").of(pump).boundTo(rpm).onWrite(limit)));
        ACCEPTED(node.add(mode.named("Mode").writable().maxAge(1000)));
    }

    static void limit(int16_t wanted) {
        Edge &edge = static_cast<Edge &>(*current);
        EQUAL(edge.rpm, wanted);
        edge.rpm = wanted > 100 ? 100 : wanted;
    }
};

using PanelRig = RigOf<rungmq::Device<1024>>;

struct Panel : PanelRig {
    rungmq::SparkplugHost<16> host{mqtt};
    rungmq::Watch<float> level;
    rungmq::Watch<int16_t> speed;
    rungmq::Watch<char[8]> mode;
    std::vector<float> levels, history;
    std::vector<uint64_t> historyTimes;

    Panel() {
        ACCEPTED(host.begin("Panel", "Plant"));
        ACCEPTED(host.setTime(Epoch + virtualMs));
        ACCEPTED(host.add(level.named("Level").of("Plant", "Tank").onValue(onLevel)));
        ACCEPTED(host.add(speed.named("Speed").of(F("Plant"), String("Tank"), "Pump")));
        ACCEPTED(host.add(mode.named("Mode").of("Plant", "Tank")));
        host.onNotice(onNotice);
    }

    static Panel &self() { return static_cast<Panel &>(*current); }

    static void onLevel(float metres) {
        self().levels.push_back(metres);
        if (metres > 9)
            ACCEPTED(self().speed.write(0));
    }

    static void onNotice(const rungmq_spb_notice &notice) {
        float metres;
        if (notice.metric && notice.metric->is_historical &&
            !rungmq_spb_value_get(&notice.metric->value, RUNGMQ_SPB_TYPE_FLOAT, &metres, 4)) {
            self().history.push_back(metres);
            self().historyTimes.push_back(notice.metric->timestamp_ms);
        }
    }
};

void relay(Broker &from, Broker &to) {
    for (const Broker::Publish &message : from.published) {
        if (to.isOpen)
            to.deliver(message.topic, message.payload);
    }
    from.published.clear();
}

void run(Edge &edge, Panel &panel, uint32_t ms = 50) {
    for (; ms > 0; ms--) {
        pass(edge.mqtt, 1);
        ACCEPTED(panel.mqtt.loop());
        relay(edge.broker, panel.broker), relay(panel.broker, edge.broker);
    }
}

template <typename Role> string reportOf(const Role &role) {
    rungmq::Draft<400> report;
    role.printStatus(report);
    return string(report.data(), report.data() + report.size());
}

void a_node_is_born_once_it_has_the_time_and_its_host() {
    Edge edge;
    ACCEPTED(edge.node.followHost("Panel"));
    DENIED(edge.node.setTime(1000), INVALID_ARGUMENT);
    edge.settle();
    CHECK(has(reportOf(edge.node), "wall clock has not been set"));
    ACCEPTED(edge.node.setTime(Epoch + virtualMs));
    edge.settle();
    CHECK(has(reportOf(edge.node), "primary host is not online") && edge.broker.published.empty());

    Panel panel;
    run(edge, panel);
    CHECK(edge.node.isOnline() && panel.host.isOnline() && edge.node.status().bd_seq == 3);
    CHECK(has(reportOf(panel.host), "Nodes online: 1"));
    float metres = -1;
    DENIED(panel.level.read(metres).result, NOT_FOUND);
    CHECK(metres == -1 && panel.levels.empty());
    const uint32_t births = edge.node.status().births;
    ACCEPTED(edge.node.rebirth());
    run(edge, panel);
    EQUAL(edge.node.status().births, births + 1);
}

struct Plant {
    Edge edge;
    Panel panel;

    Plant() {
        ACCEPTED(edge.node.setTime(Epoch + virtualMs));
        ACCEPTED(edge.level.set(1));
        run();
        // The host may have asked for a second birth.
        EQUAL(panel.levels.at(0), 1);
        panel.levels.resize(1);
    }

    void run() { ::run(edge, panel); }
};

void values_go_up_past_their_deadbands_with_their_qualities() {
    Plant plant;
    Edge &edge = plant.edge;
    Panel &panel = plant.panel;
    for (float metres : {1.25f, 2.0f, 2.25f}) {
        ACCEPTED(edge.level.set(metres));
        plant.run();
    }
    CHECK(panel.levels == std::vector<float>({1, 2}));

    float metres;
    ACCEPTED(edge.level.set(3, RUNGMQ_SPB_QUALITY_BAD, Epoch));
    plant.run();
    const rungmq::Reading bad = panel.level.read(metres);
    CHECK(!bad && bad.isNew && bad.quality == RUNGMQ_SPB_QUALITY_BAD && bad.utcMs == Epoch);
    CHECK(metres == 3 && !panel.level.read(metres).isNew && panel.levels.size() == 2);
    ACCEPTED(edge.level.set({}, RUNGMQ_SPB_QUALITY_GOOD));
    plant.run();
    DENIED(panel.level.read(metres).result, NOT_FOUND);

    int16_t rpm;
    edge.rpm = -7;
    plant.run();
    CHECK(panel.speed.read(rpm) && rpm == -7);
    ACCEPTED(edge.pump.setOnline(false));
    plant.run();
    EQUAL(panel.speed.read(rpm).quality, RUNGMQ_SPB_QUALITY_STALE);
    DENIED(panel.speed.write(1), NOT_NOW);
}

void commands_reach_a_variable_a_handler_or_a_read() {
    Plant plant;
    Edge &edge = plant.edge;
    Panel &panel = plant.panel;
    int16_t rpm;
    // The second is answered too, though it changes nothing.
    for (int round = 0; round < 2; round++) {
        ACCEPTED(panel.speed.write(3000));
        plant.run();
        CHECK(panel.speed.read(rpm).isNew && rpm == 100);
    }
    ACCEPTED(edge.level.set(10));
    plant.run();
    EQUAL(edge.rpm, 0);

    char text[8] = "";
    ACCEPTED(panel.mode.write(F("auto")));
    plant.run();
    CHECK(!panel.mode.read(text) && edge.mode.read(text).is_new && text == string("auto"));
    ACCEPTED(edge.mode.set("manual"));
    ::run(edge, panel, 1000);
    CHECK(edge.mode.read(text).is_stale && panel.mode.read(text) && text == string("manual"));

    ACCEPTED(panel.level.write(4));
    plant.run();
    CHECK(has(reportOf(edge.node), "does not take commands"));
}

void a_finish_sends_the_last_value_and_the_death() {
    Plant plant;
    Edge &edge = plant.edge;
    int16_t rpm;
    for (int round = 0; round < 2; round++) {
        edge.rpm = 40 + round;
        ACCEPTED(edge.mqtt.finish(1000));
        plant.run();
        CHECK(edge.mqtt.isSafeToSleep() && edge.broker.sawDisconnect);
        CHECK(!plant.panel.speed.read(rpm) && rpm == 40 + round);
        ACCEPTED(edge.mqtt.connect());
        plant.run();
        CHECK(plant.panel.speed.read(rpm));
    }
    ACCEPTED(plant.panel.mqtt.finish(1000));
    UNTIL(plant.panel.mqtt, plant.panel.mqtt.isIdle());
    CHECK(has(plant.panel.broker.published.back().payload, "\"online\":false"));

    edge.broker.answer = Peer::Answer::Refuses;
    edge.broker.close();
    const uint64_t from = virtualMs;
    ACCEPTED(edge.mqtt.finish(1000));
    UNTIL(edge.mqtt, edge.mqtt.isIdle());
    CHECK(virtualMs - from <= 1000);
}

void misuse_is_refused_by_name() {
    Plant plant;
    Edge &edge = plant.edge;
    rungmq::Metric<float> spare;
    rungmq::SparkplugDevice stranger;
    EQUAL(spare.set(1).code(), rungmq::NotBegun);
    EQUAL(stranger.setOnline(true).code(), rungmq::NotBegun);
    DENIED(edge.node.begin("Plant", "Tank"), NOT_NOW);
    DENIED(edge.mqtt.setWill("status", "gone"), NOT_NOW);
    DENIED(edge.node.add(edge.speed.named("Again")), NOT_NOW);
    DENIED(edge.node.add(spare.named("Level")), NAME_TAKEN);
    DENIED(edge.node.add(spare.named("Spare").of(stranger)), NOT_FOUND);
    DENIED(edge.node.add(spare.named("Spare").deadband(-1)), INVALID_ARGUMENT);
    ACCEPTED(edge.node.add(spare.named("Spare")));
    DENIED(edge.mode.set("far too long"), TOO_LARGE);
    DENIED(edge.mqtt.lastRefusal(), TOO_LARGE);

    bool truth;
    rungmq::Watch<bool, 20> wrong;
    DENIED(plant.panel.host.add(wrong.named("Level")), INVALID_NAME);
    DENIED(plant.panel.host.add(wrong.named("Levels/A").of("Plant", "Tank")), TOO_LARGE);
    ACCEPTED(plant.panel.host.add(wrong.named("Level").of("Plant", "Tank")));
    DENIED(wrong.read(truth).result, WRONG_TYPE);
    DENIED(plant.panel.mqtt.lastRefusal(), WRONG_TYPE);

    ACCEPTED(edge.mqtt.end());
    ACCEPTED(edge.mqtt.begin(edge.wire, "broker", "rig", rungmq::Config().persistentSession()));
    DENIED(edge.node.begin("Plant", "Tank"), SESSION_NOT_CLEAN);
    ACCEPTED(edge.mqtt.end());
    ACCEPTED(edge.mqtt.begin(edge.wire, "broker", "rig"));
    ACCEPTED(edge.mqtt.setStatusTopic("status"));
    DENIED(edge.node.begin("Plant", "Tank"), NOT_NOW);
    ACCEPTED(edge.mqtt.end());
    ACCEPTED(edge.mqtt.begin(edge.wire, "broker", "rig"));
    ACCEPTED(edge.node.begin("Plant", "Tank"));
    DENIED(edge.mqtt.setStatusTopic("status"), NOT_NOW);
    ACCEPTED(edge.node.add(spare.named("Spare")));
    EQUAL(edge.level.set(1).code(), rungmq::NotBegun);
}

struct Flash : rungmq::Medium {
    uint8_t bytes[4 * 4096];

    Flash() { memset(bytes, 0xFF, sizeof bytes); }
    Geometry begin() override { return {4, 4096, 4}; }
    bool read(uint32_t at, uint8_t *to, size_t size) override {
        return memcpy(to, bytes + at, size);
    }
    bool erase(uint32_t at) override { return memset(bytes + at, 0xFF, 4096); }
    bool program(uint32_t at, const uint8_t *from, size_t size) override {
        return memcpy(bytes + at, from, size);
    }
};

struct Logger : Edge {
    rungmq::Spool<> spool;
    rungmq::SparkplugHistory history{node, spool};

    explicit Logger(Flash &flash) {
        EQUAL(history.begin().code(), rungmq::NotBegun);
        ACCEPTED(spool.begin(flash));
        ACCEPTED(history.perSecond(50).begin());
        DENIED(history.begin(), NOT_NOW);
        ACCEPTED(node.setTime(Epoch + virtualMs));
    }

    void run(Panel &panel, uint32_t ms) {
        for (; ms > 0; ms--)
            ::run(*this, panel, 1), ACCEPTED(spool.service());
    }
};

void samples_outlive_an_outage_and_a_reset() {
    Flash flash;
    Panel panel;
    std::vector<uint64_t> times;
    {
        Logger logger(flash);
        logger.broker.answer = Peer::Answer::Refuses;
        for (float metres : {1, 2, 3}) {
            ACCEPTED(logger.level.set(metres));
            times.push_back(Epoch + virtualMs + 1);
            logger.run(panel, 1500);
        }
        CHECK(logger.history.status().recorded >= 3 && panel.levels.empty());
    }
    Logger logger(flash);
    logger.run(panel, 1000);
    CHECK(panel.history == std::vector<float>({1, 2, 3}) && panel.historyTimes == times);
    CHECK(!logger.history.status().has_backlog && panel.levels.empty());
}

void it_is_not_safe_to_sleep_while_a_sample_is_only_in_ram() {
    Flash flash;
    Logger logger(flash);
    logger.broker.answer = Peer::Answer::Refuses;
    ACCEPTED(logger.level.set(1));
    ACCEPTED(logger.mqtt.finish(300));
    UNTIL(logger.mqtt, logger.mqtt.isIdle());
    CHECK(!logger.mqtt.isSafeToSleep());
    ACCEPTED(logger.spool.flush());
    CHECK(logger.mqtt.isSafeToSleep());
}

void without_aliases_each_value_carries_its_name() {
    for (const bool hasAliases : {true, false}) {
        Rig rig;
        rungmq::SparkplugNode<1> node{rig.mqtt};
        rungmq::Metric<float> level;
        if (!hasAliases)
            node.withoutAliases();
        ACCEPTED(node.begin("Plant", "Tank"));
        ACCEPTED(node.add(level.named("Level")));
        ACCEPTED(node.setTime(Epoch + virtualMs));
        rig.settle();
        ACCEPTED(level.set(1));
        rig.settle();
        const Broker::Publish &data = rig.broker.published.back();
        CHECK(has(data.topic, "NDATA") && has(data.payload, "Level") != hasAliases);
    }
}

} // namespace

int main() {
    RUN(a_node_is_born_once_it_has_the_time_and_its_host)();
    RUN(values_go_up_past_their_deadbands_with_their_qualities)();
    RUN(commands_reach_a_variable_a_handler_or_a_read)();
    RUN(a_finish_sends_the_last_value_and_the_death)();
    RUN(without_aliases_each_value_carries_its_name)();
    RUN(misuse_is_refused_by_name)();
    RUN(samples_outlive_an_outage_and_a_reset)();
    RUN(it_is_not_safe_to_sleep_while_a_sample_is_only_in_ram)();
}
