// A Sparkplug edge node: its metrics are reported when they change, and hosts may write to some.
//
//     rungmq::SparkplugNode<2> node(mqtt);
//     rungmq::Metric<float> level;
//     rungmq::Metric<bool> pump;
//
//     node.begin("Plant", "Tank7");                                // in setup()
//     node.add(level.named("Level").unit("m").deadband(0.01));
//     node.add(pump.named("Pump").boundTo(isPumping).writable());
//
//     node.setTime(utcMs());                                       // in loop()
//     level.set(readLevel());

#pragma once

#include "../config.h"
#include "../spool.h"
#include "role.h"

namespace rungmq {

class SparkplugNodeBase;
template <typename T> class Metric;

// A device behind a node, such as a drive on its bus. It is born and dies by itself.
class SparkplugDevice : public Member {
  public:
    // Says whether the node can reach it. It is online at first.
    Result setOnline(bool isOnline);

  private:
    friend class SparkplugNodeBase;

    uint16_t id_ = 0;
};

// A Metric of any type.
class MetricBase : public Member {
  public:
    // Has it reported even if it has not changed.
    Result trigger() { return note(rungmq_spb_node_trigger(node(), id_)); }

    // For the rest of rungmq.h.
    uint16_t id() const { return id_; }

  protected:
    friend class SparkplugNodeBase;
    using Obey = void (*)(MetricBase &, const rungmq_spb_value &);

    rungmq_spb_node *node() const;

    MetricBase *next_ = nullptr;
    Obey obey_ = nullptr;
    void *variable_ = nullptr;
    size_t size_ = 0;
    uint16_t id_ = 0;
};

// What a Metric is. It is an argument of SparkplugNode::add, and owns no text.
template <typename T> class Definition {
  public:
    // Gets a number, a bool or a C string. It may call anything but the device's loop() and end().
    using WriteHandler = void (*)(const T);

    // It is a metric of this device, and not of the node itself.
    Definition &of(const SparkplugDevice &device) { return device_ = &device, *this; }

    Definition &unit(Text unit) { return unit_ = unit, *this; }

    // Another type for the same variable: DATE_TIME for a uint64_t, or TEXT or UUID for text.
    Definition &as(rungmq_spb_type type) { return c_.type = type, *this; }

    // The device's loop() reads this global, in place of calls of set(), and what a host writes
    // goes into it.
    Definition &boundTo(T &variable) { return variable_ = &variable, *this; }

    // Hosts may write to it. Unless it is bound, see Metric::read.
    Definition &writable() { return c_.is_writable = true, *this; }

    // The same, and the handler gets each value, after any bound variable has.
    Definition &onWrite(WriteHandler handler) { return handler_ = handler, writable(); }

    // For Metric::read, what a host wrote is stale once it is older than this.
    Definition &maxAge(uint32_t ms) { return c_.max_age_ms = ms, *this; }

    // These four are as for a Poller's outputs. By default each change is reported, and only that.
    Definition &deadband(Value<T> width) { return deadband_ = width, tuned(); }
    Definition &every(uint32_t ms) { return periodMs_ = ms, tuned(); }
    Definition &onlyEvery(uint32_t ms) { return onChange_ = false, every(ms); }
    Definition &minGap(uint32_t ms) { return minGapMs_ = ms, tuned(); }

  private:
    friend class Metric<T>;
    friend class SparkplugNodeBase;

    Definition(Metric<T> &metric, Text name) : metric_(metric), name_(name) {
        rungmq_spb_definition_init(&c_, sizeof c_, "", sparkplugType<T>());
        c_.capacity = Kind<T>::textCapacity;
    }

    // Only a sketch that comes here links the arithmetic of deadbands.
    Definition &tuned() { return retune_ = rungmq_spb_node_retune, *this; }

    rungmq_result addTo(rungmq_spb_node *node, uint16_t &id) {
        c_.name = name_.data(), c_.unit = unit_.data();
        rungmq_result result = rungmq_spb_node_add(node, &c_, &id);
        if (result == RUNGMQ_OK && retune_) {
            result = retune_(node, id, onChange_, deadband_.data(), periodMs_, minGapMs_);
            if (result != RUNGMQ_OK)
                rungmq_spb_node_remove(node, id);
        }
        return result;
    }

    Metric<T> &metric_;
    Text name_, unit_;
    Value<T> deadband_;
    const SparkplugDevice *device_ = nullptr;
    T *variable_ = nullptr;
    WriteHandler handler_ = nullptr;
    decltype(&rungmq_spb_node_retune) retune_ = nullptr;
    uint32_t periodMs_ = 0, minGapMs_ = 0;
    bool onChange_ = true;
    rungmq_spb_definition c_ = {};
};

// A bool, an integer, a float or a char array that a node reports. Make it a global.
template <typename T> class Metric : public MetricBase {
  public:
    // Slashes in the name make folders.
    Definition<T> named(Text name) { return Definition<T>(*this, name); }

    // A sketch may call it in every loop(). Until the first, the metric is null.
    Result set(Value<T> value) {
        auto set = [&] { return rungmq_spb_node_set(node(), id_, value.data(), value.size()); };
        return note(inRam(set, value));
    }

    // With a quality, and perhaps with when it was taken. A value of {} is null.
    Result set(Value<T> value, rungmq_spb_quality quality, uint64_t utcMs = 0) {
        auto set = [&] {
            rungmq_spb_value sample;
            const rungmq_result result =
                rungmq_spb_value_init(&sample, sparkplugType<T>(), value.data(), value.size());
            return result ? result
                          : rungmq_spb_node_set_sample(node(), id_, &sample, quality, utcMs);
        };
        return note(inRam(set, value));
    }

    // Sets the variable to what a host last wrote, or with nothing leaves it alone. The metric
    // keeps its own value until set(). The state has is_valid, is_new, is_stale and more.
    rungmq_binding_state read(T &variable) {
        rungmq_binding_state state = {};
        rungmq_spb_node_command(node(), id_, millis(), &variable, sizeof variable, &state,
                                sizeof state);
        return state;
    }

  private:
    friend class SparkplugNodeBase;

    static void obey(MetricBase &base, const rungmq_spb_value &value) {
        Metric &metric = static_cast<Metric &>(base);
        T own;
        T &variable = metric.variable_ ? *static_cast<T *>(metric.variable_) : own;
        if (!metric.note(rungmq_spb_value_get(&value, value.type, &variable, sizeof variable)))
            return;
        // The host gets an answer even if the sketch keeps the old value.
        metric.trigger();
        if (metric.handler_)
            metric.handler_(variable);
    }

    typename Definition<T>::WriteHandler handler_ = nullptr;
};

// A SparkplugNode of any capacities. The device's loop() drives it, and its finish() publishes the
// node's death. The Will is the node's, so the device can have no status topic.
class SparkplugNodeBase : public SparkplugRole {
  public:
    // These two come before begin(). A sketch that saves status().next_bd_seq gives it back here.
    SparkplugNodeBase &firstBdSeq(uint8_t bdSeq) { return config_.bd_seq = bdSeq, *this; }
    SparkplugNodeBase &withoutAliases() { return config_.uses_aliases = false, *this; }

    // Call it between the device's begin() and its first loop(). It takes two of the Filters.
    Result begin(Text group, Text node) { return joinAs(group, config_.group, node, config_.node); }

    // The node is born only while this host is online, and waits that long for it at each broker.
    // Call it before the first loop(). It takes one of the Filters.
    Result followHost(Text hostId, uint32_t waitMs = 10000) {
        return run([&] { return rungmq_spb_node_follow(node_, hostId.data(), waitMs, false); },
                   hostId);
    }

    // The time of day, in milliseconds since 1970, UTC. Until it has one the node is not born. A
    // time before 2020 is refused, so a sketch may pass on its clock before that has been set.
    Result setTime(uint64_t utcMs) {
        return hasJoined() ? rungmq_spb_node_set_time(node_, utcMs, millis()) : NotBegun;
    }

    Result add(SparkplugDevice &device, Text id) {
        auto add = [&] { return rungmq_spb_node_add_device(node_, id.data(), &device.id_); };
        return enrol(device, add, id);
    }

    template <typename T> Result add(Definition<T> it) {
        Metric<T> &metric = it.metric_;
        auto add = [&]() -> rungmq_result {
            if (it.device_ && !owns(*it.device_))
                return RUNGMQ_ERROR_NOT_FOUND;
            it.c_.device = it.device_ ? it.device_->id_ : RUNGMQ_SPB_NO_DEVICE;
            return it.addTo(node_, metric.id_);
        };
        const Result result = enrol(metric, add, it.name_, it.unit_, it.deadband_);
        if (result) {
            metric.variable_ = it.variable_, metric.size_ = sizeof(T);
            metric.handler_ = it.handler_, metric.obey_ = Metric<T>::obey;
            if (it.variable_ || it.handler_)
                metric.next_ = metrics_, metrics_ = &metric;
        }
        return result;
    }

    // Has all the births sent again.
    Result rebirth() { return note(hasJoined() ? rungmq_spb_node_rebirth(node_) : NotBegun); }

    bool isOnline() const { return status().phase == RUNGMQ_SPB_NODE_PHASE_ONLINE; }

    rungmq_spb_node_state status() const {
        rungmq_spb_node_state state = {};
        rungmq_spb_node_status(handle(), &state, sizeof state);
        return state;
    }

    // Prints how the node stands, and so why it is not born.
    void printStatus(Print &out) const {
        const rungmq_spb_node_state now = status();
        out.print(F("Sparkplug: "));
        out.println(hasJoined() ? describe(now.phase) : Result(NotBegun).text());
        printTrouble(out, now.error, now.flaw);
    }

    // For the rest of rungmq.h, such as arrays and Templates. It is null before begin().
    rungmq_spb_node *handle() const { return hasJoined() ? node_ : nullptr; }

  protected:
    SparkplugNodeBase(DeviceBase &device, rungmq_spb_node_limits limits) : SparkplugRole(device) {
        rungmq_spb_node_config_init(&config_, sizeof config_, nullptr, nullptr);
        config_.limits = limits;
    }
    ~SparkplugNodeBase() = default;

    rungmq_result make(void *memory, size_t size) {
        metrics_ = nullptr, spool_ = nullptr;
        return rungmq_spb_node_init(&node_, memory, size, client(), &config_, nullptr);
    }

  private:
    friend class SparkplugHistory;

    void poll() override {
        for (MetricBase *it = metrics_; it; it = it->next_) {
            if (it->variable_)
                note(rungmq_spb_node_set(node_, it->id_, it->variable_, it->size_));
        }
        rungmq_spb_node_poll(node_, millis());
    }

    void beginToLeave(uint32_t timeoutMs) override {
        rungmq_spb_node_finish(node_, timeoutMs, millis());
    }

    void take(const rungmq_event &event) override {
        rungmq_spb_node_take_with(node_, &event, millis(), onCommand, this);
    }

    bool isSafeToSleep() const override { return !spool_ || spool_->hasStoredAll(); }

    static void onCommand(void *node, rungmq_spb_node *, uint16_t id,
                          const rungmq_spb_value *value) {
        for (MetricBase *it = static_cast<SparkplugNodeBase *>(node)->metrics_; it;
             it = it->next_) {
            if (it->id_ == id)
                return it->obey_(*it, *value);
        }
    }

    rungmq_spb_node_config config_ = {};
    rungmq_spb_node *node_ = nullptr;
    // Those with a variable or a handler.
    MetricBase *metrics_ = nullptr;
    // That of its history.
    const SpoolBase *spool_ = nullptr;
};

inline Result SparkplugDevice::setOnline(bool isOnline) {
    return note(rungmq_spb_node_set_online(handleOf<SparkplugNodeBase>(), id_, isOnline));
}

inline rungmq_spb_node *MetricBase::node() const { return handleOf<SparkplugNodeBase>(); }

// A node and all its memory. Make it a global.
//
// Count         How many metrics and devices there can be.
// Bytes         Shared by the ids, names and units, and up to four copies of each value.
// PayloadBytes  The longest birth: 128 bytes and the ids, and for each metric of one device 50
//               bytes, its name, its unit with 16 more, and its value. The QueueBytes of the Device
//               must hold the birth as it is sent, which is shorter.
template <uint32_t Count, uint32_t Bytes = 64 + Count *megaOr(48, 128),
          uint32_t PayloadBytes = 160 + Count *megaOr(72, 112)>
class SparkplugNode final : public SparkplugNodeBase {
    static constexpr uint64_t Size =
        RUNGMQ_SPB_NODE_SIZE(uint64_t(Bytes), uint64_t(PayloadBytes), uint64_t(Count));

    static_assert(Count >= 1 && Count <= 65532, "Count must be 1 to 65,532.");
    static_assert(fitsInRam(Size), "This SparkplugNode cannot fit the RAM. Lower its capacities.");

  public:
    explicit SparkplugNode(DeviceBase &device)
        : SparkplugNodeBase(device, {Bytes, PayloadBytes, Count, megaOr(4, 32)}) {}

  private:
    rungmq_result reset() override { return make(memory_, sizeof memory_); }

    uint8_t memory_[fitsInRam(Size) ? Size : 1];
};

} // namespace rungmq
