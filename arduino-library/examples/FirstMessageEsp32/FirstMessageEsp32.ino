// A device that reconnects by itself, reports its presence and never stalls loop().
//
// For an ESP32. Set the network and the broker, upload, and run:
//
//     mosquitto_sub -h broker.example -t 'pump7/#' -v
//     mosquitto_pub -h broker.example -t pump7/ping -m hello

#include <RungMQLwip.h>
#include <WiFi.h>

rungmq::LwipTransport network;
rungmq::Device<> mqtt;

void onPing(const rungmq::Message &message) { mqtt.publish("pump7/pong", message.payload()); }

void setup() {
    WiFi.begin("my network", "my password");
    mqtt.begin(network, "broker.example", "pump7");
    mqtt.setStatusTopic("pump7/status");
    mqtt.on("pump7/ping", onPing);
    mqtt.publish("pump7/greeting", "Hello!", rungmq::Qos1);
}

void loop() { mqtt.loop(); }
