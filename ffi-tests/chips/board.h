// What the firmware needs of a chip, and where the chip enters it.

#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stdint.h>

void uart_start(void);
// False if no byte is waiting.
bool uart_get(uint8_t *byte);
void uart_put(uint8_t byte);

// To the emulator's standard error.
void print(const char *text);
// Ends the emulator with a status of 0 or 1.
void stop(bool has_passed);

// In runtime.c. The chip calls it once its variables are set up.
void start(void);

#endif
