// What a Spool is kept on. RungMQPartition.h has the medium for an ESP32's own flash.

#pragma once

#include <Arduino.h>

#include "rungmq.h"

namespace rungmq {

// Something that behaves like NOR flash, with addresses from 0. Each function may wait, and says
// whether it has succeeded. None crosses the end of a sector.
class Medium {
  public:
    struct Geometry {
        // At least 2. With 0 the medium is missing.
        uint32_t sectors;
        uint32_t sectorBytes;
        // The address and the size of every read and program are multiples of this.
        uint16_t wordBytes;
    };

    // Called once by Spool::begin, before any of the others.
    virtual Geometry begin() = 0;

    virtual bool read(uint32_t address, uint8_t *buffer, size_t size) = 0;

    // No word is programmed twice between erases. Words of up to 32 bytes are then read back.
    virtual bool program(uint32_t address, const uint8_t *bytes, size_t size) = 0;

    // Sets every byte of the sector that starts there to 0xFF.
    virtual bool erase(uint32_t address) = 0;

    virtual bool sync() { return true; }

    // For rungmq_spool_init.
    rungmq_medium functions();

  protected:
    Medium() = default;
    ~Medium() = default;

  private:
    bool holds(uint32_t address, const uint8_t *bytes, size_t size);

    uint16_t wordBytes_ = 1;
};

// All of an Mbed BlockDevice of flash, such as a partition of the QSPI chip of an Opta or a
// Portenta:
//
//     mbed::MBRBlockDevice partition(mbed::BlockDevice::get_default_instance(), 4);
//     rungmq::BlockDeviceMedium<mbed::MBRBlockDevice> flash(partition);
template <typename BlockDevice> class BlockDeviceMedium final : public Medium {
  public:
    explicit BlockDeviceMedium(BlockDevice &device) : device_(device) {}

    // An SD card has no erased value, and counts as missing.
    Geometry begin() override {
        if (device_.init() != 0 || device_.get_erase_value() != 0xFF)
            return {0, 0, 0};
        sectorBytes_ = device_.get_erase_size();
        const uint32_t sectors = sectorBytes_ ? device_.size() / sectorBytes_ : 0;
        return {sectors, sectorBytes_, uint16_t(device_.get_program_size())};
    }

    bool read(uint32_t address, uint8_t *buffer, size_t size) override {
        return device_.read(buffer, address, size) == 0;
    }

    bool program(uint32_t address, const uint8_t *bytes, size_t size) override {
        return device_.program(bytes, address, size) == 0;
    }

    bool erase(uint32_t address) override { return device_.erase(address, sectorBytes_) == 0; }
    bool sync() override { return device_.sync() == 0; }

  private:
    BlockDevice &device_;
    uint32_t sectorBytes_ = 0;
};

} // namespace rungmq
