#include "spool.h"

namespace rungmq {

SpoolBase::SpoolBase(void *memory, size_t size, size_t frameBytes, size_t stageBytes)
    : memory_(memory), size_(size) {
    rungmq_spool_config_init(&config_, sizeof config_);
    config_.frame_bytes = frameBytes;
    config_.stage_bytes = stageBytes;
}

Result SpoolBase::begin(Medium &medium) {
    if (status().is_open)
        return RUNGMQ_ERROR_NOT_NOW;
    const rungmq_medium functions = medium.functions();
    const Result made = rungmq_spool_init(&spool_, memory_, size_, &config_, &functions, nullptr);
    return made ? open() : made;
}

Result SpoolBase::open() {
    const int32_t fault = rungmq_spool_open(spool_, millis());
    return fault > 0 ? rungmq_result(RUNGMQ_ERROR_NOT_NOW) : fault;
}

Result SpoolBase::service() {
    const int32_t wait = spool_ ? rungmq_spool_service(spool_, millis()) : NotBegun;
    return wait < 0 ? wait : RUNGMQ_OK;
}

Result SpoolBase::flush() {
    const Result result = spool_ ? rungmq_spool_flush(spool_) : NotBegun;
    if (!result)
        return result;
    while (rungmq_spool_service(spool_, millis()) == 0) {
    }
    return hasStoredAll() ? Result() : Result(RUNGMQ_ERROR_NOT_NOW);
}

bool SpoolBase::hasStoredAll() const {
    const rungmq_spool_state now = status();
    return now.stored == now.next;
}

Result SpoolBase::wipe() {
    const Result result = spool_ ? rungmq_spool_wipe(spool_) : NotBegun;
    return result ? open() : result;
}

rungmq_spool_state SpoolBase::status() const {
    rungmq_spool_state state = {};
    rungmq_spool_status(spool_, &state, sizeof state);
    return state;
}

} // namespace rungmq
