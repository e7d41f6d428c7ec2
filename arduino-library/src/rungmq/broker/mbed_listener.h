// A listener that never waits, for the Ethernet or WiFi of an Opta, a Portenta H7 or a Giga.
//
// Mbed's lwIP stack waits up to a second in close(), so a thread makes that call.

#pragma once

#include "../nsapi/socket.h"
#include "listener.h"

namespace rungmq {

// TCP over IPv4. Make it a global, since its thread never ends. The Opta's stock core has four
// sockets in all, and the listener takes one, so that is enough for a Broker<2>.
class MbedListener final : public Listener {
  public:
    explicit MbedListener(uint16_t port = 1883)
        : Listener(Links), thread_(osPriorityNormal, sizeof stack_, stack_, "rungmq"), port_(port) {
    }

    // Pass Ethernet.getNetwork() or WiFi.getNetwork(), after that has begun.
    void begin(NetworkInterface *network) { network_ = network; }

    // It stays false if the port is taken.
    bool isListening() const { return step_ == Step::Listening; }

    int32_t accept() override {
        if (!isListening() && !listen())
            return -1;
        const int32_t link = vacancy();
        TCPSocket *const socket = link < 0 ? nullptr : server_.accept();
        if (!socket)
            return -1;
        socket->set_blocking(false);
        open_[link] = socket;
        return link;
    }

    size_t peerName(uint32_t link, char *name, size_t capacity) override {
        SocketAddress peer;
        if (open_[link]->getpeername(&peer) != NSAPI_ERROR_OK)
            return 0;
        const uint8_t *ip = static_cast<const uint8_t *>(peer.get_ip_bytes());
        return nameOf(ip, peer.get_port(), name, capacity);
    }

    ptrdiff_t receive(uint32_t link, uint8_t *buffer, size_t capacity) override {
        return nsapi::receive(*open_[link], buffer, capacity);
    }

    ptrdiff_t transmit(uint32_t link, const uint8_t *bytes, size_t size) override {
        return nsapi::transmit(*open_[link], bytes, size);
    }

    void close(uint32_t link) override {
        Lock lock(mutex_);
        closing_[link] = open_[link];
        open_[link] = nullptr;
        bell_.release();
    }

  private:
    using Lock = mbed::ScopedLock<rtos::Mutex>;

    // The next step to take.
    enum class Step : uint8_t { Start, Open, Bind, Listen, Listening };

    static constexpr int32_t Links = 32;

    // A step that fails is tried again at the next call.
    bool listen() {
        if (step_ == Step::Start && network_ && thread_.start([this] { work(); }) == osOK)
            step_ = Step::Open;
        if (step_ == Step::Open && server_.open(network_) == NSAPI_ERROR_OK)
            step_ = Step::Bind, server_.set_blocking(false);
        if (step_ == Step::Bind && server_.bind(port_) == NSAPI_ERROR_OK)
            step_ = Step::Listen;
        if (step_ == Step::Listen && server_.listen(8) == NSAPI_ERROR_OK)
            step_ = Step::Listening;
        return isListening();
    }

    int32_t vacancy() {
        Lock lock(mutex_);
        for (int32_t link = 0; link < Links; link++) {
            if (!open_[link] && !closing_[link])
                return link;
        }
        return -1;
    }

    // The rest runs in the thread.

    void work() {
        for (;;) {
            bell_.acquire();
            // A socket that accept() made deletes itself here.
            while (TCPSocket *socket = nextToClose())
                socket->close();
        }
    }

    TCPSocket *nextToClose() {
        Lock lock(mutex_);
        for (TCPSocket *&place : closing_) {
            if (TCPSocket *socket = place)
                return place = nullptr, socket;
        }
        return nullptr;
    }

    TCPSocket server_;
    NetworkInterface *network_ = nullptr;
    TCPSocket *open_[Links] = {};
    alignas(8) unsigned char stack_[2048];
    rtos::Thread thread_;
    rtos::Semaphore bell_{0, 1};
    const uint16_t port_;
    Step step_ = Step::Start;

    // It guards `closing_`, and is never held across a call to the network.
    rtos::Mutex mutex_;
    TCPSocket *closing_[Links] = {};
};

} // namespace rungmq
