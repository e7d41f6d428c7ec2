// A node with a device and three metrics, whose texts are in flash. Pin 7 follows a command.

#include <RungMQSparkplug.h>
#include <RungMQW5x00.h>

const uint8_t mac[] = {0x02, 0x00, 0x00, 0x00, 0x00, 0x0C};

rungmq::W5x00Transport ethernet;
rungmq::Device<64, 2, 4, 192, 112> mqtt;
rungmq::SparkplugNode<4, 128, 320> node(mqtt);
rungmq::SparkplugDevice pump;
rungmq::Metric<float> level;
rungmq::Metric<int> starts;
rungmq::Metric<bool> running;

bool isRunning = false;

void onRunning(bool isOn) { digitalWrite(7, isOn); }

void setup() {
    pinMode(7, OUTPUT);
    ethernet.begin(mac);
    mqtt.begin(ethernet, F("broker.example"), F("tank"), rungmq::Config(rungmq_mqtt311()));
    node.begin(F("Plant"), F("Tank"));
    node.add(level.named(F("Level")).unit(F("%")).deadband(2));
    node.add(starts.named(F("Starts")));
    node.add(pump, F("Pump"));
    node.add(running.named(F("On")).of(pump).boundTo(isRunning).onWrite(onRunning));
    node.setTime(1800000000000);
    starts.set(-2);
}

void loop() {
    level.set(analogRead(A0) * 100.0f / 1023);
    mqtt.loop();
}
