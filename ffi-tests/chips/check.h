// Assertions. The first to fail ends the emulator with a status of 1.

#ifndef CHECK_H
#define CHECK_H

#include <stdint.h>

#define EQUAL(actual, expected)                                                                    \
    check_equal((int32_t)(actual), (int32_t)(expected), __FILE__ ": " #actual, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, __FILE__ ": " #condition, __LINE__)
#define OK(call) EQUAL(call, RUNGMQ_OK)
#define RUN(behaviour) (print(#behaviour "\n"), behaviour)

void print(const char *text);
void check_equal(int32_t actual, int32_t expected, const char *what, int line);

#endif
