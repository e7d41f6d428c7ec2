// A Sparkplug host application: it follows the nodes of a plant, and writes to their metrics.
//
//     rungmq::SparkplugHost<32> host(mqtt);
//     rungmq::Watch<float> level;
//
//     host.begin("Panel");                                // in setup()
//     host.add(level.named("Level").of("Plant", "Tank7"));
//
//     host.setTime(utcMs());                              // in loop()
//     if (level.read(metres)) show(metres);

#pragma once

#include "../config.h"
#include "role.h"

namespace rungmq {

class SparkplugHostBase;
template <typename T, size_t PathBytes> class Watch;

// How a watched metric stands. It is true if the variable has been given a good value.
struct Reading {
    // RUNGMQ_ERROR_NOT_FOUND while the metric is unknown or null, or RUNGMQ_ERROR_WRONG_TYPE.
    Result result;
    // Stale while its node or device is not online. The variable then gets the last value.
    rungmq_spb_quality quality;
    // Whether a value has come since the last read.
    bool isNew;
    // When the value was taken, in milliseconds since 1970, UTC.
    uint64_t utcMs;

    explicit operator bool() const { return result && quality == RUNGMQ_SPB_QUALITY_GOOD; }
};

// A Watch of any type.
class WatchBase : public Member {
  public:
    // The metric's number in the host's table, for the rest of rungmq.h; or 0.
    uint16_t id() const {
        const char *parts[4] = {path_};
        for (uint8_t i = 1; i < 4; i++)
            parts[i] = parts[i - 1] + strlen(parts[i - 1]) + 1;
        return rungmq_spb_host_find(host(), parts[0], parts[1], parts[2], parts[3]);
    }

  protected:
    friend class SparkplugHostBase;

    explicit WatchBase(char *path) : path_(path) {}

    rungmq_spb_host *host() const;

    // `seen` is the count of values at the last such call.
    Reading readInto(uint8_t type, void *variable, size_t size, uint32_t &seen) const {
        rungmq_spb_item item;
        if (rungmq_spb_host_item(host(), id(), &item, sizeof item) != RUNGMQ_OK)
            return seen = 0, Reading{RUNGMQ_ERROR_NOT_FOUND, RUNGMQ_SPB_QUALITY_STALE, false, 0};
        const Result result = rungmq_spb_value_get(&item.value, type, variable, size);
        const bool isNew = seen != item.updates;
        seen = item.updates;
        if (isNew && result.code() != RUNGMQ_ERROR_NOT_FOUND)
            note(result);
        return {result, rungmq_spb_quality(item.quality), isNew, item.timestamp_ms};
    }

    // The group, the node, the device and the name, each with a NUL.
    char *const path_;
    WatchBase *next_ = nullptr;
    void (*tell_)(WatchBase &) = nullptr;
};

// Which metric a Watch is of. It is an argument of SparkplugHost::add, and owns no text.
template <typename T, size_t PathBytes> class Target {
  public:
    // Gets a number, a bool or a C string. It may call anything but the device's loop() and end().
    using ValueHandler = void (*)(const T);

    // Without a device, it is a metric of the node itself.
    Target &of(Text group, Text node, Text device = nullptr) {
        return path_[0] = group, path_[1] = node, path_[2] = device, *this;
    }

    // The handler gets each good value, or of several in one message the last.
    Target &onValue(ValueHandler handler) { return handler_ = handler, *this; }

  private:
    friend class SparkplugHostBase;
    friend class Watch<T, PathBytes>;

    Target(Watch<T, PathBytes> &watch, Text name) : watch_(watch) { path_[3] = name; }

    Watch<T, PathBytes> &watch_;
    Text path_[4];
    ValueHandler handler_ = nullptr;
};

// A metric of some node, whose type must be T: a bool, an integer, a float or a char array. Its ids
// and its name share `PathBytes`. Make it a global.
template <typename T, size_t PathBytes = megaOr(40, 96)> class Watch : public WatchBase {
    static_assert(PathBytes >= 8, "PathBytes must be at least 8.");

  public:
    Watch() : WatchBase(text_) {}

    Target<T, PathBytes> named(Text name) { return Target<T, PathBytes>(*this, name); }

    // Sets the variable to the last value, or with none leaves it alone.
    Reading read(T &variable) {
        return readInto(sparkplugType<T>(), &variable, sizeof variable, seen_);
    }

    // It is refused unless the metric is online. Only its next value shows that the node obeyed.
    Result write(Value<T> value) {
        auto write = [&] {
            return rungmq_spb_host_write(host(), id(), sparkplugType<T>(), value.data(),
                                         value.size(), millis(), nullptr);
        };
        return note(inRam(write, value));
    }

  private:
    friend class SparkplugHostBase;

    static void tell(WatchBase &base) {
        Watch &watch = static_cast<Watch &>(base);
        T value;
        const Reading it = watch.readInto(sparkplugType<T>(), &value, sizeof value, watch.told_);
        if (it && it.isNew)
            watch.handler_(value);
    }

    typename Target<T, PathBytes>::ValueHandler handler_ = nullptr;
    uint32_t seen_ = 0, told_ = 0;
    char text_[PathBytes] = {};
};

// A SparkplugHost of any capacities. The device's loop() drives it, and its finish() publishes that
// the host is offline. The Will is the host's, so the device can have no status topic.
class SparkplugHostBase : public SparkplugRole {
  public:
    // It may use the device, but neither the host nor a Watch.
    using NoticeHandler = void (*)(const rungmq_spb_notice &);

    // Follows one group, or by default all. Call it between the device's begin() and its first
    // loop(). It takes two of the Filters, and MessageBytes must hold the largest birth.
    Result begin(Text hostId, Text group = nullptr) {
        return joinAs(hostId, config_.id, group, config_.group);
    }

    // As for a node. Until it has the time, the host keeps the device from connecting.
    Result setTime(uint64_t utcMs) {
        return hasJoined() ? rungmq_spb_host_set_time(host_, utcMs, millis()) : NotBegun;
    }

    // The metric's node is asked for its births, if it does not show itself.
    template <typename T, size_t PathBytes> Result add(Target<T, PathBytes> it) {
        Watch<T, PathBytes> &watch = it.watch_;
        auto add = [&] { return expect(watch, it.path_, PathBytes); };
        const Result result = enrol(watch, add, it.path_[0], it.path_[1], it.path_[2], it.path_[3]);
        if (result) {
            watch.seen_ = watch.told_ = 0;
            watch.handler_ = it.handler_, watch.tell_ = Watch<T, PathBytes>::tell;
            if (it.handler_)
                watch.next_ = watches_, watches_ = &watch;
        }
        return result;
    }

    // Gets every birth, death, value, gap and refusal, history included.
    void onNotice(NoticeHandler handler) { noticeHandler_ = handler; }

    bool isOnline() const { return status().phase == RUNGMQ_SPB_HOST_PHASE_ONLINE; }

    rungmq_spb_host_state status() const {
        rungmq_spb_host_state state = {};
        rungmq_spb_host_status(handle(), &state, sizeof state);
        return state;
    }

    void printStatus(Print &out) const {
        const rungmq_spb_host_state now = status();
        out.print(F("Sparkplug: "));
        out.println(hasJoined() ? describe(now.phase) : Result(NotBegun).text());
        printTrouble(out, now.error, now.flaw);
        out.print(F("  Nodes online: ")), out.println(now.nodes_online);
    }

    // For the rest of rungmq.h, such as listing the table. It is null before begin().
    rungmq_spb_host *handle() const { return hasJoined() ? host_ : nullptr; }

  protected:
    SparkplugHostBase(DeviceBase &device, rungmq_spb_host_limits limits) : SparkplugRole(device) {
        rungmq_spb_host_config_init(&config_, sizeof config_, nullptr);
        config_.limits = limits, config_.on_notice = pass, config_.context = this;
    }
    ~SparkplugHostBase() = default;

    rungmq_result make(void *memory, size_t size) {
        watches_ = nullptr;
        return rungmq_spb_host_init(&host_, memory, size, client(), &config_, nullptr);
    }

  private:
    rungmq_result expect(WatchBase &watch, const Text (&path)[4], size_t room) {
        if (!path[0].size() || !path[1].size() || !path[3].size())
            return RUNGMQ_ERROR_INVALID_NAME;
        if (path[0].size() + path[1].size() + path[2].size() + path[3].size() + 4 > room)
            return RUNGMQ_ERROR_TOO_LARGE;
        if (const rungmq_result refusal =
                rungmq_spb_host_expect(host_, path[0].data(), path[1].data(), nullptr))
            return refusal;
        char *next = watch.path_;
        for (const Text &part : path)
            next += strlen(strcpy(next, part.data() ? part.data() : "")) + 1;
        return RUNGMQ_OK;
    }

    void poll() override { rungmq_spb_host_poll(host_, millis()); }

    void beginToLeave(uint32_t timeoutMs) override {
        rungmq_spb_host_finish(host_, timeoutMs, millis());
    }

    void take(const rungmq_event &event) override {
        hasValues_ = false;
        rungmq_spb_host_take(host_, &event, millis());
        for (WatchBase *it = watches_; it && hasValues_; it = it->next_)
            it->tell_(*it);
    }

    static void pass(void *context, const rungmq_spb_notice *notice) {
        SparkplugHostBase &host = *static_cast<SparkplugHostBase *>(context);
        host.hasValues_ |= notice->kind == RUNGMQ_SPB_NOTICE_VALUE;
        if (host.noticeHandler_)
            host.noticeHandler_(*notice);
    }

    rungmq_spb_host_config config_ = {};
    rungmq_spb_host *host_ = nullptr;
    NoticeHandler noticeHandler_ = nullptr;
    // Those with a handler.
    WatchBase *watches_ = nullptr;
    bool hasValues_ = false;
};

inline rungmq_spb_host *WatchBase::host() const { return handleOf<SparkplugHostBase>(); }

// A host and all its memory. Make it a global.
//
// Items         How many nodes, devices and metrics it can know, watched or not.
// Bytes         Shared by their ids, names, properties and values.
// CommandBytes  The longest command with its topic.
template <uint32_t Items, uint32_t Bytes = Items *megaOr(32, 64),
          uint32_t CommandBytes = megaOr(96, 256)>
class SparkplugHost final : public SparkplugHostBase {
    static constexpr uint64_t Size =
        RUNGMQ_SPB_HOST_SIZE(uint64_t(Bytes), uint64_t(CommandBytes), uint64_t(Items));

    static_assert(Items >= 1 && Items <= 65534, "Items must be 1 to 65,534.");
    static_assert(fitsInRam(Size), "This SparkplugHost cannot fit the RAM. Lower its capacities.");

  public:
    explicit SparkplugHost(DeviceBase &device)
        : SparkplugHostBase(device, {Bytes, CommandBytes, Items}) {}

  private:
    rungmq_result reset() override { return make(memory_, sizeof memory_); }

    uint8_t memory_[fitsInRam(Size) ? Size : 1];
};

} // namespace rungmq
