// The little of the Ethernet library that sharing a chip with it needs.

#pragma once

#include "IPAddress.h"

enum EthernetHardwareStatus { EthernetNoHardware, EthernetW5100, EthernetW5200, EthernetW5500 };

struct EthernetClass {
    int begin(uint8_t *mac);
    EthernetHardwareStatus hardwareStatus();
    IPAddress dnsServerIP();
};

extern EthernetClass Ethernet;
