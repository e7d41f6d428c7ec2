// Checks the behaviours on a painted stack, and reports how that went.

#include "check.h"

#define PAINT 0xC5

// From the link.
extern uint8_t stack_bottom[], stack_top[];

void print_number(const char *label, int32_t number) {
    char digits[sizeof "-2147483648"] = {0}, *first = &digits[sizeof digits - 1];
    uint32_t rest = number < 0 ? -(uint32_t)number : (uint32_t)number;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--first = '-';
    print(label);
    print(first);
}

void check_equal(int32_t actual, int32_t expected, const char *file, int line) {
    if (actual == expected)
        return;
    print(file);
    print_number(":", line);
    print_number(": ", actual);
    print_number(", not ", expected);
    print("\n");
    stop(false);
}

void paint_stack(void) {
    // The margin spares this function's own frame.
    uintptr_t end = (uintptr_t)__builtin_frame_address(0) - 64;
    for (volatile uint8_t *byte = stack_bottom; (uintptr_t)byte < end; byte++)
        *byte = PAINT;
}

int32_t peak_stack(void) {
    const volatile uint8_t *byte = stack_bottom;
    while (*byte == PAINT)
        byte++;
    CHECK(byte != stack_bottom);
    return (int32_t)((uintptr_t)stack_top - (uintptr_t)byte);
}

void start(void) {
    paint_stack();
    uart_start();
    check_behaviours();
    print_number("peak stack: ", peak_stack());
    print("\n");
    stop(true);
}
