// An MQTT broker that never stalls loop(), with the listeners that suit the board.
//
// Start at rungmq/broker/broker.h.

#pragma once

#include "RungMQ.h"

#if defined(__AVR__)
#error "An AVR has too little RAM for a broker. Select a 32-bit board with 64 kB or more."
#endif

#include "rungmq/broker/broker.h"
#include "rungmq/broker/server_listener.h"

#if defined(ARDUINO_ARCH_ESP32)
#include "rungmq/broker/lwip_listener.h"
#elif defined(ARDUINO_ARCH_MBED)
#include "rungmq/broker/mbed_listener.h"
#endif
