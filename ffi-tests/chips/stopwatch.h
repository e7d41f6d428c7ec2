// Counts instructions exactly, on an MPS2 board under QEMU's `-icount shift=10`.

#ifndef STOPWATCH_H
#define STOPWATCH_H

#include <stdint.h>

// Stands for `function` in a call, and adds to `total` its instructions from entry to return.
#define COUNTED(total, function)                                                                   \
    ((__typeof__(&function))stopwatch_aim(&(total), (stopwatch_function)function))

typedef void (*stopwatch_function)(void);
stopwatch_function stopwatch_aim(uint32_t *total, stopwatch_function function);

// Fails unless a function of a known length is counted right.
void stopwatch_check(void);

#endif
