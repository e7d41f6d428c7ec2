// The arguments of the device, bindings, poller, values and PLC. For their behaviour, see tests/app
// and tests/plc.

#include "misuse.h"
#include "rig.h"

static void no_part_is_taken_from(void *bad, rungmq_result error) {
    uint16_t id;
    bool truth = true;
    rungmq_binding binding;
    rungmq_output output;
    rungmq_output_state state;
    OK(rungmq_binding_init(&binding, sizeof binding, "a", RUNGMQ_KIND_BOOL));
    OK(rungmq_output_init(&output, sizeof output, "a", RUNGMQ_KIND_BOOL));
    const rungmq_result results[] = {
        rungmq_device_on(bad, "a", 0, NULL, NULL),
        rungmq_device_off(bad, "a"),
        rungmq_device_set_status_topic(bad, "a", "up", "down"),
        rungmq_device_clear_status_topic(bad),
        rungmq_device_birth_result(bad),
        rungmq_device_connect(bad),
        rungmq_device_finish(bad, 1),
        rungmq_device_publish_and_confirm(bad, "a", "", 0, 0, NULL, NULL, NULL),
        rungmq_device_set_response_topic(bad, "a"),
        rungmq_device_request(bad, "a", "", 0, 0, 1, NULL, NULL, NULL),
        rungmq_device_respond(bad, &(rungmq_message){0}, "", 0, NULL),
        rungmq_device_poll(bad, 0),
        rungmq_bindings_bind(bad, NULL, &binding, &id),
        rungmq_bindings_withdraw(bad, NULL, 1),
        rungmq_bindings_take(bad, &(rungmq_event){0}, 0),
        rungmq_bindings_read(bad, 1, 0, &truth, sizeof truth, NULL, 0),
        rungmq_poller_add(bad, &output, &id),
        rungmq_poller_retune(bad, 1, &output),
        rungmq_poller_clear(bad, 1),
        rungmq_poller_remove(bad, 1),
        rungmq_poller_set(bad, 1, &truth, sizeof truth),
        rungmq_poller_trigger(bad, 1),
        rungmq_poller_state(bad, 1, &state, sizeof state),
        rungmq_poller_poll(bad, NULL, 0),
        rungmq_poller_flush(bad, NULL, 0),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        EQUAL(results[i], error);
    CHECK(!rungmq_device_client(bad) && !rungmq_device_is_fresh(bad, "a", 1));
}

static void gives_up(void *calls, rungmq_device *device, const rungmq_notice *notice) {
    EQUAL(notice->kind, RUNGMQ_NOTICE_NO_RESPONSE);
    CHECK(notice->ticket && !*notice->topic && !*notice->payload && !notice->message);
    REFUSED(rungmq_device_poll(device, 0), NESTED);
    OK(rungmq_device_on(device, "b", 0, NULL, NULL));
    ++*(int *)calls;
}

static void a_device_checks_its_arguments(struct rig *rig) {
    rungmq_device *device;
    rungmq_config config;
    const rungmq_transport *link = &rig->transport;
    void *block;
    FILLS_ONLY_A_SOUND(rungmq_config, rungmq_device_config_init(out, size));
    OK(rungmq_device_config_init(&config, sizeof config));
    config.broker.host = "127.0.0.1";
    REFUSED(rungmq_device_init(&device, odd, 0, NULL, link, NULL, NULL), BAD_POINTER);
    REFUSED(rungmq_device_init(&device, odd, 0, &config, link, odd, NULL), BAD_POINTER);
    MAKE(device, block, RUNGMQ_DEFAULT_DEVICE_SIZE,
         rungmq_device_init(&device, block, size, &config, link, NULL, &needed));

    REFUSED(rungmq_device_on(device, NULL, 0, NULL, NULL), BAD_POINTER);
    REFUSED(rungmq_device_on(device, "a", 3, NULL, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_device_off(device, NULL), BAD_POINTER);
    CHECK(!rungmq_device_is_fresh(device, NULL, 1));
    REFUSED(rungmq_device_set_status_topic(device, "a", "up", NULL), BAD_POINTER);
    REFUSED(rungmq_device_set_status_topic(device, "#", "up", "down"), INVALID_TOPIC);
    REFUSED(rungmq_device_clear_status_topic(device), NOT_FOUND);
    for (int round = 0; round < 2; round++) {
        OK(rungmq_device_set_status_topic(device, "a", "up", "down"));
        OK(rungmq_device_clear_status_topic(device));
    }
    REFUSED(rungmq_device_publish_and_confirm(device, "a", NULL, 1, 0, NULL, NULL, NULL),
            BAD_POINTER);
    REFUSED(rungmq_device_publish_and_confirm(device, "a", "", 0, 0, NULL, NULL, odd), BAD_POINTER);
    REFUSED(rungmq_device_set_response_topic(device, "+"), INVALID_TOPIC);
    OK(rungmq_device_set_response_topic(device, "a"));
    REFUSED(rungmq_device_request(device, "a", "", NEGATIVE, 0, 1, NULL, NULL, NULL),
            INVALID_ARGUMENT);
    REFUSED(rungmq_device_request(device, "a", "", 0, 0, 0, NULL, NULL, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_device_respond(device, NULL, "", 0, NULL), BAD_POINTER);
    REFUSED(rungmq_device_respond(device, &(rungmq_message){0}, "", 0, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_poller_trigger((void *)device, 1), BAD_HANDLE);

    int calls = 0;
    OK(rungmq_device_request(device, "a", "", 0, 0, 5, gives_up, &calls, NULL));
    for (uint32_t now_ms = 0; now_ms < 10; now_ms++)
        CHECK(rungmq_device_poll(device, now_ms) >= 0);
    EQUAL(calls, 1);
    OK(rungmq_client_destroy(rungmq_device_client(device)));
    REFUSED(rungmq_device_poll(device, 10), BAD_HANDLE);
    free(block);
}

static void bindings_check_their_arguments(struct rig *rig) {
    rungmq_bindings *set;
    rungmq_binding binding;
    void *block;
    uint16_t id;
    MAKE(set, block, RUNGMQ_BINDINGS_SIZE(2, 64),
         rungmq_bindings_init(&set, block, size, 2, 64, &needed));
    FILLS_ONLY_A_SOUND(rungmq_binding, rungmq_binding_init(out, size, "a", RUNGMQ_KIND_TEXT));
    REFUSED(rungmq_binding_init(&binding, sizeof binding, "a", 0), INVALID_ARGUMENT);
    OK(rungmq_binding_init(&binding, sizeof binding, "a", RUNGMQ_KIND_TEXT));
    binding.text_capacity = 3, binding.fallback = "off";
    REFUSED(rungmq_bindings_bind(set, NULL, &binding, &id), BAD_POINTER);
    REFUSED(rungmq_bindings_bind(set, rig->client, &binding, NULL), BAD_POINTER);
    REFUSED(rungmq_bindings_bind(set, rig->client, &(rungmq_binding){0}, &id), BAD_STRUCT_SIZE);
    OK(rungmq_bindings_bind(set, rig->client, &binding, &id));

    char text[4] = "";
    rungmq_binding_state state;
    REFUSED(rungmq_bindings_read(set, 0, 0, text, sizeof text, NULL, 0), NOT_FOUND);
    REFUSED(rungmq_bindings_read(set, id, 0, NULL, sizeof text, NULL, 0), BAD_POINTER);
    REFUSED(rungmq_bindings_read(set, id, 0, text, sizeof text - 1, NULL, 0), INVALID_ARGUMENT);
    REFUSED(rungmq_bindings_read(set, id, 0, text, sizeof text, odd, sizeof state), BAD_POINTER);
    REFUSED(rungmq_bindings_read(set, id, 0, text, sizeof text, &state, 1), BAD_STRUCT_SIZE);
    REFUSED(rungmq_bindings_take(set, odd, 0), BAD_POINTER);
    rungmq_event skipped = {RUNGMQ_EVENT_SKIPPED, {.skipped = {"a", 1, 5000}}};
    OK(rungmq_bindings_take(set, &skipped, 0));
    OK(rungmq_bindings_read(set, id, 0, text, sizeof text, &state, sizeof state));
    CHECK(strcmp(text, "off") == 0 && state.rejection == RUNGMQ_REJECTION_TOO_LONG);
    REFUSED(rungmq_bindings_withdraw(set, NULL, id), BAD_POINTER);
    OK(rungmq_bindings_withdraw(set, rig->client, id));
    REFUSED(rungmq_bindings_withdraw(set, rig->client, id), NOT_FOUND);
    free(block);
}

static void a_poller_checks_its_arguments(struct rig *rig) {
    rungmq_poller *poller;
    rungmq_output output;
    const rungmq_poller_limits limits = {
        .bytes = 64, .payload_bytes = 8, .outputs = 2, .per_poll = 1};
    void *block;
    uint16_t id;
    REFUSED(rungmq_poller_init(&poller, odd, 0, NULL, NULL), BAD_POINTER);
    MAKE(poller, block, RUNGMQ_POLLER_SIZE(64, 8, 2),
         rungmq_poller_init(&poller, block, size, &limits, &needed));
    FILLS_ONLY_A_SOUND(rungmq_output, rungmq_output_init(out, size, "a", RUNGMQ_KIND_I16));
    OK(rungmq_output_init(&output, sizeof output, "a", RUNGMQ_KIND_I16));
    REFUSED(rungmq_poller_add(poller, &(rungmq_output){0}, &id), BAD_STRUCT_SIZE);
    REFUSED(rungmq_poller_add(poller, &output, odd), BAD_POINTER);
    OK(rungmq_poller_add(poller, &output, &id));
    OK(rungmq_poller_retune(poller, id, &output));
    OK(rungmq_poller_clear(poller, id));
    output.qos = 3;
    REFUSED(rungmq_poller_retune(poller, id, &output), INVALID_ARGUMENT);
    REFUSED(rungmq_poller_add(poller, &output, &id), INVALID_ARGUMENT);
    REFUSED(rungmq_poller_set(poller, id, NULL, 2), BAD_POINTER);
    REFUSED(rungmq_poller_set(poller, id, &(int32_t){1}, sizeof(int32_t)), INVALID_ARGUMENT);
    FILLS_ONLY_A_SOUND(rungmq_output_state, rungmq_poller_state(poller, id, out, size));
    REFUSED(rungmq_poller_poll(poller, NULL, 0), BAD_POINTER);
    CHECK(rungmq_poller_poll(poller, rig->client, 0) > 0);
    REFUSED(rungmq_poller_flush(poller, NULL, 0), BAD_POINTER);
    OK(rungmq_poller_flush(poller, rig->client, 0));
    OK(rungmq_poller_remove(poller, id));
    REFUSED(rungmq_poller_trigger(poller, id), NOT_FOUND);
    free(block);
}

static void values_keep_within_their_variables(void) {
    const uint8_t F32 = RUNGMQ_KIND_F32, TEXT = RUNGMQ_KIND_TEXT;
    float real = 1;
    char text[5], json[11] = "{}";
    REFUSED(rungmq_value_parse(NULL, 1, NULL, false, F32, &real, sizeof real), BAD_POINTER);
    REFUSED(rungmq_value_parse("1", 1, NULL, false, F32, &real, sizeof(double)), INVALID_ARGUMENT);
    REFUSED(rungmq_value_parse("1", 1, NULL, false, TEXT, text, NEGATIVE), INVALID_ARGUMENT);
    OK(rungmq_value_parse("21,5", 4, NULL, true, F32, &real, sizeof real));
    EQUAL(rungmq_value_parse("{}", 2, "a", false, F32, &real, sizeof real),
          RUNGMQ_REJECTION_NOTHING_AT_PATH);
    EQUAL(rungmq_value_parse("abcde", 5, NULL, false, TEXT, text, sizeof text),
          RUNGMQ_REJECTION_TOO_LONG);
    CHECK(strstr(rungmq_rejection_text(RUNGMQ_REJECTION_TOO_LONG), "longer"));

    REFUSED(rungmq_value_print(NULL, sizeof text, F32, &real, sizeof real), BAD_POINTER);
    REFUSED(rungmq_value_print(text, sizeof text - 1, F32, &real, sizeof real), TOO_LARGE);
    EQUAL(text[0], 0);
    OK(rungmq_value_print(text, sizeof text, F32, &real, sizeof real));
    HOLDS(text, strlen(text), "21.5");

    REFUSED(rungmq_json_add(json, sizeof json, NULL, F32, &real, sizeof real), BAD_POINTER);
    REFUSED(rungmq_json_add(json, sizeof json, "a", TEXT, "\xFF", 1), INVALID_TEXT);
    REFUSED(rungmq_json_add(text, sizeof text, "a", F32, &real, sizeof real), INVALID_ARGUMENT);
    REFUSED(rungmq_json_add(json, sizeof json, "ab", F32, &real, sizeof real), TOO_LARGE);
    HOLDS(json, strlen(json), "{}");
    OK(rungmq_json_add(json, sizeof json, "a", F32, &real, sizeof real));
    HOLDS(json, strlen(json), "{\"a\":21.5}");

    char large[32], outline[RUNGMQ_JSON_OUTLINE_SIZE(sizeof large)];
#define ADD_WITH(size, path)                                                                       \
    rungmq_json_add_with(large, sizeof large, outline, size, path, F32, &real, sizeof real)
    memset(outline, 0xAA, sizeof outline);
    for (int round = 0; round < 2; round++) {
        strcpy(large, "{}");
        REFUSED(ADD_WITH(39, "t.a"), MEMORY_TOO_SMALL);
        OK(ADD_WITH(sizeof outline, "t.a"));
        REFUSED(ADD_WITH(sizeof outline, "t.a"), INVALID_ARGUMENT);
        OK(ADD_WITH(sizeof outline, "t.b"));
        REFUSED(ADD_WITH(sizeof outline, "c"), TOO_LARGE);
        HOLDS(large, strlen(large), "{\"t\":{\"a\":21.5,\"b\":21.5}}");
    }
}

static uint16_t no_login(void *context, uint16_t client, const char *profile, size_t profile_len,
                         bool tls, rungmq_plc_login *login) {
    (void)context, (void)client, (void)profile, (void)profile_len, (void)tls, (void)login;
    return 0;
}

static void a_plc_checks_its_arguments(struct rig *rig) {
    enum { ERROR = 2, ERROR_ID = 3, LIBRARY_MISMATCH = 0x0102, SYSTEM = 0x0109 };
    rungmq_plc *plc;
    rungmq_plc_limits limits = {300, 200, 2, 5, 100, 1, 400, 4};
    rungmq_plc_host host = {.size = sizeof host};
    void *block;
    REFUSED(rungmq_plc_init(&plc, odd, 0, &limits, &host, NULL), BAD_POINTER);
    host.open = no_login;
    REFUSED(rungmq_plc_init(&plc, odd, 0, NULL, &host, NULL), BAD_POINTER);
    REFUSED(rungmq_plc_init(&plc, odd, 0, &limits, &(rungmq_plc_host){0}, NULL), BAD_STRUCT_SIZE);
    MAKE(plc, block, RUNGMQ_PLC_SIZE(300, 200, 2, 5, 100, 1, 400, 4),
         rungmq_plc_init(&plc, block, size, &limits, &host, &needed));

    // Only the pins that every block has are touched for one that is not known.
    rungmq_pin pins[5] = {{0, NULL}};
    EQUAL(rungmq_plc_call(plc, 0, NULL, 0), 0);
    CHECK(rungmq_plc_call(plc, 0, pins, 0) >> ERROR == 3);
    CHECK(pins[ERROR].number && pins[ERROR_ID].number == LIBRARY_MISMATCH);
    CHECK(rungmq_plc_call((void *)rig->client, 0, pins, 0) >> ERROR == 3);
    CHECK(pins[ERROR].number && pins[ERROR_ID].number == SYSTEM);

    static uint8_t node[RUNGMQ_PLC_SPARKPLUG_SIZE(500, 600, 7)], application[sizeof node];
    rungmq_plc_sparkplug_limits room = {500, 600, 7};
    REFUSED(rungmq_plc_add_node(plc, 0, NULL, sizeof node, &room), BAD_POINTER);
    REFUSED(rungmq_plc_add_node(plc, 0, node, sizeof node, NULL), BAD_POINTER);
    REFUSED(rungmq_plc_add_node(plc, 0, node, 1100, &room), MEMORY_TOO_SMALL);
    REFUSED(rungmq_plc_add_host(plc, 2, application, sizeof application, &room), NOT_FOUND);
    OK(rungmq_plc_add_node(plc, 0, node, sizeof node, &room));
    OK(rungmq_plc_add_host(plc, 1, application, sizeof application, &room));
    room.items = 30001;
    REFUSED(rungmq_plc_add_node(plc, 0, node, sizeof node, &room), INVALID_ARGUMENT);

    limits.connections = 0;
    REFUSED(rungmq_plc_init(&plc, block, 10000, &limits, &host, NULL), INVALID_ARGUMENT);
    free(block);
}

int main(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig_start(&rig);
    RUN(no_part_is_taken_from)(NULL, RUNGMQ_ERROR_BAD_POINTER);
    RUN(no_part_is_taken_from)(odd, RUNGMQ_ERROR_BAD_POINTER);
    RUN(no_part_is_taken_from)(rig.client, RUNGMQ_ERROR_BAD_HANDLE);
    RUN(a_device_checks_its_arguments)(&rig);
    RUN(bindings_check_their_arguments)(&rig);
    RUN(a_poller_checks_its_arguments)(&rig);
    RUN(a_plc_checks_its_arguments)(&rig);
    RUN(values_keep_within_their_variables)();
    rig_stop(&rig);
}
