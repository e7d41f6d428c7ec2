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

// What a length of -1 turns into.
#define NEGATIVE SIZE_MAX

// Gives an init or copy function a null, a misaligned and a wrongly sized struct. The
// misaligned one is the file's `odd`.
#define FILLS_ONLY_A_SOUND(type, call)                                                             \
    do {                                                                                           \
        type whole, *out = NULL;                                                                   \
        size_t size = sizeof whole;                                                                \
        REFUSED(call, BAD_POINTER);                                                                \
        out = odd;                                                                                 \
        REFUSED(call, BAD_POINTER);                                                                \
        out = &whole, size = sizeof whole - 1;                                                     \
        REFUSED(call, BAD_STRUCT_SIZE);                                                            \
        size = sizeof whole + 1;                                                                   \
        REFUSED(call, BAD_STRUCT_SIZE);                                                            \
        size = sizeof whole;                                                                       \
        CHECK((call) >= 0);                                                                        \
    } while (0)

// Makes a part in a heap block of just the size that a refusal asks for, which is within `bound`.
#define MAKE(part, block, bound, call)                                                             \
    do {                                                                                           \
        size_t size = 0, needed = 0;                                                               \
        block = NULL;                                                                              \
        REFUSED(call, BAD_POINTER);                                                                \
        block = odd;                                                                               \
        REFUSED(call, MEMORY_TOO_SMALL);                                                           \
        CHECK(needed <= (bound));                                                                  \
        block = malloc(needed), size = needed - 1;                                                 \
        REFUSED(call, MEMORY_TOO_SMALL);                                                           \
        CHECK(part == NULL);                                                                       \
        size++;                                                                                    \
        OK(call);                                                                                  \
    } while (0)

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
