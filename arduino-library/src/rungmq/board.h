// Stops the build on a board for which the library has no compiled core. The linker would only
// list the names that it misses.

#pragma once

#include <Arduino.h>

#if defined(RUNGMQ_OWN_CORE)
// The user has built one.
#elif defined(__AVR__)
#if !defined(__AVR_ATmega2560__)
#error "RungMQ does not fit this AVR. Select an Arduino Mega 2560, or a 32-bit board."
#endif
#elif defined(ARDUINO_ARCH_ESP32)
#if !(CONFIG_IDF_TARGET_ESP32 || CONFIG_IDF_TARGET_ESP32S3 || CONFIG_IDF_TARGET_ESP32C3 ||         \
      CONFIG_IDF_TARGET_ESP32C6)
#error "RungMQ has no core for this ESP32. Select an ESP32, S3, C3 or C6, or see extras/arduino.md."
#endif
#elif defined(TEENSYDUINO)
#if !defined(__IMXRT1062__)
#error "RungMQ has no core for this Teensy. Select a Teensy 4, or see extras/arduino.md."
#endif
#elif !(defined(__ARM_ARCH_6M__) || defined(__ARM_ARCH_7M__) || defined(__ARM_ARCH_7EM__) ||       \
        defined(__ARM_ARCH_8M_MAIN__))
#error                                                                                             \
    "RungMQ has no core for this board. Select a Mega, Cortex-M or ESP32, or see extras/arduino.md."
#endif
