/* Times single calls by the wall clock, by the thread's CPU clock, and in context switches. */
#include <stddef.h>
#include <stdint.h>

enum { MOST_CALLS = 1 << 19 };

typedef struct {
    size_t calls;
    /* Context switches that a call caused by waiting, and those that the scheduler forced on it. */
    long switches, preemptions;
    uint32_t wall_ns[MOST_CALLS], cpu_ns[MOST_CALLS];
} Stopwatch;

uint64_t wall_ns(void);
void stopwatch_start(void);
void stopwatch_stop(Stopwatch *watch);
/* Prints a JSON object, in microseconds. */
void stopwatch_print(Stopwatch *watch);
