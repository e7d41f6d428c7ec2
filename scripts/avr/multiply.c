// What LLVM calls in place of the AVR's `mul`; see firmware-archive. libgcc has it only for chips
// that lack the instruction.

#include <stdint.h>

uint16_t __mulhi3(uint16_t left, uint16_t right) { return left * right; }
