// A spool and its forwarder, on stand-ins for an ESP32's partition and for a BlockDevice.

#include <RungMQPartition.h>

#include "rig.h"

using std::string;

namespace {

// NOR flash, with the functions of a BlockDevice.
struct Chip {
    string bytes = string(4 * 4096, '\xFF');
    size_t stuckAt = SIZE_MAX;
    int erasedValue = 0xFF, operations = 0;

    int init() { return 0; }
    int sync() { return 0; }
    int get_erase_value() const { return erasedValue; }
    uint64_t get_erase_size() const { return 4096; }
    uint64_t get_program_size() const { return 4; }
    uint64_t size() const { return bytes.size(); }

    int read(void *to, size_t at, size_t size) {
        CHECK(at % 4 == 0 && size % 4 == 0);
        return operations++, bytes.copy(static_cast<char *>(to), size, at) != size;
    }

    int program(const void *from, size_t at, size_t size) {
        CHECK(at % 4 == 0 && size % 4 == 0 && bytes.substr(at, size) == string(size, '\xFF'));
        bytes.replace(at, size, static_cast<const char *>(from), size);
        if (stuckAt < bytes.size())
            bytes[stuckAt] = '\xFF';
        return operations++, 0;
    }

    int erase(size_t at, size_t size) {
        CHECK(at % 4096 == 0 && size == 4096);
        return operations++, bytes.replace(at, size, size, '\xFF'), 0;
    }
} chip;

esp_partition_t partition = {4 * 4096, false};

// A sketch from one reset to the next.
struct Sketch : Rig {
    rungmq::PartitionMedium flash{"spiffs"};
    rungmq::Spool<> spool;
    rungmq::Forwarder<> outbox{mqtt, spool};

    void begin() {
        ACCEPTED(spool.begin(flash));
        ACCEPTED(outbox.begin());
    }

    void run(uint32_t ms) {
        for (; ms > 0; ms--) {
            const int before = chip.operations;
            pass(mqtt, 1);
            EQUAL(chip.operations, before);
            ACCEPTED(spool.service());
        }
    }
};

void readings_outlive_an_outage_and_a_reset() {
    chip = Chip();
    {
        Sketch sketch;
        sketch.broker.answer = Peer::Answer::Refuses;
        sketch.begin();
        for (int number = 0; number < 300; number++, sketch.run(10))
            ACCEPTED(sketch.outbox.publish(F("level"), number));
        sketch.run(1100);
    }
    Sketch sketch;
    sketch.outbox.perSecond(50);
    sketch.begin();
    ACCEPTED(sketch.outbox.publish("last", "one", rungmq::Qos0 | rungmq::Retain));
    sketch.run(4000);
    CHECK(sketch.broker.published.size() > 100 && sketch.broker.published.size() <= 200);
    sketch.run(4000);
    for (int number = 0; number < 300; number++)
        CHECK(sketch.broker.published.at(number).payload == std::to_string(number));
    CHECK(sketch.broker.published.at(0).qos == 1 && sketch.last().isRetained);
    CHECK(sketch.outbox.status().forwarded == 301 && sketch.spool.status().waiting == 0);
}

void a_finish_drains_what_it_can_and_a_flush_keeps_the_rest() {
    chip = Chip();
    for (int wake = 0; wake < 4; wake++) {
        Sketch sketch;
        sketch.broker.answer = wake < 2 ? Peer::Answer::Refuses : Peer::Answer::Accepts;
        sketch.begin();
        ACCEPTED(sketch.outbox.publish("wake", wake));
        ACCEPTED(sketch.mqtt.finish(300));
        for (int ms = 0; !sketch.mqtt.isIdle(); ms++, sketch.run(1))
            CHECK(ms < 400);
        ACCEPTED(sketch.spool.flush());
        EQUAL(sketch.broker.published.size(), wake == 2 ? 3 : wake == 3);
    }
}

void it_is_not_safe_to_sleep_while_a_reading_is_only_in_ram() {
    chip = Chip();
    Sketch sketch;
    sketch.broker.answer = Peer::Answer::Refuses;
    sketch.begin();
    ACCEPTED(sketch.outbox.publish("level", 71));
    ACCEPTED(sketch.mqtt.finish(300));
    UNTIL(sketch.mqtt, sketch.mqtt.isIdle());
    CHECK(!sketch.mqtt.isSafeToSleep());
    ACCEPTED(sketch.spool.flush());
    CHECK(sketch.mqtt.isSafeToSleep());
}

void a_full_spool_refuses_or_drops() {
    for (const bool drops : {false, true}) {
        chip = Chip();
        Sketch sketch;
        sketch.broker.answer = Peer::Answer::Refuses;
        if (drops)
            sketch.spool.dropOldest().flushWithin(0);
        sketch.begin();
        for (int number = 0; number < 60; number++, sketch.run(10))
            sketch.outbox.publish("t", string(400, 'x').c_str());
        const rungmq_spool_state state = sketch.spool.status();
        CHECK(state.waiting < 40 && state.waiting + (drops ? state.dropped : state.refused) == 60);
        EQUAL(sketch.mqtt.lastRefusal().code(), drops ? 0 : RUNGMQ_ERROR_SPOOL_FULL);
    }
}

string undelivered;

void a_message_that_the_device_cannot_hold_is_reported() {
    chip = Chip();
    RigOf<rungmq::Device<128, 2, 4, 128>> rig;
    rungmq::BlockDeviceMedium<Chip> flash(chip);
    rungmq::Spool<> spool;
    rungmq::Forwarder<> outbox(rig.mqtt, spool);
    DENIED(outbox.begin(), BAD_HANDLE);
    DENIED(spool.service(), BAD_HANDLE);
    ACCEPTED(spool.begin(flash));
    DENIED(spool.begin(flash), NOT_NOW);
    outbox.onUndelivered([](const rungmq_forwarder_failure &failure) {
        CHECK(failure.obstacle == RUNGMQ_BRIDGE_OBSTACLE_TOO_LARGE && failure.is_kept);
        undelivered.append(failure.publication.topic, failure.publication.topic_len);
    });
    ACCEPTED(outbox.publish("t", string(512 - 26 - 1, 'x').c_str()));
    DENIED(outbox.publish("t", string(512 - 26, 'x').c_str()), TOO_LARGE);
    DENIED(outbox.publish("t", "1", rungmq::Latest), INVALID_ARGUMENT);
    ACCEPTED(outbox.publish("small", "1"));
    UNTIL(rig.mqtt, spool.service() && outbox.status().is_drained);
    CHECK(undelivered == "t" && rig.last().topic == "small");
}

void a_medium_that_cannot_be_used_is_named_and_left_alone() {
    chip = Chip();
    chip.bytes.replace(5000, 8, "littlefs");
    Sketch sketch;
    DENIED(sketch.spool.begin(sketch.flash), NOT_NOW);
    CHECK(has(textOf(rungmq::describe(sketch.spool.status().fault)), "other than a spool"));
    DENIED(sketch.outbox.publish("t", 1), NOT_NOW);
    CHECK(has(chip.bytes, "littlefs"));
    ACCEPTED(sketch.spool.wipe());
    ACCEPTED(sketch.outbox.publish("t", 1));

    rungmq::PartitionMedium misspelt("spifs"), nameless(nullptr);
    rungmq::BlockDeviceMedium<Chip> card(chip);
    partition.encrypted = true, chip.erasedValue = -1;
    for (rungmq::Medium *medium :
         std::initializer_list<rungmq::Medium *>{&misspelt, &nameless, &sketch.flash, &card}) {
        rungmq::Spool<> spool;
        DENIED(spool.begin(*medium), NOT_NOW);
        EQUAL(spool.status().fault, RUNGMQ_SPOOL_FAULT_BAD_GEOMETRY);
    }
    partition.encrypted = false;
}

void what_does_not_read_back_is_written_elsewhere() {
    chip = Chip();
    chip.stuckAt = 48 + 40;
    Sketch sketch;
    sketch.broker.answer = Peer::Answer::Refuses;
    sketch.begin();
    ACCEPTED(sketch.outbox.publish("t", string(40, 'x').c_str()));
    DENIED(sketch.spool.flush(), NOT_NOW);
    sketch.run(300);
    CHECK(sketch.spool.status().stored == 1 && sketch.spool.status().medium_errors == 1);
}

} // namespace

const esp_partition_t *esp_partition_find_first(esp_partition_type_t, esp_partition_subtype_t,
                                                const char *label) {
    return !label || string(label) == "spiffs" ? &partition : nullptr;
}

esp_err_t esp_partition_read(const esp_partition_t *, size_t at, void *to, size_t size) {
    return chip.read(to, at, size);
}

esp_err_t esp_partition_write(const esp_partition_t *, size_t at, const void *from, size_t size) {
    return chip.program(from, at, size);
}

esp_err_t esp_partition_erase_range(const esp_partition_t *, size_t at, size_t size) {
    return chip.erase(at, size);
}

int main() {
    RUN(readings_outlive_an_outage_and_a_reset)();
    RUN(a_finish_drains_what_it_can_and_a_flush_keeps_the_rest)();
    RUN(it_is_not_safe_to_sleep_while_a_reading_is_only_in_ram)();
    RUN(a_full_spool_refuses_or_drops)();
    RUN(a_message_that_the_device_cannot_hold_is_reported)();
    RUN(a_medium_that_cannot_be_used_is_named_and_left_alone)();
    RUN(what_does_not_read_back_is_written_elsewhere)();
}
