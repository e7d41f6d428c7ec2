#include <Arduino.h>

uint64_t virtualMs = UINT32_MAX - 3000;
