// It includes none of the headers that declare these functions, so each can take plain words.

#include "system_calls.h"

#include <ctime>
#include <sys/syscall.h>

extern "C" long syscall(long number, ...);

thread_local SystemCalls systemCalls;

static uint64_t readClock(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

uint64_t wallNs() { return readClock(CLOCK_MONOTONIC); }
uint64_t cpuNs() { return readClock(CLOCK_THREAD_CPUTIME_ID); }

static long timed(long number, long a, long b, long c, long d = 0, long e = 0) {
    const uint64_t start = wallNs();
    const long result = syscall(number, a, b, c, d, e, 0L);
    systemCalls.ns += wallNs() - start;
    systemCalls.count++;
    return result;
}

extern "C" {
long recv(long a, long b, long c, long d) { return timed(SYS_recvfrom, a, b, c, d); }
long send(long a, long b, long c, long d) { return timed(SYS_sendto, a, b, c, d); }
long sendmsg(long a, long b, long c) { return timed(SYS_sendmsg, a, b, c); }
long read(long a, long b, long c) { return timed(SYS_read, a, b, c); }
long write(long a, long b, long c) { return timed(SYS_write, a, b, c); }
long ioctl(long a, long b, long c) { return timed(SYS_ioctl, a, b, c); }
long socket(long a, long b, long c) { return timed(SYS_socket, a, b, c); }
long connect(long a, long b, long c) { return timed(SYS_connect, a, b, c); }
long close(long a) { return timed(SYS_close, a, 0, 0); }
long getsockopt(long a, long b, long c, long d, long e) {
    return timed(SYS_getsockopt, a, b, c, d, e);
}
long setsockopt(long a, long b, long c, long d, long e) {
    return timed(SYS_setsockopt, a, b, c, d, e);
}
}
