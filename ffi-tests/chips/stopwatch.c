#include "stopwatch.h"

#include "check.h"

static uint32_t *sum;
__attribute__((used)) static stopwatch_function callee;
__attribute__((used)) static uint32_t saved[4];

// The counter ticks every 40 ns, and an instruction takes 1,024 ns. Two of them are our own.
__attribute__((used)) static uint32_t add(uint32_t result, uint32_t ticks) {
    *sum += (ticks * 5 + 64) / 128 - 2;
    return result;
}

// Leaves the argument registers and the stack as the caller set them.
__attribute__((naked)) static void call(void) {
    __asm__("ldr ip, =saved\n"
            "stm ip, {r4-r6, lr}\n"
            "ldr r4, =0x40028018\n" // The board's free-running counter.
            "ldr r6, =callee\n"
            "ldr r6, [r6]\n"
            "ldr r5, [r4]\n"
            "blx r6\n"
            "ldr r1, [r4]\n"
            "subs r1, r5\n"
            "ldr ip, =saved\n"
            "ldm ip, {r4-r6, lr}\n"
            "b add\n"
            ".ltorg");
}

stopwatch_function stopwatch_aim(uint32_t *total, stopwatch_function function) {
    sum = total;
    callee = function;
    return call;
}

// One move, a thousand turns of two instructions, and the return.
__attribute__((naked)) static void known(void) {
    __asm__("movw r0, #1000\n"
            "1: subs r0, #1\n"
            "bne 1b\n"
            "bx lr");
}

void stopwatch_check(void) {
    uint32_t total = 0;
    COUNTED(total, known)();
    EQUAL(total, 2002);
}
