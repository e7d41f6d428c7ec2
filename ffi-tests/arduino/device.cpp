// The Device class, call by call.

#include "rig.h"

using rungmq::Config;
using rungmq::Qos1;
using rungmq::Retain;
using std::string;

namespace {

std::vector<string> heard;

void hear(const rungmq::Message &message) {
    heard.push_back(string(message.topic()) + (message.isRetained() ? " kept " : " ") +
                    string(message.payload(), message.size()));
}

void presence_is_announced_on_each_connection_and_withdrawn_at_the_end() {
    Rig rig;
    ACCEPTED(rig.mqtt.setStatusTopic("pump/status"));
    CHECK(rig.last().payload == "online" && rig.last().isRetained && rig.last().qos == 1);
    CHECK(has(rig.broker.connects.at(0), "offline"));

    rig.broker.close();
    UNTIL(rig.mqtt, rig.broker.published.size() == 2);
    CHECK(rig.last().payload == "online");

    ACCEPTED(rig.mqtt.finish(1000));
    UNTIL(rig.mqtt, rig.mqtt.isSafeToSleep());
    CHECK(rig.broker.published.back().payload == "offline");
    ACCEPTED(rig.mqtt.connect());
    CHECK(rig.last().payload == "online");
}

void settings_reach_the_wire() {
    Rig rig(Config(rungmq_mqtt311()).port(8883).keepAlive(0x0102).persistentSession());
    ACCEPTED(rig.mqtt.setCredentials(F("me"), String("secret")));
    ACCEPTED(rig.mqtt.setWill("gone", "bye", Qos1 | Retain));
    rig.settle();
    EQUAL(rig.wire.port, 8883);
    const char connect[] = "\0\4MQTT\4\xEC\1\2\0\3rig\0\4gone\0\3bye\0\2me\0\6secret";
    CHECK(rig.broker.connects.at(0) == string(connect, sizeof connect - 1));
}

// Otherwise the status would stay `online` after a crash, or the sketch's own Will would be lost.
void a_will_and_a_status_topic_do_not_replace_each_other() {
    Rig present, willing;
    ACCEPTED(present.mqtt.setStatusTopic("status"));
    DENIED(present.mqtt.setWill("gone", "bye"), NOT_NOW);
    present.settle();
    CHECK(has(present.broker.connects.at(0), "offline"));

    ACCEPTED(willing.mqtt.setWill("gone", "so long"));
    DENIED(willing.mqtt.setStatusTopic("status"), NOT_NOW);
    ACCEPTED(willing.mqtt.setWill("gone", "bye"));
    willing.settle();
    CHECK(has(willing.broker.connects.at(0), "bye"));
}

void the_host_may_be_an_address() {
    Wire wire;
    rungmq::Device<> mqtt;
    ACCEPTED(mqtt.begin(wire, IPAddress(192, 0, 20, 100), nullptr));
    UNTIL(mqtt, mqtt.isConnected());
    CHECK(wire.host == "192.0.20.100");
    EQUAL(wire.port, 1883);
}

void a_payload_may_be_any_text_or_bytes_or_a_number() {
    Rig rig;
    const auto sent = [&](rungmq::Result result) { return ACCEPTED(result), rig.last().payload; };
    const uint8_t bytes[] = {1, 0, 2};
    char scratch[] = "scratch";
    CHECK(sent(rig.mqtt.publish(String("t"), F("flash"))) == "flash");
    CHECK(sent(rig.mqtt.publish(F("t"), String("a\0b", 3))) == string("a\0b", 3));
    CHECK(sent(rig.mqtt.publish(scratch, scratch)) == "scratch");
    CHECK(sent(rig.mqtt.publish("t", bytes, sizeof bytes)) == string("\1\0\2", 3));
    CHECK(sent(rig.mqtt.publish("t", {"text", 2})) == "te");
    CHECK(sent(rig.mqtt.publish("t", "")) == "");
    CHECK(sent(rig.mqtt.publish("t", 0)) == "0");
    CHECK(sent(rig.mqtt.publish("t", true)) == "true");
    CHECK(sent(rig.mqtt.publish("t", int8_t(-7))) == "-7");
    CHECK(sent(rig.mqtt.publish("t", UINT64_MAX)) == "18446744073709551615");
    CHECK(sent(rig.mqtt.publish("t", 21.1f, Qos1 | Retain)) == "21.1");
    CHECK(rig.last().qos == 1 && rig.last().isRetained);
    DENIED(rig.mqtt.publish("t", __builtin_nan("")), INVALID_ARGUMENT);
}

void each_filter_has_its_handler_until_it_is_withdrawn() {
    Rig rig;
    heard.clear();
    ACCEPTED(rig.mqtt.on("a/+", hear));
    ACCEPTED(rig.mqtt.subscribe("b"));
    rig.settle();
    rig.broker.deliver("a/1", "old", true);
    rig.broker.deliver("b", "unheard");
    rig.settle();
    CHECK(!rig.mqtt.isFresh("a/+", 1000) && rig.mqtt.isFresh(F("b"), 1000));
    rig.broker.deliver("a/2", string("n\0w", 3));
    rig.settle();
    ACCEPTED(rig.mqtt.unsubscribe("a/+"));
    rig.broker.deliver("a/3", "late");
    pass(rig.mqtt, 1000);
    CHECK((heard == std::vector<string>{"a/1 kept old", string("a/2 n\0w", 7)}));
    CHECK(rig.broker.filters.back() == "-a/+" && !rig.mqtt.isFresh("b", 1000));
}

void a_message_of_the_stated_size_fits_and_a_large_one_reaches_no_handler() {
    static uint32_t skipped;
    RigOf<rungmq::Device<64>> rig{Config(rungmq_mqtt311())};
    heard.clear();
    ACCEPTED(rig.mqtt.on("t", hear));
    rig.mqtt.onEvent([](const rungmq_event &event) {
        if (event.kind == RUNGMQ_EVENT_SKIPPED)
            skipped = event.as.skipped.size;
    });
    rig.settle();
    rig.broker.deliver("t", string(5000, 'x'));
    rig.broker.deliver("t", string(63, 'y'));
    UNTIL(rig.mqtt, !heard.empty());
    CHECK(heard.at(0) == "t " + string(63, 'y'));
    EQUAL(skipped, 5000);
    CHECK(has(statusOf(rig.mqtt), "too large to receive: 1"));
}

void a_confirmation_comes_once() {
    static std::vector<rungmq_outcome> outcomes;
    const auto note = [](const rungmq_conclusion &end) { outcomes.push_back(end.outcome); };
    Rig rig;
    ACCEPTED(rig.mqtt.publishAndConfirm("t", "1", Qos1, note));
    rig.settle();
    rig.broker.acknowledges = false;
    ACCEPTED(rig.mqtt.publishAndConfirm("t", "2", Qos1, note));
    pass(rig.mqtt, 62000);
    CHECK(
        (outcomes == decltype(outcomes){RUNGMQ_OUTCOME_ACKNOWLEDGED, RUNGMQ_OUTCOME_ACK_TIMEOUT}));
    CHECK(has(statusOf(rig.mqtt), rungmq_outcome_text(RUNGMQ_OUTCOME_ACK_TIMEOUT)));
}

void a_request_gets_its_response_or_a_timeout() {
    const auto note = [](const rungmq::Response &response) {
        heard.push_back(response.hasArrived() ? response.payload() : "none");
    };
    Rig rig;
    heard.clear();
    ACCEPTED(rig.mqtt.setResponseTopic("replies"));
    ACCEPTED(rig.mqtt.on("time", [](const rungmq::Message &request) {
        ACCEPTED(Rig::current->mqtt.respond(request, "noon"));
    }));
    ACCEPTED(rig.mqtt.request("time", "?", 1000, note));
    // The device answers itself.
    for (int i = 0; i < 2; i++) {
        const Broker::Publish echo = rig.last();
        rig.broker.deliver(echo.topic, echo.payload, false, echo.properties);
    }
    ACCEPTED(rig.mqtt.request("nobody", "?", 1000, note));
    pass(rig.mqtt, 2000);
    CHECK((heard == std::vector<string>{"noon", "none"}));
}

void a_refused_begin_stays_the_last_refusal() {
    Wire wire;
    rungmq::Device<> mqtt;
    DENIED(mqtt.publish("t", "early"), BAD_HANDLE);
    DENIED(mqtt.lastRefusal(), BAD_HANDLE);
    DENIED(mqtt.begin(wire, string(254, 'h').c_str(), "id"), TOO_LARGE);
    DENIED(mqtt.begin(wire, "broker", "bad\nid"), INVALID_TEXT);
    DENIED(mqtt.on("t", hear), BAD_HANDLE);
    DENIED(mqtt.loop(), BAD_HANDLE);
    DENIED(mqtt.finish(1), BAD_HANDLE);
    CHECK(!mqtt.isConnected() && !mqtt.isSafeToSleep() && !mqtt.isFresh("t", 1));
    CHECK(has(statusOf(mqtt), rungmq_result_text(RUNGMQ_ERROR_INVALID_TEXT)));

    ACCEPTED(mqtt.begin(wire, "broker", "id"));
    DENIED(mqtt.begin(wire, "broker", "id"), NOT_NOW);
    DENIED(mqtt.publish(nullptr, "x"), BAD_POINTER);
    DENIED(mqtt.publish("a/#", "x"), INVALID_TOPIC);
}

void after_end_it_begins_anew_with_another_broker() {
    Rig rig;
    rungmq::Bindings<1> bindings(rig.mqtt);
    rungmq::Input<int> input, successor;
    ACCEPTED(bindings.add(input.from("old").fallback(1)));
    rig.settle();
    ACCEPTED(rig.mqtt.end());
    int value = 0;
    input.read(value);
    CHECK(!rig.broker.isOpen && value == 0);

    ACCEPTED(rig.mqtt.begin(rig.wire, "another", "rig"));
    ACCEPTED(bindings.add(successor.from("new")));
    rig.settle();
    rig.broker.deliver("new", "7");
    rig.settle();
    CHECK(!input.read(value).is_valid && value == 0);
    CHECK(rig.wire.host == "another" && successor.read(value).is_valid && value == 7);
}

// No enum has as many as a hundred codes, and only the errors are negative.
template <typename Code, typename Number>
void compareSentences(const char *(*inC)(Number), int sign = 1) {
    for (int number = 1; number < 100; number++) {
        const string sentence = inC(sign * number);
        const bool isKnown = sentence != inC(sign * 100);
        CHECK(textOf(rungmq::describe(Code(sign * number))) == (isKnown ? sentence : "Unknown."));
    }
}

void the_sentences_are_those_of_the_c_layer() {
    compareSentences<rungmq_error>(rungmq_result_text, -1);
    compareSentences<rungmq_fault>(rungmq_fault_text);
    compareSentences<rungmq_outcome>(rungmq_outcome_text);
    compareSentences<rungmq_rejection>(rungmq_rejection_text);
    compareSentences<rungmq_spool_fault>(rungmq_spool_fault_text);
    compareSentences<rungmq_state>(rungmq_state_text);
    compareSentences<rungmq_spb_flaw>(rungmq_spb_flaw_text);
    compareSentences<rungmq_spb_host_phase>(rungmq_spb_host_phase_text);
    compareSentences<rungmq_spb_node_phase>(rungmq_spb_node_phase_text);
    CHECK(textOf(rungmq::describe(RUNGMQ_FAULT_NONE)) == rungmq_fault_text(RUNGMQ_FAULT_NONE));
    CHECK(textOf(rungmq::Result(RUNGMQ_ERROR_NESTED).text()) ==
          rungmq_result_text(RUNGMQ_ERROR_NESTED));
    CHECK(textOf(rungmq::Result(RUNGMQ_REJECTION_NOT_JSON).text()) ==
          rungmq_rejection_text(RUNGMQ_REJECTION_NOT_JSON));
}

} // namespace

int main() {
    RUN(presence_is_announced_on_each_connection_and_withdrawn_at_the_end)();
    RUN(settings_reach_the_wire)();
    RUN(a_will_and_a_status_topic_do_not_replace_each_other)();
    RUN(the_host_may_be_an_address)();
    RUN(a_payload_may_be_any_text_or_bytes_or_a_number)();
    RUN(each_filter_has_its_handler_until_it_is_withdrawn)();
    RUN(a_message_of_the_stated_size_fits_and_a_large_one_reaches_no_handler)();
    RUN(a_confirmation_comes_once)();
    RUN(a_request_gets_its_response_or_a_timeout)();
    RUN(a_refused_begin_stays_the_last_refusal)();
    RUN(after_end_it_begins_anew_with_another_broker)();
    RUN(the_sentences_are_those_of_the_c_layer)();
}
