// Any Arduino Client as a transport.

#pragma once

#include <Arduino.h>
#include <Client.h>

#include "transport.h"

namespace rungmq {

// A Client waits inside connect(), and may inside write() and stop(). That cannot be helped, so it
// is rationed and measured: after a connect(), loop() has nine times as long to itself.
class ClientTransport final : public Transport {
  public:
    explicit ClientTransport(Client &client) : client_(client) {}

    // The milliseconds that loop() has lost in those three calls. It wraps.
    uint32_t blockedMs() const { return blockedMs_; }

    // How long the last connect() took.
    uint32_t connectMs() const { return connectMs_; }

    // Takes on a Client that is connected already, in place of open().
    void adopt();

    int32_t open(const char *host, uint16_t port) override;
    int32_t pollOpen() override;
    ptrdiff_t receive(uint8_t *buffer, size_t capacity) override;
    ptrdiff_t transmit(const uint8_t *bytes, size_t size) override;
    int32_t pollShutdown() override;
    void close() override;
    uint32_t restMs() override;

  private:
    enum class Phase : uint8_t { JustConnected, Open, Leaving };

    uint32_t charge(uint32_t startMs);

    Client &client_;
    uint32_t blockedMs_ = 0;
    uint32_t connectMs_ = 0;
    uint32_t connectEndedAt_ = 0;
    uint32_t leftAt_ = 0;
    Phase phase_ = Phase::Open;
    bool hasTried_ = false;
    bool owesRest_ = false;
    bool knowsRoom_ = false;
};

} // namespace rungmq
