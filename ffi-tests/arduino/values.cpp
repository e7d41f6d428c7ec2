// Typed values in and out, JSON, and uploads.

#include "rig.h"

using rungmq::Qos0;
using rungmq::Retain;
using std::string;

namespace {

void deliver(Rig &rig, const string &topic, const string &payload, bool isRetained = false) {
    rig.settle();
    rig.broker.deliver(topic, payload, isRetained);
    rig.settle();
}

void a_command_ignores_retained_messages_and_nonsense_and_then_goes_stale() {
    Rig rig;
    rungmq::Bindings<1> bindings(rig.mqtt);
    rungmq::Input<bool> relay;
    bool isOn = true;
    CHECK(!relay.read(isOn).is_valid && isOn);
    ACCEPTED(bindings.add(relay.from(F("relay")).fallback(false).maxAge(5000)));

    deliver(rig, "relay", "ON", true);
    CHECK(relay.read(isOn).retained_skips == 1 && !isOn);
    deliver(rig, "relay", "ON");
    CHECK(relay.read(isOn).is_new && isOn && !relay.read(isOn).is_new);
    deliver(rig, "relay", "toggle");
    CHECK(relay.read(isOn).rejection == RUNGMQ_REJECTION_NOT_A_VALUE && isOn);
    pass(rig.mqtt, 5000);
    CHECK(relay.read(isOn).is_stale && !isOn);
}

void inputs_take_json_a_decimal_comma_and_text() {
    Rig rig;
    rungmq::Bindings<3> bindings(rig.mqtt);
    rungmq::Input<float> inside, outside, extra;
    rungmq::Input<char[6]> mode;
    ACCEPTED(bindings.add(inside.from("in").at(String("DS18B20.Temperature")).acceptRetained()));
    ACCEPTED(bindings.add(outside.from("out").decimalComma().with(Qos0)));
    DENIED(bindings.add(extra.from("extra").with(Retain)), INVALID_ARGUMENT);
    ACCEPTED(bindings.add(mode.from("mode").fallback(F("auto"))));
    DENIED(bindings.add(extra.from("extra")), TABLE_FULL);
    DENIED(rig.mqtt.lastRefusal(), TABLE_FULL);

    float number = 0;
    deliver(rig, "in", R"({"DS18B20":{"Temperature":20}})", true);
    CHECK(inside.read(number).was_retained && number == 20);
    deliver(rig, "out", "21,5");
    CHECK(outside.read(number).is_valid && number == 21.5f);

    char text[6];
    deliver(rig, "mode", "manual");
    CHECK(mode.read(text).rejection == RUNGMQ_REJECTION_TOO_LONG && text == string("auto"));
    deliver(rig, "mode", "eco 2");
    CHECK(mode.read(text).is_valid && text == string("eco 2"));
}

void an_output_goes_out_past_its_deadband_and_by_its_period() {
    Rig rig;
    rungmq::Poller<1> poller(rig.mqtt);
    rungmq::Output<float> level;
    DENIED(level.set(1), BAD_HANDLE);
    ACCEPTED(poller.add(level.to("level").deadband(0.5).minGap(100).every(5000).with(Retain)));
    rig.settle();
    for (const float value : {10.0f, 10.4f, 10.75f, 11.0f}) {
        ACCEPTED(level.set(value));
        pass(rig.mqtt, 200);
    }
    CHECK(rig.broker.published.size() == 2 && rig.last().payload == "10.75");
    CHECK(rig.last().isRetained && rig.last().qos == 0);
    pass(rig.mqtt, 5000);
    CHECK(level.state().published == 3 && rig.last().payload == "11");

    ACCEPTED(level.trigger());
    pass(rig.mqtt, 200);
    ACCEPTED(level.trigger());
    pass(rig.mqtt, 1);
    ACCEPTED(level.trigger());
    pass(rig.mqtt, 50);
    EQUAL(level.state().published, 5);
    DENIED(level.set(__builtin_inff()), INVALID_ARGUMENT);
}

void a_text_output_may_go_by_the_period_alone() {
    Rig rig;
    rungmq::Poller<1> poller(rig.mqtt);
    rungmq::Output<char[8]> mode;
    ACCEPTED(poller.add(mode.to("mode").at("a.b").onlyEvery(1000)));
    ACCEPTED(mode.set(F("auto")));
    CHECK(rig.last().payload == R"({"a":{"b":"auto"}})");
    ACCEPTED(mode.set(String("eco")));
    DENIED(mode.set("too long"), TOO_LARGE);
    CHECK(has(rig.last().payload, "auto"));
    pass(rig.mqtt, 1000);
    CHECK(has(rig.last().payload, "eco"));
}

// Otherwise the first topic would silently be neither read nor published.
void an_input_or_an_output_is_added_only_once() {
    Rig rig;
    rungmq::Bindings<2> bindings(rig.mqtt);
    rungmq::Poller<2> poller(rig.mqtt);
    rungmq::Input<int> input;
    rungmq::Output<int> output;
    ACCEPTED(bindings.add(input.from("first/in")));
    DENIED(bindings.add(input.from("second/in")), NOT_NOW);
    ACCEPTED(poller.add(output.to("first/out")));
    DENIED(poller.add(output.to("second/out")), NOT_NOW);

    int value = 0;
    ACCEPTED(output.set(1));
    deliver(rig, "first/in", "7");
    CHECK(input.read(value).is_valid && value == 7 && rig.last().topic == "first/out");
}

void a_part_that_is_used_before_begin_says_so() {
    rungmq::Device<> mqtt;
    rungmq::Bindings<1> bindings(mqtt);
    rungmq::Poller<1> poller(mqtt);
    rungmq::Input<int> input;
    rungmq::Output<int> output;
    DENIED(bindings.add(input.from("t")), BAD_HANDLE);
    DENIED(poller.add(output.to("t")), BAD_HANDLE);
    DENIED(mqtt.lastRefusal(), BAD_HANDLE);
}

void a_handler_parses_without_ever_getting_a_false_zero() {
    static int16_t speed = 5;
    static rungmq::Result result;
    Rig rig;
    ACCEPTED(
        rig.mqtt.on("t", [](const rungmq::Message &it) { result = it.parse(speed, F("rpm")); }));
    deliver(rig, "t", R"({"rpm":40000})");
    CHECK(result.code() == RUNGMQ_REJECTION_OUT_OF_RANGE && !result && speed == 5);
    deliver(rig, "t", R"({"rpm":1800})");
    CHECK(result && speed == 1800);
}

void json_that_lacks_a_value_is_not_sent() {
    Rig rig;
    rungmq::Json<45> json;
    json.add("tank.level", 71.5f).add(F("on"), true).add("id", F("x"));
    ACCEPTED(rig.mqtt.publish("t", json));
    CHECK(rig.last().payload == R"({"tank":{"level":71.5},"on":true,"id":"x"})");
    DENIED(rig.mqtt.publish("t", json.add("more", 1)), TOO_LARGE);
    json.clear();
    DENIED(rig.mqtt.publish("t", json.add("a", 1).add("a", 2).add("b", 3)), INVALID_ARGUMENT);

    rungmq::Json<300> large;
    large.add("tank.level", 1).clear();
    ACCEPTED(rig.mqtt.publish("t", large.add("tank.level", 2).add("on", true).add("tank.id", 3)));
    CHECK(rig.last().payload == R"({"tank":{"level":2,"id":3},"on":true})");
    DENIED(rig.mqtt.publish("t", large.add("on", false)), INVALID_ARGUMENT);
}

size_t count(uint32_t offset, uint8_t *buffer, size_t size) {
    // Now and then it has nothing ready.
    size = virtualMs % 3 ? size : 0;
    for (size_t i = 0; i < size; i++)
        buffer[i] = (offset + i) % 251;
    return size;
}

void an_upload_is_far_larger_than_the_device() {
    Rig rig;
    rungmq::Upload upload(rig.mqtt);
    DENIED(upload.start("log", 1, nullptr), BAD_POINTER);
    ACCEPTED(upload.start("log", 100000, count));
    DENIED(upload.start("log", 1, count), NOT_NOW);
    UNTIL(rig.mqtt, !upload.isBusy());
    CHECK(upload.hasSucceeded() && upload.outcome() == RUNGMQ_OUTCOME_ACKNOWLEDGED);
    const string &payload = rig.broker.published.at(0).payload;
    EQUAL(payload.size(), 100000);
    for (size_t i = 0; i < payload.size(); i++)
        EQUAL(uint8_t(payload[i]), i % 251);

    ACCEPTED(upload.start("log", 0, count));
    UNTIL(rig.mqtt, !upload.isBusy());
    CHECK(upload.hasSucceeded() && rig.last().payload.empty());
}

void an_upload_whose_source_fails_is_cancelled() {
    Rig rig;
    rungmq::Upload upload(rig.mqtt);
    ACCEPTED(upload.start("log", 5000, [](uint32_t, uint8_t *, size_t) { return size_t(-1); }));
    UNTIL(rig.mqtt, !upload.isBusy());
    CHECK(!upload.hasSucceeded() && upload.outcome() == RUNGMQ_OUTCOME_CANCELLED);
    CHECK(rig.broker.published.empty());
    DENIED(upload.cancel(), NOT_NOW);
}

} // namespace

int main() {
    RUN(a_command_ignores_retained_messages_and_nonsense_and_then_goes_stale)();
    RUN(inputs_take_json_a_decimal_comma_and_text)();
    RUN(an_output_goes_out_past_its_deadband_and_by_its_period)();
    RUN(a_text_output_may_go_by_the_period_alone)();
    RUN(an_input_or_an_output_is_added_only_once)();
    RUN(a_part_that_is_used_before_begin_says_so)();
    RUN(a_handler_parses_without_ever_getting_a_false_zero)();
    RUN(json_that_lacks_a_value_is_not_sent)();
    RUN(an_upload_is_far_larger_than_the_device)();
    RUN(an_upload_whose_source_fails_is_cancelled)();
}
