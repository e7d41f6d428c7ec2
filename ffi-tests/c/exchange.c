// Messages through mosquitto: exchange VERSION PORT [CA-FILE]

#include "rig.h"

enum { LARGE = 3 * 1024 * 1024 };

static bool is_mqtt5(void) { return target.protocol == rungmq_mqtt5(); }

static void a_message_comes_back_at_each_qos(bool pulls) {
    struct rig rig;
    rig_for_broker(&rig, "each-qos");
    rig.pulls = pulls;
    rig_connect(&rig);
    rig_subscribe(&rig, "qos/+", 2);
    for (uint32_t qos = 0; qos <= 2; qos++) {
        rungmq_ticket ticket = rig_publish(&rig, "qos/level", "71", qos);
        rungmq_conclusion conclusion = AWAIT(&rig, CONCLUDED)->conclusion;
        CHECK(conclusion.ticket == ticket && conclusion.succeeded);
        EQUAL(conclusion.outcome, qos ? RUNGMQ_OUTCOME_ACKNOWLEDGED : RUNGMQ_OUTCOME_SENT);
        rungmq_message message = AWAIT(&rig, MESSAGE)->message;
        HOLDS(message.topic, message.topic_len, "qos/level");
        HOLDS(message.payload, message.payload_len, "71");
        EQUAL(message.qos, qos);
        CHECK(message.total == 2 && message.offset == 0 && !message.retain && !message.dup);
    }
    CHECK(rungmq_client_is_connected(rig.client));
    OK(rungmq_client_finish(rig.client, 30000));
    EQUAL(AWAIT(&rig, FINISHED)->unconfirmed, 0);
    rungmq_status status = rig_status(&rig);
    CHECK(status.published == 3 && status.received == 3 && status.safe_to_sleep);
    EQUAL(status.version, is_mqtt5() ? 5 : 4);
    EQUAL(status.fault, RUNGMQ_FAULT_NONE);
    rig_stop(&rig);
}

static uint32_t streamed_in;

static uint8_t byte_at(uint32_t offset) { return (uint8_t)((offset * 2654435761u) >> 24); }

static void stream(struct rig *rig, const rungmq_event *event) {
    if (event->kind == RUNGMQ_EVENT_PAYLOAD_WANTED) {
        uint8_t bytes[1024];
        size_t len = event->as.wanted.len < sizeof bytes ? event->as.wanted.len : sizeof bytes;
        for (uint32_t i = 0; i < len; i++)
            bytes[i] = byte_at(event->as.wanted.offset + i);
        OK(rungmq_client_supply(rig->client, bytes, len));
    } else if (event->kind == RUNGMQ_EVENT_CHUNK) {
        const rungmq_message *chunk = &event->as.message;
        HOLDS(chunk->topic, chunk->topic_len, "firmware");
        CHECK(chunk->offset == streamed_in && chunk->total == LARGE);
        for (size_t i = 0; i < chunk->payload_len; i++)
            EQUAL(chunk->payload[i], byte_at(streamed_in++));
    }
}

static void three_megabytes_go_both_ways_through_one_kilobyte(uint32_t qos) {
    struct rig rig;
    rig_for_broker(&rig, "large");
    rig.limits.receive_buffer = rig.limits.send_buffer = rig.limits.queue_bytes = 1024;
    rig.config.stream_limit = LARGE + 1024;
    rig.hook = stream;
    rig.pulls = qos == 1;
    rig_connect(&rig);
    rig_subscribe(&rig, "firmware", qos);

    rungmq_publication publication;
    OK(rungmq_publication_init(&publication, sizeof publication));
    publication.topic = "firmware";
    publication.flags = qos;
    publication.stream_len = LARGE;
    rungmq_ticket ticket;
    streamed_in = 0;
    OK(rungmq_client_publish_with(rig.client, &publication, &ticket));
    CHECK(AWAIT(&rig, CONCLUDED)->conclusion.succeeded);
    EQUAL(AWAIT(&rig, PAYLOAD_WANTED)->wanted.ticket, ticket);
    UNTIL(&rig, streamed_in == LARGE);
    EQUAL(SEEN(&rig, DISCONNECTED), 0);
    rig_stop(&rig);
}

static void an_oversize_message_leaves_the_link_up(void) {
    struct rig rig;
    rig_for_broker(&rig, "oversize");
    rig_connect(&rig);
    rig_subscribe(&rig, "size/#", 1);
    static const uint8_t large[5000];
    OK(rungmq_client_publish(rig.client, "size/large", large, sizeof large, 1, NULL));
    rig_publish(&rig, "size/small", "1", 1);
    rungmq_message message = AWAIT(&rig, MESSAGE)->message;
    HOLDS(message.topic, message.topic_len, "size/small");
    // A 5.0 broker knows the limit, and keeps the message to itself.
    if (!is_mqtt5()) {
        rungmq_skipped skipped = AWAIT(&rig, SKIPPED)->skipped;
        HOLDS(skipped.topic, skipped.topic_len, "size/large");
        EQUAL(skipped.size, sizeof large);
    }
    EQUAL(SEEN(&rig, DISCONNECTED), 0);
    rig_stop(&rig);
}

static void properties_travel_or_are_refused_by_name(void) {
    struct rig rig;
    rig_for_broker(&rig, "properties");
    rig_connect(&rig);
    uint8_t buffers[2][64];
    rungmq_properties marked, described;
    OK(rungmq_properties_init(&marked, buffers[0], sizeof buffers[0]));
    OK(rungmq_properties_add_number(&marked, RUNGMQ_PROPERTY_ID_SUBSCRIPTION_IDENTIFIER, 777));
    OK(rungmq_properties_init(&described, buffers[1], sizeof buffers[1]));
    OK(rungmq_properties_add_text(&described, RUNGMQ_PROPERTY_ID_RESPONSE_TOPIC, "reply"));
    OK(rungmq_properties_add_user(&described, "unit", "bar"));
    rungmq_publication publication;
    OK(rungmq_publication_init(&publication, sizeof publication));
    publication.topic = "request and more";
    publication.topic_len = strlen("request");
    publication.properties = described.list;

    rungmq_capabilities capabilities;
    OK(rungmq_client_capabilities(rig.client, &capabilities, sizeof capabilities));
    EQUAL(capabilities.properties, is_mqtt5());
    rungmq_result result = is_mqtt5() ? RUNGMQ_OK : RUNGMQ_ERROR_NOT_IN_THIS_VERSION;
    EQUAL(rungmq_client_subscribe_with(rig.client, "request", 0, &marked.list, NULL), result);
    if (is_mqtt5())
        AWAIT(&rig, SUBSCRIPTION);
    EQUAL(rungmq_client_publish_with(rig.client, &publication, NULL), result);
    if (is_mqtt5()) {
        rungmq_bytes list = AWAIT(&rig, MESSAGE)->message.properties;
        rungmq_property found;
        CHECK(rungmq_properties_find(&list, RUNGMQ_PROPERTY_ID_SUBSCRIPTION_IDENTIFIER, &found));
        EQUAL(found.number, 777);
        CHECK(rungmq_properties_find(&list, RUNGMQ_PROPERTY_ID_RESPONSE_TOPIC, &found));
        HOLDS(found.value.data, found.value.len, "reply");
        CHECK(rungmq_properties_find(&list, RUNGMQ_PROPERTY_ID_USER_PROPERTY, &found));
        HOLDS(found.name.data, found.name.len, "unit");
    }
    rig_stop(&rig);
}

static rungmq_topic_state state_of(const struct rig *rig, rungmq_topic_id id) {
    rungmq_topic_state state;
    OK(rungmq_client_topic(rig->client, id, &state, sizeof state));
    return state;
}

static void a_registered_topic_keeps_its_last_value_without_a_handler(void) {
    struct rig rig;
    rig_for_broker(&rig, "registry");
    rig.config.on_event = NULL;
    rig_start(&rig);
    rungmq_topic_id id, again;
    OK(rungmq_client_register(rig.client, "valve", 4, &id));
    OK(rungmq_client_register(rig.client, "valve", 4, &again));
    EQUAL(again, id);
    CHECK(!state_of(&rig, id).value && state_of(&rig, id).age_ms == UINT32_MAX);

    OK(rungmq_client_subscribe(rig.client, "valve", 1, NULL));
    OK(rungmq_client_publish_to(rig.client, id, "open", 4, 1, NULL));
    EQUAL(state_of(&rig, id).pending, 1);
    OK(rungmq_client_connect(rig.client));
    UNTIL(&rig, state_of(&rig, id).updates == 1 && state_of(&rig, id).pending == 0);
    EQUAL(state_of(&rig, id).last_outcome, RUNGMQ_OUTCOME_ACKNOWLEDGED);

    OK(rungmq_client_publish_to(rig.client, id, "closed", 6, 0, NULL));
    UNTIL(&rig, state_of(&rig, id).too_large == 6);
    HOLDS(state_of(&rig, id).value, state_of(&rig, id).value_len, "open");
    OK(rungmq_client_unregister(rig.client, id));
    REFUSED(rungmq_client_publish_to(rig.client, id, "x", 1, 0, NULL), NOT_FOUND);
    rig_stop(&rig);
}

static void a_retained_message_comes_until_the_filter_is_withdrawn(void) {
    struct rig rig;
    rig_for_broker(&rig, "retained");
    rig_connect(&rig);
    rig_publish(&rig, "recipe", "7", 1 | RUNGMQ_RETAIN);
    AWAIT(&rig, CONCLUDED);
    uint16_t id = rig_subscribe(&rig, "recipe", 1), withdrawn;
    CHECK(AWAIT(&rig, MESSAGE)->message.retain);
    rungmq_subscription subscription;
    OK(rungmq_client_subscription(rig.client, id, &subscription, sizeof subscription));
    HOLDS(subscription.filter, subscription.filter_len, "recipe");
    CHECK(subscription.flags == 1 && subscription.status == RUNGMQ_SUBSCRIPTION_STATUS_GRANTED);

    OK(rungmq_client_unsubscribe(rig.client, "recipe", NULL, &withdrawn));
    EQUAL(withdrawn, id);
    EQUAL(AWAIT(&rig, SUBSCRIPTION)->subscription.status, RUNGMQ_SUBSCRIPTION_STATUS_REMOVED);
    rig_publish(&rig, "recipe", "8", 2);
    AWAIT(&rig, CONCLUDED);
    EQUAL(SEEN(&rig, MESSAGE), 1);
    rig_stop(&rig);
}

static void unconfirmed_messages_can_be_moved_to_a_new_client(void) {
    struct rig old, new;
    rig_for_broker(&old, "old");
    rig_start(&old);
    rungmq_topic_id id;
    OK(rungmq_client_register(old.client, "saved/second", 0, &id));
    rungmq_ticket first = rig_publish(&old, "saved/first", "1", 1);
    OK(rungmq_client_publish_to(old.client, id, "2", 1, 1, NULL));
    rig_for_broker(&new, "new");
    rig_connect(&new);
    rig_subscribe(&new, "saved/#", 1);

    rungmq_unconfirmed saved;
    uint16_t cursor = 0;
    for (int i = 0; i < 2; i++) {
        EQUAL(rungmq_client_next_unconfirmed(old.client, &cursor, &saved, sizeof saved), 1);
        CHECK(saved.ticket == (i ? 0 : first) && !saved.was_sent);
        OK(rungmq_client_publish_with(new.client, &saved.publication, NULL));
        rungmq_message message = AWAIT(&new, MESSAGE)->message;
        HOLDS(message.topic, message.topic_len, i ? "saved/second" : "saved/first");
        HOLDS(message.payload, message.payload_len, i ? "2" : "1");
        EQUAL(message.qos, 1);
    }
    EQUAL(rungmq_client_next_unconfirmed(old.client, &cursor, &saved, sizeof saved), 0);
    OK(rungmq_client_cancel_all(old.client));
    EQUAL(AWAIT(&old, CONCLUDED)->conclusion.outcome, RUNGMQ_OUTCOME_CANCELLED);
    CHECK(rig_status(&old).safe_to_sleep);
    rig_stop(&old);
    rig_stop(&new);
}

static void a_will_follows_a_dropped_link_and_not_a_disconnect(void) {
    struct rig watcher, device;
    rig_for_broker(&watcher, "watcher");
    rig_connect(&watcher);
    rig_subscribe(&watcher, "will/#", 1);
    rig_for_broker(&device, "device");
    device.config.will = (rungmq_will){.topic = "will/first", .payload = "gone", .payload_len = 4};
    rig_connect(&device);

    OK(rungmq_client_set_will(device.client, &(rungmq_will){.topic = "will/second"}));
    OK(rungmq_client_reconnect(device.client));
    EQUAL(AWAIT(&device, DISCONNECTED)->disconnected.fault, RUNGMQ_FAULT_REQUESTED);
    rungmq_message will = AWAIT(&watcher, MESSAGE)->message;
    HOLDS(will.topic, will.topic_len, "will/first");
    HOLDS(will.payload, will.payload_len, "gone");

    AWAIT(&device, CONNECTED);
    OK(rungmq_client_disconnect(device.client));
    AWAIT(&device, FINISHED);
    rig_publish(&watcher, "will/none", "", 1);
    will = AWAIT(&watcher, MESSAGE)->message;
    HOLDS(will.topic, will.topic_len, "will/none");
    EQUAL(SEEN(&watcher, MESSAGE), 2);

    OK(rungmq_client_connect(device.client));
    AWAIT(&device, CONNECTED);
    rig_stop(&device);
    will = AWAIT(&watcher, MESSAGE)->message;
    HOLDS(will.topic, will.topic_len, "will/second");
    rig_stop(&watcher);
}

int main(int argc, char **argv) {
    rig_arguments(argc, argv);
    RUN(a_message_comes_back_at_each_qos)(false);
    RUN(a_message_comes_back_at_each_qos)(true);
    for (uint32_t qos = 0; qos <= 2; qos++)
        RUN(three_megabytes_go_both_ways_through_one_kilobyte)(qos);
    RUN(an_oversize_message_leaves_the_link_up)();
    RUN(properties_travel_or_are_refused_by_name)();
    RUN(a_registered_topic_keeps_its_last_value_without_a_handler)();
    RUN(a_retained_message_comes_until_the_filter_is_withdrawn)();
    RUN(unconfirmed_messages_can_be_moved_to_a_new_client)();
    RUN(a_will_follows_a_dropped_link_and_not_a_disconnect)();
}
