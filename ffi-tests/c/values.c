// Sizes, lists of properties, filters and texts.

#include "peer.h"

static size_t bound(const rungmq_limits *l) {
    size_t bytes = (size_t)l->receive_buffer + l->send_buffer + l->queue_bytes +
                   l->subscription_bytes + l->topic_bytes + l->login_bytes + l->reason_bytes +
                   l->inbound_aliases * ((size_t)l->receive_buffer + 64);
    return RUNGMQ_CLIENT_SIZE(bytes, l->queue_slots, l->subscriptions, l->topics, l->inbound_qos2,
                              l->outbound_aliases);
}

// Mostly small numbers, where the fixed part counts most.
static uint16_t some(void) { return (uint16_t)((rand() & 0x7FFF) >> rand() % 16); }

static void the_macro_bounds_the_size(void) {
    rungmq_limits limits;
    OK(rungmq_limits_init(&limits, sizeof limits));
    EQUAL(bound(&limits), RUNGMQ_DEFAULT_CLIENT_SIZE);
    EQUAL(rungmq_client_size(NULL), rungmq_client_size(&limits));
    srand(1);
    for (int i = 0; i < 100000; i++) {
        CHECK(rungmq_client_size(&limits) > 0 && rungmq_client_size(&limits) <= bound(&limits));
        limits = (rungmq_limits){sizeof limits, 64u + some(), 64u + some(), some(),     some(),
                                 some(),        some(),       some(),       1 + some(), some(),
                                 some(),        1 + some(),   some(),       some()};
    }
}

static void memory_may_start_anywhere_but_not_be_short(void) {
    for (size_t offset = 0; offset < 16; offset++) {
        struct rig rig;
        rig_for_peer(&rig, rungmq_mqtt311());
        rig.config.limits = NULL;
        size_t size = rungmq_client_size(NULL), needed;
        rig.memory = malloc(offset + size);
        uint8_t *start = rig.memory + offset;
        REFUSED(
            rungmq_client_init(&rig.client, start, size - 1, &rig.config, &rig.transport, &needed),
            MEMORY_TOO_SMALL);
        EQUAL(needed, size);
        OK(rungmq_client_init(&rig.client, start, size, &rig.config, &rig.transport, &needed));
        OK(rungmq_client_connect(rig.client));
        CHECK(packet_has(peer_answers(&rig), "MQTT"));
        rig_stop(&rig);
    }
}

static void the_size_that_a_refusal_names_is_enough(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    char token[600] = {0};
    rig.config.user_name = "plc";
    rig.config.password = memset(token, 't', sizeof token - 1);
    rig.limits.login_bytes = rig.limits.send_buffer = 64;
    static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
    size_t needed;
    REFUSED(rungmq_client_init(&rig.client, memory, sizeof memory, &rig.config, &rig.transport,
                               &needed),
            LOGIN_TOO_LARGE);
    rig.limits.login_bytes = (uint32_t)needed;
    REFUSED(rungmq_client_init(&rig.client, memory, sizeof memory, &rig.config, &rig.transport,
                               &needed),
            CONNECT_TOO_LARGE);
    rig.limits.send_buffer = (uint32_t)needed;
    rig_start(&rig);
    OK(rungmq_client_connect(rig.client));
    CHECK(packet_has(peer_answers(&rig), token));
    rig_stop(&rig);
}

static void a_list_is_read_back_as_it_was_built(void) {
    static const uint8_t wire[] = {2, 0, 0, 1, 44, 9, 0, 2, 0, 255, 38, 0, 1, 'k', 0, 1, 'v'};
    uint8_t *buffer = malloc(sizeof wire);
    rungmq_properties built;
    OK(rungmq_properties_init(&built, buffer, sizeof wire));
    OK(rungmq_properties_add_number(&built, RUNGMQ_PROPERTY_ID_MESSAGE_EXPIRY_INTERVAL, 300));
    OK(rungmq_properties_add_bytes(&built, RUNGMQ_PROPERTY_ID_CORRELATION_DATA, "\0\xFF", 2));
    REFUSED(rungmq_properties_add_user(&built, "k", "vv"), TOO_LARGE);
    OK(rungmq_properties_add_user(&built, "k", "v"));
    CHECK(built.list.len == sizeof wire && memcmp(built.list.data, wire, sizeof wire) == 0);

    rungmq_bytes list = built.list;
    rungmq_property next;
    CHECK(!rungmq_properties_find(&list, RUNGMQ_PROPERTY_ID_CONTENT_TYPE, &next));
    CHECK(rungmq_properties_next(&list, &next) && next.id == 2 && next.number == 300);
    CHECK(rungmq_properties_next(&list, &next) && next.id == 9 && next.value.len == 2);
    CHECK(rungmq_properties_next(&list, &next) && next.id == 38);
    HOLDS(next.name.data, next.name.len, "k");
    HOLDS(next.value.data, next.value.len, "v");
    CHECK(!rungmq_properties_next(&list, &next));
    free(buffer);
}

static void filters_match_and_overlap_only_if_valid(void) {
    CHECK(rungmq_filter_matches("tank/+", "tank/1/level", 6));
    CHECK(!rungmq_filter_matches("tank/+", "tank/1/level", 12));
    CHECK(!rungmq_filter_matches("#/a", "a/a", 3));
    CHECK(!rungmq_filter_matches(NULL, "a", 1) && !rungmq_filter_matches("#", NULL, 1));
    CHECK(!rungmq_filter_matches("#", "a", SIZE_MAX));
    CHECK(rungmq_filters_overlap("tank/+", "+/1") && !rungmq_filters_overlap("tank/+", "pump/#"));
    CHECK(!rungmq_filters_overlap(NULL, "#") && !rungmq_filters_overlap("#", NULL));
}

static void just_these_have_texts(const char *(*text)(uint8_t), int first, int last) {
    for (int number = 0; number <= UINT8_MAX; number++)
        EQUAL(strcmp(text((uint8_t)number), text(UINT8_MAX)) != 0,
              first <= number && number <= last);
}

static void every_number_has_a_text(void) {
    just_these_have_texts(rungmq_outcome_text, 1, RUNGMQ_OUTCOME_CANCELLED);
    just_these_have_texts(rungmq_fault_text, 0, RUNGMQ_FAULT_FINISH_TIMEOUT);
    just_these_have_texts(rungmq_state_text, 0, RUNGMQ_STATE_RECONNECTING);
    just_these_have_texts(rungmq_subscription_status_text, 0, RUNGMQ_SUBSCRIPTION_STATUS_REMOVED);
    for (rungmq_result result = RUNGMQ_ERROR_INVALID_NAME; result <= RUNGMQ_OK; result++)
        CHECK(strcmp(rungmq_result_text(result), rungmq_result_text(INT32_MIN)) != 0);
    CHECK(strstr(rungmq_result_text(RUNGMQ_ERROR_QUEUE_FULL), "queue is full"));
    CHECK(strstr(rungmq_reason_code_text(0x87), "authorized"));
    for (int code = 0; code <= UINT8_MAX; code++)
        CHECK(strlen(rungmq_reason_code_text((uint8_t)code)) > 0);
}

int main(void) {
    RUN(the_macro_bounds_the_size)();
    RUN(memory_may_start_anywhere_but_not_be_short)();
    RUN(the_size_that_a_refusal_names_is_enough)();
    RUN(a_list_is_read_back_as_it_was_built)();
    RUN(filters_match_and_overlap_only_if_valid)();
    RUN(every_number_has_a_text)();
}
