// A Sparkplug node, and then a host. The chip has one link, so the same client plays the other side
// by hand, through the broker.

#include "check.h"
#include "modem.h"

#define TYPE(name) RUNGMQ_SPB_TYPE_##name
#define UTC_MS 1800000000123
#define NODE_SIZE RUNGMQ_SPB_NODE_SIZE(160, 320, 4)
#define HOST_SIZE RUNGMQ_SPB_HOST_SIZE(160, 128, 4)
// If the condition never holds, the test that runs the emulator gives up.
#define UNTIL(condition)                                                                           \
    while (!(condition))                                                                           \
    scan()

static rungmq_client *client;
static rungmq_spb_node *node;
static rungmq_spb_host *host;
// It stands still, just before its wrap.
static const uint32_t now_ms = UINT32_MAX;
// Each part has just the size that its macro gives, from an odd address.
static uint32_t block[(NODE_SIZE > HOST_SIZE ? NODE_SIZE : HOST_SIZE) / 4 + 1];

// Of the last Sparkplug message: its verb, and its last metric, which is a number.
static char verb[8];
static rungmq_spb_payload payload;
static rungmq_spb_metric last;
static uint8_t subscriptions, values;

static bool heard(const char *word) {
    return !__builtin_memcmp(verb, word, __builtin_strlen(word));
}

static void on_event(void *context, rungmq_client *from, const rungmq_event *event) {
    const rungmq_message *message = &event->as.message;
    CHECK(!context && from == client);
    OK(node ? rungmq_spb_node_take(node, event, now_ms)
            : rungmq_spb_host_take(host, event, now_ms));
    subscriptions += event->kind == RUNGMQ_EVENT_SUBSCRIPTION;
    if (event->kind == RUNGMQ_EVENT_MESSAGE && message->topic[sizeof "spBv1.0"] == 'g') {
        static rungmq_spb_cursor metrics;
        __builtin_memcpy(verb, message->topic + sizeof "spBv1.0/g", 6);
        OK(rungmq_spb_payload_read(message->payload, message->payload_len, &payload, &metrics));
        while (rungmq_spb_next(&metrics, &last) > 0)
            continue;
    }
}

static void scan(void) {
    CHECK(rungmq_client_poll(client, now_ms) >= 0);
    CHECK((node ? rungmq_spb_node_poll(node, now_ms) : rungmq_spb_host_poll(host, now_ms)) >= 0);
}

static void make_client(const rungmq_protocol *protocol) {
    static const rungmq_limits limits = {
        .size = sizeof limits,
        .receive_buffer = 192,
        .send_buffer = 192,
        .queue_bytes = 320,
        .subscription_bytes = 128,
        .login_bytes = 128,
        .queue_slots = 4,
        .subscriptions = 4,
        .inbound_qos2 = 1,
    };
    static uint8_t memory[RUNGMQ_CLIENT_SIZE(2 * 192 + 320 + 2 * 128, 4, 4, 0, 1, 0)];
    static rungmq_config config;
    static rungmq_transport transport;
    OK(rungmq_config_init(&config, sizeof config, protocol));
    config.limits = &limits;
    config.broker.host = "broker";
    config.client_id = "chip";
    config.keep_alive_s = 0;
    config.on_event = on_event;
    modem_transport(&transport);
    OK(rungmq_client_init(&client, memory, sizeof memory, &config, &transport, NULL));
    node = 0, host = 0, subscriptions = 0;
}

// Publishes a payload with one number, which is called "n".
static void say(const char *topic, uint8_t seq, int64_t number) {
    static uint8_t room[48];
    static rungmq_spb_writer writer;
    static rungmq_spb_payload head = {.timestamp_ms = UTC_MS, .has_timestamp = 1, .has_seq = 1};
    rungmq_spb_value bytes;
    head.seq = seq;
    OK(rungmq_spb_begin_payload(&writer, room, sizeof room, &head));
    OK(rungmq_spb_add(&writer, "n", TYPE(INT64), &number, sizeof number));
    OK(rungmq_spb_end(&writer, &bytes));
    OK(rungmq_client_publish(client, topic, room, bytes.bytes.len, 0, NULL));
}

static bool is(const rungmq_spb_value *value, uint8_t type, const void *variable, size_t size) {
    uint64_t copy;
    OK(rungmq_spb_value_get(value, type, &copy, size));
    return !__builtin_memcmp(&copy, variable, size);
}

static void a_node_is_born_reports_obeys_and_dies(void) {
    static rungmq_spb_node_config config;
    static rungmq_spb_definition it;
    uint16_t pump, level, count;
    make_client(rungmq_mqtt311());
    OK(rungmq_spb_node_config_init(&config, sizeof config, "g", "e"));
    config.limits = (rungmq_spb_node_limits){160, 320, 4, 2};
    OK(rungmq_spb_node_init(&node, (uint8_t *)block + 1, NODE_SIZE, client, &config, NULL));
    OK(rungmq_spb_node_add_device(node, "p", &pump));
    OK(rungmq_spb_definition_init(&it, sizeof it, "level", TYPE(FLOAT)));
    it.unit = "m";
    OK(rungmq_spb_node_add(node, &it, &level));
    OK(rungmq_spb_node_retune(node, level, true, &(float){0.5f}, 0, 0));
    OK(rungmq_spb_node_set(node, level, &(float){1.5f}, 4));
    OK(rungmq_spb_definition_init(&it, sizeof it, "n", TYPE(INT64)));
    it.device = pump, it.is_writable = true;
    OK(rungmq_spb_node_add(node, &it, &count));
    OK(rungmq_client_subscribe(client, "spBv1.0/g/#", 0, NULL));
    OK(rungmq_client_connect(client));
    UNTIL(subscriptions == 3);

    OK(rungmq_spb_node_set_time(node, UTC_MS, now_ms));
    UNTIL(heard("DBIRTH"));
    CHECK(payload.seq == 1 && payload.timestamp_ms == UTC_MS && last.value.is_null);
    OK(rungmq_spb_node_set(node, level, &(float){1.75f}, 4));
    scan();
    OK(rungmq_spb_node_set(node, level, &(float){-2.25f}, 4));
    UNTIL(heard("NDATA"));
    CHECK(last.alias == level && is(&last.value, TYPE(FLOAT), &(float){-2.25f}, 4));

    int64_t wanted = 0;
    rungmq_spb_value value;
    say("spBv1.0/g/DCMD/e/p", 0, -5000000000);
    UNTIL(heard("DCMD"));
    OK(rungmq_spb_node_command(node, count, now_ms, &wanted, sizeof wanted, NULL, 0));
    CHECK(wanted == -5000000000);
    OK(rungmq_spb_value_init(&value, TYPE(INT64), &wanted, sizeof wanted));
    OK(rungmq_spb_node_set_sample(node, count, &value, RUNGMQ_SPB_QUALITY_BAD, UTC_MS - 1));
    UNTIL(heard("DDATA"));
    CHECK(payload.seq == 3 && last.timestamp_ms == UTC_MS - 1);
    CHECK(last.quality == RUNGMQ_SPB_QUALITY_BAD && is(&last.value, TYPE(INT64), &wanted, 8));

    OK(rungmq_spb_node_set_online(node, pump, false));
    UNTIL(heard("DDEATH"));
    OK(rungmq_spb_node_finish(node, 1000, now_ms));
    UNTIL(!rungmq_client_is_connected(client));
    OK(rungmq_client_destroy(client));
}

static void on_notice(void *context, const rungmq_spb_notice *notice) {
    CHECK(!context && notice->kind != RUNGMQ_SPB_NOTICE_REFUSED);
    values += notice->kind == RUNGMQ_SPB_NOTICE_VALUE;
}

static void a_host_learns_a_node_and_writes_to_it(void) {
    static rungmq_spb_host_config config;
    static rungmq_spb_item item;
    make_client(rungmq_mqtt5());
    OK(rungmq_spb_host_config_init(&config, sizeof config, "h"));
    config.limits = (rungmq_spb_host_limits){160, 128, 4};
    config.on_notice = on_notice;
    OK(rungmq_spb_host_init(&host, (uint8_t *)block + 1, HOST_SIZE, client, &config, NULL));
    OK(rungmq_spb_host_set_time(host, UTC_MS, now_ms));
    OK(rungmq_client_connect(client));
    UNTIL(subscriptions == 2);

    say("spBv1.0/g/NBIRTH/e", 0, 1);
    say("spBv1.0/g/NDATA/e", 1, INT64_MIN);
    UNTIL(values == 2);
    uint16_t id = rungmq_spb_host_find(host, "g", "e", NULL, "n");
    OK(rungmq_spb_host_item(host, id, &item, sizeof item));
    CHECK(item.is_online && is(&item.value, TYPE(INT64), &(int64_t){INT64_MIN}, 8));
    OK(rungmq_spb_host_write(host, id, TYPE(INT64), &(int64_t){7}, 8, now_ms, NULL));
    UNTIL(heard("NCMD"));
    CHECK(payload.timestamp_ms == UTC_MS && is(&last.value, TYPE(INT64), &(int64_t){7}, 8));

    OK(rungmq_spb_host_finish(host, 1000, now_ms));
    UNTIL(!rungmq_client_is_connected(client));
    OK(rungmq_client_destroy(client));
}

void check_behaviours(void) {
    RUN(a_node_is_born_reports_obeys_and_dies)();
    RUN(a_host_learns_a_node_and_writes_to_it)();
}
