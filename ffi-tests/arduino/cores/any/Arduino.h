// Stands in for an Arduino core on the host. Time is virtual, and moves only when a test says so.

#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <string>

// It starts just before millis() wraps.
extern uint64_t virtualMs;

inline unsigned long millis() { return uint32_t(virtualMs); }
inline unsigned long micros() { return uint32_t(virtualMs * 1000); }

enum { LOW, HIGH, OUTPUT, A0 = 14, DEC = 10, HEX = 16 };

void pinMode(uint8_t pin, uint8_t mode);
void digitalWrite(uint8_t pin, uint8_t level);
int analogRead(uint8_t pin);

class __FlashStringHelper;
#define F(text) reinterpret_cast<const __FlashStringHelper *>(text)
#define PROGMEM
#define pgm_read_byte(at) (*reinterpret_cast<const uint8_t *>(at))
#define strlen_P strlen

class String : private std::string {
  public:
    using std::string::c_str;
    using std::string::length;
    using std::string::string;
};

class Print {
  public:
    virtual size_t write(uint8_t byte) = 0;
    virtual size_t write(const uint8_t *bytes, size_t size) = 0;
    virtual int availableForWrite() { return 0; }
    virtual void flush() {}

    size_t print(const char *text) {
        return write(reinterpret_cast<const uint8_t *>(text), strlen(text));
    }
    size_t print(const __FlashStringHelper *text) {
        return print(reinterpret_cast<const char *>(text));
    }
    size_t print(char character) { return write(uint8_t(character)); }

    template <typename T, typename = decltype(std::to_string(T()))>
    size_t print(T number, int base = DEC) {
        char hex[17];
        snprintf(hex, sizeof hex, "%llX", static_cast<unsigned long long>(number));
        return print(base == HEX ? hex : std::to_string(number).c_str());
    }

    template <typename... T> size_t println(T... what) {
        const size_t size = print(what...);
        return size + print('\n');
    }
};

struct HardwareSerial : Print {
    void begin(unsigned long baud);
    size_t write(uint8_t byte) override;
    size_t write(const uint8_t *bytes, size_t size) override;
};

extern HardwareSerial Serial;
