// What Bindings, Poller, Upload and the like share. A device knows them only through this, so a
// sketch that makes none links none.

#pragma once

#include "result.h"
#include "text.h"

namespace rungmq {

class DeviceBase;
class Part;

// Ties a sketch's object, such as an Output or a Metric, to the part that it was added to, until
// the device's end().
class Member {
  public:
    Member() = default;
    Member(const Member &) = delete;
    Member &operator=(const Member &) = delete;

  protected:
    // That of the part in the C layer, or null.
    template <typename Owner>
    auto handleOf() const -> decltype(static_cast<Owner *>(nullptr)->handle()) {
        return owner() ? static_cast<Owner *>(owner_)->handle() : nullptr;
    }

    Result note(Result result) const;

  private:
    friend class Part;

    Part *owner() const;

    Part *owner_ = nullptr;
    // It tells a number given before end() from the same one given since.
    uint8_t term_ = 0;
};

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

    rungmq_client *client() const;

    // Passes a refusal on to the device's lastRefusal().
    Result note(Result result);

    // Runs a call of the C layer that takes texts, and notes a refusal.
    template <typename Call, typename... Texts> Result run(Call call, Texts &...texts) {
        return note(hasJoined_ ? inRam(call, texts...) : NotBegun);
    }

    // The same, for a call that adds a member. One that a part has already is refused.
    template <typename Call, typename... Texts>
    Result enrol(Member &member, Call add, Texts &...texts) {
        const Result result = member.owner() ? note(RUNGMQ_ERROR_NOT_NOW) : run(add, texts...);
        if (result)
            member.owner_ = this, member.term_ = term_;
        return result;
    }

    bool owns(const Member &member) const { return member.owner() == this; }

  private:
    friend class DeviceBase;
    friend class Member;

    // Makes it as new, before it joins.
    virtual rungmq_result reset() = 0;

    virtual void beforePoll() {}

    // Queues what it has held back. It is asked again for as long as the queue is full.
    virtual rungmq_result flush() { return RUNGMQ_OK; }

    // After that, and in each loop() of the finish. It is true if this part ends the connection
    // itself, within the time that it was first given.
    virtual bool leave(uint32_t) { return false; }

    virtual void take(const rungmq_event &) {}

    virtual bool isSafeToSleep() const { return true; }

    DeviceBase &device_;
    Part *next_ = nullptr;
    // Changes with each joining.
    uint8_t term_ = 0;
    bool hasJoined_ = false;
};

} // namespace rungmq
