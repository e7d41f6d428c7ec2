// Switches a relay by ON, OFF, true, false, 1 or 0, and reports its state.
//
// It ignores retained commands, so a reconnect cannot switch it, and it drops out when no command
// has come for ten minutes. For any board with a W5100, W5200 or W5500 Ethernet shield.
//
//     mosquitto_pub -h broker.example -t heater/set -m ON

#include <RungMQW5x00.h>

const uint8_t mac[] = {0x02, 0x00, 0x00, 0x00, 0x00, 0x09};
const uint8_t relayPin = 7;

rungmq::W5x00Transport ethernet;
rungmq::Device<> mqtt;
rungmq::Bindings<1> bindings(mqtt);
rungmq::Input<bool> command;

bool isOn = false;
bool isReported = false;

void setup() {
    pinMode(relayPin, OUTPUT);
    // Fixed addresses: this board, the name server and the gateway.
    ethernet.begin(mac, {192, 168, 1, 50}, {192, 168, 1, 1}, {192, 168, 1, 1});
    mqtt.begin(ethernet, F("broker.example"), F("heater"));
    mqtt.setStatusTopic(F("heater/status"));
    bindings.add(command.from(F("heater/set")).fallback(false).maxAge(600000));
}

void loop() {
    mqtt.loop();

    // A command that is not understood changes nothing.
    const bool wasOn = isOn;
    command.read(isOn);
    digitalWrite(relayPin, isOn ? HIGH : LOW);

    // If the queue is full, the next pass tries again.
    if (isOn != wasOn || !isReported) {
        const rungmq::Flags flags = rungmq::Qos1 | rungmq::Retain;
        isReported = bool(mqtt.publish(F("heater/state"), isOn ? F("ON") : F("OFF"), flags));
    }
}
