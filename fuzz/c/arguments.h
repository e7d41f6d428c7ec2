// Arguments from the fuzzer's bytes. Each has a block of exactly its size, which is freed when its
// call returns. So AddressSanitizer sees a read past it, or a pointer that is kept.
#pragma once

#include "rungmq.h"

void start_script(const uint8_t *bytes, size_t len);
bool script_is_over(void);

uint8_t any_byte(void);
uint32_t any_number(void);
uint32_t any_flags(void);
// Mostly from a short list, so that topics and filters meet. It may be null.
const char *any_text(void);
rungmq_bytes any_bytes(void);
rungmq_bytes any_properties(void);

// A variable of a rungmq_kind, nearly always of the right size. Text ends in NUL.
typedef struct {
    uint8_t kind;
    void *at;
    size_t size;
} variable;
variable any_variable(void);

void *scratch(size_t size);
// It starts at any alignment, and ends where AddressSanitizer is watching.
void *any_aligned(size_t size);
size_t scratch_count(void);
void free_scratch(size_t kept);

// Reads what the library points at.
void touch(const void *bytes, size_t len);
void touch_properties(rungmq_bytes list);
void touch_message(const rungmq_message *message);
