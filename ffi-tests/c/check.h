// Assertions. The first to fail ends the program.

#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rungmq.h"

#define EQUAL(actual, expected)                                                                    \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define OK(call) EQUAL(call, RUNGMQ_OK)
#define REFUSED(call, error) EQUAL(call, RUNGMQ_ERROR_##error)
#define HOLDS(bytes, len, text) CHECK(holds(bytes, len, text))
#define RUN(behaviour) (fprintf(stderr, "%s\n", #behaviour), behaviour)

static inline void check_equal(long long actual, long long expected, const char *what,
                               const char *file, int line) {
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, actual, expected);
        _Exit(EXIT_FAILURE);
    }
}

static inline bool holds(const void *bytes, size_t len, const char *text) {
    return len == strlen(text) && (len == 0 || memcmp(bytes, text, len) == 0);
}

#endif
