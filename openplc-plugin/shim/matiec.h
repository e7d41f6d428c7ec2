// Reads and stores the pins of a matiec block, which is `data__`. Its accessors see to forcing.
// This is C as well as C++.

#define RUNGMQ_MATIEC 1

#define RUNGMQ_GET(name) __GET_VAR(data__->name, )
#define RUNGMQ_SET(name, new_value) __SET_VAR(data__->, name, , new_value)

#define RUNGMQ_SECOND 1000000000
#define RUNGMQ_GET_TIME(name)                                                                      \
    ((int64_t)RUNGMQ_GET(name).tv_sec * RUNGMQ_SECOND + RUNGMQ_GET(name).tv_nsec)
#define RUNGMQ_SET_TIME(name, nanoseconds)                                                         \
    do {                                                                                           \
        __SET_VAR(data__->, name, .tv_sec, (int32_t)((nanoseconds) / RUNGMQ_SECOND));              \
        __SET_VAR(data__->, name, .tv_nsec, (int32_t)((nanoseconds) % RUNGMQ_SECOND));             \
    } while (0)

#define RUNGMQ_TEXT(name) RUNGMQ_GET(name).body
#define RUNGMQ_LENGTH(name) (uint64_t) RUNGMQ_GET(name).len
// The rest is zeroed, since the runtime's own blocks take a body for a C string.
#define RUNGMQ_SET_TEXT(name, bytes, length)                                                       \
    do {                                                                                           \
        STRING whole;                                                                              \
        __builtin_memset(&whole, 0, sizeof whole);                                                 \
        __builtin_memcpy(whole.body, bytes, length);                                               \
        whole.len = (__strlen_t)(length);                                                          \
        RUNGMQ_SET(name, whole);                                                                   \
    } while (0)
#define RUNGMQ_CAPACITY STR_MAX_LEN

// The runtime compiles without optimisation, which would double what the glue adds to a scan.
#if !defined(__OPTIMIZE__) && !defined(__clang__)
#define RUNGMQ_OPTIMISED __attribute__((optimize("O2")))
#else
#define RUNGMQ_OPTIMISED
#endif

// matiec leaves EN and ENO to the block.
#define RUNGMQ_RETURN_UNLESS_ENABLED()                                                             \
    do {                                                                                           \
        RUNGMQ_SET(ENO, RUNGMQ_GET(EN) != 0);                                                      \
        if (!RUNGMQ_GET(EN))                                                                       \
            return;                                                                                \
    } while (0)
