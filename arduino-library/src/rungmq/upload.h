// A payload of any size, which the sketch supplies piece by piece while it is sent.

#pragma once

#include "flags.h"
#include "part.h"
#include "text.h"

namespace rungmq {

class Upload final : public Part {
  public:
    // Copies up to `size` bytes of the payload, from `offset`, and returns how many. With 0 it is
    // asked again in the next loop(). After a reconnect it may be asked for all of it again.
    using Source = size_t (*)(uint32_t offset, uint8_t *buffer, size_t size);

    explicit Upload(DeviceBase &device) : Part(device) {}

    // While the last one isBusy(), it is refused as RUNGMQ_ERROR_NOT_NOW.
    Result start(Text topic, uint32_t size, Source source, Flags flags = Qos1);

    // Gives it up. If it is partly sent, the link is dropped, as the only way to end it.
    Result cancel();

    bool isBusy() const { return hasJoined() && ticket_ != 0; }

    // How the last one ended, once it is not busy.
    bool hasSucceeded() const { return hasSucceeded_; }
    rungmq_outcome outcome() const { return outcome_; }

  private:
    rungmq_result reset() override;
    void take(const rungmq_event &event) override;
    void supply(const rungmq_wanted &wanted);

    Source source_ = nullptr;
    rungmq_ticket ticket_ = 0;
    rungmq_outcome outcome_ = RUNGMQ_OUTCOME_CANCELLED;
    bool hasSucceeded_ = false;
};

} // namespace rungmq
