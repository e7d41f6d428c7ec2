// The UART of Arm's MPS2 boards.

#include "qemu.h"

// The board with a Cortex-M33 starts in its secure state, and has a map of its own.
#define UART (__ARM_ARCH == 8 ? 0x50200000 : 0x40004000)
#define DATA REGISTER(UART + 0x00)
#define STATE REGISTER(UART + 0x04)
#define CONTROL REGISTER(UART + 0x08)
#define BAUD_DIVIDER REGISTER(UART + 0x10)
enum { TX = 1, RX = 2 };

void uart_start(void) {
    BAUD_DIVIDER = 16;
    CONTROL = TX | RX;
}

bool uart_get(uint8_t *byte) {
    if (!(STATE & RX))
        return false;
    *byte = (uint8_t)DATA;
    return true;
}

void uart_put(uint8_t byte) {
    while (STATE & TX) {
    }
    DATA = byte;
}
