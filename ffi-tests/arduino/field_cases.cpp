// Faults that users of other Arduino clients have met.

#include "rig.h"

using rungmq::Qos1;
using rungmq::Series;
using std::string;

namespace {

void each_stalled_stage_is_named_and_holds_up_no_loop() {
    const struct {
        rungmq_stage stage;
        rungmq_fault fault;
    } stalls[] = {
        {RUNGMQ_STAGE_LOOKING_UP, RUNGMQ_FAULT_LOOKUP_TIMEOUT},
        {RUNGMQ_STAGE_CONNECTING, RUNGMQ_FAULT_CONNECT_TIMEOUT},
        {RUNGMQ_STAGE_OPEN, RUNGMQ_FAULT_CONN_ACK_TIMEOUT},
    };
    for (const auto &stall : stalls) {
        Rig rig;
        rig.wire.stage = stall.stage;
        rig.broker.answersConnect = false;
        UNTIL(rig.mqtt, rig.mqtt.status().fault);
        EQUAL(rig.mqtt.status().fault, stall.fault);
        CHECK(has(statusOf(rig.mqtt), textOf(rungmq::describe(stall.fault))));
    }
}

void publish_three(Rig &rig) {
    rig.wire.bytesPerMs = 10;
    rig.broker.acknowledges = rig.broker.closesAfterDisconnect = false;
    CHECK(!rig.mqtt.isSafeToSleep());
    ACCEPTED(rig.mqtt.publish("meter/volts", "230"));
    ACCEPTED(rig.mqtt.publish("meter/amps", "4"));
    ACCEPTED(rig.mqtt.publish("meter/total", "1234", Qos1));
    ACCEPTED(rig.mqtt.finish(5000));
}

void stay_awake(Rig &rig, uint32_t ms) {
    for (; ms > 0; ms--) {
        CHECK(!rig.mqtt.isSafeToSleep());
        pass(rig.mqtt, 1);
    }
}

void it_is_safe_to_sleep_only_after_puback_disconnect_and_close() {
    Rig rig;
    publish_three(rig);
    stay_awake(rig, 1000);
    EQUAL(rig.broker.published.size(), 3);
    CHECK(!rig.broker.sawDisconnect);

    rig.broker.acknowledge();
    stay_awake(rig, 100);
    CHECK(rig.broker.sawDisconnect && rig.broker.isOpen);

    rig.broker.close();
    pass(rig.mqtt, 2);
    CHECK(rig.mqtt.isSafeToSleep() && !rig.broker.isOpen);
    EQUAL(rig.mqtt.status().published, 3);
}

void the_deadline_of_a_finish_lists_what_is_unconfirmed() {
    Rig rig;
    publish_three(rig);
    stay_awake(rig, 4900);
    CHECK(!rig.mqtt.isIdle());
    stay_awake(rig, 200);
    CHECK(rig.mqtt.isIdle());

    uint16_t cursor = 0;
    rungmq_unconfirmed left;
    CHECK(rig.mqtt.nextUnconfirmed(cursor, left));
    HOLDS(left.publication.topic, left.publication.topic_len, "meter/total");
    HOLDS(left.publication.payload, left.publication.payload_len, "1234");
    CHECK(left.was_sent && !rig.mqtt.nextUnconfirmed(cursor, left));
}

void a_finish_delivers_what_a_poller_holds() {
    RigOf<rungmq::Device<64, 0, 2>> rig;
    rungmq::Poller<3> poller(rig.mqtt);
    rungmq::Output<int> outputs[3];
    for (int i = 0; i < 3; i++) {
        ACCEPTED(poller.add(outputs[i].to(std::to_string(i).c_str())));
        ACCEPTED(outputs[i].set(i));
    }
    ACCEPTED(rig.mqtt.finish(5000));
    UNTIL(rig.mqtt, rig.mqtt.isSafeToSleep());
    EQUAL(rig.broker.published.size(), 3);
    ACCEPTED(rig.mqtt.finish(5000));
    pass(rig.mqtt, 1);
    CHECK(rig.mqtt.isSafeToSleep());
}

void a_finish_with_a_full_queue_still_ends_in_time() {
    for (const bool isBrokerUp : {true, false}) {
        Rig rig;
        rig.broker.answersConnect = isBrokerUp;
        ACCEPTED(rig.mqtt.setStatusTopic("status"));
        while (rig.mqtt.publish("reading", "1", Qos1)) {
        }
        ACCEPTED(rig.mqtt.finish(5000));
        pass(rig.mqtt, 4900);
        EQUAL(rig.mqtt.isIdle(), isBrokerUp);
        pass(rig.mqtt, 110);
        CHECK(rig.mqtt.isIdle() && rig.mqtt.isSafeToSleep() == isBrokerUp);
        CHECK(!isBrokerUp || rig.broker.published.back().payload == "offline");
    }
}

void a_handler_may_publish_and_subscribe_but_not_poll() {
    static int calls;
    Rig rig;
    ACCEPTED(rig.mqtt.on("in", [](const rungmq::Message &message) {
        rungmq::DeviceBase &mqtt = Rig::current->mqtt;
        ACCEPTED(mqtt.publish("a/much/longer/topic", message));
        ACCEPTED(mqtt.subscribe("another/long/filter/#"));
        DENIED(mqtt.loop(), NESTED);
        DENIED(mqtt.end(), NESTED);
        HOLDS(message.topic(), strlen(message.topic()), "in");
        CHECK(message.is("the payload"));
        calls++;
    }));
    rig.settle();
    rig.broker.deliver("in", "the payload");
    CHECK(rig.last().topic == "a/much/longer/topic" && rig.last().payload == "the payload");
    CHECK(rig.broker.filters.back() == "another/long/filter/#");
    EQUAL(calls, 1);
}

string alphabet(size_t size) {
    string text;
    while (text.size() < size)
        text += char('a' + (text.size() + size) % 26);
    return text;
}

void every_length_arrives_whole_or_is_refused_with_nothing_sent() {
    constexpr size_t Capacity = 300;
    RigOf<rungmq::Device<Capacity + 1, 1, 4, Capacity + 1>> rig;
    rig.settle();
    for (size_t size = 0; size <= Capacity + 1; size++) {
        const string text = alphabet(size);
        rungmq::Draft<Capacity> pieces;
        for (size_t at = 0; at < size; at += 7)
            pieces.print(text.substr(at, 7).c_str());

        for (const rungmq::Payload &payload : {rungmq::Payload(text.c_str()), {pieces}}) {
            rig.broker.published.clear();
            const rungmq::Result result = rig.mqtt.publish("t", payload, Qos1 | Series);
            rig.settle();
            EQUAL(result.code(), size <= Capacity ? RUNGMQ_OK : int(RUNGMQ_ERROR_TOO_LARGE));
            EQUAL(rig.broker.published.size(), size <= Capacity);
            CHECK(size > Capacity || rig.last().payload == text);
        }
    }
}

void a_draft_that_overflowed_stays_refused_until_it_is_cleared() {
    Rig rig;
    rungmq::Draft<8> draft;
    draft.print("12345");
    EQUAL(draft.print("6789"), 0);
    EQUAL(draft.print('0'), 0);
    DENIED(rig.mqtt.publish("t", draft), TOO_LARGE);
    draft.clear();
    draft.print(42);
    ACCEPTED(rig.mqtt.publish("t", draft));
    CHECK(rig.last().payload == "42");
}

void a_long_token_is_sent_whole_or_refused_before_dialling() {
    const string user(100, 'u'), password(250, 'p');
    Rig rig;
    ACCEPTED(rig.mqtt.setCredentials(user.c_str(), password.c_str()));
    DENIED(rig.mqtt.setCredentials("user", string(1500, 't').c_str()), LOGIN_TOO_LARGE);
    rig.settle();
    CHECK(has(rig.broker.connects.at(0), user) && has(rig.broker.connects.at(0), password));
}

} // namespace

int main() {
    RUN(each_stalled_stage_is_named_and_holds_up_no_loop)();
    RUN(it_is_safe_to_sleep_only_after_puback_disconnect_and_close)();
    RUN(the_deadline_of_a_finish_lists_what_is_unconfirmed)();
    RUN(a_finish_delivers_what_a_poller_holds)();
    RUN(a_finish_with_a_full_queue_still_ends_in_time)();
    RUN(a_handler_may_publish_and_subscribe_but_not_poll)();
    RUN(every_length_arrives_whole_or_is_refused_with_nothing_sent)();
    RUN(a_draft_that_overflowed_stays_refused_until_it_is_cleared)();
    RUN(a_long_token_is_sent_whole_or_refused_before_dialling)();
}
