// From reset to `main`, and from there to the emulator's exit status.

#include "board.h"
#include "check.h"

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18 };
enum { RUN_TIME_ERROR = 0x20023, APPLICATION_EXIT = 0x20026 };

#define PAINT 0xC5A7E193u

// From image.ld.
extern uint8_t data_start[], data_end[], data_image[], bss_start[], bss_end[];
extern uint32_t stack_bottom[], stack_top[];

int main(void);

void print(const char *text) { semihost(SYS_WRITE0, (uintptr_t)text); }

static void print_number(const char *label, int32_t number) {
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

void check_equal(int32_t actual, int32_t expected, const char *what, int line) {
    if (actual == expected)
        return;
    print(what);
    print_number(" on line ", line);
    print_number(" is ", actual);
    print_number(", not ", expected);
    print("\n");
    semihost(SYS_EXIT, RUN_TIME_ERROR);
}

void crash(void) {
    print("the processor raised an exception\n");
    semihost(SYS_EXIT, RUN_TIME_ERROR);
}

static void paint_stack(void) {
    // The margin spares this function's own frame.
    uintptr_t end = (uintptr_t)__builtin_frame_address(0) - 64;
    for (volatile uint32_t *word = stack_bottom; (uintptr_t)word < end; word++)
        *word = PAINT;
}

static int32_t peak_stack(void) {
    const volatile uint32_t *word = stack_bottom;
    while (*word == PAINT)
        word++;
    CHECK(word != stack_bottom);
    return (int32_t)((uintptr_t)stack_top - (uintptr_t)word);
}

void start(void) {
    __builtin_memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    __builtin_memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    paint_stack();
    uart_start();
    EQUAL(main(), 0);
    print_number("peak stack: ", peak_stack());
    print("\n");
    semihost(SYS_EXIT, APPLICATION_EXIT);
}
