// What the examples use of the ESP32's core. They are only compiled against it.

#pragma once

#include <Arduino.h>

#define RTC_DATA_ATTR

enum wl_status_t { WL_CONNECTED = 3 };

struct WiFiClass {
    wl_status_t begin(const char *network, const char *password);
    wl_status_t status();
};

struct EspClass {
    void deepSleep(uint64_t microseconds);
};

void configTime(long offsetS, int daylightOffsetS, const char *server);

extern WiFiClass WiFi;
extern EspClass ESP;
