// Counts the allocations of the whole process, those of the libraries that it loads included.

#pragma once

#include <atomic>

extern thread_local bool is_scanning;
extern std::atomic<long> allocations_in_scans, other_allocations;
