// Forwards a line's messages to head office, and brings its orders back. While the uplink is down,
// the messages wait in the line's broker.
//
// For an ESP32. Set the network and both brokers, upload, and run:
//
//     mosquitto_sub -h hq.example -t 'sites/7/#' -v
//     mosquitto_pub -h 192.168.1.10 -t line/tank/level -m 71 -q 1

#include <RungMQLwip.h>
#include <WiFi.h>

using rungmq::Direction;
using rungmq::Mapping;
using rungmq::Retained;

rungmq::LwipTransport line, office;
rungmq::Bridge<> bridge;

void onEvent(const rungmq_bridge_event &event) {
    if (event.kind == RUNGMQ_BRIDGE_EVENT_UNDELIVERED)
        Serial.println(rungmq_bridge_obstacle_text(event.as.undelivered.obstacle));
}

void setup() {
    Serial.begin(115200);
    WiFi.begin("my network", "my password");
    const Mapping mappings[] = {
        Mapping("#", Direction::Out, Retained::Keep).prefixes("line/", "sites/7/"),
        Mapping("#", Direction::In, Retained::Strip).prefixes("orders/", "orders/7/"),
    };
    Serial.println(
        bridge.begin(line, "192.168.1.10", office, "hq.example", "site7", mappings).text());
    bridge.onEvent(onEvent);
}

void loop() { bridge.loop(); }
