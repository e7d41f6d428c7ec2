// Reads and writes one of Mbed's sockets, as a Transport or a Listener must.

#pragma once

#include <mbed.h>

#include "../rungmq.h"

namespace rungmq {
namespace nsapi {

inline ptrdiff_t moved(ptrdiff_t count) {
    switch (count) {
    case NSAPI_ERROR_WOULD_BLOCK:
    case NSAPI_ERROR_NO_MEMORY:
        return 0;
    case NSAPI_ERROR_NO_CONNECTION:
    case NSAPI_ERROR_CONNECTION_LOST:
        return RUNGMQ_LINK_ERROR_CLOSED;
    default:
        return count < 0 ? ptrdiff_t(RUNGMQ_LINK_ERROR_FAILED) : count;
    }
}

inline ptrdiff_t receive(TCPSocket &socket, uint8_t *buffer, size_t capacity) {
    // The stack cuts the size to 16 bits, and would read 65,536 as nothing.
    const ptrdiff_t count = socket.recv(buffer, capacity < 0xFFFF ? capacity : 0xFFFF);
    return count == 0 ? ptrdiff_t(RUNGMQ_LINK_ERROR_CLOSED) : moved(count);
}

inline ptrdiff_t transmit(TCPSocket &socket, const uint8_t *bytes, size_t size) {
    return moved(socket.send(bytes, size));
}

} // namespace nsapi
} // namespace rungmq
