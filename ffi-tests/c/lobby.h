// A broker's listener over wires in memory, with one of our clients as a guest at the far end of
// each. It needs no C library. Include it after a check.h.

#ifndef LOBBY_H
#define LOBBY_H

#include "rungmq.h"

enum { GUESTS = 10, GUEST_BYTES = 640 };

struct guest {
    rungmq_client *client;
    rungmq_transport door, street;
    bool is_calling, is_inside;

    // Counts of events, and the last of each.
    int connects, disconnects, messages, conclusions, answers, challenges;
    bool session_present;
    uint8_t reason_code;
    rungmq_message message;
    char topic[32];
    uint8_t payload[GUEST_BYTES];
    // How many of the messages came at each QoS.
    int at_qos[3];

    // Less than a packet each way, so that reads and writes are short.
    uint8_t wire[40 * sizeof(void *) + 2 * 100];
    uint8_t memory[RUNGMQ_CLIENT_SIZE(5 * GUEST_BYTES, 4, 4, 0, 8, 1)];
};

static struct guest guests[GUESTS];
// It wraps during each test.
static uint32_t now_ms = UINT32_MAX - 20;

static inline bool spells(const void *bytes, size_t len, const char *text) {
    return len == __builtin_strlen(text) && __builtin_memcmp(bytes, text, len) == 0;
}

static inline int32_t lobby_accept(void *context) {
    for (struct guest *guest = context; guest < guests + GUESTS; guest++) {
        rungmq_transport *door = &guest->door;
        if (!guest->client || guest->is_inside)
            continue;
        if (!guest->is_calling)
            OK(door->open(door->context, "", 0));
        guest->is_inside = door->poll_open(door->context) == RUNGMQ_STAGE_OPEN;
        guest->is_calling = !guest->is_inside;
        if (guest->is_inside)
            return (int32_t)(guest - guests);
    }
    return -1;
}

static inline rungmq_transport *lobby_door(void *context, uint32_t link) {
    CHECK(context == guests && link < GUESTS && guests[link].is_inside);
    return &guests[link].door;
}

// "wire-0" to "wire-9".
static inline size_t lobby_peer_name(void *context, uint32_t link, char *name, size_t capacity) {
    CHECK(lobby_door(context, link) && capacity >= 6);
    __builtin_memcpy(name, "wire-", 5);
    name[5] = (char)('0' + link);
    return 6;
}

static inline ptrdiff_t lobby_read(void *context, uint32_t link, uint8_t *to, size_t capacity) {
    rungmq_transport *door = lobby_door(context, link);
    return door->read(door->context, to, capacity);
}

static inline ptrdiff_t lobby_write(void *context, uint32_t link, const uint8_t *from, size_t len) {
    rungmq_transport *door = lobby_door(context, link);
    return door->write(door->context, from, len);
}

static inline void lobby_close(void *context, uint32_t link) {
    rungmq_transport *door = lobby_door(context, link);
    door->close(door->context);
    guests[link].is_inside = false;
}

// Empties the lobby.
static inline void lobby_open(rungmq_listener *listener) {
    __builtin_memset(guests, 0, sizeof guests);
    OK(rungmq_listener_init(listener, sizeof *listener));
    listener->context = guests;
    listener->accept = lobby_accept;
    listener->peer_name = lobby_peer_name;
    listener->read = lobby_read;
    listener->write = lobby_write;
    listener->close = lobby_close;
}

static inline void guest_hears(void *context, rungmq_client *client, const rungmq_event *event) {
    struct guest *guest = context;
    const rungmq_message *message = &event->as.message;
    CHECK(client == guest->client && event->kind != RUNGMQ_EVENT_SKIPPED);
    switch (event->kind) {
    case RUNGMQ_EVENT_CONNECTED:
        guest->connects++;
        guest->session_present = event->as.connected.session_present;
        break;
    case RUNGMQ_EVENT_DISCONNECTED:
        guest->disconnects++;
        guest->reason_code = event->as.disconnected.reason_code;
        // It stays away until it is told to connect.
        OK(rungmq_client_disconnect(client));
        break;
    case RUNGMQ_EVENT_MESSAGE:
        CHECK(message->topic_len < sizeof guest->topic);
        guest->messages++, guest->at_qos[message->qos]++;
        guest->message = *message;
        __builtin_memcpy(guest->topic, message->topic, message->topic_len);
        __builtin_memcpy(guest->payload, message->payload, message->payload_len);
        break;
    case RUNGMQ_EVENT_CONCLUDED:
        guest->conclusions += event->as.conclusion.succeeded;
        guest->reason_code = event->as.conclusion.reason_code;
        break;
    case RUNGMQ_EVENT_SUBSCRIPTION:
        guest->answers++;
        guest->reason_code = event->as.subscription.reason_code;
        break;
    case RUNGMQ_EVENT_CHALLENGE:
        guest->challenges++;
        OK(rungmq_client_authenticate(client, event->as.data.data, event->as.data.len));
        break;
    default:
        break;
    }
}

// Odd guests speak 5.0, and even ones 3.1.1.
static inline void guest_config(rungmq_config *config, int number, const char *client_id) {
    static const rungmq_limits limits = {
        .size = sizeof limits,
        .receive_buffer = GUEST_BYTES,
        .send_buffer = GUEST_BYTES,
        .queue_bytes = GUEST_BYTES,
        .subscription_bytes = 128,
        .login_bytes = 192,
        .queue_slots = 4,
        .subscriptions = 4,
        .inbound_qos2 = 8,
        .inbound_aliases = 1,
        .outbound_aliases = 1,
    };
    OK(rungmq_config_init(config, sizeof *config, number % 2 ? rungmq_mqtt5() : rungmq_mqtt311()));
    config->limits = &limits;
    config->broker.host = "lobby";
    config->client_id = client_id;
    config->on_event = guest_hears;
    config->context = &guests[number];
}

static inline struct guest *guest_calls(const rungmq_config *config) {
    struct guest *guest = config->context;
    OK(rungmq_wire_init(guest->wire, sizeof guest->wire, &guest->door, &guest->street));
    OK(rungmq_client_init(&guest->client, guest->memory, sizeof guest->memory, config,
                          &guest->street, NULL));
    OK(rungmq_client_connect(guest->client));
    return guest;
}

static inline bool guest_got(const struct guest *guest, const char *topic, const char *text) {
    return spells(guest->topic, guest->message.topic_len, topic) &&
           spells(guest->payload, guest->message.payload_len, text);
}

// One millisecond for every guest.
static inline void guests_poll(void) {
    now_ms++;
    for (struct guest *guest = guests; guest < guests + GUESTS; guest++)
        CHECK(!guest->client || rungmq_client_poll(guest->client, now_ms) >= 0);
}

#endif
