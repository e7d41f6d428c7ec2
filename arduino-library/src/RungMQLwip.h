// A transport that never waits, for an ESP32's WiFi or Ethernet. It uses lwIP's sockets directly,
// since WiFiClient waits in connect(), write() and DNS.

#pragma once

#include "RungMQ.h"

#if !defined(ARDUINO_ARCH_ESP32)
#error "RungMQLwip.h is for ESP32 boards. On this one, use rungmq::ClientTransport with a Client."
#endif

#include "rungmq/lwip/lookup.h"
#include "rungmq/lwip/socket.h"

namespace rungmq {

// TCP over IPv4. Make it a global, since lwIP's task may answer a look-up at any later time.
class LwipTransport final : public Transport {
  public:
    LwipTransport() = default;

    int32_t open(const char *host, uint16_t port) override {
        if (!lwip::hasBegun())
            return RUNGMQ_LINK_ERROR_UNREACHABLE;
        lookup_.start(host);
        port_ = port;
        isShut_ = false;
        return 0;
    }

    int32_t pollOpen() override {
        if (socket_ >= 0)
            return pollConnect();
        uint32_t address;
        switch (lookup_.poll(address)) {
        case lwip::Lookup::Answer::Found:
            return dial(address);
        case lwip::Lookup::Answer::NotFound:
            return RUNGMQ_LINK_ERROR_NAME_NOT_FOUND;
        case lwip::Lookup::Answer::None:
            break;
        }
        return RUNGMQ_STAGE_LOOKING_UP;
    }

    ptrdiff_t receive(uint8_t *buffer, size_t capacity) override {
        return lwip::receive(socket_, buffer, capacity);
    }

    ptrdiff_t transmit(const uint8_t *bytes, size_t size) override {
        return lwip::transmit(socket_, bytes, size);
    }

    // lwIP does not say what is still unsent, but the broker closes only once it has read it all.
    int32_t pollShutdown() override {
        if (!isShut_)
            lwip_shutdown(socket_, SHUT_WR);
        isShut_ = true;
        uint8_t ignored[64];
        const ptrdiff_t count = receive(ignored, sizeof ignored);
        return count == RUNGMQ_LINK_ERROR_CLOSED ? 1 : count < 0 ? count : 0;
    }

    void close() override {
        if (socket_ >= 0)
            lwip_close(socket_);
        socket_ = -1;
    }

  private:
    // lwIP reports a refusal as the reset that it is on the wire.
    static rungmq_link_error connectFailure(int error) {
        const bool isRefusal = error == ECONNRESET || error == ECONNREFUSED;
        return isRefusal ? RUNGMQ_LINK_ERROR_REFUSED : lwip::failure(error);
    }

    int32_t dial(uint32_t address) {
        socket_ = lwip_socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
        if (socket_ < 0 || lwip_fcntl(socket_, F_SETFL, O_NONBLOCK) < 0)
            return RUNGMQ_LINK_ERROR_FAILED;
        // The client gathers its own packets.
        lwip::turnOn(socket_, IPPROTO_TCP, TCP_NODELAY);

        sockaddr_in peer = {};
        peer.sin_family = AF_INET;
        peer.sin_port = lwip_htons(port_);
        peer.sin_addr.s_addr = address;
        if (lwip_connect(socket_, reinterpret_cast<sockaddr *>(&peer), sizeof peer) < 0 &&
            errno != EINPROGRESS)
            return connectFailure(errno);
        return RUNGMQ_STAGE_CONNECTING;
    }

    // A socket becomes writable when its attempt has ended, well or not.
    int32_t pollConnect() {
        fd_set writable;
        FD_ZERO(&writable);
        FD_SET(socket_, &writable);
        timeval noWait = {0, 0};
        const int ready = lwip_select(socket_ + 1, nullptr, &writable, nullptr, &noWait);
        if (ready == 0)
            return RUNGMQ_STAGE_CONNECTING;
        int error = 0;
        socklen_t size = sizeof error;
        if (ready < 0 || lwip_getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
            return RUNGMQ_LINK_ERROR_FAILED;
        return error ? int32_t(connectFailure(error)) : RUNGMQ_STAGE_OPEN;
    }

    lwip::Lookup lookup_;
    int socket_ = -1;
    uint16_t port_ = 0;
    bool isShut_ = false;
};

} // namespace rungmq
