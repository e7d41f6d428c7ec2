#include "part.h"

#include "device.h"

namespace rungmq {

Part *Member::owner() const {
    return owner_ && owner_->hasJoined_ && owner_->term_ == term_ ? owner_ : nullptr;
}

Result Member::note(Result result) const {
    return owner() ? owner_->note(result) : Result(NotBegun);
}

Result Part::join() {
    if (hasJoined_)
        return Result();
    const Result result = note(client() ? reset() : NotBegun);
    if (result) {
        next_ = device_.parts_;
        device_.parts_ = this;
        hasJoined_ = true;
        term_++;
    }
    return result;
}

Result Part::joinWithTheWill() {
    const Result result =
        device_.will_ == DeviceBase::Will::None ? join() : note(RUNGMQ_ERROR_NOT_NOW);
    if (result)
        device_.will_ = DeviceBase::Will::OfAPart;
    return result;
}

rungmq_client *Part::client() const { return device_.client(); }

Result Part::note(Result result) { return device_.note(result); }

} // namespace rungmq
