// A queue on flash that survives a power cut. A Forwarder publishes through one.
//
//     rungmq::PartitionMedium flash("spiffs");
//     rungmq::Spool<> spool;
//
//     spool.begin(flash);  // in setup()
//     spool.service();     // in loop()

#pragma once

#include "config.h"
#include "medium.h"
#include "result.h"

namespace rungmq {

constexpr uint32_t DefaultFrameBytes = megaOr(96, 512);

// A Spool of any capacities. Its calls wait for the medium, which nothing else in the library does.
class SpoolBase {
  public:
    SpoolBase(const SpoolBase &) = delete;
    SpoolBase &operator=(const SpoolBase &) = delete;

    // These two come before begin(). By default a full spool refuses, and a message is written
    // within a second.
    SpoolBase &dropOldest() { return config_.drop_oldest = true, *this; }
    SpoolBase &flushWithin(uint32_t ms) { return config_.flush_ms = ms, *this; }

    // Reads what the medium holds, which must outlive the spool. If that cannot be used it is left
    // as it is, the result is RUNGMQ_ERROR_NOT_NOW, and describe(status().fault) says why.
    Result begin(Medium &medium);

    // Does at most one read, program or erase. An erase can take hundreds of milliseconds.
    Result service();

    // Stores everything now, as before a sleep. It is RUNGMQ_ERROR_NOT_NOW if the medium fails.
    Result flush();

    // Whether a power cut now would lose nothing.
    bool hasStoredAll() const;

    // Erases the whole medium, whatever it holds, and opens an empty spool. Call begin() first.
    Result wipe();

    rungmq_spool_state status() const;

    // For the rest of rungmq.h. It is null before begin().
    rungmq_spool *handle() const { return spool_; }

  protected:
    SpoolBase(void *memory, size_t size, size_t frameBytes, size_t stageBytes);
    ~SpoolBase() = default;

  private:
    Result open();

    void *memory_;
    size_t size_;
    rungmq_spool_config config_ = {};
    rungmq_spool *spool_ = nullptr;
};

// A spool and all its memory. Make it a global.
//
// FrameBytes  The most that is read or programmed at once. A message's topic and payload can be 28
//             bytes less. It may be raised for a medium that is in use, but not lowered.
// StageBytes  The room for messages that wait to be written.
template <uint32_t FrameBytes = DefaultFrameBytes, uint32_t StageBytes = 2 * FrameBytes>
class Spool final : public SpoolBase {
    static constexpr uint64_t Size = RUNGMQ_SPOOL_SIZE(uint64_t(FrameBytes), uint64_t(StageBytes));

    static_assert(FrameBytes >= 64, "FrameBytes must be at least 64.");
    static_assert(StageBytes >= FrameBytes, "StageBytes must be at least FrameBytes.");
    static_assert(fitsInRam(Size), "This Spool cannot fit the RAM. Lower its capacities.");

  public:
    Spool() : SpoolBase(memory_, sizeof memory_, FrameBytes, StageBytes) {}

  private:
    uint8_t memory_[fitsInRam(Size) ? Size : 1];
};

} // namespace rungmq
