// What only an AVR can show: text in flash, a 16-bit int and a 32-bit double.

#include <RungMQW5x00.h>

#define TEN(text) text text text text text text text text text text

const uint8_t mac[] = {2, 0, 0, 0, 0, 1};

rungmq::W5x00Transport ethernet;
rungmq::Device<128, 2, 4, 256, 96, 1> mqtt;

void onMessage(const rungmq::Message &message) {
    int count = 0;
    double level = 0;
    const bool isParsed = message.parse(count, F("count")) && message.parse(level, F("tank.level"));
    rungmq::Json<80> json;
    json.add(F("parsed"), isParsed).add("count", count).add(F("level"), level);
    json.add(F("is"), message.is(F("other")) ? F("other") : F("itself"));
    mqtt.publishAndConfirm(String("avr/") + "out", json, rungmq::Qos2,
                           [](const rungmq_conclusion &end) {
                               Serial.println(rungmq::describe(end.outcome));
                               mqtt.printStatus(Serial);
                           });
}

void setup() {
    Serial.begin(1000000);
    ethernet.begin(mac);
    mqtt.begin(ethernet, IPAddress(192, 0, 2, 10), F("avr"), rungmq::Config(rungmq_mqtt311()));
    mqtt.on(F("avr/in"), onMessage);
    mqtt.publish(F("avr/ready"), -32767, rungmq::Qos1);
    // It would take most of the stack.
    mqtt.publish(F("avr/long"), F(TEN(TEN(TEN("abc")))));
}

void loop() { mqtt.loop(); }
