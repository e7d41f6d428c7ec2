// What the PLC's transport uses of the Mbed core's WiFi library. It is only compiled against it.

#pragma once

#include <mbed.h>

struct WiFiClass {
    NetworkInterface *getNetwork();
};

extern WiFiClass WiFi;
