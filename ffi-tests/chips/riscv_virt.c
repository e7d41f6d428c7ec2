// Reset, semihosting and the 16550 UART of QEMU's RISC-V `virt` board.

#include "qemu.h"

#define DATA (*(volatile uint8_t *)0x10000000)
#define LINE_STATUS (*(volatile uint8_t *)0x10000005)
enum { DATA_READY = 0x01, TX_EMPTY = 0x20 };

__attribute__((section(".entry"), naked)) void reset(void) {
    __asm__(".option push\n"
            ".option arch, +zicsr\n"
            "la sp, stack_top\n"
            "la t0, 1f\n"
            "csrw mtvec, t0\n"
            "j boot\n"
            ".balign 4\n"
            "1: j crash\n"
            ".option pop");
}

void semihost(uint32_t operation, uintptr_t argument) {
    register uint32_t a0 __asm__("a0") = operation;
    register uintptr_t a1 __asm__("a1") = argument;
    // The emulator knows the call by these three instructions, uncompressed and in one page.
    __asm__ volatile(".balign 16\n"
                     ".option push\n"
                     ".option norvc\n"
                     "slli zero, zero, 0x1f\n"
                     "ebreak\n"
                     "srai zero, zero, 7\n"
                     ".option pop"
                     : "+r"(a0)
                     : "r"(a1)
                     : "memory");
}

void uart_start(void) {} // It is ready from reset.

bool uart_get(uint8_t *byte) {
    if (!(LINE_STATUS & DATA_READY))
        return false;
    *byte = DATA;
    return true;
}

void uart_put(uint8_t byte) {
    while (!(LINE_STATUS & TX_EMPTY)) {
    }
    DATA = byte;
}
