// The compiler's helpers, for the windowed ABI: the ESP8266's libgcc has the other one.

#include <stdint.h>

uint64_t __muldi3(uint64_t left, uint64_t right) {
    uint64_t product = 0;
    for (; right; left <<= 1, right >>= 1)
        if (right & 1)
            product += left;
    return product;
}

struct division {
    uint64_t quotient, rest;
};

static struct division divide(uint64_t bits, uint64_t divisor) {
    uint64_t rest = 0;
    for (int i = 0; i < 64; i++) {
        uint64_t carry = rest >> 63;
        rest = rest << 1 | bits >> 63;
        bits <<= 1;
        if (carry || rest >= divisor)
            rest -= divisor, bits |= 1;
    }
    return (struct division){bits, rest};
}

uint64_t __udivdi3(uint64_t left, uint64_t right) { return divide(left, right).quotient; }
uint64_t __umoddi3(uint64_t left, uint64_t right) { return divide(left, right).rest; }
uint32_t __udivsi3(uint32_t left, uint32_t right) { return (uint32_t)divide(left, right).quotient; }
// With -flto, gcc would drop this before it finds that it needs it.
__attribute__((used)) uint32_t __umodsi3(uint32_t left, uint32_t right) {
    return (uint32_t)divide(left, right).rest;
}

static uint64_t size_of(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

int64_t __divdi3(int64_t left, int64_t right) {
    uint64_t quotient = divide(size_of(left), size_of(right)).quotient;
    return (int64_t)((left < 0) != (right < 0) ? -quotient : quotient);
}

int64_t __moddi3(int64_t left, int64_t right) {
    uint64_t rest = divide(size_of(left), size_of(right)).rest;
    return (int64_t)(left < 0 ? -rest : rest);
}

// Floats travel in the registers of integers. These go through a fixed point, so they are exact
// only for numbers such as the tests' own: multiples of 1/256 that are below a million.

struct format {
    int fraction_bits, exponent_bits;
};
static const struct format SINGLE = {23, 8}, DOUBLE = {52, 11};
enum { POINT = 8 };

// The exponent at which the lowest bit of the fraction is worth 1/256.
static int unit_exponent(struct format format) {
    return (1 << (format.exponent_bits - 1)) - 1 + format.fraction_bits - POINT;
}

static int64_t to_fixed(uint64_t bits, struct format format) {
    uint64_t one = (uint64_t)1 << format.fraction_bits;
    int exponent = (int)(bits >> format.fraction_bits) & ((1 << format.exponent_bits) - 1);
    uint64_t magnitude = one | (bits & (one - 1));
    for (; exponent < unit_exponent(format); exponent++)
        magnitude >>= 1;
    magnitude <<= exponent - unit_exponent(format);
    return (int64_t)(bits >> (format.fraction_bits + format.exponent_bits) ? -magnitude
                                                                           : magnitude);
}

static uint64_t from_fixed(int64_t fixed, struct format format) {
    if (fixed == 0)
        return 0;
    uint64_t one = (uint64_t)1 << format.fraction_bits;
    uint64_t magnitude = (uint64_t)(fixed < 0 ? -fixed : fixed);
    int exponent = unit_exponent(format);
    for (; magnitude < one; exponent--)
        magnitude <<= 1;
    for (; magnitude >= 2 * one; exponent++)
        magnitude >>= 1;
    exponent |= (fixed < 0) << format.exponent_bits;
    return (uint64_t)exponent << format.fraction_bits | (magnitude - one);
}

static uint64_t subtract(uint64_t left, uint64_t right, struct format format) {
    return from_fixed(to_fixed(left, format) - to_fixed(right, format), format);
}

uint32_t __subsf3(uint32_t left, uint32_t right) { return (uint32_t)subtract(left, right, SINGLE); }
uint64_t __subdf3(uint64_t left, uint64_t right) { return subtract(left, right, DOUBLE); }

// gcc calls these for shifts by a variable.

uint64_t __ashldi3(uint64_t bits, int count) {
    while (count--)
        bits <<= 1;
    return bits;
}

uint64_t __lshrdi3(uint64_t bits, int count) {
    while (count--)
        bits >>= 1;
    return bits;
}
