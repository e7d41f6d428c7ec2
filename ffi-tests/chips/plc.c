// Every family of PLC block, through the glue of OpenPLC v3. The program hears itself through the
// broker. Its clock starts just before the wrap, and stands still while the broker is awaited.

#include "check.h"
#include "modem.h"

#include "iec_std_lib.h"
// From the table of errors, as ERROR_NotAValue and so on.
#include "error_ids.h"

#define PAIR(each, type)                                                                           \
    each(MQTT_PUB_##type, pub_##type);                                                             \
    each(MQTT_SUB_##type, sub_##type)
#define BLOCKS(each)                                                                               \
    each(MQTT_CLIENT, client);                                                                     \
    each(MQTT_STATUS, status);                                                                     \
    each(MQTT_PRESENCE, presence);                                                                 \
    each(MQTT_PUBLISH, publish);                                                                   \
    each(MQTT_MESSAGE, message);                                                                   \
    each(MQTT_REQUEST, request);                                                                   \
    each(MQTT_RESPOND, respond);                                                                   \
    each(MQTT_JSON_REAL, json_real);                                                               \
    each(MQTT_JSON_STRING, json_string);                                                           \
    each(MQTT_BUF_WRITE, buf_write);                                                               \
    each(MQTT_BUF_READ, buf_read);                                                                 \
    each(MQTT_PUB_BUFFER, pub_buffer);                                                             \
    PAIR(each, BOOL);                                                                              \
    PAIR(each, INT);                                                                               \
    PAIR(each, DINT);                                                                              \
    PAIR(each, REAL);                                                                              \
    PAIR(each, LREAL);                                                                             \
    PAIR(each, STRING)
#define DECLARE(type, name) static type name
#define INITIALISE(type, name) type##_init__(&name, 0)
#define CALL(type, name) type##_body__(&name)

BLOCKS(DECLARE);

// If the condition never holds, the test that runs the emulator gives up.
#define UNTIL(condition)                                                                           \
    do                                                                                             \
        scan();                                                                                    \
    while (!(condition))
#define LIMITS 512, 512, 1, 20, 160, 2, 256, 16
#define SIZE_FOR(...) RUNGMQ_PLC_SIZE(__VA_ARGS__)

// Of MQTT_STATUS.
enum { IDLE = 0, WAITING = 6 };

static rungmq_plc *plc;
static uint32_t now_ms = UINT32_MAX - 500;

uint32_t rungmq_board_call(uint32_t signature, void *pins) {
    return rungmq_plc_call(plc, signature, pins, now_ms);
}

static void scan(void) {
    // So no timeout can fall due, however slow the broker is.
    if (client.ENABLE.value && (status.STATE.value == IDLE || status.STATE.value == WAITING))
        now_ms += 10;
    BLOCKS(CALL);
}

static STRING text(const char *words) {
    STRING string = {(__strlen_t)__builtin_strlen(words), {0}};
    __builtin_memcpy(string.body, words, (size_t)string.len);
    return string;
}

static bool says(const STRING *string, const char *words) {
    return (size_t)string->len == __builtin_strlen(words) &&
           __builtin_memcmp(string->body, words, (size_t)string->len) == 0;
}

// Not every chip's link has the helpers that compare floats.
#define HAS_BITS(pin, type, number) (__builtin_memcmp(&(pin), &(type){number}, sizeof(type)) == 0)

static uint16_t open_link(void *context, uint16_t number, const char *profile, size_t profile_len,
                          bool tls, rungmq_plc_login *login) {
    static rungmq_transport transport;
    CHECK(context == &plc && number == 0 && !tls);
    if (profile_len != 5 || __builtin_memcmp(profile, "plant", 5) != 0)
        return ERROR_ProfileMissing;
    modem_transport(&transport);
    login->transport = &transport;
    login->host = "broker";
    login->client_id = "plc";
    return 0;
}

static void send(const char *topic, const char *payload) {
    publish.TOPIC.value = text(topic), publish.PAYLOAD.value = text(payload);
    publish.EXECUTE.value = true;
    UNTIL(!publish.BUSY.value);
    CHECK(publish.DONE.value);
    publish.EXECUTE.value = false;
    scan();
    CHECK(!publish.DONE.value);
}

// Once the broker has answered two publishes in turn, it has all earlier subscriptions too.
static void settle(void) { send("marker", "1"), send("marker", "2"); }

static void a_block_without_the_library_s_memory_is_an_error(void) {
    BLOCKS(INITIALISE);
    scan();
    EQUAL(client.ERROR_ID.value, ERROR_System);

    // It has just the size that the macro gives, from an odd address.
    static uint32_t memory[SIZE_FOR(LIMITS) / 4 + 1];
    static const rungmq_plc_limits limits = {LIMITS};
    const rungmq_plc_host host = {
        .size = sizeof host, .seed = 7, .context = &plc, .open = open_link};
    OK(rungmq_plc_init(&plc, (uint8_t *)memory + 1, SIZE_FOR(LIMITS), &limits, &host, NULL));
    BLOCKS(INITIALISE);
    presence.TOPIC.value = text("plc/status");
}

static void the_client_connects_once_its_profile_is_right(void) {
    client.ENABLE.value = true, client.PROFILE.value = text("typo");
    UNTIL(client.ERROR.value);
    EQUAL(client.ERROR_ID.value, ERROR_ProfileMissing);
    CHECK(client.ERROR_TEXT.value.len > 0);
    client.PROFILE.value = text("plant");
    UNTIL(client.CONNECTED.value && presence.ACTIVE.value && status.CONNECTED.value);
    EQUAL(client.ERROR_ID.value, 0);
    EQUAL(status.VERSION.value, 5);
}

static void the_presence_is_retained(void) {
    settle();
    message.ENABLE.value = message.ACCEPT_RETAINED.value = true;
    message.FILTER.value = text("plc/+");
    UNTIL(message.AVAILABLE.value);
    CHECK(says(&message.TOPIC.value, "plc/status") && says(&message.PAYLOAD.value, "online"));
    CHECK(message.WAS_RETAINED.value);
}

static void messages_wait_in_order_for_their_ack(void) {
    scan();
    message.ACK.value = false;
    send("plc/a", "first"), send("plc/b", "second");
    UNTIL(message.AVAILABLE.value);
    settle();
    CHECK(says(&message.TOPIC.value, "plc/a") && says(&message.PAYLOAD.value, "first"));
    message.ACK.value = true;
    UNTIL(message.NEW_MESSAGE.value);
    CHECK(says(&message.TOPIC.value, "plc/b") && says(&message.PAYLOAD.value, "second"));
    EQUAL(message.LOST.value, 0);
}

#define ROUND_TRIP(type, sent)                                                                     \
    sub_##type.TOPIC.value = pub_##type.TOPIC.value = text("value/" #type);                        \
    sub_##type.ENABLE.value = true;                                                                \
    settle();                                                                                      \
    pub_##type.VALUE.value = sent, pub_##type.ENABLE.value = true;                                 \
    UNTIL(sub_##type.VALID.value &&pub_##type.SENT.value == 1)

static void a_value_of_each_type_comes_back_the_same(void) {
    ROUND_TRIP(BOOL, true);
    EQUAL(sub_BOOL.VALUE.value, true);
    ROUND_TRIP(INT, INT16_MIN);
    EQUAL(sub_INT.VALUE.value, INT16_MIN);
    ROUND_TRIP(DINT, -2000000001);
    EQUAL(sub_DINT.VALUE.value, -2000000001);
    ROUND_TRIP(REAL, 71.3f);
    CHECK(HAS_BITS(sub_REAL.VALUE.value, REAL, 71.3f));
    ROUND_TRIP(LREAL, -1.2345678901234567e-89);
    CHECK(HAS_BITS(sub_LREAL.VALUE.value, LREAL, -1.2345678901234567e-89));
    ROUND_TRIP(STRING, text("running"));
    CHECK(says(&sub_STRING.VALUE.value, "running"));
}

static void a_change_within_the_deadband_is_not_published(void) {
    pub_REAL.DEADBAND.value = 1, pub_REAL.VALUE.value = 72;
    settle();
    CHECK(HAS_BITS(sub_REAL.VALUE.value, REAL, 71.3f));
    pub_REAL.VALUE.value = 72.5f;
    UNTIL(HAS_BITS(sub_REAL.VALUE.value, REAL, 72.5f));
}

static void a_bad_payload_leaves_the_value_and_an_old_one_falls_back(void) {
    send("value/INT", "40000");
    UNTIL(sub_INT.REJECTED.value == 1);
    EQUAL(sub_INT.ERROR_ID.value, ERROR_OutOfRange);
    EQUAL(sub_INT.VALUE.value, INT16_MIN);

    sub_INT.MAX_AGE.value = (TIME){1, 0}, sub_INT.FALLBACK.value = -1;
    settle();
    send("value/INT", "12");
    UNTIL(sub_INT.VALID.value);
    CHECK(now_ms > UINT32_MAX - 1000);
    for (int step = 1; step <= 11; step++) {
        now_ms += 99;
        scan();
        EQUAL(sub_INT.VALUE.value, step < 11 ? 12 : -1);
    }
    CHECK(sub_INT.STALE.value);
    EQUAL(sub_INT.AGE.value.tv_nsec, 89000000);
}

static void a_request_gets_its_response(void) {
    respond.ENABLE.value = true, respond.FILTER.value = request.TOPIC.value = text("ask/level");
    settle();
    request.PAYLOAD.value = text("how high?"), request.EXECUTE.value = true;
    UNTIL(respond.AVAILABLE.value);
    CHECK(says(&respond.REQUEST.value, "how high?") && request.BUSY.value);
    respond.RESPONSE.value = text("71 %"), respond.EXECUTE.value = true;
    UNTIL(request.DONE.value && respond.DONE.value);
    CHECK(says(&request.RESPONSE.value, "71 %"));
}

static void send_buffer(void) {
    pub_buffer.TOPIC.value = text("buffer"), pub_buffer.EXECUTE.value = true;
    UNTIL(message.NEW_MESSAGE.value);
    UNTIL(pub_buffer.DONE.value);
    pub_buffer.EXECUTE.value = false;
    scan();
}

static void buffers_carry_json_and_more_than_a_string_holds(void) {
    message.FILTER.value = text("buffer"), message.BUFFER.value = buf_read.BUFFER.value = 2;
    settle();
    json_real.KEY.value = text("tank.level"), json_real.VALUE.value = 71.5f;
    json_string.KEY.value = text("tank.name"), json_string.VALUE.value = text("T\"1");
    json_real.CLEAR.value = json_real.ENABLE.value = json_string.ENABLE.value = true;
    scan();
    json_real.ENABLE.value = json_string.ENABLE.value = false;
    send_buffer();
    buf_read.ENABLE.value = true;
    scan();
    CHECK(says(&buf_read.TEXT.value, "{\"tank\":{\"level\":71.5,\"name\":\"T\\\"1\"}}"));

    buf_write.TEXT.value = text("0123456789"), buf_write.ENABLE.value = true;
    for (int part = 0; part < 20; part++)
        buf_write.CLEAR.value = part == 0, scan();
    buf_write.ENABLE.value = false;
    buf_read.OFFSET.value = 196;
    send_buffer();
    EQUAL(buf_read.LENGTH.value, 200);
    CHECK(says(&buf_read.TEXT.value, "6789"));
}

static void values_flow_again_after_the_link_is_cut(void) {
    modem_cut_after(5);
    pub_DINT.VALUE.value = 1;
    UNTIL(!status.CONNECTED.value);
    CHECK(!presence.ACTIVE.value);
    UNTIL(status.CONNECTED.value);
    settle();
    pub_DINT.VALUE.value = 2;
    UNTIL(sub_DINT.VALUE.value == 2);
    EQUAL(status.RECONNECTS.value, 1);
    EQUAL(status.PROTOCOL_ERRORS.value, 0);

    client.ENABLE.value = false;
    UNTIL(!client.CONNECTED.value && !client.BUSY.value);
}

void check_behaviours(void) {
    RUN(a_block_without_the_library_s_memory_is_an_error)();
    RUN(the_client_connects_once_its_profile_is_right)();
    RUN(the_presence_is_retained)();
    RUN(messages_wait_in_order_for_their_ack)();
    RUN(a_value_of_each_type_comes_back_the_same)();
    RUN(a_change_within_the_deadband_is_not_published)();
    RUN(a_bad_payload_leaves_the_value_and_an_old_one_falls_back)();
    RUN(a_request_gets_its_response)();
    RUN(buffers_carry_json_and_more_than_a_string_holds)();
    RUN(values_flow_again_after_the_link_is_cut)();
}
