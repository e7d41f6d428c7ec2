// A medium for a Spool, in a partition of an ESP32's own flash.

#pragma once

#include "RungMQ.h"

#if !defined(ARDUINO_ARCH_ESP32)
#error                                                                                             \
    "RungMQPartition.h is for ESP32 boards. On this one, use rungmq::BlockDeviceMedium or your own."
#endif

#include <esp_partition.h>

namespace rungmq {

class PartitionMedium final : public Medium {
  public:
    // The label of a data partition, which must live until Spool::begin. The usual partition
    // schemes have one named "spiffs". An encrypted one never reads as erased, and counts as
    // missing.
    explicit PartitionMedium(const char *label) : label_(label) {}

    Geometry begin() override {
        // Without a label, the first data partition would be found: the one with the settings.
        if (label_)
            partition_ = esp_partition_find_first(ESP_PARTITION_TYPE_DATA,
                                                  ESP_PARTITION_SUBTYPE_ANY, label_);
        const bool isUsable = partition_ && !partition_->encrypted;
        return {isUsable ? uint32_t(partition_->size / SectorBytes) : 0, SectorBytes, 4};
    }

    bool read(uint32_t address, uint8_t *buffer, size_t size) override {
        return esp_partition_read(partition_, address, buffer, size) == ESP_OK;
    }

    bool program(uint32_t address, const uint8_t *bytes, size_t size) override {
        return esp_partition_write(partition_, address, bytes, size) == ESP_OK;
    }

    bool erase(uint32_t address) override {
        return esp_partition_erase_range(partition_, address, SectorBytes) == ESP_OK;
    }

  private:
    static constexpr uint32_t SectorBytes = 4096;

    const char *label_;
    const esp_partition_t *partition_ = nullptr;
};

} // namespace rungmq
