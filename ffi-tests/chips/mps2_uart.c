// The UART of Arm's MPS2 board, here with a Cortex-M4.

#include "qemu.h"

#define DATA REGISTER(0x40004000)
#define STATE REGISTER(0x40004004)
#define CONTROL REGISTER(0x40004008)
#define BAUD_DIVIDER REGISTER(0x40004010)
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
