// A panel that is the broker of its own line. It takes a command, and keeps its state retained.
//
// For an ESP32. Set the network and the password, upload, and run with the board's address:
//
//     mosquitto_sub -h 192.168.1.50 -u line -P 'change me' -t 'panel/#' -v
//     mosquitto_pub -h 192.168.1.50 -u line -P 'change me' -t panel/lamp/set -m true

#include <RungMQBroker.h>
#include <WiFi.h>

const uint8_t lampPin = 2;

rungmq::LwipListener listener(1883);
rungmq::Broker<> broker;

bool onLogin(const rungmq::Login &login) { return login.is("line", "change me"); }

void onCommand(const rungmq::Message &message) {
    bool isOn;
    if (message.parse(isOn)) {
        digitalWrite(lampPin, isOn ? HIGH : LOW);
        broker.publish("panel/lamp", isOn, rungmq::Qos1 | rungmq::Retain);
    }
}

void setup() {
    Serial.begin(115200);
    pinMode(lampPin, OUTPUT);
    WiFi.begin("my network", "my password");
    Serial.println(broker.begin(listener, rungmq::BrokerConfig().authenticate(onLogin)).text());
    broker.onMessage(onCommand);
    broker.subscribe("panel/lamp/set");
}

void loop() { broker.loop(); }
