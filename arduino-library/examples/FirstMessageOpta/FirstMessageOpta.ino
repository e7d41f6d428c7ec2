// A device that reconnects by itself, reports its presence and never stalls loop().
//
// For an Opta or a Portenta H7 on Ethernet. Set the broker, upload, and run:
//
//     mosquitto_sub -h broker.example -t 'pump7/#' -v
//     mosquitto_pub -h broker.example -t pump7/ping -m hello

#include <PortentaEthernet.h>
#include <RungMQMbed.h>

rungmq::MbedTransport network;
rungmq::Device<> mqtt;

void onPing(const rungmq::Message &message) { mqtt.publish("pump7/pong", message.payload()); }

void setup() {
    // With a timeout of 0, DHCP goes on in the background.
    Ethernet.begin(nullptr, 0);
    network.begin(Ethernet.getNetwork());
    mqtt.begin(network, "broker.example", "pump7");
    mqtt.setStatusTopic("pump7/status");
    mqtt.on("pump7/ping", onPing);
    mqtt.publish("pump7/greeting", "Hello!", rungmq::Qos1);
}

void loop() { mqtt.loop(); }
