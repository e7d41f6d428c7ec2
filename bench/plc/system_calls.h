// Times the socket's own calls, by standing between the shared library and the kernel.

#pragma once

#include <cstdint>

struct SystemCalls {
    uint64_t count, ns;
};

// Those of this thread so far.
extern thread_local SystemCalls systemCalls;

uint64_t wallNs();
uint64_t cpuNs();
