// A broker with the default limits serves eight of our clients on the same chip, four of each
// version. The stack is painted anew for each call of the broker, so the clients' does not count.

#include "check.h"

#include "../c/lobby.h"

enum { CLIENTS = 8, TWIN = 9 };

#define MEASURED(call) (paint_stack(), measure(call))

static uint8_t memory[RUNGMQ_DEFAULT_BROKER_SIZE];
static rungmq_broker *broker;
static rungmq_broker_state state;
static rungmq_config config;
static rungmq_ticket ticket;
static int32_t deepest, notices, commands;

static int32_t measure(int32_t result) {
    const int32_t depth = peak_stack();
    deepest = depth > deepest ? depth : deepest;
    return result;
}

// Polls until all has been quiet for a while.
static void settle(void) {
    for (int quiet = 0, left = 1000; quiet < 3; left--) {
        const uint64_t before = state.counters.bytes_sent + state.counters.bytes_received;
        for (int i = 0; i < 2; i++) {
            guests_poll();
            CHECK(MEASURED(rungmq_broker_poll(broker, now_ms)) >= 0 && left > 0);
        }
        OK(MEASURED(rungmq_broker_status(broker, &state, sizeof state)));
        quiet = before == state.counters.bytes_sent + state.counters.bytes_received ? quiet + 1 : 0;
    }
}

// The text, with its '?' as this digit.
static const char *numbered(char *text, const char *pattern, int number) {
    for (char *next = text; (*next = *pattern == '?' ? (char)('0' + number) : *pattern); next++)
        pattern++;
    return text;
}

static void authenticate(void *context, const rungmq_broker_login *login,
                         rungmq_broker_verdict *verdict) {
    (void)context;
    if (rungmq_broker_login_is(login, "line", "secret"))
        verdict->kind = RUNGMQ_BROKER_ACCEPT;
}

static bool authorize(void *context, const rungmq_broker_identity *who, rungmq_broker_access access,
                      const char *topic, size_t len) {
    (void)context, (void)access, (void)topic, (void)len;
    return spells(who->user, who->user_len, "line");
}

static void on_notice(void *context, const rungmq_broker_notice *notice) {
    (void)context;
    notices += notice->kind == RUNGMQ_BROKER_NOTICE_CONNECTED;
}

static void on_message(void *context, rungmq_broker *it, const rungmq_message *message) {
    (void)context, commands++;
    OK(rungmq_broker_publish(it, "line/panel/says", message->payload, message->payload_len, 2));
}

static void the_broker_starts(void) {
    static rungmq_broker_config settings;
    static rungmq_listener listener;
    lobby_open(&listener);
    OK(rungmq_broker_config_init(&settings, sizeof settings));
    settings.authenticate = authenticate, settings.authorize = authorize;
    settings.on_notice = on_notice, settings.on_message = on_message;
    OK(MEASURED(rungmq_broker_init(&broker, memory, sizeof memory, &settings, &listener, NULL)));
    OK(MEASURED(rungmq_broker_subscribe(broker, "panel/command", 2)));
}

// Each has a session that outlives its link, a Will and a password.
static void join(int place, int number) {
    static char id[16], topic[24];
    guest_config(&config, place, numbered(id, "station-?", number));
    config.user_name = "line", config.password = "secret", config.clean_start = false;
    config.will.topic = numbered(topic, "line/?/status", number);
    config.will.payload = "offline", config.will.payload_len = 7;
    config.will.flags = 1 | RUNGMQ_RETAIN;
    guest_calls(&config);
}

static void eight_clients_connect_and_a_ninth_is_told_that_there_is_no_room(void) {
    static char filter[24];
    for (int i = 0; i < CLIENTS; i++) {
        join(i, i);
        OK(rungmq_client_subscribe(guests[i].client, "line/+/level", 2, NULL));
        OK(rungmq_client_subscribe(guests[i].client, "line/+/status", 1, NULL));
        OK(rungmq_client_subscribe(guests[i].client, numbered(filter, "line/?/order", i), 2, NULL));
    }
    settle();
    CHECK(state.clients == CLIENTS && notices == CLIENTS && state.subscriptions == 3 * CLIENTS + 1);
    join(8, 8);
    settle();
    CHECK(guests[8].connects == 0 && guests[8].disconnects == 1 && state.clients == CLIENTS);
}

static void all_publish_at_once_and_all_receive_at_each_qos(void) {
    static char topic[24], text[24];
    for (uint32_t qos = 0; qos <= 2; qos++) {
        for (int i = 0; i < CLIENTS; i++)
            OK(rungmq_client_publish(guests[i].client, numbered(topic, "line/?/level", i),
                                     numbered(text, "7?", i), 2, qos | RUNGMQ_RETAIN, &ticket));
        settle();
        for (int i = 0; i < CLIENTS; i++) {
            EQUAL(guests[i].at_qos[qos], CLIENTS);
            EQUAL(guests[i].conclusions, qos + 1);
            const int from = guests[i].topic[5] - '0';
            CHECK(guest_got(&guests[i], numbered(topic, "line/?/level", from),
                            numbered(text, "7?", from)));
        }
    }
    CHECK(state.retained == CLIENTS && state.messages == 2 * CLIENTS); // With the Wills.
}

static void a_packet_of_512_bytes_reaches_all(void) {
    static uint8_t payload[512 - 3 - 2 - 12 - 2];
    for (size_t i = 0; i < sizeof payload; i++)
        payload[i] = (uint8_t)(i * 7 + i / 251);
    OK(rungmq_client_publish(guests[0].client, "line/0/level", payload, sizeof payload, 2, NULL));
    settle();
    for (int i = 0; i < CLIENTS; i++) {
        EQUAL(guests[i].message.payload_len, sizeof payload);
        EQUAL(__builtin_memcmp(guests[i].payload, payload, sizeof payload), 0);
    }
}

static void a_new_subscription_gets_the_retained_messages(void) {
    for (int i = 0; i < 2; i++) {
        const int before = guests[i].messages;
        OK(rungmq_client_subscribe(guests[i].client, "line/#", 1, NULL));
        settle();
        CHECK(guests[i].messages == before + CLIENTS && guests[i].message.retain);
    }
}

static void the_program_answers_a_command(void) {
    OK(rungmq_client_publish(guests[5].client, "panel/command", "start", 5, 2, NULL));
    settle();
    CHECK(commands == 1 && guest_got(&guests[0], "line/panel/says", "start"));
}

static void a_lost_link_fires_the_will_and_its_session_keeps_messages(void) {
    static char topic[24];
    for (int lost = 2; lost <= 3; lost++) {
        OK(rungmq_client_reconnect(guests[lost].client));
        settle();
        for (int i = 0; i < CLIENTS; i++)
            CHECK(i == lost ||
                  guest_got(&guests[i], numbered(topic, "line/?/status", lost), "offline"));
        OK(MEASURED(
            rungmq_broker_publish(broker, numbered(topic, "line/?/order", lost), "go", 2, 2)));
        OK(rungmq_client_connect(guests[lost].client));
        settle();
        CHECK(guests[lost].session_present && guest_got(&guests[lost], topic, "go"));
    }
}

static void a_twin_takes_over_while_all_eight_are_connected(void) {
    join(TWIN, 7);
    settle();
    CHECK(guests[7].disconnects == 1 && guests[7].reason_code == 0x8E);
    OK(rungmq_client_publish(guests[4].client, "line/7/order", "stop", 4, 1, NULL));
    settle();
    CHECK(guests[TWIN].session_present && guest_got(&guests[TWIN], "line/7/order", "stop"));
}

void check_behaviours(void) {
    RUN(the_broker_starts)();
    RUN(eight_clients_connect_and_a_ninth_is_told_that_there_is_no_room)();
    RUN(all_publish_at_once_and_all_receive_at_each_qos)();
    RUN(a_packet_of_512_bytes_reaches_all)();
    RUN(a_new_subscription_gets_the_retained_messages)();
    RUN(the_program_answers_a_command)();
    RUN(a_lost_link_fires_the_will_and_its_session_keeps_messages)();
    RUN(a_twin_takes_over_while_all_eight_are_connected)();
    CHECK(state.clients == CLIENTS && state.counters.dropped == 0 && state.counters.refused == 0);
    OK(MEASURED(rungmq_broker_destroy(broker)));
    print_number("stack of the broker: ", deepest);
    print("\n");
}
