// Moves a block's pins to the library and back. It builds on the compiler's own macros: GET, SET,
// GET_TIME, SET_TIME, TEXT, LENGTH, SET_TEXT and CAPACITY. They are all macros, since OpenPLC v3
// compiles without optimisation.

// A firmware may have included rungmq.h, which has the same.
#ifndef RUNGMQ_H
typedef struct rungmq_pin {
    uint64_t number;
    uint8_t *text;
} rungmq_pin;
#endif

// Where a double is a float, as on an AVR, an LREAL block is the REAL one to the library.
#if __SIZEOF_DOUBLE__ == 4
#define RUNGMQ_LREAL_BITS uint32_t
#define RUNGMQ_LREAL_SIGNATURE(wide, narrow) narrow
#else
#define RUNGMQ_LREAL_BITS uint64_t
#define RUNGMQ_LREAL_SIGNATURE(wide, narrow) wide
#endif

#define RUNGMQ_BIT(n) ((uint32_t)1 << (n))

#define RUNGMQ_LOAD_INTEGER(n, name) pins[n].number = (uint64_t)RUNGMQ_GET(name)
#define RUNGMQ_LOAD_TIME(n, name) pins[n].number = (uint64_t)RUNGMQ_GET_TIME(name)
#define RUNGMQ_LOAD_REAL(n, name) RUNGMQ_LOAD_FLOAT(n, name, float, uint32_t)
#define RUNGMQ_LOAD_LREAL(n, name) RUNGMQ_LOAD_FLOAT(n, name, double, RUNGMQ_LREAL_BITS)
#define RUNGMQ_LOAD_FLOAT(n, name, type, bits_type)                                                \
    do {                                                                                           \
        type real = RUNGMQ_GET(name);                                                              \
        bits_type bits;                                                                            \
        __builtin_memcpy(&bits, &real, sizeof bits);                                               \
        pins[n].number = bits;                                                                     \
    } while (0)
#define RUNGMQ_LOAD_STRING(n, name)                                                                \
    pins[n].text = (uint8_t *)RUNGMQ_TEXT(name), pins[n].number = RUNGMQ_LENGTH(name)

// The library writes a STRING beside the pin, which may be forced.
#define RUNGMQ_OFFER_STRING(n)                                                                     \
    uint8_t text_##n[RUNGMQ_CAPACITY];                                                             \
    pins[n].text = text_##n, pins[n].number = sizeof text_##n

#define RUNGMQ_STORE(n, ...)                                                                       \
    do {                                                                                           \
        if (written & RUNGMQ_BIT(n)) {                                                             \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
#define RUNGMQ_STORE_INTEGER(n, name, type) RUNGMQ_STORE(n, RUNGMQ_SET(name, (type)pins[n].number))
#define RUNGMQ_STORE_TIME(n, name) RUNGMQ_STORE(n, RUNGMQ_SET_TIME(name, (int64_t)pins[n].number))
#define RUNGMQ_STORE_REAL(n, name) RUNGMQ_STORE_FLOAT(n, name, float, uint32_t)
#define RUNGMQ_STORE_LREAL(n, name) RUNGMQ_STORE_FLOAT(n, name, double, RUNGMQ_LREAL_BITS)
#define RUNGMQ_STORE_FLOAT(n, name, type, bits_type)                                               \
    RUNGMQ_STORE(n, bits_type bits = (bits_type)pins[n].number; type real;                         \
                 __builtin_memcpy(&real, &bits, sizeof real); RUNGMQ_SET(name, real))
#define RUNGMQ_STORE_STRING(n, name)                                                               \
    RUNGMQ_STORE(n, RUNGMQ_SET_TEXT(name, text_##n, (size_t)pins[n].number))

// Answers a call in place of the library.
static inline uint32_t rungmq_refuse(rungmq_pin *pins, uint16_t error_id) {
    pins[RUNGMQ_PIN_ERROR].number = 1;
    pins[RUNGMQ_PIN_ERROR_ID].number = error_id;
    return RUNGMQ_BIT(RUNGMQ_PIN_ERROR) | RUNGMQ_BIT(RUNGMQ_PIN_ERROR_ID);
}

// Sets ERROR_TEXT where the library is absent, or does not know the block. An AVR would keep these
// texts in its scarce RAM.
#ifdef __AVR__
#define RUNGMQ_EXPLAIN(n) (void)0
#else
#define RUNGMQ_EXPLAIN(n)                                                                          \
    RUNGMQ_EXPLAIN_ERROR(n, RUNGMQ_LIBRARY_MISSING, RUNGMQ_LIBRARY_MISSING_TEXT);                  \
    RUNGMQ_EXPLAIN_ERROR(n, RUNGMQ_LIBRARY_MISMATCH, RUNGMQ_LIBRARY_MISMATCH_TEXT)
#endif
#define RUNGMQ_EXPLAIN_ERROR(n, error_id, words)                                                   \
    if ((written & RUNGMQ_BIT(RUNGMQ_PIN_ERROR_ID)) &&                                             \
        pins[RUNGMQ_PIN_ERROR_ID].number == error_id) {                                            \
        pins[n].number = sizeof words <= sizeof text_##n ? sizeof words - 1 : sizeof text_##n;     \
        __builtin_memcpy(text_##n, words, (size_t)pins[n].number);                                 \
        written |= RUNGMQ_BIT(n);                                                                  \
    }
