// Typed values out: a sketch sets each in every loop(), and it is published when it is due.
//
//     rungmq::Poller<1> poller(mqtt);
//     rungmq::Output<float> level;
//
//     poller.add(level.to("tank/level").deadband(0.5).every(60000));  // in setup()
//     level.set(readLevel());                                         // in loop()

#pragma once

#include "config.h"
#include "flags.h"
#include "part.h"
#include "value.h"

namespace rungmq {

class PollerBase;
template <typename T> class Output;

// Where an Output goes, and when. It is an argument of Poller::add, and owns no text.
template <typename T> class Schedule {
  public:
    // Publishes a JSON object with the value at this path. The default is plain text.
    Schedule &at(Text path) { return path_ = path, *this; }

    // A number has changed once it is further than this from the one last published.
    Schedule &deadband(Value<T> width) { return deadband_ = width, *this; }

    // Also publishes when this long has passed without a message.
    Schedule &every(uint32_t ms) { return c_.period_ms = ms, *this; }

    // Publishes by the period alone, and not on a change.
    Schedule &onlyEvery(uint32_t ms) { return c_.on_change = false, every(ms); }

    // The least time between two messages.
    Schedule &minGap(uint32_t ms) { return c_.min_gap_ms = ms, *this; }

    // A QoS, and perhaps Retain. The default is Qos1.
    Schedule &with(Flags flags) {
        const uint16_t qos = uint16_t(flags) & ~RUNGMQ_RETAIN;
        c_.qos = qos > 2 ? 0xFF : qos;
        c_.retain = uint16_t(flags) & RUNGMQ_RETAIN;
        return *this;
    }

  private:
    friend class Output<T>;
    friend class PollerBase;

    Schedule(Output<T> &output, Text topic) : output_(output), topic_(topic) {
        rungmq_output_init(&c_, sizeof c_, "", Kind<T>::kind);
        c_.text_capacity = Kind<T>::textCapacity;
    }

    Output<T> &output_;
    Text topic_;
    Text path_;
    Value<T> deadband_;
    rungmq_output c_ = {};
};

// A Poller of any capacities.
class PollerBase : public Part {
  public:
    // Call it after begin(), and once for each Output. Nothing is published until that is set.
    template <typename T> Result add(Schedule<T> schedule) {
        Output<T> &output = schedule.output_;
        auto add = [&] {
            schedule.c_.topic = schedule.topic_.data();
            schedule.c_.path = schedule.path_.data();
            schedule.c_.deadband = schedule.deadband_.data();
            return rungmq_poller_add(poller_, &schedule.c_, &output.id_);
        };
        const Result joined = join();
        return joined ? enrol(output, add, schedule.topic_, schedule.path_, schedule.deadband_)
                      : joined;
    }

    // For the rest of rungmq.h. It is null before the first add().
    rungmq_poller *handle() const { return hasJoined() ? poller_ : nullptr; }

  protected:
    using Part::Part;
    ~PollerBase() = default;

    rungmq_poller *poller_ = nullptr;

  private:
    void beforePoll() override { rungmq_poller_poll(poller_, client(), millis()); }
    rungmq_result flush() override { return rungmq_poller_flush(poller_, client(), millis()); }
};

// Room for `Count` outputs. Their topics, paths and up to three copies of each value share
// `Bytes`, and no payload is longer than `PayloadBytes`.
template <uint32_t Count, uint32_t Bytes = Count *megaOr(48, 128),
          uint32_t PayloadBytes = megaOr(48, 128)>
class Poller final : public PollerBase {
    static constexpr uint64_t Size =
        RUNGMQ_POLLER_SIZE(uint64_t(Bytes), uint64_t(PayloadBytes), uint64_t(Count));

    static_assert(Count >= 1 && Count <= 65534, "Count must be 1 to 65,534.");
    static_assert(Bytes >= 3ull * Count, "Bytes must hold a topic and two values for each output.");
    static_assert(PayloadBytes >= 1, "PayloadBytes must be at least 1.");
    static_assert(fitsInRam(Size), "This Poller cannot fit the RAM. Lower its capacities.");

  public:
    explicit Poller(DeviceBase &device) : PollerBase(device) {}

  private:
    rungmq_result reset() override {
        const rungmq_poller_limits limits = {Bytes, PayloadBytes, Count, megaOr(1, 4)};
        return rungmq_poller_init(&poller_, memory_, sizeof memory_, &limits, nullptr);
    }

    uint8_t memory_[fitsInRam(Size) ? Size : 1];
};

// A bool, an integer, a float or a char array that goes to a topic.
template <typename T> class Output : public Member {
  public:
    Schedule<T> to(Text topic) { return Schedule<T>(*this, topic); }

    // A float that is not finite is refused, and so is text that is too long.
    Result set(Value<T> value) {
        auto set = [&] { return rungmq_poller_set(poller(), id_, value.data(), value.size()); };
        return note(inRam(set, value));
    }

    // Has it published even if it has not changed.
    Result trigger() { return note(rungmq_poller_trigger(poller(), id_)); }

    rungmq_output_state state() const {
        rungmq_output_state state = {};
        rungmq_poller_state(poller(), id_, &state, sizeof state);
        return state;
    }

  private:
    friend class PollerBase;

    rungmq_poller *poller() const { return handleOf<PollerBase>(); }

    uint16_t id_ = 0;
};

} // namespace rungmq
