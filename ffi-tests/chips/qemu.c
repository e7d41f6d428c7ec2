#include "qemu.h"

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18 };
enum { RUN_TIME_ERROR = 0x20023, APPLICATION_EXIT = 0x20026 };

// From qemu.ld.
extern uint8_t data_start[], data_end[], data_image[], bss_start[], bss_end[];

void print(const char *text) { semihost(SYS_WRITE0, (uintptr_t)text); }

void stop(bool has_passed) { semihost(SYS_EXIT, has_passed ? APPLICATION_EXIT : RUN_TIME_ERROR); }

void boot(void) {
    __builtin_memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    __builtin_memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    start();
}

void crash(void) {
    print("the processor raised an exception\n");
    stop(false);
}
