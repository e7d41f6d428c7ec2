#include "arguments.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const uint8_t *next, *end;
static void *blocks[256];
static size_t block_count;

void start_script(const uint8_t *bytes, size_t len) {
    next = bytes;
    end = bytes + len;
}

bool script_is_over(void) { return next == end; }

uint8_t any_byte(void) { return script_is_over() ? 0 : *next++; }

uint32_t any_number(void) {
    static const uint32_t edges[] = {1000, 61000, 65535, 65536, 1u << 28, 1u << 31, UINT32_MAX};
    uint8_t byte = any_byte();
    return byte < 0xF0 ? byte : edges[byte % COUNT(edges)];
}

uint32_t any_flags(void) {
    uint8_t byte = any_byte();
    return byte == 0xFF ? RUNGMQ_SERIES | any_byte() : byte;
}

void *scratch(size_t size) {
    assert(block_count < COUNT(blocks));
    return blocks[block_count++] = calloc(size, 1);
}

void *any_aligned(size_t size) {
    size_t offset = any_byte() % 8;
    return (uint8_t *)scratch(offset + size) + offset;
}

size_t scratch_count(void) { return block_count; }

void free_scratch(size_t kept) {
    while (block_count > kept)
        free(blocks[--block_count]);
}

static void *any_block(size_t filled, size_t size) {
    uint8_t *block = scratch(size);
    for (size_t at = 0; at < filled; at++)
        block[at] = any_byte();
    return block;
}

const char *any_text(void) {
    static const char *const usual[] = {"a", "a/b", "#", "+/b", "$share/g/a", "v", "v.w", "", NULL};
    uint8_t byte = any_byte();
    if (byte >= 0xC0)
        return any_block(byte - 0xC0, byte - 0xC0 + 1);
    const char *text = usual[byte % COUNT(usual)];
    return text ? strcpy(scratch(strlen(text) + 1), text) : NULL;
}

rungmq_bytes any_bytes(void) {
    uint8_t byte = any_byte();
    size_t len = byte < 0xC0 ? byte % 24 : (byte - 0xC0) * 12;
    return (rungmq_bytes){byte == 0xFF ? NULL : any_block(byte < 0xC0 ? len : 0, len), len};
}

rungmq_bytes any_properties(void) {
    uint8_t count = any_byte() % 5, capacity = count ? any_byte() : 0;
    if (count == 4)
        return any_bytes();
    rungmq_properties built;
    assert(rungmq_properties_init(&built, scratch(capacity), capacity) == RUNGMQ_OK);
    while (count--) {
        uint8_t byte = any_byte(), id = byte % 64;
        if (byte < 0x40) {
            rungmq_properties_add_number(&built, id, any_number());
        } else if (byte < 0x80) {
            rungmq_properties_add_text(&built, id, any_text());
        } else if (byte < 0xC0) {
            rungmq_bytes value = any_bytes();
            rungmq_properties_add_bytes(&built, id, value.data, value.len);
        } else {
            rungmq_properties_add_user(&built, any_text(), any_text());
        }
    }
    touch_properties(built.list);
    return built.list;
}

variable any_variable(void) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 33, 4};
    uint8_t byte = any_byte(), kind = byte % COUNT(sizes);
    size_t size = byte < 0xF0 ? sizes[kind] : any_byte() % 40u;
    size_t filled = kind == RUNGMQ_KIND_TEXT && size ? any_byte() % size : size;
    return (variable){kind, any_block(filled, size), size};
}

void touch(const void *bytes, size_t len) {
    for (size_t at = 0; at < len; at++)
        (void)((const volatile uint8_t *)bytes)[at];
}

// A list that the library gives is sound to its end.
void touch_properties(rungmq_bytes list) {
    rungmq_property property, first;
    for (rungmq_bytes all = list; rungmq_properties_next(&list, &property);) {
        touch(property.name.data, property.name.len);
        touch(property.value.data, property.value.len);
        assert(rungmq_properties_find(&all, property.id, &first));
    }
    assert(list.len == 0);
}

void touch_message(const rungmq_message *message) {
    touch(message->topic, message->topic_len);
    touch(message->payload, message->payload_len);
    touch_properties(message->properties);
}
