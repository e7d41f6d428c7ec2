// The broker: its arguments, its handle, its hooks and the program's own session.

#include <stdint.h>

#include "misuse.h"

#include "lobby.h"

#define BROKER_REFUSED(call, error) EQUAL(call, RUNGMQ_BROKER_ERROR_##error)

static uint8_t memory[RUNGMQ_DEFAULT_BROKER_SIZE];
static rungmq_broker *broker;
static rungmq_broker_config config;
static rungmq_listener listener;

// The last notice of each kind. Its texts are no longer valid.
static rungmq_broker_notice notices[8];
static char log_line[128];
static rungmq_broker_link waiting;

static void on_notice(void *context, const rungmq_broker_notice *notice) {
    const rungmq_broker_identity *who = &notice->who;
    CHECK(context == &config);
    notices[notice->kind] = *notice;
    snprintf(log_line, sizeof log_line, "%.*s|%.*s|%.*s|%.*s|%.*s", (int)who->client_id_len,
             who->client_id, (int)who->user_len, who->user, (int)who->peer_len, who->peer,
             (int)notice->topic_len, notice->topic, (int)notice->full_len, notice->full);
}

#define LOGGED(text) HOLDS(log_line, strlen(log_line), text)

static void prepare(void) {
    lobby_open(&listener);
    OK(rungmq_broker_config_init(&config, sizeof config));
    config.allow_anonymous = true;
    config.on_notice = on_notice;
    config.context = &config;
}

static rungmq_result start(void) {
    return rungmq_broker_init(&broker, memory, sizeof memory, &config, &listener, NULL);
}

static void settle(void) {
    for (int i = 0; i < 30; i++) {
        guests_poll();
        CHECK(rungmq_broker_poll(broker, now_ms) >= 0);
    }
}

static struct guest *joins(int number, const char *id, const char *user, const char *password) {
    rungmq_config client;
    guest_config(&client, number, id);
    client.user_name = user, client.password = password;
    struct guest *guest = guest_calls(&client);
    settle();
    return guest;
}

static rungmq_broker_state status(void) {
    rungmq_broker_state state;
    OK(rungmq_broker_status(broker, &state, sizeof state));
    return state;
}

static void polls_are_refused(rungmq_broker *it, rungmq_result error) {
    rungmq_message message;
    EQUAL(rungmq_broker_poll(it, 0), error);
    EQUAL(rungmq_broker_next_message(it, &message), error);
    EQUAL(rungmq_broker_destroy(it), error);
}

static void every_call_is_refused(rungmq_broker *it, rungmq_result error) {
    rungmq_broker_state state;
    rungmq_broker_session session;
    polls_are_refused(it, error);
    EQUAL(rungmq_broker_publish(it, "a", "b", 1, 0), error);
    EQUAL(rungmq_broker_publish_with(it, "a", "b", 1, 0, NULL), error);
    EQUAL(rungmq_broker_subscribe(it, "a", 0), error);
    EQUAL(rungmq_broker_unsubscribe(it, "a"), error);
    EQUAL(rungmq_broker_answer(it, &waiting, &(rungmq_broker_verdict){0}), error);
    EQUAL(rungmq_broker_disconnect(it, &waiting, 0x98), error);
    EQUAL(rungmq_broker_end_session(it, "a"), error);
    EQUAL(rungmq_broker_session_at(it, 0, &session, sizeof session), error);
    EQUAL(rungmq_broker_status(it, &state, sizeof state), error);
}

static void what_is_no_broker_is_refused(void) {
    prepare();
    OK(start());
    every_call_is_refused(NULL, RUNGMQ_ERROR_BAD_POINTER);
    every_call_is_refused(odd, RUNGMQ_ERROR_BAD_POINTER);
    uint8_t *copy = memcpy(malloc(sizeof memory), broker, 1024);
    every_call_is_refused((rungmq_broker *)copy, RUNGMQ_ERROR_BAD_HANDLE);
    free(copy);

    struct guest *guest = joins(1, "one", NULL, NULL);
    every_call_is_refused((rungmq_broker *)guest->client, RUNGMQ_ERROR_BAD_HANDLE);
    OK(rungmq_broker_destroy(broker));
    every_call_is_refused(broker, RUNGMQ_ERROR_BAD_HANDLE);
    guests_poll();
    CHECK(!guest->is_inside && guest->reason_code == 0x8B);
}

static void setting_up_checks_its_arguments(void) {
    FILLS_ONLY_A_SOUND(rungmq_listener, rungmq_listener_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_broker_config, rungmq_broker_config_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_broker_limits, rungmq_broker_limits_init(out, size));
    prepare();
    size_t size = rungmq_broker_size(NULL), needed;
    REFUSED(rungmq_broker_init(NULL, memory, size, &config, &listener, NULL), BAD_POINTER);
    REFUSED(rungmq_broker_init(&broker, NULL, size, &config, &listener, NULL), BAD_POINTER);
    REFUSED(rungmq_broker_init(&broker, memory, size, NULL, &listener, NULL), BAD_POINTER);
    REFUSED(rungmq_broker_init(&broker, memory, size, &config, NULL, NULL), BAD_POINTER);
    BROKER_REFUSED(rungmq_broker_init(&broker, memory, size - 1, &config, &listener, &needed),
                   MEMORY_TOO_SMALL);
    CHECK(needed == size && !broker);
    for (size_t offset = 0; offset < 8; offset++) {
        uint8_t *exact = malloc(offset + size);
        OK(rungmq_broker_init(&broker, exact + offset, size, &config, &listener, &needed));
        free(exact);
    }

    rungmq_broker_limits limits = {0};
    config.limits = &limits;
    REFUSED(start(), BAD_STRUCT_SIZE);
    OK(rungmq_broker_limits_init(&limits, sizeof limits));
    limits.packet_bytes = 63;
    BROKER_REFUSED(start(), INVALID_LIMITS);
    limits.packet_bytes = 64, limits.clients = 70000;
    BROKER_REFUSED(start(), INVALID_LIMITS);
    EQUAL(rungmq_broker_size(&limits), 0);
    config.limits = NULL, listener.close = NULL;
    REFUSED(start(), BAD_POINTER);
}

static void the_macro_bounds_the_size(void) {
    srand(1);
    for (int round = 0; round < 2000; round++) {
        rungmq_broker_limits it;
        OK(rungmq_broker_limits_init(&it, sizeof it));
        uint32_t *const grown[] = {
            &it.clients,    &it.spare_links, &it.kept_sessions, &it.name_bytes,  &it.packet_bytes,
            &it.send_bytes, &it.reply_bytes, &it.subscriptions, &it.levels,      &it.level_bytes,
            &it.messages,   &it.deliveries,  &it.retained,      &it.alias_bytes, &it.will_bytes};
        for (size_t i = 0; i < sizeof grown / sizeof *grown; i++)
            *grown[i] += rand() % 4 ? 0 : (uint32_t)rand() % 500;
        it.aliases = (uint16_t)(rand() % 4);
        size_t bytes = it.name_bytes + it.will_bytes + it.message_bytes + it.retained_bytes +
                       3 * it.packet_bytes + 2 * (it.level_bytes + it.alias_bytes) +
                       8 * it.send_bytes;
        size_t bound = RUNGMQ_BROKER_SIZE(bytes, it.clients + it.spare_links,
                                          it.packet_bytes + it.send_bytes + 2 * it.reply_bytes,
                                          it.kept_sessions, it.subscriptions, it.levels,
                                          it.messages + it.retained + it.deliveries, it.aliases);
        CHECK(rungmq_broker_size(&it) > 0 && rungmq_broker_size(&it) <= bound);
    }
}

static void anonymous_clients_need_loopback_or_a_choice(void) {
    prepare();
    config.allow_anonymous = false;
    BROKER_REFUSED(start(), OPEN_TO_ANYONE);
    listener.is_loopback = true;
    OK(start());
    EQUAL(joins(0, "zero", "unchecked", NULL)->connects, 1);
    LOGGED("zero||wire-0||");
}

static void the_programs_calls_check_their_arguments(void) {
    prepare();
    OK(start());
    joins(0, "zero", NULL, NULL);
    FILLS_ONLY_A_SOUND(rungmq_broker_state, rungmq_broker_status(broker, out, size));
    FILLS_ONLY_A_SOUND(rungmq_broker_session, rungmq_broker_session_at(broker, 0, out, size));
    REFUSED(rungmq_broker_publish(broker, NULL, "b", 1, 0), BAD_POINTER);
    REFUSED(rungmq_broker_publish(broker, "a", NULL, 1, 0), BAD_POINTER);
    REFUSED(rungmq_broker_publish(broker, "a", "b", NEGATIVE, 0), INVALID_ARGUMENT);
    REFUSED(rungmq_broker_publish(broker, "a", "b", 1, 3), INVALID_ARGUMENT);
    REFUSED(rungmq_broker_publish(broker, "a", "b", 1, RUNGMQ_LATEST), INVALID_ARGUMENT);
    BROKER_REFUSED(rungmq_broker_publish(broker, "a/#", "b", 1, 0), INVALID_TOPIC);
    BROKER_REFUSED(rungmq_broker_publish(broker, "a", guests, 513, 0), PACKET_TOO_LARGE);
    const rungmq_bytes garbage = {(const uint8_t *)"\x26\xFF", 2};
    BROKER_REFUSED(rungmq_broker_publish_with(broker, "a", "b", 1, 0, &garbage), INVALID_PROPERTY);
    BROKER_REFUSED(rungmq_broker_subscribe(broker, "#/a", 0), INVALID_FILTER);
    REFUSED(rungmq_broker_subscribe(broker, "a", RUNGMQ_RETAIN), INVALID_ARGUMENT);
    BROKER_REFUSED(rungmq_broker_unsubscribe(broker, "a"), NOT_FOUND);
    BROKER_REFUSED(rungmq_broker_end_session(broker, "nobody"), NOT_FOUND);
    REFUSED(rungmq_broker_next_message(broker, NULL), BAD_POINTER);
    REFUSED(rungmq_broker_disconnect(broker, NULL, 0x98), BAD_POINTER);
    REFUSED(rungmq_broker_disconnect(broker, &waiting, 0), INVALID_ARGUMENT);
    REFUSED(rungmq_broker_answer(broker, &waiting, NULL), BAD_POINTER);
    REFUSED(rungmq_broker_answer(broker, &waiting, &(rungmq_broker_verdict){.kind = 4}),
            INVALID_ARGUMENT);
    CHECK(!rungmq_broker_login_is(NULL, "a", "b"));

    const char *unknown = rungmq_broker_result_text(INT32_MIN);
    for (int error = RUNGMQ_BROKER_ERROR_OPEN_TO_ANYONE; error <= -201; error++)
        CHECK(strcmp(rungmq_broker_result_text(error), unknown) != 0);
    CHECK(rungmq_broker_result_text(RUNGMQ_ERROR_NESTED) ==
          rungmq_result_text(RUNGMQ_ERROR_NESTED));
    CHECK(strstr(rungmq_broker_ending_text(RUNGMQ_BROKER_ENDING_DENIED), "Authentication"));
    CHECK(strcmp(rungmq_broker_ending_text(99), unknown) == 0);
}

static void authenticate(void *context, const rungmq_broker_login *login,
                         rungmq_broker_verdict *verdict) {
    CHECK(context == &config);
    every_call_is_refused(broker, RUNGMQ_ERROR_NESTED);
    if (rungmq_broker_login_is(login, "ann", "secret")) {
        verdict->kind = RUNGMQ_BROKER_ACCEPT;
    } else if (rungmq_broker_login_is(login, "slow", "")) {
        waiting = login->link;
        verdict->kind = RUNGMQ_BROKER_LATER;
    } else if (rungmq_broker_login_is(login, "confused", "")) {
        verdict->kind = 99;
    } else if (holds(login->method.data, login->method.len, "echo")) {
        const bool is_answer = login->step == RUNGMQ_BROKER_STEP_CONTINUE;
        CHECK(!is_answer || holds(login->data.data, login->data.len, "nonce"));
        verdict->kind = is_answer ? RUNGMQ_BROKER_ACCEPT : RUNGMQ_BROKER_CHALLENGE;
        verdict->user = "echoer";
        verdict->data = (rungmq_bytes){(const uint8_t *)"nonce", 5};
    }
}

static void a_hook_decides_who_connects(void) {
    prepare();
    config.allow_anonymous = false, config.authenticate = authenticate;
    OK(start());
    EQUAL(joins(1, "one", "ann", "secret")->connects, 1);
    LOGGED("one|ann|wire-1||");
    EQUAL(notices[RUNGMQ_BROKER_NOTICE_CONNECTED].version, 5);

    const char *const wrong[][2] = {{NULL, NULL},     {"ann", NULL},           {"ann", ""},
                                    {"ann", "sec"},   {"ann", "secretsecret"}, {"an", "secret"},
                                    {"ann", "secreT"}};
    for (int i = 0; i < 7; i++) {
        struct guest *guest = joins(2 + i, "other", wrong[i][0], wrong[i][1]);
        CHECK(guest->connects == 0 && guest->reason_code == 0x87);
        EQUAL(notices[RUNGMQ_BROKER_NOTICE_CLOSED].ending, RUNGMQ_BROKER_ENDING_DENIED);
    }
    EQUAL(joins(9, "other", "confused", "")->reason_code, 0x80);
    EQUAL(status().counters.failed_logins, 8);
}

static void a_verdict_can_come_later_or_after_a_challenge(void) {
    prepare();
    config.authenticate = authenticate;
    OK(start());
    struct guest *slow = joins(0, "zero", "slow", "");
    EQUAL(slow->connects + slow->disconnects, 0);
    const rungmq_broker_verdict welcome = {.kind = RUNGMQ_BROKER_ACCEPT};
    OK(rungmq_broker_answer(broker, &waiting, &welcome));
    BROKER_REFUSED(rungmq_broker_answer(broker, &waiting, &welcome), NOT_FOUND);
    settle();
    EQUAL(slow->connects, 1);

    rungmq_config client;
    guest_config(&client, 1, "one");
    client.authentication_method = "echo";
    struct guest *echoer = guest_calls(&client);
    settle();
    CHECK(echoer->challenges == 1 && echoer->connects == 1);
    LOGGED("one|echoer|wire-1||");
}

static bool authorize(void *context, const rungmq_broker_identity *who, rungmq_broker_access access,
                      const char *topic, size_t len) {
    CHECK(context == &config);
    every_call_is_refused(broker, RUNGMQ_ERROR_NESTED);
    if (access == RUNGMQ_BROKER_ACCESS_PUBLISH)
        return holds(who->peer, who->peer_len, "wire-0");
    return !holds(topic, len, access == RUNGMQ_BROKER_ACCESS_SUBSCRIBE ? "#" : "a/secret");
}

static void a_hook_decides_who_may_do_what(void) {
    prepare();
    config.authorize = authorize;
    OK(start());
    struct guest *writer = joins(0, "zero", NULL, NULL), *reader = joins(1, "one", NULL, NULL);
    OK(rungmq_client_subscribe(reader->client, "a/+", 1, NULL));
    OK(rungmq_client_subscribe(reader->client, "#", 1, NULL));
    settle();
    EQUAL(reader->reason_code, 0x87);
    OK(rungmq_client_publish(writer->client, "a/open", "1", 1, 1, NULL));
    OK(rungmq_client_publish(writer->client, "a/secret", "2", 1, 1, NULL));
    settle();
    OK(rungmq_client_publish(reader->client, "a/open", "3", 1, 1, NULL));
    settle();
    CHECK(reader->messages == 1 && guest_got(reader, "a/open", "1"));
    LOGGED("one||wire-1|a/open|");
    BROKER_REFUSED(notices[RUNGMQ_BROKER_NOTICE_REFUSED].error, NOT_AUTHORIZED);
}

static void echo(void *context, rungmq_broker *it, const rungmq_message *message) {
    CHECK(context == &config && it == broker);
    polls_are_refused(it, RUNGMQ_ERROR_NESTED);
    for (int i = 0; i < 2; i++)
        OK(rungmq_broker_publish(it, "pong", message->payload, message->payload_len, message->qos));
    HOLDS(message->topic, message->topic_len, "ping");
}

static void a_handler_can_publish_and_its_answer_leaves_in_the_same_poll(void) {
    prepare();
    config.on_message = echo;
    OK(start());
    OK(rungmq_broker_subscribe(broker, "ping", 2));
    struct guest *guest = joins(1, "one", NULL, NULL);
    OK(rungmq_client_subscribe(guest->client, "pong", 2, NULL));
    settle();
    OK(rungmq_client_publish(guest->client, "ping", "hello", 5, 1, NULL));
    guests_poll();
    EQUAL(rungmq_broker_poll(broker, now_ms), 0);
    guests_poll();
    CHECK(guest->at_qos[1] == 2 && guest_got(guest, "pong", "hello"));
    settle();
    CHECK(rungmq_broker_poll(broker, now_ms) > 0);
}

static void without_a_handler_messages_wait_to_be_taken(void) {
    rungmq_broker_limits limits;
    OK(rungmq_broker_limits_init(&limits, sizeof limits));
    prepare();
    limits.aliases = 1, config.limits = &limits;
    OK(start());
    rungmq_message message;
    const rungmq_bytes is_text = {(const uint8_t *)"\1\1", 2};
    OK(rungmq_broker_publish_with(broker, "old", "1", 1, 1 | RUNGMQ_RETAIN, &is_text));
    OK(rungmq_broker_subscribe(broker, "#", 1));
    EQUAL(rungmq_broker_next_message(broker, &message), 1);
    CHECK(message.retain && message.qos == 1 && holds(message.topic, message.topic_len, "old"));
    HOLDS(message.properties.data, message.properties.len, "\1\1");
    EQUAL(rungmq_broker_next_message(broker, &message), 0);

    // With its topic as an alias, the second is longer than any packet.
    const rungmq_transport *street = &joins(1, "one", NULL, NULL)->street;
    static const uint8_t packets[28 + 3 + 506] = "\x30\x1A\0\x14topic/of/20/bytes/ok\3\x23\0\1"
                                                 "\x30\xFA\3\0\0\3\x23\0\1";
    for (size_t sent = 0; sent < sizeof packets; settle())
        sent += (size_t)street->write(street->context, packets + sent, sizeof packets - sent);
    for (int i = 0; i < 2; i++)
        EQUAL(rungmq_broker_next_message(broker, &message), 1);
    CHECK(message.topic_len == 20 && message.payload_len == 500);
    OK(rungmq_broker_unsubscribe(broker, "#"));
    EQUAL(status().subscriptions, 0);
}

static void an_operator_finds_the_full_session_and_ends_it(void) {
    prepare();
    OK(start());
    rungmq_config client;
    guest_config(&client, 1, "retired");
    client.clean_start = false;
    struct guest *guest = guest_calls(&client);
    OK(rungmq_client_subscribe(guest->client, "a", 1, NULL));
    settle();
    rungmq_broker_session session;
    OK(rungmq_broker_session_at(broker, 0, &session, sizeof session));
    OK(rungmq_broker_disconnect(broker, &session.link, 0x98));
    settle();
    CHECK(session.is_connected && guest->reason_code == 0x98);

    rungmq_result result;
    while ((result = rungmq_broker_publish(broker, "a", "b", 1, 1)) == RUNGMQ_OK)
        continue;
    BROKER_REFUSED(result, SESSION_FULL);
    LOGGED("|||a|retired");
    CHECK(status().last_refusal == result && status().full_sessions == 1);
    OK(rungmq_broker_session_at(broker, 0, &session, sizeof session));
    CHECK(session.is_full && !session.is_connected && session.messages == status().waiting);
    OK(rungmq_broker_end_session(broker, "retired"));
    BROKER_REFUSED(rungmq_broker_session_at(broker, 0, &session, sizeof session), NOT_FOUND);
    OK(rungmq_broker_publish(broker, "a", "b", 1, 1));
}

static void the_tcp_listener_is_on_loopback_and_says_why_it_cannot_listen(void) {
    rungmq_tcp_listener *tcp, *other;
    char text[128];
    prepare();
    REFUSED(rungmq_tcp_listener_new(NULL, &listener, NULL, 0, NULL, NULL, 0), BAD_POINTER);
    REFUSED(rungmq_tcp_listener_new(&tcp, &listener, "a\nb", 0, NULL, text, sizeof text),
            INVALID_ARGUMENT);
    HOLDS(text, strlen(text), "\"a\\nb\" is not an IPv4 or IPv6 address");
    OK(rungmq_tcp_listener_new(&tcp, &listener, NULL, 0, NULL, text, sizeof text));
    const uint16_t port = rungmq_tcp_listener_port(tcp);
    CHECK(listener.is_loopback && port != 0 && !text[0] && rungmq_tcp_listener_errno(tcp) == 0);
    REFUSED(rungmq_tcp_listener_new(&other, &listener, "127.0.0.1", port, NULL, text, sizeof text),
            SYSTEM);
    CHECK(!other && strstr(text, "cannot listen on 127.0.0.1:") && strstr(text, "in use"));
    OK(rungmq_tcp_listener_wait(tcp, 0));
    REFUSED(rungmq_tcp_listener_wait(NULL, 0), BAD_POINTER);
    EQUAL(rungmq_tcp_listener_port(NULL) + rungmq_tcp_listener_errno(NULL), 0);
    rungmq_tcp_listener_free(tcp);
    rungmq_tcp_listener_free(NULL);
}

int main(void) {
    RUN(what_is_no_broker_is_refused)();
    RUN(setting_up_checks_its_arguments)();
    RUN(the_macro_bounds_the_size)();
    RUN(anonymous_clients_need_loopback_or_a_choice)();
    RUN(the_programs_calls_check_their_arguments)();
    RUN(a_hook_decides_who_connects)();
    RUN(a_verdict_can_come_later_or_after_a_challenge)();
    RUN(a_hook_decides_who_may_do_what)();
    RUN(a_handler_can_publish_and_its_answer_leaves_in_the_same_poll)();
    RUN(without_a_handler_messages_wait_to_be_taken)();
    RUN(an_operator_finds_the_full_session_and_ends_it)();
    RUN(the_tcp_listener_is_on_loopback_and_says_why_it_cannot_listen)();
}
