#include "plant.h"

#include "modem.h"

enum { BUFFER_BYTES = 128, TABLE_BYTES = 96, PAYLOAD_BYTES = 32 };

struct plant plant;

// A message that the device sends to itself, behind all others.
static const char marker[] = "marker";
static struct heard markers;

bool same(const char *one, const char *other) {
    return __builtin_memcmp(one, other, __builtin_strlen(other) + 1) == 0;
}

static void keep(char *to, size_t size, const char *text) {
    CHECK(__builtin_strlen(text) < size);
    __builtin_memcpy(to, text, __builtin_strlen(text) + 1);
}

void hear(void *context, rungmq_device *device, const rungmq_notice *notice) {
    struct heard *heard = context;
    CHECK(device == plant.device);
    heard->calls++;
    heard->kind = notice->kind;
    heard->ticket = notice->ticket;
    heard->payload_len = notice->payload_len;
    keep(heard->topic, sizeof heard->topic, notice->topic);
    keep(heard->payload, sizeof heard->payload, notice->payload);
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    CHECK(context == &plant && client == plant.client);
    OK(rungmq_bindings_take(plant.bindings, event, plant.now_ms));
}

// Each block has just the size that its macro gives, from an odd address.
#define BLOCK(name, size) static uint32_t name[(size) / 4 + 1], name##_size = (size)
#define ODD(name) (uint8_t *)name + 1, name##_size

static void make_device(uint8_t version) {
    static const rungmq_limits limits = {
        .size = sizeof limits,
        .receive_buffer = BUFFER_BYTES,
        .send_buffer = BUFFER_BYTES,
        .queue_bytes = BUFFER_BYTES,
        .subscription_bytes = TABLE_BYTES,
        .login_bytes = TABLE_BYTES,
        .queue_slots = 4,
        .subscriptions = 4,
        .inbound_qos2 = 4,
    };
    static const rungmq_device_limits own = {
        .bytes = TABLE_BYTES, .copy_bytes = COPY_BYTES, .filters = 3, .waiters = 1};
    BLOCK(block,
          RUNGMQ_DEVICE_SIZE(RUNGMQ_CLIENT_SIZE(3 * BUFFER_BYTES + 2 * TABLE_BYTES, 4, 4, 0, 4, 0),
                             TABLE_BYTES, COPY_BYTES, 3, 1));
    static char name[] = "plant-@";
    static rungmq_config config;
    static rungmq_transport transport;
    name[6]++;
    OK(rungmq_device_config_init(&config, sizeof config));
    if (version == 4)
        config.protocol = rungmq_mqtt311();
    config.limits = &limits;
    config.broker.host = "broker";
    config.client_id = name;
    config.clean_start = false;
    config.keep_alive_s = 0;
    config.on_event = on_event;
    config.context = &plant;
    modem_transport(&transport);
    OK(rungmq_device_init(&plant.device, ODD(block), &config, &transport, &own, NULL));
    plant.client = rungmq_device_client(plant.device);
}

void plant_make(uint8_t version) {
    static const rungmq_poller_limits limits = {
        .bytes = TABLE_BYTES, .payload_bytes = PAYLOAD_BYTES, .outputs = 1, .per_poll = 1};
    BLOCK(for_bindings, RUNGMQ_BINDINGS_SIZE(2, TABLE_BYTES));
    BLOCK(for_poller, RUNGMQ_POLLER_SIZE(TABLE_BYTES, PAYLOAD_BYTES, 1));
    plant = (struct plant){.now_ms = UINT32_MAX - 9};
    make_device(version);
    OK(rungmq_bindings_init(&plant.bindings, ODD(for_bindings), 2, TABLE_BYTES, NULL));
    OK(rungmq_poller_init(&plant.poller, ODD(for_poller), &limits, NULL));
    OK(rungmq_device_on(plant.device, marker, RUNGMQ_QOS_AT_LEAST_ONCE, hear, &markers));
}

void plant_connect(void) {
    OK(rungmq_device_connect(plant.device));
    UNTIL(plant.status.connected || plant.status.fault);
    EQUAL(plant.status.fault, RUNGMQ_FAULT_NONE);
    plant_settle();
}

void plant_scan(void) {
    CHECK(rungmq_poller_poll(plant.poller, plant.client, plant.now_ms) >= 0);
    int32_t wait_ms = rungmq_device_poll(plant.device, plant.now_ms);
    CHECK(wait_ms >= 0);
    plant.wait_ms = (uint32_t)wait_ms;
    OK(rungmq_client_status(plant.client, &plant.status, sizeof plant.status));
    EQUAL(plant.status.protocol_errors, 0);
}

void plant_settle(void) {
    do
        plant_scan();
    while (plant.wait_ms == 0);
    // After a cut the last marker may come again, so each differs from that.
    char mark = markers.payload[0] == 'a' ? 'b' : 'a';
    OK(rungmq_client_publish(plant.client, marker, &mark, 1, RUNGMQ_QOS_AT_LEAST_ONCE, NULL));
    UNTIL(markers.payload[0] == mark && plant.status.pending == 0);
}

void plant_publish(const char *topic, const char *text, uint32_t flags) {
    OK(rungmq_client_publish(plant.client, topic, text, __builtin_strlen(text),
                             RUNGMQ_QOS_AT_LEAST_ONCE | flags, NULL));
    plant_settle();
}

void plant_finish(void) {
    OK(rungmq_device_finish(plant.device, 1000));
    UNTIL(plant.status.state == RUNGMQ_STATE_IDLE);
    CHECK(plant.status.safe_to_sleep);
    OK(rungmq_client_destroy(plant.client));
}
