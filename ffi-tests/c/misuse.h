// Bad arguments, and the checks that many calls must pass with them.

#ifndef MISUSE_H
#define MISUSE_H

#include "check.h"

// The last byte of a variable: misaligned, and with nothing behind it to read or write.
static uint16_t even;
static void *const odd = (uint8_t *)&even + 1;

// What a length of -1 turns into.
#define NEGATIVE SIZE_MAX

// Gives an init or copy function a null, a misaligned and a wrongly sized struct.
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

#endif
