// The Cortex-M4's loads for a broker, on the host. Callgrind counts between the two marks.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNTED(total, function) function

__attribute__((noipa)) void start_count(void) {}
__attribute__((noipa)) void take_count(uint32_t total) { (void)total; }

#include "../ffi-tests/chips/broker_cost.c"

void print(const char *text) { fputs(text, stdout); }

void print_number(const char *label, int32_t number) { printf("%s%d", label, number); }

void check_equal(int32_t actual, int32_t expected, const char *file, int line) {
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %d, not %d\n", file, line, actual, expected);
        exit(EXIT_FAILURE);
    }
}

int main(void) { check_behaviours(); }
