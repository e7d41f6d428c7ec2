// The UART of the nRF51, a Cortex-M0.

#include "qemu.h"

#define START_RX REGISTER(0x40002000)
#define START_TX REGISTER(0x40002008)
#define RX_READY REGISTER(0x40002108)
#define TX_READY REGISTER(0x4000211C)
#define ENABLE REGISTER(0x40002500)
#define RX_DATA REGISTER(0x40002518)
#define TX_DATA REGISTER(0x4000251C)
enum { ENABLED = 4 };

void uart_start(void) {
    ENABLE = ENABLED;
    START_RX = 1;
    START_TX = 1;
}

bool uart_get(uint8_t *byte) {
    if (!RX_READY)
        return false;
    RX_READY = 0; // First, since the read raises it again for the next byte.
    *byte = (uint8_t)RX_DATA;
    return true;
}

void uart_put(uint8_t byte) {
    TX_READY = 0;
    TX_DATA = byte;
    while (!TX_READY) {
    }
}
