// An Xtensa with register windows, as qemu-xtensa runs it: as a Linux process, whose standard
// input and output are the UART.

#include "board.h"

enum { READ = 12, WRITE = 13, FCNTL = 67, EXIT = 118 };
enum { INPUT, OUTPUT, ERRORS };
enum { SET_FLAGS = 4, NONBLOCK = 04000 };

static int32_t linux_call(uint32_t number, uintptr_t first, uintptr_t second, uintptr_t third) {
    register uint32_t a2 __asm__("a2") = number;
    register uintptr_t a6 __asm__("a6") = first, a3 __asm__("a3") = second,
                          a4 __asm__("a4") = third;
    __asm__ volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
    return (int32_t)a2;
}

void uart_start(void) { linux_call(FCNTL, INPUT, SET_FLAGS, NONBLOCK); }

bool uart_get(uint8_t *byte) { return linux_call(READ, INPUT, (uintptr_t)byte, 1) == 1; }

void uart_put(uint8_t byte) { linux_call(WRITE, OUTPUT, (uintptr_t)&byte, 1); }

void print(const char *text) { linux_call(WRITE, ERRORS, (uintptr_t)text, __builtin_strlen(text)); }

void stop(bool has_passed) { linux_call(EXIT, !has_passed, 0, 0); }
