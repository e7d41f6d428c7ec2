#include "allocations.h"

#include <cerrno>
#include <cstddef>

thread_local bool is_scanning;
std::atomic<long> allocations_in_scans, other_allocations;

// ThreadSanitizer has an allocator of its own.
#ifndef __SANITIZE_THREAD__

static void count() { ++(is_scanning ? allocations_in_scans : other_allocations); }

extern "C" {

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t items, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

void *malloc(size_t size) noexcept { return count(), __libc_malloc(size); }

void *calloc(size_t items, size_t size) noexcept { return count(), __libc_calloc(items, size); }

void *realloc(void *memory, size_t size) noexcept { return count(), __libc_realloc(memory, size); }

int posix_memalign(void **memory, size_t alignment, size_t size) noexcept {
    count();
    *memory = __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

// It takes the allocator's lock just as well.
void free(void *memory) noexcept {
    if (memory)
        count();
    __libc_free(memory);
}
}

#endif
