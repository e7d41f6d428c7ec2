#define _GNU_SOURCE
#include "stopwatch.h"
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static uint64_t wall_at_start, cpu_at_start;
static struct rusage usage_at_start;

static uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

uint64_t wall_ns(void) { return read_clock(CLOCK_MONOTONIC); }

void stopwatch_start(void) {
    getrusage(RUSAGE_THREAD, &usage_at_start);
    cpu_at_start = read_clock(CLOCK_THREAD_CPUTIME_ID);
    wall_at_start = wall_ns();
}

void stopwatch_stop(Stopwatch *watch) {
    uint64_t wall = wall_ns() - wall_at_start;
    uint64_t cpu = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    watch->switches += usage.ru_nvcsw - usage_at_start.ru_nvcsw;
    watch->preemptions += usage.ru_nivcsw - usage_at_start.ru_nivcsw;
    assert(watch->calls < MOST_CALLS);
    watch->wall_ns[watch->calls] = (uint32_t)wall;
    watch->cpu_ns[watch->calls++] = (uint32_t)cpu;
}

static int ascending(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

void stopwatch_print(Stopwatch *watch) {
    size_t calls = watch->calls;
    assert(calls > 0);
    qsort(watch->wall_ns, calls, sizeof(uint32_t), ascending);
    qsort(watch->cpu_ns, calls, sizeof(uint32_t), ascending);
    printf("{\"calls\": %zu, \"wall_p999\": %.1f, \"cpu_worst\": %.1f, ", calls,
           watch->wall_ns[calls * 999 / 1000] / 1e3, watch->cpu_ns[calls - 1] / 1e3);
    printf("\"switches\": %ld, \"preemptions\": %ld}", watch->switches, watch->preemptions);
}
