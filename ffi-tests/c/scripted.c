// What mosquitto cannot be made to do, from a scripted peer.

#include "peer.h"

#define METHOD RUNGMQ_PROPERTY_ID_AUTHENTICATION_METHOD, 0, 3, 'o', 't', 'p'
#define DATA(byte) RUNGMQ_PROPERTY_ID_AUTHENTICATION_DATA, 0, 1, byte
#define REASON RUNGMQ_PROPERTY_ID_REASON_STRING, 0, 4, 'b', 'u', 's', 'y'

static void authentication_takes_steps_and_can_be_repeated(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig.config.authentication_method = "otp";
    rig_start(&rig);
    OK(rungmq_client_authenticate(rig.client, "hello", 5));
    OK(rungmq_client_connect(rig.client));
    CHECK(packet_has(peer_answers(&rig), "hello"));

    PEER_SAYS(&rig, AUTH, 0x18, 10, METHOD, DATA('?'));
    rungmq_bytes data = AWAIT(&rig, CHALLENGE)->data;
    HOLDS(data.data, data.len, "?");
    EQUAL(rig_status(&rig).state, RUNGMQ_STATE_AUTHENTICATING);
    OK(rungmq_client_authenticate(rig.client, "answer", 6));
    struct packet answer = peer_hears(&rig, AUTH);
    CHECK(answer.body[0] == 0x18 && packet_has(answer, "otp") && packet_has(answer, "answer"));
    PEER_SAYS(&rig, CONNACK, 0, 0, 10, METHOD, DATA('!'));
    rungmq_property last;
    CHECK(rungmq_properties_find(&AWAIT(&rig, CONNECTED)->connected.properties,
                                 RUNGMQ_PROPERTY_ID_AUTHENTICATION_DATA, &last));
    HOLDS(last.value.data, last.value.len, "!");

    OK(rungmq_client_authenticate(rig.client, "again", 5));
    EQUAL(peer_hears(&rig, AUTH).body[0], 0x19);
    PEER_SAYS(&rig, AUTH, 0, 10, METHOD, DATA('+'));
    data = AWAIT(&rig, REAUTHENTICATED)->data;
    HOLDS(data.data, data.len, "+");
    rig_stop(&rig);
}

static void fetch_token(struct rig *rig, const rungmq_event *event) {
    if (event->kind != RUNGMQ_EVENT_BEFORE_CONNECT)
        return;
    if (SEEN(rig, BEFORE_CONNECT) == 1)
        OK(rungmq_client_postpone(rig->client, 500));
    else
        OK(rungmq_client_set_credentials(rig->client, "plc", "fresh-token", 11, NULL));
}

static void an_attempt_waits_for_its_token(bool pulls) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig.hook = fetch_token;
    rig.pulls = pulls;
    rig_start(&rig);
    REFUSED(rungmq_client_postpone(rig.client, 500), NOT_NOW);
    uint32_t start_ms = rig.now_ms;
    OK(rungmq_client_connect(rig.client));
    CHECK(packet_has(peer_answers(&rig), "fresh-token"));
    CHECK(rig.now_ms - start_ms >= 500);
    EQUAL(SEEN(&rig, BEFORE_CONNECT), 2);
    rig_stop(&rig);
}

static void a_refusal_of_5_falls_back_to_311(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5_or_311());
    rig_start(&rig);
    OK(rungmq_client_connect(rig.client));
    EQUAL(peer_answers(&rig).body[6], 5);
    PEER_SAYS(&rig, CONNACK, 0, 1);
    AWAIT(&rig, DISCONNECTED);
    EQUAL(peer_answers(&rig).body[6], 4);
    PEER_SAYS(&rig, CONNACK, 0, 0);
    AWAIT(&rig, CONNECTED);
    EQUAL(rig_status(&rig).version, 4);
    rig_stop(&rig);
}

static void what_the_broker_does_not_offer_is_refused(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig_start(&rig);
    OK(rungmq_client_connect(rig.client));
    peer_answers(&rig);
    PEER_SAYS(&rig, CONNACK, 0, 0, 9, RUNGMQ_PROPERTY_ID_MAXIMUM_QOS, 1,
              RUNGMQ_PROPERTY_ID_RETAIN_AVAILABLE, 0, RUNGMQ_PROPERTY_ID_MAXIMUM_PACKET_SIZE, 0, 0,
              0, 100);
    AWAIT(&rig, CONNECTED);
    rungmq_capabilities offered;
    OK(rungmq_client_capabilities(rig.client, &offered, sizeof offered));
    CHECK(offered.maximum_qos == 1 && !offered.retain && offered.maximum_packet_size == 100);
    static const uint8_t large[100];
    REFUSED(rungmq_client_publish(rig.client, "a", "", 0, 2, NULL), NOT_OFFERED_BY_PEER);
    REFUSED(rungmq_client_publish(rig.client, "a", "", 0, RUNGMQ_RETAIN, NULL),
            NOT_OFFERED_BY_PEER);
    REFUSED(rungmq_client_publish(rig.client, "a", large, 100, 0, NULL), TOO_LARGE_FOR_PEER);
    rig_stop(&rig);
}

static void the_brokers_reasons_reach_the_program(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    peer_welcomes(&rig);
    rig_publish(&rig, "a", "1", 1);
    struct packet publish = peer_hears(&rig, PUBLISH_QOS_1);
    PEER_SAYS(&rig, PUBACK, publish.body[3], publish.body[4], 0x97, 7, REASON);
    rungmq_conclusion conclusion = AWAIT(&rig, CONCLUDED)->conclusion;
    CHECK(!conclusion.succeeded && conclusion.outcome == RUNGMQ_OUTCOME_REFUSED);
    CHECK(conclusion.reason_code == 0x97 && conclusion.properties.len == 7);

    PEER_SAYS(&rig, DISCONNECT, 0x89, 7, REASON);
    rungmq_disconnected ended = AWAIT(&rig, DISCONNECTED)->disconnected;
    CHECK(ended.fault == RUNGMQ_FAULT_DISMISSED && ended.reason_code == 0x89);
    EQUAL(strcmp(rungmq_client_reason_text(rig.client), "busy"), 0);
    rig_stop(&rig);
}

static void the_flags_of_a_subscription_are_its_options(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    peer_welcomes(&rig);
    const uint32_t flags[] = {RUNGMQ_NO_LOCAL, RUNGMQ_RETAIN_AS_PUBLISHED, RUNGMQ_RETAINED_IF_NEW,
                              RUNGMQ_RETAINED_NEVER};
    for (int i = 0; i < 4; i++) {
        OK(rungmq_client_subscribe(rig.client, "a", 2 | flags[i], NULL));
        struct packet request = peer_hears(&rig, SUBSCRIBE);
        EQUAL(request.body[request.len - 1], 2 | 4 << i);
        PEER_SAYS(&rig, SUBACK, request.body[0], request.body[1], 0, 1);
        rungmq_subscription_change change = AWAIT(&rig, SUBSCRIPTION)->subscription;
        CHECK(change.status == RUNGMQ_SUBSCRIPTION_STATUS_DOWNGRADED && change.reason_code == 1);
    }
    rig_stop(&rig);
}

static void a_farewell_goes_into_the_disconnect(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    peer_welcomes(&rig);
    const uint8_t list[] = {REASON};
    OK(rungmq_client_set_farewell(rig.client, 0x04, &(rungmq_bytes){list, sizeof list}));
    OK(rungmq_client_disconnect(rig.client));
    struct packet farewell = peer_hears(&rig, DISCONNECT);
    CHECK(farewell.body[0] == 0x04 && packet_has(farewell, "busy"));
    rig_stop(&rig);
}

static void a_waiting_message_is_superseded_or_cancelled(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig.limits.queue_slots = 2;
    rig_start(&rig);
    rungmq_ticket older = rig_publish(&rig, "a", "1", 1 | RUNGMQ_LATEST);
    rungmq_ticket newer = rig_publish(&rig, "a", "2", 1 | RUNGMQ_LATEST);
    rungmq_conclusion conclusion = AWAIT(&rig, CONCLUDED)->conclusion;
    CHECK(conclusion.ticket == older && conclusion.outcome == RUNGMQ_OUTCOME_SUPERSEDED);
    rig_publish(&rig, "a", "3", 1 | RUNGMQ_SERIES);
    REFUSED(rungmq_client_publish(rig.client, "a", "4", 1, 1, NULL), QUEUE_FULL);

    OK(rungmq_client_cancel(rig.client, newer));
    conclusion = AWAIT(&rig, CONCLUDED)->conclusion;
    CHECK(conclusion.ticket == newer && conclusion.outcome == RUNGMQ_OUTCOME_CANCELLED);
    REFUSED(rungmq_client_cancel(rig.client, newer), NOT_FOUND);
    rig_stop(&rig);
}

static void a_finish_reports_what_was_never_acknowledged(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    rig.config.clean_start = false;
    peer_welcomes(&rig);
    rungmq_ticket ticket = rig_publish(&rig, "a", "1", 1);
    OK(rungmq_client_finish(rig.client, 100));
    EQUAL(AWAIT(&rig, FINISHED)->unconfirmed, 1);
    rungmq_unconfirmed left;
    EQUAL(rungmq_client_next_unconfirmed(rig.client, &(uint16_t){0}, &left, sizeof left), 1);
    CHECK(left.ticket == ticket && left.was_sent && !rig_status(&rig).safe_to_sleep);
    rig_stop(&rig);
}

static void the_longest_poll_is_kept(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt311());
    rig_start(&rig);
    OK(rungmq_client_note_poll_time(rig.client, 40));
    OK(rungmq_client_note_poll_time(rig.client, 7));
    EQUAL(rig_status(&rig).max_poll_us, 40);
    rig_stop(&rig);
}

int main(void) {
    RUN(authentication_takes_steps_and_can_be_repeated)();
    RUN(an_attempt_waits_for_its_token)(false);
    RUN(an_attempt_waits_for_its_token)(true);
    RUN(a_refusal_of_5_falls_back_to_311)();
    RUN(what_the_broker_does_not_offer_is_refused)();
    RUN(the_brokers_reasons_reach_the_program)();
    RUN(the_flags_of_a_subscription_are_its_options)();
    RUN(a_farewell_goes_into_the_disconnect)();
    RUN(a_waiting_message_is_superseded_or_cancelled)();
    RUN(a_finish_reports_what_was_never_acknowledged)();
    RUN(the_longest_poll_is_kept)();
}
