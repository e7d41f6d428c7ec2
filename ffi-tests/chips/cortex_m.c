// Reset and semihosting on any Cortex-M.

#include "qemu.h"

#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
enum { SYSTICK_ENABLE = 1, SYSTICK_ON_CPU_CLOCK = 4, FPU_FULL_ACCESS = 0xF << 20 };

void reset(void) {
#ifdef __ARM_FP
    COPROCESSOR_ACCESS = FPU_FULL_ACCESS;
    __asm__ volatile("dsb\nisb");
#endif
    // Without a running timer, QEMU can sleep through input for the UART.
    SYSTICK_RELOAD = 100000;
    SYSTICK_CONTROL = SYSTICK_ENABLE | SYSTICK_ON_CPU_CLOCK;
    boot();
}

extern uint32_t stack_top[];

// Every fault that is not enabled becomes a HardFault.
__attribute__((section(".entry"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, crash, crash};

void semihost(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}
