// What the example uses of the Mbed core's Ethernet library. It is only compiled against it.

#pragma once

#include <mbed.h>

struct EthernetClass {
    int begin(uint8_t *mac, unsigned long timeout);
    NetworkInterface *getNetwork();
};

extern EthernetClass Ethernet;
