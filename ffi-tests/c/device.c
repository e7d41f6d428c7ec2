// A device, its bindings and its poller against mosquitto: device 5.0 PORT

#include "rig.h"

static rungmq_device *device;
static rungmq_bindings *bindings;
static rungmq_poller *poller;
// A plain client that watches the device, and keeps the time.
static struct rig watcher;

// Scans the device after each poll of the watcher.
#define SCAN_UNTIL(condition) UNTIL(&watcher, (scan(), condition))

static void scan(void) {
    CHECK(rungmq_poller_poll(poller, rungmq_device_client(device), watcher.now_ms) >= 0);
    CHECK(rungmq_device_poll(device, watcher.now_ms) >= 0);
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    CHECK(context == &bindings && client == rungmq_device_client(device));
    OK(rungmq_bindings_take(bindings, event, watcher.now_ms));
}

static bool watcher_saw(const char *topic, const char *text) {
    const rungmq_message *last = &watcher.events[RUNGMQ_EVENT_MESSAGE].as.message;
    return holds(last->topic, last->topic_len, topic) &&
           holds(last->payload, last->payload_len, text);
}

static void answer(void *context, rungmq_device *self, const rungmq_notice *notice) {
    CHECK(notice->kind == RUNGMQ_NOTICE_MESSAGE && strcmp(notice->topic, "ask/name") == 0);
    OK(rungmq_device_respond(self, notice->message, context, strlen(context), NULL));
    // The copies outlast other calls on the device.
    OK(rungmq_device_request(self, "nobody", "", 0, 0, 60000, NULL, NULL, NULL));
    CHECK(strcmp(notice->topic, "ask/name") == 0 && strcmp(notice->payload, "who?") == 0);
}

static void keep_response(void *ticket, rungmq_device *self, const rungmq_notice *notice) {
    CHECK(self == device && strcmp(notice->payload, "pump") == 0 && notice->payload_len == 4);
    *(rungmq_ticket *)ticket = notice->ticket;
}

static void keep_conclusion(void *ticket, rungmq_device *self, const rungmq_notice *notice) {
    CHECK(self == device && notice->kind == RUNGMQ_NOTICE_CONCLUDED &&
          notice->conclusion->succeeded);
    *(rungmq_ticket *)ticket = notice->ticket;
}

static void a_request_is_answered_and_a_publish_confirmed(void) {
    rungmq_ticket given, told = 0;
    OK(rungmq_device_on(device, "ask/+", 1, answer, "pump"));
    OK(rungmq_device_set_response_topic(device, "answers"));
    OK(rungmq_device_request(device, "ask/name", "who?", 4, 1, 60000, keep_response, &told,
                             &given));
    SCAN_UNTIL(told == given);
    CHECK(rungmq_device_is_fresh(device, "ask/+", 60000));
    OK(rungmq_device_publish_and_confirm(device, "log", "a", 1, 2, keep_conclusion, &told, &given));
    SCAN_UNTIL(told == given);
}

static void a_live_command_comes_in_and_a_value_goes_out(void) {
    rig_publish(&watcher, "set", "{\"speed\":9}", 1 | RUNGMQ_RETAIN);
    AWAIT(&watcher, CONCLUDED);
    rungmq_binding binding;
    rungmq_binding_state state;
    uint16_t in, out;
    float speed = -1;
    OK(rungmq_binding_init(&binding, sizeof binding, "set", RUNGMQ_KIND_F32));
    binding.path = "speed";
    OK(rungmq_bindings_bind(bindings, rungmq_device_client(device), &binding, &in));
#define READ()                                                                                     \
    OK(rungmq_bindings_read(bindings, in, watcher.now_ms, &speed, sizeof speed, &state,            \
                            sizeof state))
    SCAN_UNTIL((READ(), state.retained_skips == 1));
    CHECK(speed == -1);
    rig_publish(&watcher, "set", "{\"speed\":21.5}", 1);
    SCAN_UNTIL((READ(), state.is_new));
    CHECK(speed == 21.5f && state.is_valid);

    rungmq_output output;
    OK(rungmq_output_init(&output, sizeof output, "pump/speed", RUNGMQ_KIND_F32));
    output.deadband = &(float){0.5f};
    OK(rungmq_poller_add(poller, &output, &out));
    OK(rungmq_poller_set(poller, out, &speed, sizeof speed));
    SCAN_UNTIL(watcher_saw("pump/speed", "21.5"));
}

static void the_status_follows_a_lost_link_and_an_orderly_end(void) {
    rungmq_client *client = rungmq_device_client(device);
    OK(rungmq_client_reconnect(client));
    OK(rungmq_client_disconnect(client));
    SCAN_UNTIL(watcher_saw("pump/status", "offline"));
    OK(rungmq_poller_remove(poller, 1));
    OK(rungmq_device_connect(device));
    SCAN_UNTIL(watcher_saw("pump/status", "online"));
    OK(rungmq_device_finish(device, 30000));
    SCAN_UNTIL(watcher_saw("pump/status", "offline"));
}

int main(int argc, char **argv) {
    static uint8_t for_device[RUNGMQ_DEFAULT_DEVICE_SIZE],
        for_bindings[RUNGMQ_BINDINGS_SIZE(1, 32)], for_poller[RUNGMQ_POLLER_SIZE(32, 16, 1)];
    rig_arguments(argc, argv);
    rig_for_broker(&watcher, "watcher");
    rig_connect(&watcher);
    rig_subscribe(&watcher, "pump/#", 1);

    rungmq_tcp *tcp;
    rungmq_transport transport;
    rungmq_config config;
    OK(rungmq_tcp_new(&tcp, &transport));
    OK(rungmq_device_config_init(&config, sizeof config));
    config.broker = watcher.config.broker, config.timing = watcher.config.timing;
    config.on_event = on_event, config.context = &bindings;
    OK(rungmq_device_init(&device, for_device, sizeof for_device, &config, &transport, NULL, NULL));
    OK(rungmq_bindings_init(&bindings, for_bindings, sizeof for_bindings, 1, 32, NULL));
    OK(rungmq_poller_init(&poller, for_poller, sizeof for_poller,
                          &(rungmq_poller_limits){32, 16, 1, 1}, NULL));
    OK(rungmq_device_set_status_topic(device, "pump/status", "online", "offline"));
    OK(rungmq_device_connect(device));
    SCAN_UNTIL(watcher_saw("pump/status", "online"));

    RUN(a_request_is_answered_and_a_publish_confirmed)();
    RUN(a_live_command_comes_in_and_a_value_goes_out)();
    RUN(the_status_follows_a_lost_link_and_an_orderly_end)();
    OK(rungmq_client_destroy(rungmq_device_client(device)));
    rungmq_tcp_free(tcp);
    rig_stop(&watcher);
}
