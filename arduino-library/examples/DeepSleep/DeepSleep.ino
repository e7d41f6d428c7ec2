// Wakes, delivers a reading and sleeps as soon as the broker has confirmed it, with no guessed
// delay.
//
// For an ESP32, with a sensor on A0.

#include <RungMQLwip.h>
#include <WiFi.h>

const uint32_t sleepSeconds = 300;
const uint32_t longestAwakeMs = 20000;

rungmq::LwipTransport network;
rungmq::Device<> mqtt;

// It outlives the sleep.
RTC_DATA_ATTR uint32_t missedReadings = 0;

void setup() {
    Serial.begin(115200);
    WiFi.begin("my network", "my password");
    mqtt.begin(network, "broker.example", "meter");

    rungmq::Json<64> reading;
    reading.add("level", analogRead(A0)).add("missed", missedReadings);
    mqtt.publish("meter/reading", reading, rungmq::Qos1);
    mqtt.finish(longestAwakeMs);
}

void loop() {
    // An attempt before there is a network would only start a back-off.
    if (WiFi.status() == WL_CONNECTED || millis() > longestAwakeMs / 2)
        mqtt.loop();
    if (!mqtt.isIdle())
        return;

    if (mqtt.status().published == 0) {
        missedReadings++;
        mqtt.printStatus(Serial);
        Serial.flush();
    }
    ESP.deepSleep(sleepSeconds * 1000000ull);
}
