#define _POSIX_C_SOURCE 200809L

#include "rig.h"

#include <time.h>

enum { PATIENCE_MS = 60000, WIRE_BYTES = 4096 };

struct target target;

static uint32_t clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000u + (uint32_t)(now.tv_nsec / 1000000L);
}

static const uint8_t *keep(uint8_t *room, const void *bytes, size_t len) {
    CHECK(len <= KEPT_BYTES);
    return len ? memcpy(room, bytes, len) : room;
}

static void keep_bytes(struct kept *kept, rungmq_bytes *bytes) {
    bytes->data = keep(kept->properties, bytes->data, bytes->len);
}

static void record(struct rig *rig, const rungmq_event *event) {
    CHECK(event->kind != RUNGMQ_EVENT_NONE && event->kind < EVENT_KINDS);
    struct kept *kept = &rig->events[event->kind];
    rungmq_event_details *as = &kept->as;
    kept->count++;
    *as = event->as;
    switch (event->kind) {
    case RUNGMQ_EVENT_MESSAGE:
        as->message.topic =
            (const char *)keep(kept->topic, as->message.topic, as->message.topic_len);
        as->message.payload = keep(kept->payload, as->message.payload, as->message.payload_len);
        keep_bytes(kept, &as->message.properties);
        break;
    case RUNGMQ_EVENT_SKIPPED:
        as->skipped.topic =
            (const char *)keep(kept->topic, as->skipped.topic, as->skipped.topic_len);
        break;
    case RUNGMQ_EVENT_CONCLUDED:
        keep_bytes(kept, &as->conclusion.properties);
        break;
    case RUNGMQ_EVENT_CONNECTED:
        keep_bytes(kept, &as->connected.properties);
        break;
    case RUNGMQ_EVENT_DISCONNECTED:
        keep_bytes(kept, &as->disconnected.properties);
        break;
    case RUNGMQ_EVENT_CHALLENGE:
    case RUNGMQ_EVENT_REAUTHENTICATED:
        keep_bytes(kept, &as->data);
        break;
    }
    if (rig->hook)
        rig->hook(rig, event);
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    struct rig *rig = context;
    CHECK(client == rig->client && !rig->pulls);
    record(rig, event);
}

void rig_arguments(int argc, char **argv) {
    CHECK(argc == 3 || argc == 4);
    target.protocol = strcmp(argv[1], "5.0") == 0 ? rungmq_mqtt5() : rungmq_mqtt311();
    target.port = (uint16_t)atoi(argv[2]);
    target.ca_file = argv[3];
}

void rig_prepare(struct rig *rig, const rungmq_protocol *protocol) {
    memset(rig, 0, sizeof *rig);
    OK(rungmq_limits_init(&rig->limits, sizeof rig->limits));
    OK(rungmq_config_init(&rig->config, sizeof rig->config, protocol));
    rig->config.limits = &rig->limits;
    rig->config.broker.host = "127.0.0.1";
    rig->config.client_id = "rig";
    rig->config.on_event = on_event;
    rig->config.context = rig;
    rig->config.timing.backoff_min_ms = 10;
    rig->config.timing.backoff_max_ms = 50;
    rig->now_ms = UINT32_MAX - 5;
}

void rig_for_broker(struct rig *rig, const char *client_id) {
    rig_prepare(rig, target.protocol);
    rig->config.client_id = client_id;
    rig->config.broker.port = target.port;
    if (target.ca_file) {
        rungmq_tls tls;
        OK(rungmq_tls_init(&tls, sizeof tls));
        tls.ca.file = target.ca_file;
        OK(rungmq_tcp_new_tls(&rig->tcp, &rig->transport, &tls, NULL, 0));
    } else {
        OK(rungmq_tcp_new(&rig->tcp, &rig->transport));
    }
}

void rig_for_peer(struct rig *rig, const rungmq_protocol *protocol) {
    rig_prepare(rig, protocol);
    rig->wire = malloc(WIRE_BYTES);
    OK(rungmq_wire_init(rig->wire, WIRE_BYTES, &rig->transport, &rig->peer));
}

void rig_start(struct rig *rig) {
    rig->memory_size = rungmq_client_size(&rig->limits);
    rig->memory = malloc(rig->memory_size);
    memset(rig->memory, 0xA5, rig->memory_size);
    OK(rungmq_client_init(&rig->client, rig->memory, rig->memory_size, &rig->config,
                          &rig->transport, NULL));
}

void rig_connect(struct rig *rig) {
    rig_start(rig);
    OK(rungmq_client_connect(rig->client));
    AWAIT(rig, CONNECTED);
}

static int32_t pull(struct rig *rig) {
    rungmq_event event;
    int32_t result;
    while ((result = rungmq_client_next_event(rig->client, rig->now_ms, &event)) == 1)
        record(rig, &event);
    EQUAL(result, 0);
    EQUAL(event.kind, RUNGMQ_EVENT_NONE);
    return (int32_t)event.as.wait_ms;
}

void rig_poll(struct rig *rig) {
    rig->now_ms = rig->tcp ? clock_ms() : rig->now_ms + 1;
    int32_t wait_ms = rig->pulls ? pull(rig) : rungmq_client_poll(rig->client, rig->now_ms);
    CHECK(wait_ms >= 0);
    if (rig->tcp)
        OK(rungmq_tcp_wait(rig->tcp, wait_ms > 0 ? 1 : 0));
}

void rig_stop(struct rig *rig) {
    if (rig->client)
        OK(rungmq_client_destroy(rig->client));
    free(rig->memory);
    rungmq_tcp_free(rig->tcp);
    free(rig->wire);
}

rungmq_status rig_status(const struct rig *rig) {
    rungmq_status status;
    OK(rungmq_client_status(rig->client, &status, sizeof status));
    return status;
}

uint16_t rig_subscribe(struct rig *rig, const char *filter, uint32_t flags) {
    uint16_t id;
    OK(rungmq_client_subscribe(rig->client, filter, flags, &id));
    rungmq_subscription_change change = AWAIT(rig, SUBSCRIPTION)->subscription;
    EQUAL(change.id, id);
    EQUAL(change.status, RUNGMQ_SUBSCRIPTION_STATUS_GRANTED);
    return id;
}

rungmq_ticket rig_publish(struct rig *rig, const char *topic, const char *text, uint32_t flags) {
    rungmq_ticket ticket = 0;
    OK(rungmq_client_publish(rig->client, topic, text, strlen(text), flags, &ticket));
    CHECK(ticket != 0);
    return ticket;
}

uint32_t rig_deadline(void) { return clock_ms() + PATIENCE_MS; }

void rig_poll_before(struct rig *rig, uint32_t deadline, const char *file, int line) {
    if ((int32_t)(deadline - clock_ms()) < 0) {
        rungmq_status status = rig_status(rig);
        fprintf(stderr, "%s:%d: gave up waiting. %s %s\n", file, line,
                rungmq_state_text(status.state), rungmq_fault_text(status.fault));
        _Exit(EXIT_FAILURE);
    }
    rig_poll(rig);
}

const rungmq_event_details *rig_await(struct rig *rig, int kind, const char *file, int line) {
    struct kept *kept = &rig->events[kind];
    for (uint32_t deadline = rig_deadline(); kept->count == kept->awaited;)
        rig_poll_before(rig, deadline, file, line);
    kept->awaited = kept->count;
    return &kept->as;
}
