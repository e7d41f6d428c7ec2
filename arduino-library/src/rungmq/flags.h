// How a message or a subscription travels: rungmq::Qos1 | rungmq::Retain.

#pragma once

#include "rungmq.h"

namespace rungmq {

// A type of its own, so that no length or `true` is taken for one.
enum class Flags : uint16_t {};

constexpr Flags operator|(Flags left, Flags right) {
    return Flags(uint16_t(left) | uint16_t(right));
}

constexpr Flags Qos0 = Flags(RUNGMQ_QOS_AT_MOST_ONCE);
constexpr Flags Qos1 = Flags(RUNGMQ_QOS_AT_LEAST_ONCE);
constexpr Flags Qos2 = Flags(RUNGMQ_QOS_EXACTLY_ONCE);

// The broker keeps the message for later subscribers.
constexpr Flags Retain = Flags(RUNGMQ_RETAIN);

// A message replaces one to the same topic that is still waiting for the link. That is the default
// at QoS 0, and with Retain.
constexpr Flags Latest = Flags(RUNGMQ_LATEST);

// Every message counts: none replaces another.
constexpr Flags Series = Flags(RUNGMQ_SERIES);

// For a 5.0 subscription: leaves out this device's own messages.
constexpr Flags NoLocal = Flags(RUNGMQ_NO_LOCAL);

} // namespace rungmq
