// Reads and writes one of lwIP's sockets, as a Transport or a Listener must.

#pragma once

#include <errno.h>
#include <lwip/netif.h>
#include <lwip/sockets.h>

#include "../rungmq.h"

namespace rungmq {
namespace lwip {

// Before WiFi.begin(), lwIP has no task, and any call to it would abort.
inline bool hasBegun() { return netif_list; }

inline void turnOn(int socket, int level, int option) {
    const int yes = 1;
    lwip_setsockopt(socket, level, option, &yes, sizeof yes);
}

inline rungmq_link_error failure(int error) {
    switch (error) {
    case ECONNRESET:
    case ENOTCONN:
    case EPIPE:
        return RUNGMQ_LINK_ERROR_CLOSED;
    // lwIP aborts a connection whose peer stays silent, or whose interface loses its address.
    case ECONNABORTED:
    case EHOSTUNREACH:
    case ENETUNREACH:
    case ETIMEDOUT:
        return RUNGMQ_LINK_ERROR_UNREACHABLE;
    default:
        return RUNGMQ_LINK_ERROR_FAILED;
    }
}

inline ptrdiff_t moved(ptrdiff_t count) {
    if (count >= 0)
        return count;
    return errno == EWOULDBLOCK || errno == ENOMEM ? 0 : ptrdiff_t(failure(errno));
}

inline ptrdiff_t receive(int socket, uint8_t *buffer, size_t capacity) {
    const ptrdiff_t count = lwip_recv(socket, buffer, capacity, MSG_DONTWAIT);
    return count == 0 ? ptrdiff_t(RUNGMQ_LINK_ERROR_CLOSED) : moved(count);
}

inline ptrdiff_t transmit(int socket, const uint8_t *bytes, size_t size) {
    return moved(lwip_send(socket, bytes, size, MSG_DONTWAIT));
}

} // namespace lwip
} // namespace rungmq
