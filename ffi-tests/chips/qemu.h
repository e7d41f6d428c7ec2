// What the chips that run in QEMU share.

#ifndef QEMU_H
#define QEMU_H

#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

// Asks the emulator for a service, by the numbers of Arm's semihosting, which RISC-V shares.
void semihost(uint32_t operation, uintptr_t argument);

// The chip enters `boot` with a stack, and `crash` on any exception.
void boot(void);
void crash(void);

#endif
