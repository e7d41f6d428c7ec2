// Typed values in: each message on a topic is parsed, and a sketch reads the last good value.
//
//     rungmq::Bindings<1> bindings(mqtt);
//     rungmq::Input<bool> relay;
//
//     bindings.add(relay.from("pump/relay").fallback(false).maxAge(60000));  // in setup()
//     relay.read(isOn);                                                      // in loop()

#pragma once

#include "config.h"
#include "flags.h"
#include "part.h"
#include "value.h"

namespace rungmq {

class BindingsBase;
template <typename T> class Input;

// What an Input takes from a topic. It is an argument of Bindings::add, and owns no text.
template <typename T> class Binding {
  public:
    // Where the value is in JSON, such as "DS18B20.Temperature". The default is plain text.
    Binding &at(Text path) { return path_ = path, *this; }

    // What is read before the first value, and in place of a stale one.
    Binding &fallback(Value<T> value) { return fallback_ = value, *this; }

    // A value is stale once it is older than this. The default is never.
    Binding &maxAge(uint32_t ms) { return c_.max_age_ms = ms, *this; }

    // For a state. A command must not, or each reconnect would carry it out again.
    Binding &acceptRetained() { return c_.accepts_retained = true, *this; }

    // Makes "21,5" a number too.
    Binding &decimalComma() { return c_.decimal_comma = true, *this; }

    // The default is Qos1.
    Binding &with(Flags qos) { return c_.qos = uint16_t(qos) > 2 ? 0xFF : uint8_t(qos), *this; }

  private:
    friend class BindingsBase;
    friend class Input<T>;

    Binding(Input<T> &input, Text topic) : input_(input), topic_(topic) {
        rungmq_binding_init(&c_, sizeof c_, "", Kind<T>::kind);
        c_.text_capacity = Kind<T>::textCapacity;
    }

    Input<T> &input_;
    Text topic_;
    Text path_;
    Value<T> fallback_;
    rungmq_binding c_ = {};
};

// Bindings of any capacities.
class BindingsBase : public Part {
  public:
    // Subscribes, which takes one of the device's Filters for each topic. Call it after begin(),
    // and once for each Input.
    template <typename T> Result add(Binding<T> binding) {
        Input<T> &input = binding.input_;
        auto bind = [&] {
            binding.c_.topic = binding.topic_.data();
            binding.c_.path = binding.path_.data();
            binding.c_.fallback = binding.fallback_.data();
            return rungmq_bindings_bind(set_, client(), &binding.c_, &input.id_);
        };
        const Result joined = join();
        return joined ? enrol(input, bind, binding.topic_, binding.path_, binding.fallback_)
                      : joined;
    }

    // For the rest of rungmq.h. It is null before the first add().
    rungmq_bindings *handle() const { return hasJoined() ? set_ : nullptr; }

  protected:
    using Part::Part;
    ~BindingsBase() = default;

    rungmq_bindings *set_ = nullptr;

  private:
    void take(const rungmq_event &event) override { rungmq_bindings_take(set_, &event, millis()); }
};

// Room for `Count` inputs, whose topics, paths, fallbacks and values share `Bytes`.
template <uint32_t Count, uint32_t Bytes = Count *megaOr(48, 128)>
class Bindings final : public BindingsBase {
    static constexpr uint64_t Size = RUNGMQ_BINDINGS_SIZE(uint64_t(Count), uint64_t(Bytes));

    static_assert(Count >= 1 && Count <= 65534, "Count must be 1 to 65,534.");
    static_assert(Bytes >= 2ull * Count, "Bytes must hold a topic and a value for each input.");
    static_assert(fitsInRam(Size), "These Bindings cannot fit the RAM. Lower their capacities.");

  public:
    explicit Bindings(DeviceBase &device) : BindingsBase(device) {}

  private:
    rungmq_result reset() override {
        return rungmq_bindings_init(&set_, memory_, sizeof memory_, Count, Bytes, nullptr);
    }

    uint8_t memory_[fitsInRam(Size) ? Size : 1];
};

// A bool, an integer, a float or a char array that comes from a topic.
template <typename T> class Input : public Member {
  public:
    Binding<T> from(Text topic) { return Binding<T>(*this, topic); }

    // Sets the variable to the last good value, or to the fallback; with neither it is left alone.
    // The state has is_valid, is_new, is_stale, rejection, age_ms and more.
    rungmq_binding_state read(T &variable) {
        rungmq_binding_state state = {};
        rungmq_bindings_read(handleOf<BindingsBase>(), id_, millis(), &variable, sizeof variable,
                             &state, sizeof state);
        return state;
    }

  private:
    friend class BindingsBase;

    uint16_t id_ = 0;
};

} // namespace rungmq
