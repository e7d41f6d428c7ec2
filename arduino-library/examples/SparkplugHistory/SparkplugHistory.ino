// A Sparkplug B edge node that leaves no hole in the historian. While the broker or the primary
// host is away its samples wait in flash, also through a reset, and then go with their own times.
//
// For an ESP32 with a sensor on A0, and a partition scheme that has a "spiffs" partition to spare.

#include <RungMQLwip.h>
#include <RungMQPartition.h>
#include <RungMQSparkplug.h>
#include <WiFi.h>
#include <sys/time.h>

// Set this once if the partition has held a file system. Its files are lost.
const bool mayErase = false;

rungmq::LwipTransport network;
rungmq::Device<> mqtt;
rungmq::SparkplugNode<1> node(mqtt);
rungmq::Metric<float> flow;

rungmq::PartitionMedium flash("spiffs");
rungmq::Spool<> spool;
rungmq::SparkplugHistory history(node, spool);

// Until NTP has answered this is in 1970, which is refused.
uint64_t utcMs() {
    timeval now;
    gettimeofday(&now, nullptr);
    return now.tv_sec * 1000ULL + now.tv_usec / 1000;
}

void setup() {
    Serial.begin(115200);
    WiFi.begin("my network", "my password");
    configTime(0, 0, "pool.ntp.org");
    mqtt.begin(network, "broker.example", "meter3");

    node.begin("Plant", "Meter3");
    node.followHost("Scada");
    node.add(flow.named("Flow").unit("l/min").deadband(1).minGap(1000).every(60000));

    if (!spool.begin(flash)) {
        Serial.println(rungmq::describe(spool.status().fault));
        if (mayErase && spool.status().fault == RUNGMQ_SPOOL_FAULT_FOREIGN)
            spool.wipe();
    }
    history.begin();
}

void loop() {
    // No sample is taken without the time. After a reset, only a clock with a battery has it
    // before the network is back.
    node.setTime(utcMs());
    flow.set(analogRead(A0) * 250.0f / 4095);
    mqtt.loop();
    // The only call that waits for the flash.
    spool.service();
}
