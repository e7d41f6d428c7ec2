// Handles that are no client, calls from inside the client, and the lifetimes of bytes.

#include "peer.h"

static void polls_are_refused(rungmq_client *client, rungmq_result error) {
    rungmq_event event;
    EQUAL(rungmq_client_poll(client, 0), error);
    EQUAL(rungmq_client_next_event(client, 0, &event), error);
    EQUAL(rungmq_client_note_poll_time(client, 1), error);
    EQUAL(rungmq_client_destroy(client), error);
}

static void every_call_is_refused(rungmq_client *client, rungmq_result error) {
    rungmq_status status;
    rungmq_capabilities capabilities;
    rungmq_unconfirmed message;
    rungmq_subscription subscription;
    rungmq_topic_state state;
    rungmq_publication publication;
    uint16_t id = 0;
    OK(rungmq_publication_init(&publication, sizeof publication));
    publication.topic = "a";

    polls_are_refused(client, error);
    EQUAL(rungmq_client_status(client, &status, sizeof status), error);
    EQUAL(rungmq_client_connect(client), error);
    EQUAL(rungmq_client_finish(client, 1), error);
    EQUAL(rungmq_client_disconnect(client), error);
    EQUAL(rungmq_client_reconnect(client), error);
    EQUAL(rungmq_client_postpone(client, 1), error);
    EQUAL(rungmq_client_set_credentials(client, "a", "b", 1, NULL), error);
    EQUAL(rungmq_client_set_will(client, &(rungmq_will){.topic = "a"}), error);
    EQUAL(rungmq_client_set_farewell(client, 0, NULL), error);
    EQUAL(rungmq_client_authenticate(client, "a", 1), error);
    EQUAL(rungmq_client_capabilities(client, &capabilities, sizeof capabilities), error);
    EQUAL(rungmq_client_publish(client, "a", "b", 1, 0, NULL), error);
    EQUAL(rungmq_client_publish_to(client, 1, "b", 1, 0, NULL), error);
    EQUAL(rungmq_client_publish_with(client, &publication, NULL), error);
    EQUAL(rungmq_client_supply(client, "a", 1), error);
    EQUAL(rungmq_client_cancel(client, 1), error);
    EQUAL(rungmq_client_cancel_all(client), error);
    EQUAL(rungmq_client_next_unconfirmed(client, &id, &message, sizeof message), error);
    EQUAL(rungmq_client_subscribe(client, "a", 0, NULL), error);
    EQUAL(rungmq_client_subscribe_with(client, "a", 0, NULL, NULL), error);
    EQUAL(rungmq_client_resubscribe(client, 0), error);
    EQUAL(rungmq_client_unsubscribe(client, "a", NULL, NULL), error);
    EQUAL(rungmq_client_subscription(client, 0, &subscription, sizeof subscription), error);
    EQUAL(rungmq_client_register(client, "a", 0, &id), error);
    EQUAL(rungmq_client_unregister(client, 1), error);
    EQUAL(rungmq_client_topic(client, 1, &state, sizeof state), error);
    CHECK(!rungmq_client_is_connected(client));
    EQUAL(rungmq_client_reason_text(client)[0], '\0');
}

static void what_is_no_client_is_refused(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    peer_welcomes(&rig);
    every_call_is_refused(NULL, RUNGMQ_ERROR_BAD_POINTER);
    every_call_is_refused((rungmq_client *)((uintptr_t)rig.client + 1), RUNGMQ_ERROR_BAD_POINTER);

    uint8_t *copy = memcpy(malloc(rig.memory_size), rig.memory, rig.memory_size);
    rungmq_client *moved = (rungmq_client *)(copy + ((uint8_t *)rig.client - rig.memory));
    every_call_is_refused(moved, RUNGMQ_ERROR_BAD_HANDLE);
    memset(copy, 0, rig.memory_size);
    every_call_is_refused(moved, RUNGMQ_ERROR_BAD_HANDLE);
    memset(copy, 0xFF, rig.memory_size);
    every_call_is_refused(moved, RUNGMQ_ERROR_BAD_HANDLE);
    free(copy);

    CHECK(rungmq_client_is_connected(rig.client));
    OK(rungmq_client_destroy(rig.client));
    every_call_is_refused(rig.client, RUNGMQ_ERROR_BAD_HANDLE);
    rig.client = NULL;
    rig_stop(&rig);
}

static void poll_again(struct rig *rig, const rungmq_event *event) {
    (void)event;
    polls_are_refused(rig->client, RUNGMQ_ERROR_NESTED);
}

static void a_handler_cannot_poll_or_destroy(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig.hook = poll_again;
    peer_welcomes(&rig);
    PEER_SAYS(&rig, PUBLISH, 0, 1, 'a', 0);
    AWAIT(&rig, MESSAGE);
    rig_stop(&rig);
}

static struct rig meddled;
static rungmq_transport wire;
static unsigned meddlings;

static void meddle(unsigned function) {
    every_call_is_refused(meddled.client, RUNGMQ_ERROR_NESTED);
    meddlings |= function;
}

static int32_t meddling_open(void *context, const char *host, uint16_t port) {
    meddle(1);
    return wire.open(context, host, port);
}

static ptrdiff_t meddling_read(void *context, uint8_t *buffer, size_t capacity) {
    meddle(2);
    return wire.read(context, buffer, capacity);
}

static ptrdiff_t meddling_write(void *context, const uint8_t *bytes, size_t len) {
    meddle(4);
    return wire.write(context, bytes, len);
}

static void meddling_close(void *context) {
    meddle(8);
    wire.close(context);
}

static void a_transport_function_cannot_call_the_client(bool pulls) {
    rig_for_peer(&meddled, rungmq_mqtt5());
    meddled.pulls = pulls;
    meddlings = 0;
    wire = meddled.transport;
    meddled.transport.open = meddling_open;
    meddled.transport.read = meddling_read;
    meddled.transport.write = meddling_write;
    meddled.transport.close = meddling_close;
    peer_welcomes(&meddled);
    rig_publish(&meddled, "a", "1", 0);
    peer_hears(&meddled, PUBLISH);
    rig_stop(&meddled);
    EQUAL(meddlings, 1 | 2 | 4 | 8);
}

static void answer_busily(struct rig *rig, const rungmq_event *event) {
    if (event->kind != RUNGMQ_EVENT_MESSAGE)
        return;
    const rungmq_message *message = &event->as.message;
    rungmq_topic_id id;
    OK(rungmq_client_publish(rig->client, "echo", message->payload, message->payload_len, 0, NULL));
    OK(rungmq_client_unregister(rig->client, message->topic_id));
    OK(rungmq_client_register(rig->client, "other/topic", 64, &id));
    OK(rungmq_client_subscribe(rig->client, "more/#", 1, NULL));
    OK(rungmq_client_set_credentials(rig->client, "user", "password", 8, NULL));
    rungmq_result result;
    do
        result = rungmq_client_publish(rig->client, "fill", "0123456789", 10, 1, NULL);
    while (result == RUNGMQ_OK);
    REFUSED(result, QUEUE_FULL);

    HOLDS(message->topic, message->topic_len, "in");
    HOLDS(message->payload, message->payload_len, "xyz");
    HOLDS(message->properties.data, message->properties.len, "\1\1");
}

static void an_events_bytes_outlast_every_call(bool pulls) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig.hook = answer_busily;
    rig.pulls = pulls;
    peer_welcomes(&rig);
    OK(rungmq_client_register(rig.client, "in", 8, &(rungmq_topic_id){0}));
    PEER_SAYS(&rig, PUBLISH, 0, 2, 'i', 'n', 2, 1, 1, 'x', 'y', 'z');
    AWAIT(&rig, MESSAGE);
    CHECK(packet_has(peer_hears(&rig, PUBLISH), "xyz"));
    rig_stop(&rig);
}

static void what_is_passed_in_is_copied(void) {
    static const char texts[][16] = {"my-id",      "my-user",   "my-password", "my-will",
                                     "my-payload", "my-method", "my-filter",   "my-topic"};
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    char(*scratch)[16] = memcpy(malloc(sizeof texts), texts, sizeof texts);
    uint8_t buffer[32];
    rungmq_properties properties;
    OK(rungmq_properties_init(&properties, buffer, sizeof buffer));
    OK(rungmq_properties_add_user(&properties, "my-name", "my-value"));
    rig.config.client_id = scratch[0];
    rig.config.user_name = scratch[1];
    rig.config.password = scratch[2];
    rig.config.will = (rungmq_will){.topic = scratch[3], .payload = scratch[4], .payload_len = 10};
    rig.config.authentication_method = scratch[5];
    rig.config.properties = properties.list;
    rig_start(&rig);
    OK(rungmq_client_subscribe(rig.client, scratch[6], 0, NULL));
    rig_publish(&rig, scratch[7], scratch[4], 0);

    memset(scratch, '#', sizeof texts);
    free(scratch);
    memset(buffer, '#', sizeof buffer);
    memset(&rig.config, '#', sizeof rig.config);
    memset(&rig.limits, '#', sizeof rig.limits);
    memset(&rig.transport, '#', sizeof rig.transport);

    OK(rungmq_client_connect(rig.client));
    struct packet connect = peer_answers(&rig);
    for (int i = 0; i <= 5; i++)
        CHECK(packet_has(connect, texts[i]));
    CHECK(packet_has(connect, "my-value"));
    PEER_SAYS(&rig, CONNACK, 0, 0, 12, RUNGMQ_PROPERTY_ID_AUTHENTICATION_METHOD, 0, 9, 'm', 'y',
              '-', 'm', 'e', 't', 'h', 'o', 'd');
    CHECK(packet_has(peer_hears(&rig, SUBSCRIBE), "my-filter"));
    struct packet publish = peer_hears(&rig, PUBLISH);
    CHECK(packet_has(publish, "my-topic") && packet_has(publish, "my-payload"));
    rig_stop(&rig);
}

int main(void) {
    RUN(what_is_no_client_is_refused)();
    RUN(a_handler_cannot_poll_or_destroy)();
    for (int pulls = 0; pulls <= 1; pulls++) {
        RUN(a_transport_function_cannot_call_the_client)(pulls);
        RUN(an_events_bytes_outlast_every_call)(pulls);
    }
    RUN(what_is_passed_in_is_copied)();
}
