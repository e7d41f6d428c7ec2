// RungMQPlc.h under the blocks' own glue.

#define RUNGMQ_PLC_OWN_TRANSPORT
#define RUNGMQ_PLC_CONNECTIONS 2
#define RUNGMQ_PLC_NODE 0
#define RUNGMQ_PLC_HOST 1
#include <RungMQPlc.h>

#include "rig.h"

// The glue then takes the host for a board.
#undef __linux__
#include "error_ids.h"
#include "iec_std_lib.h"

static Wire plain, second, encrypted;
static MQTT_CLIENT clients[2];
static MQTT_PUB_INT outputs[2];
static SPB_NODE node;
static SPB_METRIC_STRING metric;
static SPB_HOST host;
static uint64_t epochMs;

uint64_t rungmqUtcMs() { return epochMs ? epochMs + virtualMs : 0; }

bool rungmqProfile(rungmq::Profile &profile) {
    profile.host = "plant.example";
    if (profile.isNamed("secure")) {
        profile.useEncrypted(encrypted);
        profile.user = "operator", profile.password = "sesame", profile.clientId = "press-4";
    } else if (!profile.isNamed("no transport")) {
        profile.use(profile.client() == 0 ? plain : second);
    }
    return profile.isNamed("secure") || profile.isNamed("no transport") || profile.isNamed("plain");
}

static STRING text(const std::string &words) {
    STRING string = {__strlen_t(words.size()), {}};
    words.copy(reinterpret_cast<char *>(string.body), words.size());
    return string;
}

static void scanForASecond() {
    for (int ms = 0; ms < 1000; ms++, virtualMs++) {
        for (int i = 0; i < 2; i++)
            MQTT_CLIENT_body__(&clients[i]), MQTT_PUB_INT_body__(&outputs[i]);
        SPB_NODE_body__(&node), SPB_METRIC_STRING_body__(&metric), SPB_HOST_body__(&host);
    }
}

// Gives the ERROR_ID.
static int connectWith(const char *profile, bool tls) {
    clients[0].ENABLE.value = false;
    scanForASecond(), scanForASecond();
    plain.broker.dials = encrypted.broker.dials = 0;
    clients[0].PROFILE.value = text(profile), clients[0].TLS.value = tls;
    clients[0].ENABLE.value = true;
    scanForASecond();
    EQUAL(clients[0].CONNECTED.value, clients[0].ERROR_ID.value == 0);
    return clients[0].ERROR_ID.value;
}

static void tls_is_never_plain_text() {
    for (const char *profile : {"", "plain", "no transport"}) {
        EQUAL(connectWith(profile, true), ERROR_TlsSetup);
        EQUAL(plain.broker.dials, 0);
    }
}

static void a_profile_that_is_unknown_or_has_no_transport_is_missing() {
    for (const char *profile : {"plai", "plainer", "no transport"}) {
        EQUAL(connectWith(profile, false), ERROR_ProfileMissing);
        EQUAL(plain.broker.dials, 0);
    }
}

static void a_profile_brings_its_login_and_its_encryption() {
    for (bool tls : {false, true}) {
        EQUAL(connectWith("secure", tls), 0);
        CHECK(encrypted.host == "plant.example");
        EQUAL(encrypted.port, 8883);
        for (const char *part : {"operator", "sesame", "press-4"})
            CHECK(has(encrypted.broker.connects.back(), part));
    }
}

static void two_connections_have_a_transport_each() {
    for (int i = 0; i < 2; i++) {
        outputs[i].CLIENT.value = i;
        outputs[i].ENABLE.value = true;
        outputs[i].TOPIC.value = text("speed"), outputs[i].VALUE.value = 10 + i;
    }
    clients[1].ENABLE.value = true;
    EQUAL(connectWith("", false), 0);
    EQUAL(plain.port, 1883);
    CHECK(plain.broker.published.at(0).payload == "10");
    CHECK(second.broker.published.at(0).payload == "11");
}

static void sparkplug_waits_for_the_clock_and_keeps_to_its_connections() {
    outputs[0].ENABLE.value = outputs[1].ENABLE.value = false;
    node.GROUP.value = text("Leeds"), node.NODE.value = text("L4");
    metric.NAME.value = text("Recipe"), metric.VALUE.value = text("bread");
    host.HOST_ID.value = text("Scada"), host.CLIENT.value = 1;
    node.ENABLE.value = metric.ENABLE.value = host.ENABLE.value = true;
    scanForASecond();
    EQUAL(node.ERROR_ID.value, ERROR_NoClock);
    EQUAL(host.ERROR_ID.value, ERROR_NoClock);
    epochMs = 1800000000000;
    scanForASecond(), scanForASecond();
    CHECK(metric.ONLINE.value && host.ONLINE.value);
    CHECK(has(plain.broker.published.back().payload, "bread"));
    CHECK(has(second.broker.published.back().payload, "true"));

    node.CLIENT.value = 1, host.ENABLE.value = false;
    scanForASecond(), scanForASecond();
    EQUAL(node.ERROR_ID.value, ERROR_NoSparkplug);
}

int main() {
    SPB_NODE_init__(&node, 0), SPB_METRIC_STRING_init__(&metric, 0), SPB_HOST_init__(&host, 0);
    for (int i = 0; i < 2; i++) {
        MQTT_CLIENT_init__(&clients[i], 0), MQTT_PUB_INT_init__(&outputs[i], 0);
        clients[i].CLIENT.value = i;
    }
    RUN(tls_is_never_plain_text)();
    RUN(a_profile_that_is_unknown_or_has_no_transport_is_missing)();
    RUN(a_profile_brings_its_login_and_its_encryption)();
    RUN(two_connections_have_a_transport_each)();
    RUN(sparkplug_waits_for_the_clock_and_keeps_to_its_connections)();
}
