// Assertions. The first to fail ends the emulator with a status of 1. They name only their line,
// since an AVR keeps text in RAM.

#ifndef CHECK_H
#define CHECK_H

#include "board.h"

#define EQUAL(actual, expected)                                                                    \
    check_equal((int32_t)(actual), (int32_t)(expected), __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), true)
#define OK(call) EQUAL(call, RUNGMQ_OK)
#define RUN(behaviour) (print(#behaviour "\n"), behaviour)

void check_equal(int32_t actual, int32_t expected, const char *file, int line);
void print_number(const char *label, int32_t number);

// The most bytes that the stack has held since it was painted.
void paint_stack(void);
int32_t peak_stack(void);

// Each firmware has its own, such as behaviours.c, app.c or cost.c.
void check_behaviours(void);

#endif
