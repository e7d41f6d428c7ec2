// A listener that never waits, for an ESP32's WiFi or Ethernet. It uses lwIP's sockets directly,
// since a WiFiClient waits in write().

#pragma once

#include <Arduino.h>

#include "../lwip/socket.h"
#include "listener.h"

namespace rungmq {

// TCP over IPv4. It starts to listen at the first loop() after the network has begun.
class LwipListener final : public Listener {
  public:
    // The default address stands for every one that the board has, or will have.
    explicit LwipListener(uint16_t port = 1883, IPAddress address = IPAddress(0, 0, 0, 0))
        : address_(address), port_(port) {}

    // It stays false if the port is taken.
    bool isListening() const { return socket_ >= 0; }

    int32_t accept() override {
        if (!isListening() && !(lwip::hasBegun() && listen()))
            return -1;
        const int link = lwip_accept(socket_, nullptr, nullptr);
        if (link >= 0) {
            lwip_fcntl(link, F_SETFL, O_NONBLOCK);
            // The broker gathers its own packets.
            lwip::turnOn(link, IPPROTO_TCP, TCP_NODELAY);
        }
        return link;
    }

    size_t peerName(uint32_t link, char *name, size_t capacity) override {
        sockaddr_in peer = {};
        socklen_t size = sizeof peer;
        if (lwip_getpeername(link, reinterpret_cast<sockaddr *>(&peer), &size) < 0)
            return 0;
        const uint8_t *ip = reinterpret_cast<const uint8_t *>(&peer.sin_addr);
        return nameOf(ip, lwip_htons(peer.sin_port), name, capacity);
    }

    ptrdiff_t receive(uint32_t link, uint8_t *buffer, size_t capacity) override {
        return lwip::receive(link, buffer, capacity);
    }

    ptrdiff_t transmit(uint32_t link, const uint8_t *bytes, size_t size) override {
        return lwip::transmit(link, bytes, size);
    }

    void close(uint32_t link) override { lwip_close(link); }

  private:
    static constexpr uint32_t RetryMs = 1000;
    static constexpr int Backlog = 8;

    bool listen() {
        if (hasTried_ && uint32_t(millis()) - triedAt_ < RetryMs)
            return false;
        hasTried_ = true, triedAt_ = millis();
        sockaddr_in own = {};
        own.sin_family = AF_INET;
        own.sin_port = lwip_htons(port_);
        for (int i = 0; i < 4; i++)
            reinterpret_cast<uint8_t *>(&own.sin_addr)[i] = address_[i];

        const int made = lwip_socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
        if (made < 0)
            return false;
        lwip::turnOn(made, SOL_SOCKET, SO_REUSEADDR);
        if (lwip_fcntl(made, F_SETFL, O_NONBLOCK) < 0 ||
            lwip_bind(made, reinterpret_cast<sockaddr *>(&own), sizeof own) < 0 ||
            lwip_listen(made, Backlog) < 0)
            return lwip_close(made), false;
        return socket_ = made, true;
    }

    const IPAddress address_;
    const uint16_t port_;
    int socket_ = -1;
    uint32_t triedAt_ = 0;
    bool hasTried_ = false;
};

} // namespace rungmq
