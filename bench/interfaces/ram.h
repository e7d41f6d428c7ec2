// A spool's medium in RAM, with the calls of an Mbed BlockDevice.

#pragma once

#include <cstdint>
#include <cstring>

class Ram {
  public:
    int init() { return erase(0, size()); }
    int sync() { return 0; }
    uint32_t size() const { return sizeof bytes_; }
    uint32_t get_erase_size() const { return 4096; }
    uint16_t get_program_size() const { return 4; }
    int get_erase_value() const { return 0xFF; }

    int read(void *to, uint32_t at, size_t size) { return memcpy(to, bytes_ + at, size), 0; }
    int program(const void *from, uint32_t at, size_t size) {
        return memcpy(bytes_ + at, from, size), 0;
    }
    int erase(uint32_t at, size_t size) { return memset(bytes_ + at, 0xFF, size), 0; }

  private:
    uint8_t bytes_[4 << 20];
};
