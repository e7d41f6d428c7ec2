// A device's status, for the serial monitor.

#include "device.h"

namespace rungmq {

namespace {

template <typename T> void line(Print &out, const __FlashStringHelper *label, T value) {
    out.print(label);
    out.println(value);
}

} // namespace

void DeviceBase::printStatus(Print &out) const {
    const rungmq_status now = status();
    line(out, F("MQTT: "), describe(now.state));
    if (!lastRefusal_)
        line(out, F("  Last refused call: "), lastRefusal_.text());
    const Result birth = device_ ? Result(rungmq_device_birth_result(device_)) : Result();
    if (!birth)
        line(out, F("  Online status refused: "), birth.text());
    if (now.fault != RUNGMQ_FAULT_NONE)
        line(out, F("  Last fault: "), describe(now.fault));
    if (now.reason_code) {
        out.print(F("  Last reason code: 0x"));
        out.println(now.reason_code, HEX);
    }
    if (now.last_failure)
        line(out, F("  Last failed message: "), describe(rungmq_outcome(now.last_failure)));
    if (now.dropped)
        line(out, F("  Messages too large to receive: "), now.dropped);
    line(out, F("  Unconfirmed messages: "), now.pending);
    line(out, F("  Longest loop in microseconds: "), now.max_poll_us);
}

} // namespace rungmq
