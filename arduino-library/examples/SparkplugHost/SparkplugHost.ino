// A Sparkplug B host application: a panel that starts the pump of the SparkplugNode example when
// its tank is low, and lights a lamp while it has no good level.
//
// For an ESP32 with a lamp on pin 2.

#include <RungMQLwip.h>
#include <RungMQSparkplug.h>
#include <WiFi.h>
#include <sys/time.h>

const uint8_t lampPin = 2;

rungmq::LwipTransport network;
// The largest birth in the group must fit.
rungmq::Device<4096> mqtt;

rungmq::SparkplugHost<128> host(mqtt);
rungmq::Watch<float> level;
rungmq::Watch<bool> running;

// Until NTP has answered this is in 1970, which is refused.
uint64_t utcMs() {
    timeval now;
    gettimeofday(&now, nullptr);
    return now.tv_sec * 1000ULL + now.tv_usec / 1000;
}

void onLevel(float percent) {
    bool isRunning;
    if (percent < 20 && running.read(isRunning) && !isRunning)
        running.write(true);
}

void setup() {
    pinMode(lampPin, OUTPUT);
    WiFi.begin("my network", "my password");
    configTime(0, 0, "pool.ntp.org");
    mqtt.begin(network, "broker.example", "panel");

    host.begin("Panel", "Plant");
    host.add(level.named("Level").of("Plant", "Tank7").onValue(onLevel));
    host.add(running.named("Running").of("Plant", "Tank7", "Pump"));
}

void loop() {
    float percent;
    digitalWrite(lampPin, level.read(percent) ? LOW : HIGH);

    host.setTime(utcMs());
    mqtt.loop();
}
