// A Sparkplug B edge node: a tank, and a pump that a SCADA system can start.
//
// For an ESP32 with a level sensor on A0 and a relay on pin 5. Set the network and the broker,
// upload, and run:
//
//     rungmq sub -h broker.example -t 'spBv1.0/Plant/#' --sparkplug

#include <RungMQLwip.h>
#include <RungMQSparkplug.h>
#include <WiFi.h>
#include <sys/time.h>

const uint8_t relayPin = 5;

rungmq::LwipTransport network;
rungmq::Device<> mqtt;

rungmq::SparkplugNode<4> node(mqtt);
rungmq::SparkplugDevice pump;
rungmq::Metric<float> level, highLevel;
rungmq::Metric<bool> running;

float stopAt = 90;
bool isRunning = false;

// Until NTP has answered this is in 1970, which is refused.
uint64_t utcMs() {
    timeval now;
    gettimeofday(&now, nullptr);
    return now.tv_sec * 1000ULL + now.tv_usec / 1000;
}

void onHighLevel(float) { stopAt = stopAt >= 0 && stopAt <= 95 ? stopAt : 95; }

void setup() {
    pinMode(relayPin, OUTPUT);
    WiFi.begin("my network", "my password");
    configTime(0, 0, "pool.ntp.org");
    mqtt.begin(network, "broker.example", "tank7");

    node.begin("Plant", "Tank7");
    node.add(level.named("Level").unit("%").deadband(0.5).minGap(250));
    node.add(highLevel.named("Limits/High").unit("%").boundTo(stopAt).onWrite(onHighLevel));
    node.add(pump, "Pump");
    node.add(running.named("Running").of(pump).boundTo(isRunning).writable());
}

void loop() {
    const float percent = analogRead(A0) * 100.0f / 4095;
    level.set(percent);
    // Hosts see whatever the sketch does to a bound variable.
    if (percent >= stopAt)
        isRunning = false;
    digitalWrite(relayPin, isRunning);

    node.setTime(utcMs());
    mqtt.loop();
}
