// A transport that never waits, for the Ethernet or WiFi of an Opta, a Portenta H7 or a Giga.
//
// Mbed's lwIP stack ignores set_blocking(false) in connect(), and waits up to a second in close().
// So a thread looks up, connects and closes, and loop() only sends and receives.

#pragma once

#include "RungMQ.h"

#if !defined(ARDUINO_ARCH_MBED)
#error "RungMQMbed.h is for Mbed boards. On this one, use rungmq::ClientTransport with a Client."
#endif

#include "rungmq/nsapi/socket.h"

namespace rungmq {

// Make it a global, since its thread never ends.
class MbedTransport final : public Transport {
  public:
    MbedTransport() : thread_(osPriorityNormal, sizeof stack_, stack_, "rungmq") {}

    // Pass Ethernet.getNetwork() or WiFi.getNetwork(), after that has begun. Until then, and while
    // it has no address, the broker is unreachable.
    void begin(NetworkInterface *network) {
        Lock lock(mutex_);
        order_.network = network;
    }

    int32_t open(const char *host, uint16_t port) override {
        if (!hasThread_ && thread_.start([this] { work(); }) != osOK)
            return RUNGMQ_LINK_ERROR_FAILED;
        hasThread_ = true;
        command(host, port);
        return 0;
    }

    int32_t pollOpen() override {
        Lock lock(mutex_);
        return stage_;
    }

    ptrdiff_t receive(uint8_t *buffer, size_t capacity) override {
        return isClosing() ? 0 : nsapi::receive(socket_, buffer, capacity);
    }

    ptrdiff_t transmit(const uint8_t *bytes, size_t size) override {
        return isClosing() ? 0 : nsapi::transmit(socket_, bytes, size);
    }

    // The stack's close() returns once the broker has answered it, or after a second.
    int32_t pollShutdown() override {
        close();
        Lock lock(mutex_);
        return stage_ == RUNGMQ_LINK_ERROR_CLOSED;
    }

    void close() override {
        if (!isClosing())
            command("", 0);
    }

  private:
    using Lock = mbed::ScopedLock<rtos::Mutex>;

    // To close the socket and then, if there is a host, to connect. A new one voids the last.
    struct Order {
        uint32_t number;
        NetworkInterface *network;
        char host[MaxHostLength + 1];
        uint16_t port;
    };

    // Any call on the socket would then wait for the thread's close().
    bool isClosing() const { return !order_.host[0]; }

    void command(const char *host, uint16_t port) {
        Lock lock(mutex_);
        order_.number++;
        strcpy(order_.host, host);
        order_.port = port;
        stage_ = RUNGMQ_STAGE_CONNECTING;
        bell_.release();
    }

    // The rest runs in the thread. The socket is loop()'s from RUNGMQ_STAGE_OPEN to the next order.

    void work() {
        for (uint32_t done = 0;;) {
            bell_.acquire();
            const Order order = latestOrder();
            if (order.number == done)
                continue;
            done = order.number;
            socket_.close();
            report(order, order.host[0] ? dial(order) : int32_t(RUNGMQ_LINK_ERROR_CLOSED));
        }
    }

    Order latestOrder() {
        Lock lock(mutex_);
        return order_;
    }

    // Returns whether the order still stands.
    bool report(const Order &order, int32_t stage) {
        Lock lock(mutex_);
        if (order.number == order_.number)
            stage_ = stage;
        return order.number == order_.number;
    }

    int32_t dial(const Order &order) {
        if (!order.network || order.network->get_connection_status() > NSAPI_STATUS_GLOBAL_UP)
            return RUNGMQ_LINK_ERROR_UNREACHABLE;
        SocketAddress address;
        report(order, RUNGMQ_STAGE_LOOKING_UP);
        if (order.network->gethostbyname(order.host, &address) != NSAPI_ERROR_OK)
            return RUNGMQ_LINK_ERROR_NAME_NOT_FOUND;
        address.set_port(order.port);
        if (!report(order, RUNGMQ_STAGE_CONNECTING) ||
            socket_.open(order.network) != NSAPI_ERROR_OK)
            return RUNGMQ_LINK_ERROR_FAILED;
        socket_.set_blocking(true);
        const nsapi_error_t result = socket_.connect(address);
        socket_.set_blocking(false);
        // The stack has one code for a refusal, a silence and a missing route.
        return result == NSAPI_ERROR_OK ? int32_t(RUNGMQ_STAGE_OPEN) : RUNGMQ_LINK_ERROR_FAILED;
    }

    TCPSocket socket_;
    alignas(8) unsigned char stack_[4096];
    rtos::Thread thread_;
    rtos::Semaphore bell_{0, 1};
    bool hasThread_ = false;

    // It guards the other two, and is never held across a call to the network.
    rtos::Mutex mutex_;
    Order order_ = {};
    int32_t stage_ = RUNGMQ_LINK_ERROR_CLOSED;
};

} // namespace rungmq
