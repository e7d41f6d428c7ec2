// Takes a reading each second and loses none to an outage: they wait in flash, also through a
// reset, and go in order once the broker is back.
//
// For an ESP32 with a sensor on A0, and a partition scheme that has a "spiffs" partition to spare.

#include <RungMQLwip.h>
#include <RungMQPartition.h>
#include <WiFi.h>
#include <time.h>

// Set this once if the partition has held a file system. Its files are lost.
const bool mayErase = false;

rungmq::LwipTransport network;
rungmq::Device<> mqtt;

rungmq::PartitionMedium flash("spiffs");
rungmq::Spool<> spool;
rungmq::Forwarder<> outbox(mqtt, spool);

uint32_t readAt = 0;

void setup() {
    Serial.begin(115200);
    WiFi.begin("my network", "my password");
    configTime(0, 0, "pool.ntp.org");
    mqtt.begin(network, "broker.example", "logger");

    if (!spool.begin(flash)) {
        Serial.println(rungmq::describe(spool.status().fault));
        if (mayErase && spool.status().fault == RUNGMQ_SPOOL_FAULT_FOREIGN)
            spool.wipe();
    }
    outbox.begin();
}

void loop() {
    if (uint32_t(millis()) - readAt >= 1000) {
        readAt = millis();
        // A reading may arrive hours late, so it carries its time. That is near 0 until NTP
        // answers.
        rungmq::Json<64> reading;
        reading.add("level", analogRead(A0)).add("time", uint32_t(time(nullptr)));
        const rungmq::Result result = outbox.publish("logger/reading", reading);
        if (!result)
            Serial.println(result.text());
    }
    mqtt.loop();
    // The only call that waits for the flash.
    spool.service();
}
