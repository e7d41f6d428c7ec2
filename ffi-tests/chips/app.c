// What the device, the bindings and the poller must do on every emulated chip.

#include "modem.h"
#include "plant.h"

static struct heard heard, other;
static rungmq_binding binding;
static rungmq_binding_state state;
static rungmq_output output;

static void listen(const char *filter, struct heard *listener) {
    listener->calls = 0;
    OK(rungmq_device_on(plant.device, filter, RUNGMQ_QOS_AT_LEAST_ONCE, hear, listener));
}

static uint16_t bind(void) {
    uint16_t id;
    OK(rungmq_bindings_bind(plant.bindings, plant.client, &binding, &id));
    return id;
}

static void read(uint16_t id, void *variable, size_t size) {
    OK(rungmq_bindings_read(plant.bindings, id, plant.now_ms, variable, size, &state,
                            sizeof state));
}

static uint16_t add_output(void) {
    uint16_t id;
    OK(rungmq_poller_add(plant.poller, &output, &id));
    return id;
}

// How many messages `heard` gets once the output has this value, `ms` from now.
static uint8_t set_after(uint32_t ms, uint16_t id, const void *variable, size_t size) {
    heard.calls = 0;
    plant.now_ms += ms;
    OK(rungmq_poller_set(plant.poller, id, variable, size));
    plant_settle();
    return heard.calls;
}

static void sort_status(void *context, rungmq_device *device, const rungmq_notice *notice) {
    (void)context;
    hear(same(notice->payload, "up") ? &heard : &other, device, notice);
}

static void the_status_follows_a_cut_and_an_orderly_end(uint8_t version) {
    plant_make(version);
    OK(rungmq_device_set_status_topic(plant.device, "status", "up", "down"));
    OK(rungmq_device_on(plant.device, "status", RUNGMQ_QOS_AT_LEAST_ONCE, sort_status, NULL));
    heard.calls = 0;
    plant_connect();
    EQUAL(plant.status.version, version);
    EQUAL(heard.calls, 1);

    heard.calls = other.calls = 0;
    modem_cut_after(1);
    OK(rungmq_client_publish(plant.client, "cut", "", 0, RUNGMQ_QOS_AT_MOST_ONCE, NULL));
    UNTIL(plant.status.state == RUNGMQ_STATE_RECONNECTING && plant.wait_ms > 0);
    plant.now_ms += plant.wait_ms;
    UNTIL(heard.calls > 0);
    // The Will, which the session kept for its owner.
    CHECK(other.calls == 1 && same(other.payload, "down"));
    plant_finish();

    plant_make(version);
    listen("status", &heard);
    plant_connect();
    CHECK(heard.calls == 1 && same(heard.payload, "down"));
    plant_finish();
}

static void each_filter_has_its_handler_and_its_age(uint8_t version) {
    plant_make(version);
    listen("pump/+", &heard);
    listen("fan/#", &other);
    plant_connect();
    plant_publish("pump/1", "start", 0);
    CHECK(heard.calls == 1 && other.calls == 0);
    CHECK(same(heard.topic, "pump/1") && same(heard.payload, "start"));

    plant.now_ms += 100;
    plant_publish("fan", "a payload that the copy has no room for, by far", 0);
    CHECK(other.kind == RUNGMQ_NOTICE_TOO_LARGE && other.payload_len == 47);
    CHECK(rungmq_device_is_fresh(plant.device, "pump/+", 100));
    CHECK(!rungmq_device_is_fresh(plant.device, "pump/+", 99));

    OK(rungmq_device_publish_and_confirm(plant.device, "log", "a", 1, RUNGMQ_QOS_EXACTLY_ONCE, hear,
                                         &heard, &other.ticket));
    UNTIL(heard.calls == 2);
    CHECK(heard.kind == RUNGMQ_NOTICE_CONCLUDED && heard.ticket == other.ticket);
    plant_finish();
}

static void answer(void *context, rungmq_device *device, const rungmq_notice *notice) {
    CHECK(same(notice->payload, "who?"));
    OK(rungmq_device_respond(device, notice->message, context, __builtin_strlen(context), NULL));
}

static rungmq_ticket ask(const char *topic) {
    rungmq_ticket ticket;
    heard.calls = 0;
    OK(rungmq_device_request(plant.device, topic, "who?", 4, RUNGMQ_QOS_AT_LEAST_ONCE, 500, hear,
                             &heard, &ticket));
    return ticket;
}

static void a_request_is_answered_or_given_up_on_time(void) {
    plant_make(5);
    OK(rungmq_device_on(plant.device, "ask", RUNGMQ_QOS_AT_LEAST_ONCE, answer, "pump"));
    OK(rungmq_device_set_response_topic(plant.device, "answers"));
    plant_connect();
    rungmq_ticket ticket = ask("ask");
    UNTIL(heard.calls > 0);
    CHECK(heard.ticket == ticket && same(heard.payload, "pump"));

    ticket = ask("nobody");
    plant_settle();
    plant.now_ms += 499;
    plant_scan();
    EQUAL(heard.calls, 0);
    plant.now_ms += 1;
    plant_scan();
    CHECK(heard.kind == RUNGMQ_NOTICE_NO_RESPONSE && heard.ticket == ticket);
    plant_finish();
}

static void goes_round(rungmq_kind kind, const void *value, size_t size, const char *text) {
    OK(rungmq_output_init(&output, sizeof output, "value", kind));
    OK(rungmq_binding_init(&binding, sizeof binding, "value", kind));
    output.text_capacity = binding.text_capacity = size - 1;
    uint16_t out = add_output(), in = bind();
    EQUAL(set_after(0, out, value, size), 1);
    CHECK(same(heard.payload, text));

    uint64_t back = 0;
    read(in, &back, size);
    CHECK(state.is_valid && __builtin_memcmp(&back, value, size) == 0);
    OK(rungmq_poller_remove(plant.poller, out));
    OK(rungmq_bindings_withdraw(plant.bindings, plant.client, in));
}

#define GOES_ROUND(kind, type, value, text)                                                        \
    goes_round(RUNGMQ_KIND_##kind, &(type){value}, sizeof(type), text)

static void each_kind_goes_out_as_text_and_comes_back(uint8_t version) {
    plant_make(version);
    listen("value", &heard);
    plant_connect();
    GOES_ROUND(BOOL, bool, true, "true");
    GOES_ROUND(I8, int8_t, INT8_MIN, "-128");
    GOES_ROUND(U8, uint8_t, UINT8_MAX, "255");
    GOES_ROUND(I16, int16_t, INT16_MIN, "-32768");
    GOES_ROUND(U16, uint16_t, UINT16_MAX, "65535");
    GOES_ROUND(I32, int32_t, INT32_MIN, "-2147483648");
    GOES_ROUND(U32, uint32_t, UINT32_MAX, "4294967295");
    GOES_ROUND(I64, int64_t, INT64_MIN, "-9223372036854775808");
    GOES_ROUND(U64, uint64_t, UINT64_MAX, "18446744073709551615");
    GOES_ROUND(F32, float, -21.1f, "-21.1");
    // By its bits, since an AVR's C has no such type.
    GOES_ROUND(F64, uint64_t, 0x400921FB54442D18, "3.141592653589793");
    goes_round(RUNGMQ_KIND_TEXT, "d\xC3\xA9gel", 7, "d\xC3\xA9gel");
    plant_finish();
}

static void a_command_ignores_what_is_retained_bad_or_stale(uint8_t version) {
    plant_make(version);
    plant_connect();
    plant_publish("set", "{\"speed\":[0,9]}", RUNGMQ_RETAIN);
    OK(rungmq_binding_init(&binding, sizeof binding, "set", RUNGMQ_KIND_I16));
    binding.path = "speed.1";
    binding.max_age_ms = 100;
    binding.fallback = &(int16_t){-1};
    uint16_t id = bind();
    int16_t speed = 0;
    plant_settle();
    read(id, &speed, sizeof speed);
    CHECK(speed == -1 && !state.is_valid && state.retained_skips == 1);

    plant_publish("set", "{\"speed\":[0,1.2e3]}", 0);
    read(id, &speed, sizeof speed);
    CHECK(speed == 1200 && state.is_valid);

    plant_publish("set", "{\"speed\":[0,32768]}", 0);
    plant.now_ms += 100;
    read(id, &speed, sizeof speed);
    CHECK(speed == 1200 && state.rejection == RUNGMQ_REJECTION_OUT_OF_RANGE);

    plant.now_ms += 1;
    read(id, &speed, sizeof speed);
    CHECK(speed == -1 && state.is_stale && state.age_ms == 101);
    plant_finish();
}

// A deadband is the library's only arithmetic on floats, and so its only use of their helpers.
static void an_output_keeps_its_deadband_gap_and_period(rungmq_kind kind, size_t size) {
    enum { BAND, START, NEAR, FAR };
    static const char *const texts[] = {"0.5", "20", "20.5", "19.25"};
    uint64_t values[4];
    for (int i = BAND; i <= FAR; i++)
        OK(rungmq_value_parse(texts[i], __builtin_strlen(texts[i]), NULL, false, kind, &values[i],
                              size));

    plant_make(5);
    listen("level", &heard);
    plant_connect();
    OK(rungmq_output_init(&output, sizeof output, "level", kind));
    output.path = "tank.m";
    output.deadband = &values[BAND];
    output.min_gap_ms = 10;
    output.period_ms = 1000;
    uint16_t id = add_output();
    EQUAL(set_after(0, id, &values[START], size), 1);
    EQUAL(set_after(10, id, &values[NEAR], size), 0);
    EQUAL(set_after(0, id, &values[FAR], size), 1);
    CHECK(same(heard.payload, "{\"tank\":{\"m\":19.25}}"));
    EQUAL(set_after(9, id, &values[START], size), 0);
    EQUAL(set_after(1, id, &values[START], size), 1);
    EQUAL(set_after(999, id, &values[START], size), 0);
    EQUAL(set_after(1, id, &values[START], size), 1);
    plant_finish();
}

// The long arithmetic here is where a young compiler goes wrong.
static void a_float_of_any_size_reads_back_as_it_was_printed(rungmq_kind kind, size_t size) {
    uint64_t bits = 1;
    for (int i = 0; i < 24; i++) {
        uint64_t back = 0;
        char text[26];
        bits ^= bits << 13, bits ^= bits >> 7, bits ^= bits << 17;
        OK(rungmq_value_print(text, sizeof text, kind, &bits, size));
        OK(rungmq_value_parse(text, __builtin_strlen(text), NULL, false, kind, &back, size));
        EQUAL(__builtin_memcmp(&back, &bits, size), 0);
    }
}

void check_behaviours(void) {
    for (uint8_t version = 4; version <= 5; version++) {
        print(version == 5 ? "MQTT 5.0\n" : "MQTT 3.1.1\n");
        RUN(the_status_follows_a_cut_and_an_orderly_end)(version);
        RUN(each_filter_has_its_handler_and_its_age)(version);
        RUN(each_kind_goes_out_as_text_and_comes_back)(version);
        RUN(a_command_ignores_what_is_retained_bad_or_stale)(version);
    }
    RUN(a_request_is_answered_or_given_up_on_time)();
    for (size_t size = 4; size <= 8; size += 4) {
        rungmq_kind kind = size == 4 ? RUNGMQ_KIND_F32 : RUNGMQ_KIND_F64;
        RUN(an_output_keeps_its_deadband_gap_and_period)(kind, size);
        RUN(a_float_of_any_size_reads_back_as_it_was_printed)(kind, size);
    }
}
