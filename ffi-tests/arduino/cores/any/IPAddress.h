#pragma once

#include <arpa/inet.h>

class IPAddress {
  public:
    IPAddress() = default;
    IPAddress(uint8_t a, uint8_t b, uint8_t c, uint8_t d) : bytes_{a, b, c, d} {}

    bool fromString(const char *text) { return inet_pton(AF_INET, text, bytes_) == 1; }
    uint8_t operator[](int index) const { return bytes_[index]; }

  private:
    uint8_t bytes_[4] = {};
};
