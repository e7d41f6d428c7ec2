// A transport that never waits, for Ethernet shields with a WIZnet W5100, W5200 or W5500.
//
// It drives the chip itself, since the Ethernet library waits in connect(), write(), stop(), DNS
// and DHCP. All of it is in headers, so that only a sketch that includes this needs SPI.

#pragma once

#include "RungMQ.h"
#include "rungmq/w5x00/dns.h"
#include "rungmq/w5x00/network.h"

namespace rungmq {

// Call one of Network's begin(), or its share(), before the device's first loop().
class W5x00Transport final : public Transport, public w5x00::Network {
  public:
    explicit W5x00Transport(uint8_t selectPin = 10, SPIClass &spi = SPI)
        : Transport(sizeof host_ - 1), Network(selectPin, spi), socket_(chip_) {}

    int32_t open(const char *host, uint16_t port) override {
        strcpy(host_, host);
        port_ = port;
        enter(Phase::Preparing);
        return 0;
    }

    int32_t pollOpen() override {
        if (phase_ == Phase::Preparing) {
            if (prepare())
                return start();
            return elapsedMs() < PrepareMs ? int32_t(RUNGMQ_STAGE_CONNECTING)
                                           : RUNGMQ_LINK_ERROR_UNREACHABLE;
        }
        if (phase_ == Phase::LookingUp)
            return lookUp();
        const Socket::Status status = socket_.status();
        if (status.state == Socket::State::Closed)
            return status.hasTimedOut ? RUNGMQ_LINK_ERROR_UNREACHABLE : RUNGMQ_LINK_ERROR_REFUSED;
        return carriesBytes(status) ? RUNGMQ_STAGE_OPEN : RUNGMQ_STAGE_CONNECTING;
    }

    ptrdiff_t receive(uint8_t *buffer, size_t capacity) override {
        if (!keepAddress())
            return RUNGMQ_LINK_ERROR_UNREACHABLE;
        // The state is read first, so that nothing that came before a close is missed.
        const Socket::Status status = socket_.status();
        if (!carriesBytes(status))
            return failure(status);
        const uint16_t count = lesser(socket_.waiting(), capacity);
        if (count > 0) {
            socket_.peek(0, buffer, count);
            socket_.consume(count);
        } else if (status.state == Socket::State::CloseWait) {
            return RUNGMQ_LINK_ERROR_CLOSED;
        }
        return count;
    }

    ptrdiff_t transmit(const uint8_t *bytes, size_t size) override {
        const Socket::Status status = socket_.status();
        if (!carriesBytes(status))
            return failure(status);
        const uint16_t count = lesser(socket_.room(), size);
        if (count > 0) {
            socket_.put(0, bytes, count);
            socket_.send(count);
        }
        return count;
    }

    // The chip frees its buffer as the broker acknowledges the bytes in it.
    int32_t pollShutdown() override {
        const Socket::Status status = socket_.status();
        if (status.hasTimedOut)
            return RUNGMQ_LINK_ERROR_UNREACHABLE;
        return !carriesBytes(status) || socket_.room() == w5x00::BufferBytes;
    }

    void close() override { socket_.close(); }

  private:
    using Socket = w5x00::Socket;

    enum class Phase : uint8_t { Preparing, LookingUp, Connecting };

    // Less than the client's timeout, so that a missing chip, cable or lease is named as no route.
    static constexpr uint16_t PrepareMs = 10000;
    static constexpr uint16_t QueryRetryMs = 2000;

    static uint16_t lesser(uint16_t count, size_t most) { return count < most ? count : most; }

    static bool carriesBytes(Socket::Status status) {
        return status.state == Socket::State::Established ||
               status.state == Socket::State::CloseWait;
    }

    static rungmq_link_error failure(Socket::Status status) {
        return status.hasTimedOut ? RUNGMQ_LINK_ERROR_UNREACHABLE : RUNGMQ_LINK_ERROR_CLOSED;
    }

    void enter(Phase phase) { phase_ = phase, enteredAt_ = millis(); }
    uint32_t elapsedMs() const { return uint32_t(millis()) - enteredAt_; }

    // Stirred with the time, so that a restarted board does not use the port of a connection that
    // the broker still holds.
    uint16_t draw() { return random_ = (random_ ^ uint16_t(micros())) * 25173u + 13849u; }

    // The Ethernet library keeps to the ports above these.
    bool openSocket(Socket::Protocol protocol) {
        return socket_.open(protocol, 0x8000 | draw() >> 2);
    }

    int32_t start() {
        // The chip has no IPv6.
        if (strchr(host_, ':'))
            return RUNGMQ_LINK_ERROR_UNREACHABLE;
        IPAddress literal;
        if (literal.fromString(host_))
            return dial(convert(literal));
        if (!nameServer().isSet())
            return RUNGMQ_LINK_ERROR_NAME_NOT_FOUND;
        if (!openSocket(Socket::Protocol::Udp))
            return RUNGMQ_LINK_ERROR_FAILED;
        queryId_ = draw();
        return query();
    }

    int32_t query() {
        enter(Phase::LookingUp);
        const bool isSent = w5x00::dns::ask(socket_, nameServer(), queryId_, host_);
        return isSent ? int32_t(RUNGMQ_STAGE_LOOKING_UP) : RUNGMQ_LINK_ERROR_NAME_NOT_FOUND;
    }

    int32_t lookUp() {
        w5x00::Address address;
        switch (w5x00::dns::hear(socket_, nameServer(), queryId_, address)) {
        case w5x00::dns::Answer::Found:
            return dial(address);
        case w5x00::dns::Answer::NotFound:
            return RUNGMQ_LINK_ERROR_NAME_NOT_FOUND;
        case w5x00::dns::Answer::None:
            break;
        }
        if (elapsedMs() < QueryRetryMs)
            return RUNGMQ_STAGE_LOOKING_UP;
        // A slow answer to the last query still counts, if that left the chip at all.
        return socket_.isSending() ? start() : query();
    }

    int32_t dial(const w5x00::Address &address) {
        if (!openSocket(Socket::Protocol::Tcp))
            return RUNGMQ_LINK_ERROR_FAILED;
        socket_.setPeer(address, port_);
        socket_.connect();
        enter(Phase::Connecting);
        return RUNGMQ_STAGE_CONNECTING;
    }

    Socket socket_;
    char host_[64];
    uint32_t enteredAt_ = 0;
    uint16_t port_ = 0;
    uint16_t queryId_ = 0;
    uint16_t random_ = 0;
    Phase phase_ = Phase::Preparing;
};

} // namespace rungmq
