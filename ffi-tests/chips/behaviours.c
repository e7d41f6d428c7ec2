// What every emulated chip must do, in each version of MQTT.

#include "modem.h"
#include "rig.h"

#define SMALL 40
#define LARGE (5 * BUFFER_BYTES + 3)
#define BEFORE_THE_WRAP(ms) (UINT32_MAX - (ms) + 1)
#define PING_AFTER_MS (KEEP_ALIVE_MS / 4 * 3)
#define PING_BYTES 2

static void expect_back(rungmq_ticket ticket, uint32_t len, rungmq_qos qos) {
    uint32_t messages = rig.messages, disconnects = rig.status.disconnects;
    UNTIL(rig.conclusion.ticket == ticket);
    EQUAL(rig.conclusion.outcome, qos ? RUNGMQ_OUTCOME_ACKNOWLEDGED : RUNGMQ_OUTCOME_SENT);
    UNTIL(rig.messages > messages || rig.status.disconnects > disconnects);
    EQUAL(rig.messages, messages + 1);
    EQUAL(rig.message.total, len);
    EQUAL(rig.message.qos, qos);
}

static void round_trip(uint32_t len, rungmq_qos qos) {
    expect_back(rig_publish(len, qos), len, qos);
}

// Waits out the back-off, which ends neither early nor late.
static void recover_from(rungmq_fault fault) {
    UNTIL(rig.status.state == RUNGMQ_STATE_RECONNECTING && rig.wait_ms > 0);
    EQUAL(rig.status.fault, fault);
    CHECK(rig.wait_ms <= 2000);
    rig_advance(rig.wait_ms - 1);
    EQUAL(rig.status.state, RUNGMQ_STATE_RECONNECTING);
    rig_advance(1);
    CHECK(rig.status.state != RUNGMQ_STATE_RECONNECTING);
    UNTIL(rig.status.connected);
    EQUAL(rig.status.reconnects, 1);
}

static void a_message_comes_back_at_each_qos(uint8_t version) {
    rig_start(version, CLEAN, 0);
    for (rungmq_qos qos = 0; qos <= 2; qos++)
        round_trip(SMALL, qos);
    rig_finish();
    CHECK(rig.conclusions == 3 && rig.messages == 3 && rig.chunks == 0);
}

static void a_payload_larger_than_the_buffers_goes_both_ways_at_each_qos(uint8_t version) {
    rig_start(version, CLEAN, 0);
    for (rungmq_qos qos = 0; qos <= 2; qos++)
        round_trip(LARGE, qos);
    rig_finish();
    CHECK(rig.conclusions == 3 && rig.messages == 3 && rig.chunks > 3 * (LARGE / BUFFER_BYTES));
}

static void a_clean_session_names_what_a_cut_lost_and_subscribes_again(uint8_t version) {
    rig_start(version, CLEAN, BEFORE_THE_WRAP(1));
    modem_cut_after(SMALL / 2);
    rungmq_ticket ticket = rig_publish(SMALL, RUNGMQ_QOS_AT_LEAST_ONCE);
    recover_from(RUNGMQ_FAULT_LINK_CLOSED);
    CHECK(!rig.status.session_present);
    EQUAL(rig.conclusion.ticket, ticket);
    EQUAL(rig.conclusion.outcome, RUNGMQ_OUTCOME_LINK_LOST);
    UNTIL(rig.grants == 2);
    round_trip(SMALL, RUNGMQ_QOS_AT_LEAST_ONCE);
    rig_finish();
    CHECK(rig.conclusions == 2 && rig.messages == 1);
}

static void a_persistent_session_replays_what_was_cut_short(uint8_t version, uint32_t len,
                                                            rungmq_qos qos) {
    rig_start(version, PERSISTENT, BEFORE_THE_WRAP(1));
    modem_cut_after(len / 2);
    rungmq_ticket ticket = rig_publish(len, qos);
    recover_from(RUNGMQ_FAULT_LINK_CLOSED);
    CHECK(rig.status.session_present);
    expect_back(ticket, len, qos);
    round_trip(1, qos); // A duplicate would come ahead of this.
    rig_finish();
    CHECK(rig.conclusions == 2 && rig.messages == 2);
}

static void await_ping(void) {
    uint32_t written = modem_written;
    rig_advance(PING_AFTER_MS - 1);
    EQUAL(modem_written, written);
    rig_advance(1);
    EQUAL(modem_written, written + PING_BYTES);
}

static void a_ping_that_is_due_past_the_wrap_goes_out_on_time(uint8_t version) {
    rig_start(version, CLEAN, BEFORE_THE_WRAP(PING_AFTER_MS / 2));
    uint32_t read = modem_read;
    await_ping();
    UNTIL(modem_read == read + PING_BYTES);
    rig_advance(KEEP_ALIVE_MS);
    round_trip(SMALL, RUNGMQ_QOS_AT_LEAST_ONCE);
    EQUAL(rig.status.disconnects, 0);
    rig_finish();
}

static void a_silent_link_is_given_up_on_time_across_the_wrap(uint8_t version) {
    rig_start(version, CLEAN, BEFORE_THE_WRAP(PING_AFTER_MS + KEEP_ALIVE_MS / 2));
    modem_mute();
    await_ping();
    rig_advance(1);
    rig_advance(KEEP_ALIVE_MS - 2);
    CHECK(rig.status.connected);
    rig_advance(1);
    CHECK(!rig.status.connected);
    recover_from(RUNGMQ_FAULT_KEEP_ALIVE_TIMEOUT);
    UNTIL(rig.grants == 2);
    round_trip(SMALL, RUNGMQ_QOS_EXACTLY_ONCE);
    rig_finish();
}

void check_behaviours(void) {
    for (uint8_t version = 4; version <= 5; version++) {
        print(version == 5 ? "MQTT 5.0\n" : "MQTT 3.1.1\n");
        RUN(a_message_comes_back_at_each_qos)(version);
        RUN(a_payload_larger_than_the_buffers_goes_both_ways_at_each_qos)(version);
        RUN(a_clean_session_names_what_a_cut_lost_and_subscribes_again)(version);
        RUN(a_persistent_session_replays_what_was_cut_short)(version, SMALL, 1);
        RUN(a_persistent_session_replays_what_was_cut_short)(version, LARGE, 2);
        RUN(a_ping_that_is_due_past_the_wrap_goes_out_on_time)(version);
        RUN(a_silent_link_is_given_up_on_time_across_the_wrap)(version);
    }
}
