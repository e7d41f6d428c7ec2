#include "rig.h"

#include "modem.h"

struct rig rig;

// Each client has a name of its own, which is its topic too.
static char name[] = "chip-00";
static uint8_t scratch[64];

// Takes every value, and does not repeat after a buffer's length.
static uint8_t payload_at(uint32_t offset) { return (uint8_t)(offset * 7 + offset / 251); }

static const uint8_t *payload_from(uint32_t offset) {
    for (uint32_t i = 0; i < sizeof scratch; i++)
        scratch[i] = payload_at(offset + i);
    return scratch;
}

static void take(const rungmq_message *message) {
    EQUAL(message->topic_len, sizeof name - 1);
    EQUAL(__builtin_memcmp(message->topic, name, sizeof name - 1), 0);
    EQUAL(message->offset, rig.offset);
    for (size_t i = 0; i < message->payload_len; i++)
        EQUAL(message->payload[i], payload_at(rig.offset++));
    if (rig.offset == message->total) {
        rig.message = *message;
        rig.messages++;
        rig.offset = 0;
    }
}

static void supply(const rungmq_wanted *wanted) {
    size_t len = wanted->len < sizeof scratch ? wanted->len : sizeof scratch;
    OK(rungmq_client_supply(rig.client, payload_from(wanted->offset), len));
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    CHECK(context == &rig && client == rig.client);
    CHECK(event->kind != RUNGMQ_EVENT_SKIPPED);
    switch (event->kind) {
    case RUNGMQ_EVENT_CHUNK:
        rig.chunks++;
        // fall through
    case RUNGMQ_EVENT_MESSAGE:
        take(&event->as.message);
        break;
    case RUNGMQ_EVENT_PAYLOAD_WANTED:
        supply(&event->as.wanted);
        break;
    case RUNGMQ_EVENT_CONCLUDED:
        rig.conclusion = event->as.conclusion;
        rig.conclusions++;
        break;
    case RUNGMQ_EVENT_SUBSCRIPTION:
        EQUAL(event->as.subscription.status, RUNGMQ_SUBSCRIPTION_STATUS_GRANTED);
        rig.grants++;
        break;
    }
}

static const rungmq_limits limits = {
    .size = sizeof limits,
    .receive_buffer = BUFFER_BYTES,
    .send_buffer = BUFFER_BYTES,
    .queue_bytes = BUFFER_BYTES,
    .subscription_bytes = 64,
    .login_bytes = 64,
    .queue_slots = 4,
    .subscriptions = 2,
    .inbound_qos2 = 4,
    .outbound_aliases = 1,
};

static void make_client(const rungmq_protocol *protocol, enum session session) {
    // The block starts at an odd address: a Cortex-M0 faults on any unaligned access.
    static uint32_t block[RUNGMQ_CLIENT_SIZE(3 * BUFFER_BYTES + 2 * 64, 4, 2, 0, 4, 1) / 4 + 1];
    static rungmq_config config;
    static rungmq_transport transport;
    OK(rungmq_config_init(&config, sizeof config, protocol));
    config.limits = &limits;
    config.broker.host = "broker";
    config.client_id = name;
    config.clean_start = session == CLEAN;
    config.keep_alive_s = KEEP_ALIVE_MS / 1000;
    config.stream_limit = 100000;
    config.on_event = on_event;
    config.context = &rig;
    modem_transport(&transport);
    OK(rungmq_client_init(&rig.client, (uint8_t *)block + 1, sizeof block - 1, &config, &transport,
                          NULL));
}

void rig_start(uint8_t version, enum session session, uint32_t now_ms) {
    static uint8_t clients;
    clients++;
    name[5] = (char)('0' + clients / 10);
    name[6] = (char)('0' + clients % 10);
    rig = (struct rig){.now_ms = now_ms};
    make_client(version == 5 ? rungmq_mqtt5() : rungmq_mqtt311(), session);
    OK(rungmq_client_subscribe(rig.client, name, RUNGMQ_QOS_EXACTLY_ONCE, NULL));
    OK(rungmq_client_connect(rig.client));
    UNTIL(rig.grants == 1 || rig.status.fault);
    EQUAL(rig.status.fault, RUNGMQ_FAULT_NONE);
    EQUAL(rig.status.version, version);
}

void rig_scan(void) {
    int32_t wait_ms = rungmq_client_poll(rig.client, rig.now_ms);
    CHECK(wait_ms >= 0);
    rig.wait_ms = (uint32_t)wait_ms;
    OK(rungmq_client_status(rig.client, &rig.status, sizeof rig.status));
    EQUAL(rig.status.protocol_errors, 0);
}

void rig_advance(uint32_t ms) {
    rig.now_ms += ms;
    rig_scan();
}

rungmq_ticket rig_publish(uint32_t len, rungmq_qos qos) {
    rungmq_ticket ticket;
    if (len <= sizeof scratch) {
        OK(rungmq_client_publish(rig.client, name, payload_from(0), len, qos, &ticket));
    } else {
        static rungmq_publication publication;
        OK(rungmq_publication_init(&publication, sizeof publication));
        publication.topic = name;
        publication.flags = qos;
        publication.stream_len = len;
        OK(rungmq_client_publish_with(rig.client, &publication, &ticket));
    }
    return ticket;
}

void rig_finish(void) {
    OK(rungmq_client_finish(rig.client, 1000));
    UNTIL(rig.status.state == RUNGMQ_STATE_IDLE);
    CHECK(rig.status.safe_to_sleep);
    OK(rungmq_client_destroy(rig.client));
}
