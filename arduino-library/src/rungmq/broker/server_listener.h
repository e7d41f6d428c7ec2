// Any Arduino server that has accept(), such as an EthernetServer or a WiFiServer, as a listener.

#pragma once

#include "../client_transport.h"
#include "listener.h"

namespace rungmq {

// Call the server's own begin() first. Its Clients may wait inside write() and stop(); that cannot
// be helped, so it is measured.
template <typename Server, uint32_t Links = 10> class ServerListener final : public Listener {
  public:
    explicit ServerListener(Server &server) : Listener(Links), server_(server) {}

    // The milliseconds that loop() has lost in those two calls. It wraps.
    uint32_t blockedMs() const {
        uint32_t sum = 0;
        for (const Line &line : lines_)
            sum += line.transport.blockedMs();
        return sum;
    }

    int32_t accept() override {
        for (Line &line : lines_) {
            if (line.isOpen)
                continue;
            line.client = server_.accept();
            if (!line.client)
                return -1;
            line.isOpen = true;
            line.transport.adopt();
            return &line - lines_;
        }
        return -1;
    }

    size_t peerName(uint32_t link, char *name, size_t capacity) override {
        Connection &client = lines_[link].client;
        return nameOf(client.remoteIP(), client.remotePort(), name, capacity);
    }

    ptrdiff_t receive(uint32_t link, uint8_t *buffer, size_t capacity) override {
        return lines_[link].transport.receive(buffer, capacity);
    }

    ptrdiff_t transmit(uint32_t link, const uint8_t *bytes, size_t size) override {
        return lines_[link].transport.transmit(bytes, size);
    }

    void close(uint32_t link) override {
        lines_[link].transport.close();
        lines_[link].isOpen = false;
    }

  private:
    Server &server_;
    using Connection = decltype(server_.accept());

    struct Line {
        Connection client;
        ClientTransport transport{client};
        bool isOpen = false;
    };

    Line lines_[Links];
};

} // namespace rungmq
