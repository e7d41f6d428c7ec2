// qemu-user cannot ask how much a socket has yet to send. On loopback, say that it has sent all.
// Link with --wrap=ioctl.

#include <errno.h>
#include <linux/sockios.h>

int __real_ioctl(int descriptor, unsigned long request, int *argument);

int __wrap_ioctl(int descriptor, unsigned long request, int *argument) {
    int result = __real_ioctl(descriptor, request, argument);
    if (result == 0 || request != SIOCOUTQNSD || (errno != ENOSYS && errno != ENOTTY))
        return result;
    *argument = 0;
    return 0;
}
