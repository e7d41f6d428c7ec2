// What the firmware needs of a chip, and what the chip's own file gets in return.

#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

void uart_start(void);
// False if no byte is waiting.
bool uart_get(uint8_t *byte);
void uart_put(uint8_t byte);

// Asks the emulator for a service, by the numbers of Arm's semihosting, which RISC-V shares.
void semihost(uint32_t operation, uintptr_t argument);

// In runtime.c. The chip enters `start` with a stack, and `crash` on any exception.
void start(void);
void crash(void);

#endif
