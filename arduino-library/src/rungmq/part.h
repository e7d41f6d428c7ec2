// What Bindings, Poller, Upload and the like share. A device knows them only through this, so a
// sketch that makes none links none.

#pragma once

#include "result.h"

namespace rungmq {

class DeviceBase;

class Part {
  public:
    Part(const Part &) = delete;
    Part &operator=(const Part &) = delete;

  protected:
    explicit Part(DeviceBase &device) : device_(device) {}
    ~Part() = default;

    // Has the device call the functions below, until its end(). If that has not begun, it refuses.
    Result join();

    // The same, for a part that needs the device's Will for itself.
    Result joinWithTheWill();

    bool hasJoined() const { return hasJoined_; }

    // Changes with each joining. It tells a number given before end() from the same one given
    // since.
    uint8_t term() const { return term_; }

    bool isInTerm(uint8_t term) const { return hasJoined_ && term == term_; }

    rungmq_client *client() const;

    // Passes a refusal on to the device's lastRefusal().
    Result note(Result result);

  private:
    friend class DeviceBase;

    // Makes it as new, before it joins.
    virtual rungmq_result reset() = 0;

    virtual void beforePoll() {}

    // Queues what it has held back. It is asked again for as long as the queue is full.
    virtual rungmq_result flush() { return RUNGMQ_OK; }

    // After that, and in each loop() of the finish. It is true if this part ends the connection
    // itself, within the time that it was first given.
    virtual bool leave(uint32_t) { return false; }

    virtual void take(const rungmq_event &) {}

    DeviceBase &device_;
    Part *next_ = nullptr;
    uint8_t term_ = 0;
    bool hasJoined_ = false;
};

} // namespace rungmq
