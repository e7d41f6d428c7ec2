// Where the broker is.

#pragma once

#include <Arduino.h>
#include <IPAddress.h>

#include "text.h"

namespace rungmq {

// An argument that may be a name or an address in any kind of text, or an IPv4 IPAddress.
class Host {
  public:
    Host(const char *name) : name_(name) {}
    Host(const String &name) : name_(name) {}
    Host(const __FlashStringHelper *name) : name_(name) {}

    Host(const IPAddress &address) {
        char *next = dotted_;
        for (uint8_t i = 0; i < 4; i++) {
            const uint8_t part = address[i];
            if (part >= 100)
                *next++ = '0' + part / 100;
            if (part >= 10)
                *next++ = '0' + part / 10 % 10;
            *next++ = '0' + part % 10;
            *next++ = i < 3 ? '.' : '\0';
        }
    }

    Text text() const { return dotted_[0] ? Text(dotted_) : name_; }

  private:
    Text name_;
    char dotted_[sizeof "255.255.255.255"] = "";
};

} // namespace rungmq
