// The registers and buffers of a WIZnet W5100, W5200 or W5500, over SPI.

#pragma once

#include <Arduino.h>
#include <SPI.h>

namespace rungmq {
namespace w5x00 {

// Numbered as the Ethernet library's hardwareStatus() numbers them.
enum class Model : uint8_t { None, W5100, W5200, W5500 };

// Numbered as the W5500's control byte numbers them.
enum class Area : uint8_t { Common, Registers, Outbound, Inbound };

// The size of each buffer of each socket, as after a reset.
constexpr uint16_t BufferBytes = 2048;

struct Address {
    uint8_t bytes[4];

    bool operator==(const Address &other) const { return !memcmp(bytes, other.bytes, 4); }
    bool isSet() const { return bytes[0] | bytes[1] | bytes[2] | bytes[3]; }
};

// How the chip stands on its network. All but the last lie as they do in its registers.
struct Addresses {
    Address gateway;
    Address mask;
    uint8_t mac[6];
    Address own;
    Address dns;
};

class Chip {
  public:
    Chip(uint8_t selectPin, SPIClass &spi) : spi_(spi), selectPin_(selectPin) {}

    Model model = Model::None;

    void begin() {
        digitalWrite(selectPin_, HIGH);
        pinMode(selectPin_, OUTPUT);
        // Some cores forget the level of a pin that was an input.
        digitalWrite(selectPin_, HIGH);
        spi_.begin();
    }

    uint8_t sockets() const { return model == Model::W5100 ? 4 : 8; }

    void read(Area area, uint8_t socket, uint16_t offset, void *to, uint16_t size) {
        exchange(area, socket, offset, nullptr, static_cast<uint8_t *>(to), size);
    }

    void write(Area area, uint8_t socket, uint16_t offset, const void *from, uint16_t size) {
        exchange(area, socket, offset, static_cast<const uint8_t *>(from), nullptr, size);
    }

    // Resets a chip of this model, if there is one. It needs up to 20 ms to recover.
    void reset(Model guess) {
        model = guess;
        setCommon(Mode, ModeReset);
    }

    // Whether the chip that was reset is of the model that was guessed.
    bool confirm() {
        if (common(Mode) != 0)
            return false;
        setCommon(Mode, ModeBlockPing);
        const bool hasEchoed = common(Mode) == ModeBlockPing;
        setCommon(Mode, 0);
        if (model == Model::W5100)
            return hasEchoed;
        return hasEchoed &&
               (model == Model::W5200 ? common(W5200Version) == 3 : common(W5500Version) == 4);
    }

    void setAddresses(const Addresses &addresses) {
        write(Area::Common, 0, Gateway, &addresses, offsetof(Addresses, dns));
    }

    // It has not after a dip in its power.
    bool hasAddresses(const Addresses &addresses) {
        uint8_t held[offsetof(Addresses, dns)];
        read(Area::Common, 0, Gateway, held, sizeof held);
        return !memcmp(held, &addresses, sizeof held);
    }

    // A W5100 cannot tell.
    bool mayHaveCable() {
        if (model == Model::W5100)
            return true;
        return model == Model::W5200 ? common(W5200Phy) & 0x20 : common(W5500Phy) & 0x01;
    }

  private:
    enum : uint8_t {
        Mode = 0x00,
        Gateway = 0x01,
        W5200Version = 0x1F,
        W5500Phy = 0x2E,
        W5200Phy = 0x35,
        W5500Version = 0x39,
    };
    enum : uint8_t { ModeBlockPing = 0x10, ModeReset = 0x80 };

    uint8_t common(uint8_t offset) {
        uint8_t value;
        read(Area::Common, 0, offset, &value, 1);
        return value;
    }

    void setCommon(uint8_t offset, uint8_t value) { write(Area::Common, 0, offset, &value, 1); }

    // The older chips have one space of addresses.
    uint16_t flatAddress(Area area, uint8_t socket, uint16_t offset) const {
        const bool isW5100 = model == Model::W5100;
        if (area == Area::Common)
            return offset;
        if (area == Area::Registers)
            return (isW5100 ? 0x0400 : 0x4000) + socket * 0x100 + offset;
        const uint16_t outbound = isW5100 ? 0x4000 : 0x8000, inbound = isW5100 ? 0x6000 : 0xC000;
        return (area == Area::Outbound ? outbound : inbound) + socket * BufferBytes + offset;
    }

    // Starts a frame, and returns how many of the bytes it can carry.
    uint16_t beginFrame(Area area, uint8_t socket, uint16_t offset, bool isWrite, uint16_t size) {
        if (model == Model::W5500) {
            sendWord(offset);
            spi_.transfer(uint8_t(socket << 5 | uint8_t(area) << 3 | isWrite << 2));
            return size;
        }
        // Only the W5500 goes round the end of a buffer by itself.
        offset %= BufferBytes;
        if (model == Model::W5100) {
            spi_.transfer(uint8_t(isWrite ? 0xF0 : 0x0F));
            sendWord(flatAddress(area, socket, offset));
            return 1;
        }
        const uint16_t count = size < BufferBytes - offset ? size : BufferBytes - offset;
        sendWord(flatAddress(area, socket, offset));
        sendWord(isWrite ? count | 0x8000 : count);
        return count;
    }

    void sendWord(uint16_t value) {
        spi_.transfer(uint8_t(value >> 8));
        spi_.transfer(uint8_t(value));
    }

    void exchange(Area area, uint8_t socket, uint16_t offset, const uint8_t *from, uint8_t *to,
                  uint16_t size) {
        // The fastest that every pair of board and chip is known to bear.
        spi_.beginTransaction(SPISettings(8000000, MSBFIRST, SPI_MODE0));
        for (uint16_t done = 0; done < size;) {
            digitalWrite(selectPin_, LOW);
            const uint16_t end = done + beginFrame(area, socket, offset + done, from, size - done);
            for (; done < end; done++) {
                const uint8_t answer = spi_.transfer(uint8_t(from ? from[done] : 0));
                if (to)
                    to[done] = answer;
            }
            digitalWrite(selectPin_, HIGH);
        }
        spi_.endTransaction();
    }

    SPIClass &spi_;
    const uint8_t selectPin_;
};

} // namespace w5x00
} // namespace rungmq
