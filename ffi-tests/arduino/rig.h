// What the tests of the library on the host share.

#pragma once

#include <RungMQ.h>

#include "../c/check.h"
#include "broker.h"

#define ACCEPTED(call) EQUAL((call).code(), RUNGMQ_OK)
#define DENIED(call, error) EQUAL((call).code(), RUNGMQ_ERROR_##error)

// Calls loop() once in each virtual millisecond until the condition holds, for ten minutes at most.
#define UNTIL(device, condition)                                                                   \
    for (int left = 600000; !(condition); left--)                                                  \
    check_equal(left > 0, 1, #condition, __FILE__, __LINE__), pass(device, 1)

// No loop() may move the clock, which only a Client that waits does.
inline void pass(rungmq::DeviceBase &device, uint32_t ms) {
    for (; ms > 0; ms--) {
        const uint64_t before = ++virtualMs;
        ACCEPTED(device.loop());
        EQUAL(virtualMs, before);
    }
}

inline std::string textOf(const __FlashStringHelper *text) {
    return reinterpret_cast<const char *>(text);
}

inline bool has(const std::string &text, const std::string &part) {
    return text.find(part) != std::string::npos;
}

inline std::string statusOf(const rungmq::DeviceBase &device) {
    rungmq::Draft<1000> report;
    device.printStatus(report);
    return std::string(report.data(), report.data() + report.size());
}

// A transport straight to a Broker.
struct Wire : rungmq::Transport {
    Broker broker;
    std::string host;
    uint16_t port = 0;
    rungmq_stage stage = RUNGMQ_STAGE_OPEN;
    size_t bytesPerMs = SIZE_MAX;

    int32_t open(const char *name, uint16_t number) override {
        host = name, port = number;
        return broker.dial() == Peer::Answer::Refuses ? int32_t(RUNGMQ_LINK_ERROR_REFUSED) : 0;
    }

    int32_t pollOpen() override { return stage; }

    ptrdiff_t receive(uint8_t *buffer, size_t capacity) override {
        if (broker.hasClosed())
            return RUNGMQ_LINK_ERROR_CLOSED;
        return broker.receive(capacity).copy(reinterpret_cast<char *>(buffer), capacity);
    }

    ptrdiff_t transmit(const uint8_t *bytes, size_t size) override {
        size = wroteAt == virtualMs && bytesPerMs < SIZE_MAX ? 0 : std::min(size, bytesPerMs);
        wroteAt = virtualMs;
        broker.send(std::string(bytes, bytes + size));
        return size;
    }

    int32_t pollShutdown() override { return broker.hasClosed(); }
    void close() override { broker.hangUp(); }

    uint64_t wroteAt = 0;
};

// A device that has begun, on a Wire. Handlers reach the latest one through `current`.
template <typename Device = rungmq::Device<>> struct RigOf {
    static RigOf *current;

    Wire wire;
    Broker &broker = wire.broker;
    Device mqtt;

    explicit RigOf(const rungmq::Config &config = rungmq::Config()) {
        current = this;
        ACCEPTED(mqtt.begin(wire, "broker", "rig", config));
    }

    ~RigOf() { current = nullptr; }

    // Connects if it has not, and lets both ends say all that they have to.
    void settle() {
        UNTIL(mqtt, mqtt.isConnected());
        pass(mqtt, 20);
    }

    const Broker::Publish &last() {
        return settle(), broker.published.at(broker.published.size() - 1);
    }
};

template <typename Device> RigOf<Device> *RigOf<Device>::current;

using Rig = RigOf<>;
