// A device that reconnects by itself, reports its presence and never stalls loop().
//
// For any board with a W5100, W5200 or W5500 Ethernet shield. Set the broker, upload, and run:
//
//     mosquitto_sub -h broker.example -t 'pump7/#' -v
//     mosquitto_pub -h broker.example -t pump7/ping -m hello

#include <RungMQW5x00.h>

const uint8_t mac[] = {0x02, 0x00, 0x00, 0x00, 0x00, 0x07};

rungmq::W5x00Transport ethernet;
rungmq::Device<> mqtt;

void onPing(const rungmq::Message &message) { mqtt.publish(F("pump7/pong"), message.payload()); }

void setup() {
    ethernet.begin(mac);
    mqtt.begin(ethernet, F("broker.example"), F("pump7"));
    mqtt.setStatusTopic(F("pump7/status"));
    mqtt.on(F("pump7/ping"), onPing);
    mqtt.publish(F("pump7/greeting"), F("Hello!"), rungmq::Qos1);
}

void loop() { mqtt.loop(); }
