// What a node and a host share.

#pragma once

#include "../part.h"
#include "../value.h"

namespace rungmq {

// The Sparkplug type of a bool, an integer, a float or a char array.
template <typename T> constexpr uint8_t sparkplugType() {
    return Kind<T>::kind == RUNGMQ_KIND_BOOL ? uint8_t(RUNGMQ_SPB_TYPE_BOOLEAN)
           : Kind<T>::kind == RUNGMQ_KIND_TEXT
               ? uint8_t(RUNGMQ_SPB_TYPE_STRING)
               : Kind<T>::kind - RUNGMQ_KIND_I8 + RUNGMQ_SPB_TYPE_INT8;
}

// Either has the device's Will, and so also takes its leave of the broker.
class SparkplugRole : public Part {
  protected:
    using Part::Part;
    ~SparkplugRole() = default;

    // Joins the device while the ids are in reach of reset().
    Result joinAs(Text first, const char *&firstId, Text second, const char *&secondId) {
        auto call = [&] {
            return firstId = first.data(), secondId = second.data(), joinWithTheWill().code();
        };
        return note(inRam(call, first, second));
    }

    static void printTrouble(Print &out, int32_t error, uint8_t flaw) {
        if (error)
            out.print(F("  Last refusal by the device: ")), out.println(Result(error).text());
        if (flaw)
            out.print(F("  Last refused message: ")), out.println(describe(rungmq_spb_flaw(flaw)));
    }

  private:
    virtual void poll() = 0;
    virtual void beginToLeave(uint32_t timeoutMs) = 0;

    void beforePoll() final { isLeaving_ = false, poll(); }
    rungmq_result flush() final { return beforePoll(), RUNGMQ_OK; }

    bool leave(uint32_t timeoutMs) final {
        if (!isLeaving_)
            beginToLeave(timeoutMs);
        isLeaving_ = true;
        return poll(), true;
    }

    bool isLeaving_ = false;
};

} // namespace rungmq
