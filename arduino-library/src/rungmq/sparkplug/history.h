// Store-and-forward for a node: each sample is kept in a Spool until the broker has it. After an
// outage or a reset the rest are sent as history, with their own times.
//
//     rungmq::SparkplugHistory history(node, spool);
//
//     history.begin();  // in setup(), after the node's and the spool's
//     spool.service();  // in loop()

#pragma once

#include "../spool.h"
#include "node.h"

namespace rungmq {

// Make it a global. It needs the spool for itself, and the node's poll does its work.
class SparkplugHistory {
  public:
    SparkplugHistory(SparkplugNodeBase &node, SpoolBase &spool) : node_(node), spool_(spool) {
        rungmq_spb_history_config_init(&config_, sizeof config_);
    }
    SparkplugHistory(const SparkplugHistory &) = delete;
    SparkplugHistory &operator=(const SparkplugHistory &) = delete;

    // Before begin(). By default it replays up to 100 messages a second.
    SparkplugHistory &perSecond(uint16_t messages) { return config_.per_second = messages, *this; }

    // Call it again after each begin() of the node.
    Result begin() {
        if (!node_.handle() || !spool_.handle())
            return node_.note(NotBegun);
        rungmq_spb_history *made;
        const Result result = node_.note(rungmq_spb_history_init(
            &made, memory_, sizeof memory_, node_.handle(), spool_.handle(), &config_, nullptr));
        if (result)
            history_ = made, node_.spool_ = &spool_;
        return result;
    }

    // It has has_backlog, and the counts recorded, unrecorded, replayed and orphaned.
    rungmq_spb_history_state status() const {
        rungmq_spb_history_state state = {};
        rungmq_spb_history_status(history_, &state, sizeof state);
        return state;
    }

  private:
    SparkplugNodeBase &node_;
    SpoolBase &spool_;
    rungmq_spb_history_config config_ = {};
    rungmq_spb_history *history_ = nullptr;
    uint8_t memory_[RUNGMQ_SPB_HISTORY_SIZE];
};

} // namespace rungmq
