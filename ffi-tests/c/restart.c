// Outages of a mosquitto that saves its sessions: restart VERSION PORT [CA-FILE]

#include "rig.h"

// Whoever runs this program controls the broker, and answers each order with a line.
static void order(const char *what) {
    puts(what);
    fflush(stdout);
    EQUAL(getchar(), '\n');
}

static void messages_wait_out_an_outage(const char *ending, bool keeps_session) {
    struct rig rig;
    rig_for_broker(&rig, ending);
    rig.config.clean_start = false;
    rig_connect(&rig);
    rig_subscribe(&rig, ending, 2);

    order(ending);
    CHECK(AWAIT(&rig, DISCONNECTED)->disconnected.fault != RUNGMQ_FAULT_NONE);
    for (uint32_t qos = 0; qos <= 2; qos++)
        rig_publish(&rig, ending, "during", qos | RUNGMQ_SERIES);
    UNTIL(&rig, rig_status(&rig).fault == RUNGMQ_FAULT_LINK_REFUSED);
    CHECK(!rungmq_client_is_connected(rig.client));
    EQUAL(rig_status(&rig).pending, 3);

    order("start");
    EQUAL(AWAIT(&rig, CONNECTED)->connected.session_present, keeps_session);
    UNTIL(&rig, SEEN(&rig, MESSAGE) >= 3 && SEEN(&rig, CONCLUDED) >= 3);
    OK(rungmq_client_finish(rig.client, 30000));
    EQUAL(AWAIT(&rig, FINISHED)->unconfirmed, 0);
    rungmq_status status = rig_status(&rig);
    CHECK(status.published == 3 && status.received == 3 && status.reconnects == 1);
    rig_stop(&rig);
}

int main(int argc, char **argv) {
    rig_arguments(argc, argv);
    RUN(messages_wait_out_an_outage)("stop", true);
    RUN(messages_wait_out_an_outage)("kill", false);
}
