// Stands in for the types and accessors of matiec, with as little as the glue and the runner use.

#pragma once

#include <stdint.h>

typedef uint8_t BOOL, BYTE, USINT;
typedef uint16_t WORD, UINT;
typedef uint64_t ULINT;
typedef int16_t INT;
typedef int32_t DINT;
typedef float REAL;
typedef double LREAL;

typedef struct {
    int32_t tv_sec, tv_nsec;
} TIME;

#define STR_MAX_LEN 126
typedef int8_t __strlen_t;
typedef struct {
    __strlen_t len;
    uint8_t body[STR_MAX_LEN];
} STRING;

enum { __IEC_FORCE_FLAG = 2, __IEC_RETAIN_FLAG = 4 };

// As in matiec, some bring their own semicolon, and one is a bare `if`.
#define __DECLARE_VAR(type, name)                                                                  \
    struct {                                                                                       \
        type value;                                                                                \
        uint8_t flags;                                                                             \
    } name;
#define __INIT_RETAIN(variable, retain) variable.flags = (retain) ? __IEC_RETAIN_FLAG : 0;
#define __INIT_VAR(variable, initial, retain)                                                      \
    variable.value = (initial);                                                                    \
    __INIT_RETAIN(variable, retain)
#define __GET_VAR(variable, member) variable.value member
#define __SET_VAR(owner, variable, member, to)                                                     \
    if ((owner variable.flags & __IEC_FORCE_FLAG) == 0)                                            \
    owner variable.value member = (to)

#include "rungmq_glue.h"
