// The ATmega2560. It prints and stops through two spare registers, which simavr.c watches.

#include <avr/io.h>

#include "board.h"

void uart_start(void) { UCSR0B = _BV(RXEN0) | _BV(TXEN0); }

bool uart_get(uint8_t *byte) {
    if (bit_is_clear(UCSR0A, RXC0))
        return false;
    *byte = UDR0;
    return true;
}

void uart_put(uint8_t byte) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

void print(const char *text) {
    while (*text)
        GPIOR1 = (uint8_t)*text++;
}

void stop(bool has_passed) { GPIOR2 = !has_passed; }

int main(void) {
    start();
    return 1;
}
