/* Preloaded into the daemon. Files in its working folder make its disk and its clock misbehave:
 *
 *   hold-sync      fdatasync waits while this exists
 *   fail-sync      fdatasync fails
 *   disk-full      no file can grow, but into what others have given up since
 *   clock-offset   the wall clock is ahead by the seconds that this link names
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static _Atomic long long given_up;

static int exists(const char *name) { return access(name, F_OK) == 0; }

static long long growth(int fd, long long size) {
    struct stat file;
    return fstat(fd, &file) == 0 ? size - file.st_size : 0;
}

static int fits(long long more) {
    if (!exists("disk-full"))
        return 1;
    if (more > given_up)
        return 0;
    given_up -= more;
    return 1;
}

int fdatasync(int fd) {
    while (exists("hold-sync"))
        usleep(500);
    if (!exists("fail-sync"))
        return REAL(fdatasync)(fd);
    errno = EIO;
    return -1;
}

ssize_t pwrite64(int fd, const void *bytes, size_t len, off64_t at) {
    long long more = growth(fd, at + (long long)len);
    if (more <= 0 || fits(more))
        return REAL(pwrite64)(fd, bytes, len, at);
    errno = ENOSPC;
    return -1;
}

int posix_fallocate(int fd, off_t at, off_t len) {
    return fits(growth(fd, at + len)) ? REAL(posix_fallocate)(fd, at, len) : ENOSPC;
}

int ftruncate64(int fd, off64_t size) {
    fits(growth(fd, size));
    return REAL(ftruncate64)(fd, size);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = REAL(clock_gettime)(clock, time);
    char offset[32] = "";
    if (clock == CLOCK_REALTIME && readlink("clock-offset", offset, sizeof offset - 1) > 0) {
        time->tv_sec += atoll(offset);
    }
    return result;
}
