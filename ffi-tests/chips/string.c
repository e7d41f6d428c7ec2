// All that the archive needs of a C library, for the compilers that come without one.

#include <stddef.h>
#include <stdint.h>

void *memmove(void *to, const void *from, size_t len) {
    uint8_t *target = to;
    const uint8_t *source = from;
    for (size_t i = 0; i < len; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : len - 1 - i;
        target[at] = source[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t len) { return memmove(to, from, len); }

void *memset(void *to, int byte, size_t len) {
    for (size_t i = 0; i < len; i++)
        ((uint8_t *)to)[i] = (uint8_t)byte;
    return to;
}

int memcmp(const void *first, const void *second, size_t len) {
    const uint8_t *a = first, *b = second;
    for (size_t i = 0; i < len; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

size_t strlen(const char *text) {
    size_t len = 0;
    while (text[len])
        len++;
    return len;
}
