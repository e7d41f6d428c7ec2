// Null, misaligned and short arguments, and numbers out of range. For handles, see handle.c.

#include "misuse.h"
#include "rig.h"

// A struct whose size says that it ends after that field, as it does.
static void *stub;

static void structs_are_filled_only_if_they_fit(struct rig *rig) {
    rungmq_client *client = rig->client;
    uint16_t topic, filter;
    OK(rungmq_client_register(client, "a", 0, &topic));
    OK(rungmq_client_subscribe(client, "a", 0, &filter));
    OK(rungmq_client_publish(client, "a", NULL, 0, 1, NULL));
    FILLS_ONLY_A_SOUND(rungmq_config, rungmq_config_init(out, size, rungmq_mqtt5()));
    FILLS_ONLY_A_SOUND(rungmq_limits, rungmq_limits_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_transport, rungmq_transport_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_publication, rungmq_publication_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_tls, rungmq_tls_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_status, rungmq_client_status(client, out, size));
    FILLS_ONLY_A_SOUND(rungmq_capabilities, rungmq_client_capabilities(client, out, size));
    FILLS_ONLY_A_SOUND(rungmq_subscription, rungmq_client_subscription(client, filter, out, size));
    FILLS_ONLY_A_SOUND(rungmq_topic_state, rungmq_client_topic(client, topic, out, size));
    FILLS_ONLY_A_SOUND(rungmq_unconfirmed,
                       rungmq_client_next_unconfirmed(client, &(uint16_t){0}, out, size));
    REFUSED(rungmq_config_init(&rig->config, sizeof rig->config, NULL), BAD_POINTER);
}

static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];

static rungmq_result init(const rungmq_config *config, const rungmq_transport *transport) {
    rungmq_client *client = odd;
    rungmq_result result =
        rungmq_client_init(&client, memory, sizeof memory, config, transport, NULL);
    EQUAL(client != NULL, result == RUNGMQ_OK);
    return result;
}

static void init_checks_its_pointers(struct rig *rig) {
    const rungmq_config *config = &rig->config;
    rungmq_transport *link = &rig->transport;
    rungmq_client *client;
    REFUSED(rungmq_client_init(NULL, memory, sizeof memory, config, link, NULL), BAD_POINTER);
    REFUSED(rungmq_client_init(odd, memory, sizeof memory, config, link, NULL), BAD_POINTER);
    REFUSED(rungmq_client_init(&client, NULL, sizeof memory, config, link, NULL), BAD_POINTER);
    REFUSED(rungmq_client_init(&client, memory, sizeof memory, config, link, odd), BAD_POINTER);
    REFUSED(init(NULL, link), BAD_POINTER);
    REFUSED(init(odd, link), BAD_POINTER);
    REFUSED(init(stub, link), BAD_STRUCT_SIZE);
    REFUSED(init(config, NULL), BAD_POINTER);
    REFUSED(init(config, odd), BAD_POINTER);
    REFUSED(init(config, stub), BAD_STRUCT_SIZE);
    OK(init(config, link));
    link->read = NULL;
    REFUSED(init(config, link), BAD_POINTER);
    EQUAL(rungmq_client_size(odd), 0);
    EQUAL(rungmq_client_size(stub), 0);
}

#define INIT_REFUSES(change, error)                                                                \
    do {                                                                                           \
        rungmq_config config = rig->config;                                                        \
        rungmq_limits limits = rig->limits;                                                        \
        config.limits = &limits;                                                                   \
        change;                                                                                    \
        REFUSED(init(&config, &rig->transport), error);                                            \
    } while (0)

static void init_checks_the_configuration(struct rig *rig) {
    static const rungmq_address backups[16];
    INIT_REFUSES(config.protocol = NULL, BAD_POINTER);
    INIT_REFUSES(config.limits = odd, BAD_POINTER);
    INIT_REFUSES(config.limits = stub, BAD_STRUCT_SIZE);
    INIT_REFUSES(config.broker.host = NULL, BAD_POINTER);
    INIT_REFUSES(config.broker.host = "", INVALID_ARGUMENT);
    INIT_REFUSES(config.backup_count = 1, BAD_POINTER);
    INIT_REFUSES((config.backups = backups, config.backup_count = 1), BAD_POINTER);
    INIT_REFUSES((config.backups = backups, config.backup_count = 16), INVALID_ARGUMENT);
    INIT_REFUSES((config.backups = backups, config.backup_count = NEGATIVE), INVALID_ARGUMENT);
    INIT_REFUSES(config.client_id = "\xFF", INVALID_TEXT);
    INIT_REFUSES(config.user_name = "plc\r\n", INVALID_TEXT);
    INIT_REFUSES(config.will.topic = "a/#", INVALID_TOPIC);
    INIT_REFUSES((config.will.topic = "a", config.will.payload_len = 1), BAD_POINTER);
    INIT_REFUSES((config.will.topic = "a", config.will.flags = 3), INVALID_ARGUMENT);
    INIT_REFUSES(config.properties.len = 1, BAD_POINTER);
    INIT_REFUSES(config.receive_maximum = 0, INVALID_ARGUMENT);
    INIT_REFUSES(config.budget.bytes = 0, INVALID_ARGUMENT);
    INIT_REFUSES(config.timing.backoff_max_ms = 1, INVALID_ARGUMENT);
    INIT_REFUSES(config.broker_limits.maximum_qos = 3, INVALID_ARGUMENT);
    INIT_REFUSES((config.protocol = rungmq_mqtt311(), config.authentication_method = "otp"),
                 NOT_IN_THIS_VERSION);
    INIT_REFUSES(limits.receive_buffer = 63, INVALID_ARGUMENT);
    INIT_REFUSES(limits.queue_slots = 0, INVALID_ARGUMENT);
    INIT_REFUSES(limits.queue_bytes = UINT32_MAX, MEMORY_TOO_SMALL);
    INIT_REFUSES(limits.login_bytes = 4, LOGIN_TOO_LARGE);
}

static void a_refused_publish_leaves_nothing_behind(struct rig *rig) {
    rungmq_client *client = rig->client;
    static const uint8_t large[9000];
    rungmq_ticket ticket = 0;
    rungmq_topic_id id;
    OK(rungmq_client_register(client, "a", 0, &id));
    REFUSED(rungmq_client_publish(client, NULL, "x", 1, 0, &ticket), BAD_POINTER);
    REFUSED(rungmq_client_publish(client, "a", NULL, 1, 0, &ticket), BAD_POINTER);
    REFUSED(rungmq_client_publish(client, "a", "x", 1, 0, odd), BAD_POINTER);
    REFUSED(rungmq_client_publish(client, "a", "x", NEGATIVE, 0, &ticket), INVALID_ARGUMENT);
    REFUSED(rungmq_client_publish(client, "a", large, sizeof large, 0, &ticket), TOO_LARGE);
    REFUSED(rungmq_client_publish(client, "", "x", 1, 0, &ticket), INVALID_TOPIC);
    REFUSED(rungmq_client_publish(client, "a/+", "x", 1, 0, &ticket), INVALID_TOPIC);
    REFUSED(rungmq_client_publish(client, "\xC0\x80", "x", 1, 0, &ticket), INVALID_TOPIC);
    const uint32_t flags[] = {3, RUNGMQ_NO_LOCAL, RUNGMQ_LATEST | RUNGMQ_SERIES, 1u << 31};
    for (int i = 0; i < 4; i++)
        REFUSED(rungmq_client_publish(client, "a", "x", 1, flags[i], &ticket), INVALID_ARGUMENT);
    REFUSED(rungmq_client_publish_to(client, 0, "x", 1, 0, &ticket), NOT_FOUND);
    REFUSED(rungmq_client_publish_to(client, UINT16_MAX, "x", 1, 0, &ticket), NOT_FOUND);
    REFUSED(rungmq_client_publish_to(client, id, NULL, 1, 0, &ticket), BAD_POINTER);
    REFUSED(rungmq_client_publish_to(client, id, "x", 1, 0, odd), BAD_POINTER);
    CHECK(ticket == 0 && rig_status(rig).pending == 0);
}

static void a_publication_is_checked(struct rig *rig) {
    rungmq_client *client = rig->client;
    rungmq_ticket ticket;
    rungmq_publication given;
    OK(rungmq_publication_init(&given, sizeof given));
    REFUSED(rungmq_client_publish_with(client, NULL, NULL), BAD_POINTER);
    REFUSED(rungmq_client_publish_with(client, odd, NULL), BAD_POINTER);
    REFUSED(rungmq_client_publish_with(client, stub, NULL), BAD_STRUCT_SIZE);
    REFUSED(rungmq_client_publish_with(client, &given, NULL), BAD_POINTER);
    given.topic = "a", given.topic_id = 1;
    REFUSED(rungmq_client_publish_with(client, &given, NULL), INVALID_ARGUMENT);
    given.topic_id = 0, given.stream_len = 1;
    REFUSED(rungmq_client_publish_with(client, &given, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_client_publish_with(client, &given, odd), BAD_POINTER);
    given.stream_len = UINT32_MAX;
    REFUSED(rungmq_client_publish_with(client, &given, &ticket), TOO_LARGE_FOR_PEER);
    given.payload = "x", given.payload_len = 1;
    REFUSED(rungmq_client_publish_with(client, &given, &ticket), INVALID_ARGUMENT);
    given.stream_len = 0, given.properties = (rungmq_bytes){(const uint8_t *)"\3\xFF\xFF", 3};
    REFUSED(rungmq_client_publish_with(client, &given, NULL), INVALID_PROPERTY);
    EQUAL(rig_status(rig).pending, 0);
}

static void calls_about_the_queue_are_checked(struct rig *rig) {
    rungmq_client *client = rig->client;
    rungmq_unconfirmed message;
    size_t size = sizeof message;
    REFUSED(rungmq_client_supply(client, NULL, 1), BAD_POINTER);
    REFUSED(rungmq_client_supply(client, "x", 1), NOT_NOW);
    REFUSED(rungmq_client_cancel(client, 0), NOT_FOUND);
    REFUSED(rungmq_client_cancel(client, UINT32_MAX), NOT_FOUND);
    REFUSED(rungmq_client_next_unconfirmed(client, NULL, &message, size), BAD_POINTER);
    REFUSED(rungmq_client_next_unconfirmed(client, odd, &message, size), BAD_POINTER);
    REFUSED(rungmq_client_next_unconfirmed(client, &(uint16_t){0}, NULL, size), BAD_POINTER);
    REFUSED(rungmq_client_next_unconfirmed(client, &(uint16_t){0}, &message, 1), BAD_STRUCT_SIZE);
    EQUAL(rungmq_client_next_unconfirmed(client, &(uint16_t){UINT16_MAX}, &message, size), 0);
    REFUSED(rungmq_client_next_event(client, 0, NULL), BAD_POINTER);
    REFUSED(rungmq_client_next_event(client, 0, odd), BAD_POINTER);
}

static void filters_and_topics_are_checked(struct rig *rig) {
    rungmq_client *client = rig->client;
    rungmq_subscription found;
    rungmq_topic_state state;
    rungmq_topic_id id;
    REFUSED(rungmq_client_subscribe(client, NULL, 0, NULL), BAD_POINTER);
    REFUSED(rungmq_client_subscribe(client, "a", 0, odd), BAD_POINTER);
    REFUSED(rungmq_client_subscribe(client, "a/#/b", 0, NULL), INVALID_FILTER);
    const uint32_t flags[] = {3, RUNGMQ_RETAIN, RUNGMQ_SERIES,
                              RUNGMQ_RETAINED_IF_NEW | RUNGMQ_RETAINED_NEVER};
    for (int i = 0; i < 4; i++)
        REFUSED(rungmq_client_subscribe(client, "a", flags[i], NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_client_subscribe_with(client, "a", 0, odd, NULL), BAD_POINTER);
    REFUSED(rungmq_client_subscribe_with(client, "a", 0, &(rungmq_bytes){NULL, 1}, NULL),
            BAD_POINTER);
    REFUSED(rungmq_client_unsubscribe(client, NULL, NULL, NULL), BAD_POINTER);
    REFUSED(rungmq_client_unsubscribe(client, "a", odd, NULL), BAD_POINTER);
    REFUSED(rungmq_client_unsubscribe(client, "a", NULL, odd), BAD_POINTER);
    REFUSED(rungmq_client_resubscribe(client, 0), NOT_FOUND);
    REFUSED(rungmq_client_subscription(client, 0, &found, sizeof found), NOT_FOUND);
    REFUSED(rungmq_client_subscription(client, UINT16_MAX, &found, sizeof found), NOT_FOUND);

    REFUSED(rungmq_client_register(client, NULL, 0, &id), BAD_POINTER);
    REFUSED(rungmq_client_register(client, "a", 0, NULL), BAD_POINTER);
    REFUSED(rungmq_client_register(client, "a", 0, odd), BAD_POINTER);
    REFUSED(rungmq_client_register(client, "#", 0, &id), INVALID_TOPIC);
    REFUSED(rungmq_client_register(client, "a", NEGATIVE, &id), TABLE_FULL);
    REFUSED(rungmq_client_unregister(client, 0), NOT_FOUND);
    REFUSED(rungmq_client_unregister(client, 1), NOT_FOUND);
    REFUSED(rungmq_client_topic(client, UINT16_MAX, &state, sizeof state), NOT_FOUND);
}

static void changes_to_the_login_are_checked(struct rig *rig) {
    rungmq_client *client = rig->client;
    static const uint8_t token[2000];
    size_t needed;
    REFUSED(rungmq_client_set_credentials(client, "a", NULL, 1, NULL), BAD_POINTER);
    REFUSED(rungmq_client_set_credentials(client, "a", "b", 1, odd), BAD_POINTER);
    REFUSED(rungmq_client_set_credentials(client, "\xFF", NULL, 0, NULL), INVALID_TEXT);
    REFUSED(rungmq_client_set_credentials(client, "a", token, sizeof token, &needed),
            LOGIN_TOO_LARGE);
    CHECK(needed > sizeof token);
    OK(rungmq_client_set_credentials(client, NULL, NULL, 0, NULL));
    REFUSED(rungmq_client_set_will(client, NULL), BAD_POINTER);
    REFUSED(rungmq_client_set_will(client, odd), BAD_POINTER);
    REFUSED(rungmq_client_set_farewell(client, 0, odd), BAD_POINTER);
    REFUSED(rungmq_client_set_farewell(client, 0x01, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_client_authenticate(client, NULL, 1), BAD_POINTER);
    REFUSED(rungmq_client_authenticate(client, "no method", 9), INVALID_ARGUMENT);
}

static void transports_are_made_only_from_sound_arguments(void *bad) {
    rungmq_tcp *tcp;
    rungmq_transport link;
    rungmq_tls tls;
    char text[8];
    OK(rungmq_tls_init(&tls, sizeof tls));
    REFUSED(rungmq_tcp_new(bad, &link), BAD_POINTER);
    REFUSED(rungmq_tcp_new(&tcp, bad), BAD_POINTER);
    REFUSED(rungmq_tcp_new_without_lookup(bad, &link), BAD_POINTER);
    REFUSED(rungmq_tcp_new_without_lookup(&tcp, bad), BAD_POINTER);
    REFUSED(rungmq_tcp_new_tls(bad, &link, &tls, NULL, 0), BAD_POINTER);
    REFUSED(rungmq_tcp_new_tls(&tcp, bad, &tls, NULL, 0), BAD_POINTER);
    REFUSED(rungmq_tcp_new_tls(&tcp, &link, bad, NULL, 0), BAD_POINTER);
    REFUSED(rungmq_tcp_new_tls(&tcp, &link, stub, NULL, 0), BAD_STRUCT_SIZE);
    tls.ca.text = (rungmq_bytes){(const uint8_t *)"not PEM", 7};
    REFUSED(rungmq_tcp_new_tls(&tcp, &link, &tls, NULL, 8), TLS_SETUP);
    REFUSED(rungmq_tcp_new_tls(&tcp, &link, &tls, odd, 1), TLS_SETUP);
    tls.key.file = "without a certificate";
    REFUSED(rungmq_tcp_new_tls(&tcp, &link, &tls, NULL, 0), INVALID_ARGUMENT);
    REFUSED(rungmq_tcp_wait(bad, 0), BAD_POINTER);
    REFUSED(rungmq_tcp_last_error(bad, text, sizeof text), BAD_POINTER);
    rungmq_tcp_free(bad);
    OK(rungmq_tcp_new(&tcp, &link));
    REFUSED(rungmq_tcp_last_error(tcp, NULL, 8), BAD_POINTER);
    rungmq_tcp_free(tcp);

    REFUSED(rungmq_wire_init(NULL, sizeof memory, &link, &link), BAD_POINTER);
    REFUSED(rungmq_wire_init(memory, sizeof memory, bad, &link), BAD_POINTER);
    REFUSED(rungmq_wire_init(memory, sizeof memory, &link, bad), BAD_POINTER);
    REFUSED(rungmq_wire_init(memory, NEGATIVE, &link, &link), INVALID_ARGUMENT);
    REFUSED(rungmq_wire_init(odd, 1, &link, &link), MEMORY_TOO_SMALL);
}

static void lists_of_properties_are_checked(void *bad) {
    enum { NUMBER = RUNGMQ_PROPERTY_ID_RECEIVE_MAXIMUM, TEXT = RUNGMQ_PROPERTY_ID_CONTENT_TYPE };
    rungmq_properties list;
    rungmq_property found;
    REFUSED(rungmq_properties_init(bad, memory, 64), BAD_POINTER);
    REFUSED(rungmq_properties_init(&list, NULL, 64), BAD_POINTER);
    REFUSED(rungmq_properties_init(&list, memory, NEGATIVE), INVALID_ARGUMENT);
    REFUSED(rungmq_properties_add_number(bad, NUMBER, 1), BAD_POINTER);
    REFUSED(rungmq_properties_add_bytes(bad, TEXT, "a", 1), BAD_POINTER);
    REFUSED(rungmq_properties_add_text(bad, TEXT, "a"), BAD_POINTER);
    REFUSED(rungmq_properties_add_user(bad, "a", "b"), BAD_POINTER);
    REFUSED(rungmq_properties_add_number(&(rungmq_properties){0}, NUMBER, 1), BAD_POINTER);

    OK(rungmq_properties_init(&list, memory, 64));
    REFUSED(rungmq_properties_add_bytes(&list, TEXT, NULL, 1), BAD_POINTER);
    REFUSED(rungmq_properties_add_text(&list, TEXT, NULL), BAD_POINTER);
    REFUSED(rungmq_properties_add_user(&list, NULL, "b"), BAD_POINTER);
    REFUSED(rungmq_properties_add_user(&list, "a", NULL), BAD_POINTER);
    REFUSED(rungmq_properties_add_number(&list, 200, 1), INVALID_PROPERTY);
    REFUSED(rungmq_properties_add_number(&list, TEXT, 1), INVALID_PROPERTY);
    REFUSED(rungmq_properties_add_number(&list, NUMBER, 65536), INVALID_PROPERTY);
    REFUSED(rungmq_properties_add_text(&list, NUMBER, "a"), INVALID_PROPERTY);
    REFUSED(rungmq_properties_add_text(&list, TEXT, "\xFF"), INVALID_PROPERTY);
    EQUAL(list.list.len, 0);

    OK(rungmq_properties_add_number(&list, NUMBER, 1));
    CHECK(!rungmq_properties_next(bad, &found) && !rungmq_properties_next(&list.list, bad));
    CHECK(!rungmq_properties_find(bad, NUMBER, &found));
    CHECK(!rungmq_properties_find(&list.list, NUMBER, bad));
    list.list.len--;
    CHECK(!rungmq_properties_next(&list.list, &found));
}

static void a_websocket_is_made_only_from_sound_arguments(struct rig *rig) {
    static uint8_t memory[RUNGMQ_WEBSOCKET_SIZE];
    rungmq_transport made;
    const rungmq_transport *inner = &rig->transport;
    REFUSED(rungmq_websocket_init(NULL, NULL, sizeof memory, inner, "/", 1, &made), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, NULL, "/", 1, &made), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, inner, NULL, 1, &made), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, inner, "/", 1, NULL), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, 500, inner, "/", 1, &made), MEMORY_TOO_SMALL);
    REFUSED(rungmq_websocket_init(NULL, memory, NEGATIVE, inner, "/", 1, &made), INVALID_ARGUMENT);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, inner, "/a b", 1, &made),
            INVALID_ARGUMENT);
    EQUAL(rungmq_websocket_refusal(NULL), 0);
}

static void on_a_new_client(void (*behaviour)(struct rig *)) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig_start(&rig);
    behaviour(&rig);
    rig_stop(&rig);
}

int main(void) {
    stub = memcpy(malloc(sizeof(uint32_t)), &(uint32_t){sizeof(uint32_t)}, sizeof(uint32_t));

    on_a_new_client(RUN(structs_are_filled_only_if_they_fit));
    on_a_new_client(RUN(init_checks_its_pointers));
    on_a_new_client(RUN(init_checks_the_configuration));
    on_a_new_client(RUN(a_refused_publish_leaves_nothing_behind));
    on_a_new_client(RUN(a_publication_is_checked));
    on_a_new_client(RUN(calls_about_the_queue_are_checked));
    on_a_new_client(RUN(filters_and_topics_are_checked));
    on_a_new_client(RUN(changes_to_the_login_are_checked));
    on_a_new_client(RUN(a_websocket_is_made_only_from_sound_arguments));
    RUN(transports_are_made_only_from_sound_arguments)(NULL);
    RUN(transports_are_made_only_from_sound_arguments)(odd);
    RUN(lists_of_properties_are_checked)(NULL);
    RUN(lists_of_properties_are_checked)(odd);
    free(stub);
}
