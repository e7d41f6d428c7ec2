// The link to the broker. Derive from Transport for a network that the library does not know.

#pragma once

#include "rungmq.h"

namespace rungmq {

// The functions of rungmq_transport, and under its rules: none may wait, and a negative result is a
// rungmq_link_error that ends the link.
class Transport {
  public:
    // The longest name that DNS allows.
    static constexpr uint8_t MaxHostLength = 253;

    Transport(const Transport &) = delete;
    Transport &operator=(const Transport &) = delete;

    // Starts a link, and returns 0. `host` is valid during the call, and at most longestHost().
    virtual int32_t open(const char *host, uint16_t port) = 0;

    // The rungmq_stage that opening has reached.
    virtual int32_t pollOpen() = 0;

    // Each returns how many bytes it moved, which is 0 if it would have had to wait.
    virtual ptrdiff_t receive(uint8_t *buffer, size_t capacity) = 0;
    virtual ptrdiff_t transmit(const uint8_t *bytes, size_t size) = 0;

    // 1 once everything written has left the board, and until then 0.
    virtual int32_t pollShutdown() = 0;

    // Lets go of the link. It follows every open(), even one that failed.
    virtual void close() = 0;

    // For how many milliseconds the next attempt should be put off.
    virtual uint32_t restMs() { return 0; }

    uint8_t longestHost() const { return longestHost_; }

    // The same for the C layer.
    rungmq_transport functions();

  protected:
    explicit Transport(uint8_t longestHost = MaxHostLength) : longestHost_(longestHost) {}
    ~Transport() = default;

  private:
    const uint8_t longestHost_;
};

} // namespace rungmq
