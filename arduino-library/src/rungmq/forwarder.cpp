#include "forwarder.h"

namespace rungmq {

ForwarderBase::ForwarderBase(DeviceBase &device, SpoolBase &spool, uint16_t window)
    : Part(device), spool_(spool) {
    rungmq_forwarder_config_init(&config_, sizeof config_);
    config_.window = window;
}

rungmq_result ForwarderBase::make(void *memory, size_t size) {
    if (!spool_.handle())
        return NotBegun;
    return rungmq_forwarder_init(&forwarder_, memory, size, &config_, spool_.handle(), nullptr);
}

Result ForwarderBase::publish(Text topic, Payload payload, Flags flags) {
    auto call = [&] {
        return rungmq_forwarder_publish(forwarder_, topic.data(), payload.data(), payload.size(),
                                        uint32_t(flags), nullptr);
    };
    const Result joined = join();
    return joined ? note(payload.result() ? inRam(call, payload, topic) : payload.result())
                  : joined;
}

rungmq_forwarder_state ForwarderBase::status() const {
    rungmq_forwarder_state state = {};
    rungmq_forwarder_status(handle(), &state, sizeof state);
    return state;
}

void ForwarderBase::beforePoll() {
    rungmq_forwarder_poll(forwarder_, client(), millis());
    rungmq_forwarder_failure failure;
    if (failureHandler_ && rungmq_forwarder_undelivered(forwarder_, &failure, sizeof failure) == 1)
        failureHandler_(failure);
}

rungmq_result ForwarderBase::flush() {
    beforePoll();
    const bool waits = spool_.status().is_open && !status().is_drained;
    return waits ? rungmq_result(RUNGMQ_ERROR_QUEUE_FULL) : RUNGMQ_OK;
}

void ForwarderBase::take(const rungmq_event &event) {
    rungmq_forwarder_take(forwarder_, client(), &event);
}

} // namespace rungmq
