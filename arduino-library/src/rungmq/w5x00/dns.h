// A query for a name's IPv4 address, and its answer (RFC 1035). Both stay in the chip's buffers.

#pragma once

#include "socket.h"

namespace rungmq {
namespace w5x00 {
namespace dns {

constexpr uint16_t ServerPort = 53;
constexpr uint8_t HeaderBytes = 12;

enum class Answer : uint8_t { None, Found, NotFound };

// Is false for a name that DNS cannot carry.
inline bool ask(Socket &socket, const Address &server, uint16_t id, const char *name) {
    // Recursion is desired, and there is one question.
    const uint8_t header[HeaderBytes] = {uint8_t(id >> 8), uint8_t(id), 0x01, 0, 0, 1};
    socket.put(0, header, sizeof header);
    uint16_t size = sizeof header;
    while (*name) {
        const size_t length = strcspn(name, ".");
        if (length == 0 || length > 63)
            return false;
        const uint8_t prefix = length;
        socket.put(size, &prefix, 1);
        socket.put(size + 1, name, length);
        size += 1 + length;
        name += name[length] ? length + 1 : length;
    }
    // The root, the type A and the class IN.
    const uint8_t end[] = {0, 0, 1, 0, 1};
    socket.put(size, end, sizeof end);
    socket.setPeer(server, ServerPort);
    socket.send(size + sizeof end);
    return true;
}

// A name ends with the root or with a pointer, and pointers need not be followed.
inline uint32_t skipName(const Datagram &reply, uint32_t at) {
    uint8_t length = 0;
    while (reply.read(at, &length, 1) && length > 0 && length < 0xC0)
        at += 1 + length;
    return at + (length ? 2 : 1);
}

// Takes one datagram, if one is waiting. Any that is not the answer is dropped.
inline Answer hear(Socket &socket, const Address &server, uint16_t id, Address &address) {
    const Datagram reply(socket);
    uint8_t header[HeaderBytes];
    if (!reply.read(0, header, sizeof header) || !(reply.sender() == server) ||
        reply.senderPort() != ServerPort)
        return Answer::None;
    const bool isResponse = header[2] & 0x80, hasFailed = header[3] & 0x0F;
    if (header[0] != uint8_t(id >> 8) || header[1] != uint8_t(id) || !isResponse)
        return Answer::None;

    uint32_t at = header[5] ? skipName(reply, sizeof header) + 4 : sizeof header;
    // Aliases come first, and then the address that they lead to.
    for (uint8_t left = hasFailed ? 0 : header[7]; left > 0; left--) {
        uint8_t record[10];
        at = skipName(reply, at);
        if (!reply.read(at, record, sizeof record))
            break;
        at += sizeof record;
        const uint16_t size = uint16_t(record[8]) << 8 | record[9];
        const bool isAddress = record[0] == 0 && record[1] == 1 && size == sizeof address;
        if (isAddress && reply.read(at, &address, sizeof address))
            return Answer::Found;
        at += size;
    }
    return Answer::NotFound;
}

} // namespace dns
} // namespace w5x00
} // namespace rungmq
