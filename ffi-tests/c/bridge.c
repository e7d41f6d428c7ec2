// The bridge: its arguments, its guards, and messages between two peers that are played by hand.

#include "misuse.h"
#include "peer.h"

enum { LOCAL = RUNGMQ_BRIDGE_SIDE_LOCAL, UPSTREAM = RUNGMQ_BRIDGE_SIDE_UPSTREAM };

static rungmq_bridge_config config;
static rungmq_bridge_limits limits;
static rungmq_bridge_mapping mappings[2];
static rungmq_bridge_refusal refusal;
static rungmq_transport links[2], peers[2];
static uint8_t wires[2][2048];
static rungmq_bridge *bridge;
static uint8_t *memory;
static uint32_t now_ms;

static unsigned attempts, granted;
static rungmq_bridge_undelivered undelivered;

static void on_event(void *context, rungmq_bridge *given, const rungmq_bridge_event *event) {
    CHECK(context == &config && given == bridge);
    REFUSED(rungmq_bridge_poll(bridge, 0), NESTED);
    REFUSED(rungmq_bridge_destroy(bridge), NESTED);
    REFUSED(rungmq_bridge_postpone(bridge, !event->side, 1), NESTED);
    if (event->kind == RUNGMQ_BRIDGE_EVENT_MAPPING) {
        REFUSED(rungmq_bridge_postpone(bridge, event->side, 1), NESTED);
        EQUAL(event->as.mapping.index, event->side);
        granted += event->as.mapping.status == RUNGMQ_SUBSCRIPTION_STATUS_GRANTED;
    } else if (event->kind == RUNGMQ_BRIDGE_EVENT_UNDELIVERED) {
        undelivered = event->as.undelivered;
        HOLDS(undelivered.topic, undelivered.topic_len, "s/up");
    } else if (event->as.client.kind == RUNGMQ_EVENT_BEFORE_CONNECT && event->side == UPSTREAM) {
        if (attempts++ == 0)
            OK(rungmq_bridge_postpone(bridge, UPSTREAM, 2));
        else
            OK(rungmq_bridge_set_credentials(bridge, UPSTREAM, "site", "token", 5, NULL));
    }
}

static void prepare(void) {
    OK(rungmq_bridge_limits_init(&limits, sizeof limits));
    OK(rungmq_bridge_config_init(&config, sizeof config, rungmq_mqtt5()));
    OK(rungmq_bridge_mapping_init(&mappings[0], sizeof *mappings, "up", RUNGMQ_BRIDGE_DIRECTION_OUT,
                                  RUNGMQ_BRIDGE_RETAIN_KEEP));
    OK(rungmq_bridge_mapping_init(&mappings[1], sizeof *mappings, "dn", RUNGMQ_BRIDGE_DIRECTION_IN,
                                  RUNGMQ_BRIDGE_RETAIN_STRIP));
    mappings[0].upstream_prefix = "s/";
    config.limits = &limits;
    config.local.broker.host = config.upstream.broker.host = "broker";
    config.local.client_id = config.upstream.client_id = "site";
    config.mappings = mappings, config.mapping_count = 2;
    config.on_event = on_event, config.context = &config;
    for (int side = LOCAL; side <= UPSTREAM; side++)
        OK(rungmq_wire_init(wires[side], sizeof wires[side], &links[side], &peers[side]));
    attempts = granted = 0;
}

// In a heap block of exactly the stated size.
static rungmq_result make(void) {
    size_t size = rungmq_bridge_size(&limits);
    free(memory);
    memory = malloc(size + 1);
    return rungmq_bridge_init(&bridge, memory + 1, size, &config, &links[0], &links[1], &refusal);
}

static void settle(void) {
    for (int polls = 0; polls < 10; polls++)
        CHECK(rungmq_bridge_poll(bridge, ++now_ms) >= 0);
}

// All that a peer has been sent, which must start with this byte, or with 0 be nothing.
static struct packet heard(int side, uint8_t first) {
    struct packet bytes = {0};
    settle();
    bytes.len = (size_t)peers[side].read(peers[side].context, bytes.body, sizeof bytes.body);
    EQUAL(bytes.body[0], first);
    return bytes;
}

static void sends(int side, const uint8_t *bytes, size_t len) {
    EQUAL(peers[side].write(peers[side].context, bytes, len), len);
}

#define SAYS(side, ...)                                                                            \
    sends(side, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

static rungmq_bridge_state state(void) {
    rungmq_bridge_state now;
    OK(rungmq_bridge_status(bridge, &now, sizeof now));
    return now;
}

static void join(void) {
    OK(make());
    OK(rungmq_bridge_connect(bridge));
    for (int side = LOCAL; side <= UPSTREAM; side++) {
        OK(peers[side].open(peers[side].context, "", 0));
        EQUAL(packet_has(heard(side, CONNECT), "token"), side == UPSTREAM);
        SAYS(side, CONNACK, 3, 0, 0, 0);
        struct packet subscribe = heard(side, SUBSCRIBE);
        SAYS(side, SUBACK, 4, subscribe.body[2], subscribe.body[3], 0, 1);
    }
    settle();
    CHECK(granted == 2 && attempts == 2 && state().local.connected && state().upstream.connected);
}

// Sends a message from the local peer, and has the upstream one answer it with this code.
static void cross(uint8_t reason_code) {
    SAYS(LOCAL, PUBLISH_QOS_1, 9, 0, 2, 'u', 'p', 0, 7, 0, '7', '1');
    struct packet publish = heard(UPSTREAM, PUBLISH_QOS_1);
    CHECK(packet_has(publish, "s/up") && packet_has(publish, "71"));
    heard(LOCAL, 0);
    SAYS(UPSTREAM, PUBACK, 3, publish.body[8], publish.body[9], reason_code);
}

static void a_message_is_acknowledged_once_the_far_side_has_it(void) {
    prepare();
    join();
    cross(0);
    EQUAL(heard(LOCAL, PUBACK).body[3], 7);
    EQUAL(state().outbound.forwarded, 1);

    OK(rungmq_bridge_publish(bridge, UPSTREAM, "state", "on", 2, RUNGMQ_RETAIN));
    CHECK(packet_has(heard(UPSTREAM, PUBLISH | 1), "state"));
    OK(rungmq_bridge_finish(bridge, 1000));
    CHECK(!rungmq_bridge_is_idle(bridge));
    heard(LOCAL, DISCONNECT);
    CHECK(rungmq_bridge_is_idle(bridge));
}

static void a_refused_message_is_kept_unless_it_is_to_be_discarded(void) {
    for (int discards = 0; discards < 2; discards++) {
        prepare();
        config.discard_refused = discards;
        join();
        cross(0x87);
        heard(LOCAL, discards ? PUBACK : 0);
        EQUAL(undelivered.obstacle, RUNGMQ_BRIDGE_OBSTACLE_REFUSED);
        CHECK(undelivered.reason_code == 0x87 && undelivered.is_kept == !discards);
        CHECK(strstr(rungmq_bridge_obstacle_text(state().outbound.last_obstacle), "refused"));
    }
}

#define REFUSES(change, error, at_mapping, at_side)                                                \
    do {                                                                                           \
        prepare();                                                                                 \
        change;                                                                                    \
        REFUSED(make(), error);                                                                    \
        CHECK(!bridge && refusal.mapping == (at_mapping) && refusal.side == (at_side));            \
    } while (0)

static void a_faulty_configuration_is_refused_with_its_place(void) {
    rungmq_limits own;
    REFUSES(config.size--, BAD_STRUCT_SIZE, -1, -1);
    REFUSES(config.upstream.size--, BAD_STRUCT_SIZE, -1, -1);
    REFUSES(limits.size--, BAD_STRUCT_SIZE, -1, -1);
    REFUSES(links[1].read = NULL, BAD_POINTER, -1, -1);
    REFUSES(config.mapping_count = 0, INVALID_ARGUMENT, -1, -1);
    REFUSES(config.mapping_count = NEGATIVE, TABLE_FULL, 16, -1);
    REFUSES(config.mappings = NULL, BAD_POINTER, 0, -1);
    REFUSES(mappings[1].size--, BAD_STRUCT_SIZE, 1, -1);
    REFUSES(mappings[1].filter = NULL, BAD_POINTER, 1, -1);
    REFUSES(mappings[1].retain = 0, INVALID_ARGUMENT, 1, -1);
    REFUSES(mappings[1].qos = 3, INVALID_ARGUMENT, 1, -1);
    REFUSES(mappings[1] = mappings[0], MAPPINGS_OVERLAP, 1, LOCAL);
    REFUSES(config.upstream.broker.host = NULL, BAD_POINTER, -1, UPSTREAM);
    REFUSES(config.upstream.limits = &own, INVALID_ARGUMENT, -1, UPSTREAM);
    REFUSES(config.local.client_id = NULL, INVALID_ARGUMENT, -1, LOCAL);
    REFUSES((mappings[1].direction = RUNGMQ_BRIDGE_DIRECTION_BOTH,
             config.upstream.protocol = rungmq_mqtt311()),
            MAPPING_LOOPS, 1, UPSTREAM);

    prepare();
    REFUSED(rungmq_bridge_init(&bridge, memory, 100, &config, links, links + 1, &refusal),
            MEMORY_TOO_SMALL);
    EQUAL(refusal.needed_bytes, rungmq_bridge_size(NULL));
    REFUSED(rungmq_bridge_init(&bridge, memory, 100, &config, links, links + 1, odd), BAD_POINTER);
    REFUSED(rungmq_bridge_init(&bridge, memory, 100, NULL, links, links + 1, NULL), BAD_POINTER);
    REFUSED(rungmq_bridge_init(NULL, memory, 100, &config, links, links + 1, NULL), BAD_POINTER);
}

static void bad_arguments_and_handles_get_named_errors(void) {
    prepare();
    OK(make());
    FILLS_ONLY_A_SOUND(rungmq_bridge_limits, rungmq_bridge_limits_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_bridge_config, rungmq_bridge_config_init(out, size, rungmq_mqtt5()));
    FILLS_ONLY_A_SOUND(rungmq_bridge_mapping, rungmq_bridge_mapping_init(out, size, "a", 1, 1));
    FILLS_ONLY_A_SOUND(rungmq_bridge_state, rungmq_bridge_status(bridge, out, size));
    REFUSED(rungmq_bridge_config_init(&config, sizeof config, NULL), BAD_POINTER);
    REFUSED(rungmq_bridge_mapping_init(mappings, sizeof *mappings, "a", 1, 0), INVALID_ARGUMENT);
    EQUAL(rungmq_bridge_size(odd), 0);

    rungmq_subscription_status status = RUNGMQ_SUBSCRIPTION_STATUS_REMOVED;
    OK(rungmq_bridge_mapping_status(bridge, 1, UPSTREAM, &status));
    EQUAL(status, RUNGMQ_SUBSCRIPTION_STATUS_PENDING);
    REFUSED(rungmq_bridge_mapping_status(bridge, 1, LOCAL, &status), NOT_FOUND);
    REFUSED(rungmq_bridge_mapping_status(bridge, 2, LOCAL, &status), NOT_FOUND);
    REFUSED(rungmq_bridge_mapping_status(bridge, 0, 2, &status), INVALID_ARGUMENT);
    REFUSED(rungmq_bridge_postpone(bridge, LOCAL, 1), NOT_NOW);
    REFUSED(rungmq_bridge_authenticate(bridge, LOCAL, NULL, 1), BAD_POINTER);
    REFUSED(rungmq_bridge_publish(bridge, LOCAL, "a/#", "", 0, 0), INVALID_TOPIC);
    REFUSED(rungmq_bridge_publish(bridge, 2, "a", "", 0, 0), INVALID_ARGUMENT);

    REFUSED(rungmq_bridge_poll(NULL, 0), BAD_POINTER);
    OK(rungmq_bridge_destroy(bridge));
    REFUSED(rungmq_bridge_poll(bridge, 0), BAD_HANDLE);
    REFUSED(rungmq_bridge_destroy(bridge), BAD_HANDLE);
    CHECK(!rungmq_bridge_is_idle(bridge));
}

static void the_macro_is_a_close_bound(void) {
    size_t size = rungmq_bridge_size(NULL);
    CHECK(size <= RUNGMQ_DEFAULT_BRIDGE_SIZE && RUNGMQ_DEFAULT_BRIDGE_SIZE < size + size / 10);
}

int main(void) {
    RUN(a_message_is_acknowledged_once_the_far_side_has_it)();
    RUN(a_refused_message_is_kept_unless_it_is_to_be_discarded)();
    RUN(a_faulty_configuration_is_refused_with_its_place)();
    RUN(bad_arguments_and_handles_get_named_errors)();
    RUN(the_macro_is_a_close_bound)();
    free(memory);
}
