// Sends and receives payloads far larger than the board's RAM, a piece in each loop().
//
// For any board with a W5100, W5200 or W5500 Ethernet shield.
//
//     mosquitto_sub -h broker.example -t logger/log -t logger/checksum
//     mosquitto_pub -h broker.example -t logger/file -f firmware.bin

#include <RungMQW5x00.h>

const uint8_t mac[] = {0x02, 0x00, 0x00, 0x00, 0x00, 0x0A};
const uint32_t logSize = 20000;

rungmq::W5x00Transport ethernet;
rungmq::Device<> mqtt;
rungmq::Upload upload(mqtt);

// A real one would seek in a file. After a reconnect, it is asked from the start again.
size_t readLog(uint32_t offset, uint8_t *buffer, size_t size) {
    for (size_t i = 0; i < size; i++)
        buffer[i] = 'a' + (offset + i) % 26;
    return size;
}

void onEvent(const rungmq_event &event) {
    // A small file comes whole, as a message, and a large one in chunks.
    if (event.kind != RUNGMQ_EVENT_MESSAGE && event.kind != RUNGMQ_EVENT_CHUNK)
        return;
    const rungmq_message &piece = event.as.message;
    static uint32_t sum;
    if (piece.offset == 0)
        sum = 0;
    for (size_t i = 0; i < piece.payload_len; i++)
        sum += piece.payload[i];

    if (piece.offset + piece.payload_len == piece.total) {
        rungmq::Draft<48> report;
        report.print(piece.total);
        report.print(F(" bytes, sum "));
        report.print(sum);
        mqtt.publish(F("logger/checksum"), report, rungmq::Qos1);
    }
}

void setup() {
    ethernet.begin(mac);
    mqtt.begin(ethernet, F("broker.example"), F("logger"),
               rungmq::Config().receiveInChunks(1000000));
    mqtt.onEvent(onEvent);
    mqtt.subscribe(F("logger/file"));
    upload.start(F("logger/log"), logSize, readLog);
}

void loop() { mqtt.loop(); }
