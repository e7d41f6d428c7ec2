// How a call ended, and the core's codes in words.

#pragma once

#include <Arduino.h>

#include "rungmq.h"

namespace rungmq {

// A sentence to print. Unlike the C layer's, these take no RAM on an AVR.
const __FlashStringHelper *describe(rungmq_error error);
const __FlashStringHelper *describe(rungmq_fault fault);
const __FlashStringHelper *describe(rungmq_outcome outcome);
const __FlashStringHelper *describe(rungmq_rejection rejection);
const __FlashStringHelper *describe(rungmq_spool_fault fault);
const __FlashStringHelper *describe(rungmq_state state);
const __FlashStringHelper *describe(rungmq_spb_flaw flaw);
const __FlashStringHelper *describe(rungmq_spb_host_phase phase);
const __FlashStringHelper *describe(rungmq_spb_node_phase phase);

// The refusal of any call before Device::begin has succeeded.
constexpr rungmq_result NotBegun = RUNGMQ_ERROR_BAD_HANDLE;

// True if a call was accepted. A refused call has changed nothing.
class Result {
  public:
    constexpr Result(rungmq_result code = RUNGMQ_OK) : code_(static_cast<int8_t>(code)) {}

    explicit constexpr operator bool() const { return code_ == RUNGMQ_OK; }

    // RUNGMQ_OK or a rungmq_error. Only Message::parse can also give a rungmq_rejection.
    constexpr rungmq_result code() const { return code_; }

    const __FlashStringHelper *text() const;

  private:
    int8_t code_;
};

} // namespace rungmq
