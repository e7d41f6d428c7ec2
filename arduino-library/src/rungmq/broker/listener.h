// Where a broker's clients call. Derive from Listener for a network that the library does not know.

#pragma once

#include <IPAddress.h>
#include <stdio.h>

#include "../rungmq.h"

namespace rungmq {

// The functions of rungmq_listener, and under its rules: none may wait.
class Listener {
  public:
    Listener(const Listener &) = delete;
    Listener &operator=(const Listener &) = delete;

    // The number of a link that a peer has opened, or -1 if there is no new one.
    virtual int32_t accept() = 0;

    // Writes who is at the other end, and returns the length of that text.
    virtual size_t peerName(uint32_t link, char *name, size_t capacity) = 0;

    // Each returns how many bytes it moved, which is 0 if it would have had to wait, or a negative
    // rungmq_link_error that ends the link.
    virtual ptrdiff_t receive(uint32_t link, uint8_t *buffer, size_t capacity) = 0;
    virtual ptrdiff_t transmit(uint32_t link, const uint8_t *bytes, size_t size) = 0;

    // Lets go of a link. It follows every accept().
    virtual void close(uint32_t link) = 0;

    // How many links it can have open. A broker needs two more than its clients.
    uint32_t links() const { return links_; }

    // The same for the C layer.
    rungmq_listener functions() {
        rungmq_listener table;
        rungmq_listener_init(&table, sizeof table);
        table.context = this;
        table.accept = [](void *it) { return self(it).accept(); };
        table.peer_name = [](void *it, uint32_t link, char *name, size_t capacity) {
            return self(it).peerName(link, name, capacity);
        };
        table.read = [](void *it, uint32_t link, uint8_t *to, size_t size) {
            return self(it).receive(link, to, size);
        };
        table.write = [](void *it, uint32_t link, const uint8_t *from, size_t size) {
            return self(it).transmit(link, from, size);
        };
        table.close = [](void *it, uint32_t link) { self(it).close(link); };
        return table;
    }

  protected:
    explicit Listener(uint32_t links = UINT32_MAX) : links_(links) {}
    ~Listener() = default;

    // For peerName(). `ip` is anything with four bytes to index.
    template <typename Ip>
    static size_t nameOf(const Ip &ip, uint16_t port, char *name, size_t capacity) {
        return snprintf(name, capacity, "%d.%d.%d.%d:%d", ip[0], ip[1], ip[2], ip[3], port);
    }

  private:
    static Listener &self(void *context) { return *static_cast<Listener *>(context); }

    const uint32_t links_;
};

} // namespace rungmq
