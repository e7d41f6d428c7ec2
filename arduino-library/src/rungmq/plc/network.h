// The transport that the PLC blocks have unless a project gives them another.
//
// The OpenPLC Editor starts the network itself when its Modbus TCP is on, and then defines
// MBTCP_ETHERNET or MBTCP_WIFI. The blocks must join that network, not start it again.

#pragma once

#if defined(ARDUINO_ARCH_ESP32)
#include "../../RungMQLwip.h"
#elif defined(ARDUINO_ARCH_MBED) && defined(MBTCP_WIFI)
#include "../../RungMQMbed.h"
#include <WiFi.h>
#elif defined(ARDUINO_ARCH_MBED)
#include "../../RungMQMbed.h"
#include <PortentaEthernet.h>
#elif defined(MBTCP_WIFI)
#error                                                                                             \
    "RungMQ has no transport for this board's WiFi. Define RUNGMQ_PLC_OWN_TRANSPORT, and give one."
#else
#include "../../RungMQW5x00.h"
#ifdef MBTCP_ETHERNET
#include <Ethernet.h>
#endif
#endif

// Of a shield that the blocks start themselves. Two boards on one network need two addresses.
#ifndef RUNGMQ_PLC_MAC
#define RUNGMQ_PLC_MAC 0x02, 0x52, 0x4D, 0x51, 0x00, 0x01
#endif
#ifndef RUNGMQ_PLC_SELECT_PIN
#define RUNGMQ_PLC_SELECT_PIN 10
#endif

namespace rungmq {
namespace plc {

// It is asked for with each new connection, and so only after setup().
inline Transport &boardTransport() {
#if defined(ARDUINO_ARCH_ESP32)
    // Only the project knows the network's name and password.
    static LwipTransport transport;
#elif defined(ARDUINO_ARCH_MBED) && defined(MBTCP_WIFI)
    static MbedTransport transport;
    transport.begin(WiFi.getNetwork());
#elif defined(ARDUINO_ARCH_MBED)
    static MbedTransport transport;
#ifndef MBTCP_ETHERNET
    // With a timeout of 0, DHCP goes on in the background.
    __attribute__((unused)) static const int begun = Ethernet.begin(nullptr, 0);
#endif
    transport.begin(Ethernet.getNetwork());
#elif defined(MBTCP_ETHERNET)
    static W5x00Transport transport(RUNGMQ_PLC_SELECT_PIN);
    transport.share(Ethernet);
#else
    static W5x00Transport transport(RUNGMQ_PLC_SELECT_PIN);
    __attribute__((unused)) static const bool begun = (transport.begin({RUNGMQ_PLC_MAC}), true);
#endif
    return transport;
}

} // namespace plc
} // namespace rungmq
