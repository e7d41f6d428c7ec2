// Store-and-forward: messages wait in a Spool through outages and resets, and then go in order.
//
//     rungmq::Forwarder<> outbox(mqtt, spool);
//
//     outbox.begin();                       // in setup(), after the device's and the spool's
//     outbox.publish("tank/level", level);  // whenever there is a reading

#pragma once

#include "flags.h"
#include "part.h"
#include "payload.h"
#include "spool.h"

namespace rungmq {

// A Forwarder of any capacities. The device's loop() drains it, and so does its finish().
class ForwarderBase : public Part {
  public:
    using FailureHandler = void (*)(const rungmq_forwarder_failure &);

    // These two come before begin(). By default it sends up to 100 messages a second, and keeps one
    // that the broker refuses for another try.
    ForwarderBase &perSecond(uint16_t messages) { return config_.per_second = messages, *this; }
    ForwarderBase &discardRefused() { return config_.discard_refused = true, *this; }

    // Starts sending what the spool holds. Call it again after the device's end() and begin().
    Result begin() { return join(); }

    // Adds a message to the spool, which stores it within a second of service().
    Result publish(Text topic, Payload payload, Flags flags = Qos1);

    // A bool, or a number in the fewest digits that read back the same.
    template <typename T, typename = typename Kind<T>::Number>
    Result publish(Text topic, T number, Flags flags = Qos1) {
        return publish(topic, Digits(number), flags);
    }

    // Gets each message that could not be delivered, whether it is kept or gone.
    void onUndelivered(FailureHandler handler) { failureHandler_ = handler; }

    rungmq_forwarder_state status() const;

    // For the rest of rungmq.h. It is null before begin().
    rungmq_forwarder *handle() const { return hasJoined() ? forwarder_ : nullptr; }

  protected:
    ForwarderBase(DeviceBase &device, SpoolBase &spool, uint16_t window);
    ~ForwarderBase() = default;

    rungmq_result make(void *memory, size_t size);

  private:
    void beforePoll() override;
    rungmq_result flush() override;
    void take(const rungmq_event &event) override;
    bool isSafeToSleep() const override { return spool_.hasStoredAll(); }

    SpoolBase &spool_;
    rungmq_forwarder_config config_ = {};
    rungmq_forwarder *forwarder_ = nullptr;
    FailureHandler failureHandler_ = nullptr;
};

// `Window` messages can be on their way at once. `FrameBytes` is that of the Spool.
template <uint32_t Window = megaOr(2, 4), uint32_t FrameBytes = DefaultFrameBytes>
class Forwarder final : public ForwarderBase {
    static constexpr uint64_t Size = RUNGMQ_FORWARDER_SIZE(uint64_t(FrameBytes), uint64_t(Window));

    static_assert(Window >= 1 && Window <= 65535, "Window must be 1 to 65,535.");
    static_assert(fitsInRam(Size), "This Forwarder cannot fit the RAM. Lower its capacities.");

  public:
    template <uint32_t SpoolFrameBytes, uint32_t StageBytes>
    Forwarder(DeviceBase &device, Spool<SpoolFrameBytes, StageBytes> &spool)
        : ForwarderBase(device, spool, Window) {
        static_assert(FrameBytes >= SpoolFrameBytes, "FrameBytes must be that of the Spool.");
    }

  private:
    rungmq_result reset() override { return make(memory_, sizeof memory_); }

    uint8_t memory_[fitsInRam(Size) ? Size : 1];
};

} // namespace rungmq
