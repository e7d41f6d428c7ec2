#pragma once

#include "Arduino.h"

enum { MSBFIRST, SPI_MODE0 };

struct SPISettings {
    SPISettings(uint32_t, uint8_t, uint8_t) {}
};

struct SPIClass {
    void begin();
    void beginTransaction(SPISettings settings);
    uint8_t transfer(uint8_t byte);
    void endTransaction();
};

extern SPIClass SPI;
