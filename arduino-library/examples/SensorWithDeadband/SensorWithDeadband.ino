// Publishes a tank's level when it has moved by more than 2%, and once a minute anyway.
//
// For any board with a W5100, W5200 or W5500 Ethernet shield, and a sensor on A0.

#include <RungMQW5x00.h>

const uint8_t mac[] = {0x02, 0x00, 0x00, 0x00, 0x00, 0x08};

rungmq::W5x00Transport ethernet;
// It receives nothing, so it has the shortest messages and no filters.
rungmq::Device<64, 0> mqtt;
rungmq::Poller<1> poller(mqtt);
rungmq::Output<float> level;

void setup() {
    ethernet.begin(mac);
    mqtt.begin(ethernet, F("broker.example"), F("tank"));
    mqtt.setStatusTopic(F("tank/status"));
    poller.add(level.to(F("tank/level")).deadband(2).minGap(500).every(60000));
}

void loop() {
    // Nothing piles up during an outage, and the present level goes out on each new connection.
    level.set(analogRead(A0) * 100.0f / 1023);
    mqtt.loop();
}
