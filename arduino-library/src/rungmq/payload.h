// Payloads: any bytes as an argument, a number as text, and two ways to build some in pieces.

#pragma once

#include "message.h"
#include "result.h"
#include "value.h"

namespace rungmq {

// A payload to print() into. One that has overflowed is refused whole, and never cut.
template <size_t Capacity> class Draft : public Print {
    static_assert(Capacity > 0, "A Draft needs room for at least one byte.");

  public:
    using Print::write;

    size_t write(uint8_t byte) override { return write(&byte, 1); }

    size_t write(const uint8_t *bytes, size_t size) override {
        hasOverflowed_ |= size > Capacity - size_;
        if (hasOverflowed_)
            return 0;
        memcpy(bytes_ + size_, bytes, size);
        size_ += size;
        return size;
    }

    void clear() { size_ = 0, hasOverflowed_ = false; }

    const uint8_t *data() const { return bytes_; }
    size_t size() const { return size_; }
    Result result() const { return hasOverflowed_ ? Result(RUNGMQ_ERROR_TOO_LARGE) : Result(); }

  private:
    uint8_t bytes_[Capacity];
    size_t size_ = 0;
    bool hasOverflowed_ = false;
};

// A JSON object of up to `Capacity` bytes. One that lacks a value because add() failed is refused.
template <size_t Capacity> class Json {
    static_assert(Capacity >= 2, "A Json needs room for at least its two braces.");

  public:
    Json() { clear(); }

    // `path` is a key, or keys joined by dots for objects within objects.
    template <typename T, typename = typename Kind<T>::Number> Json &add(Text path, T number) {
        return add(path, Kind<T>::kind, Value<T>(number));
    }

    Json &add(Text path, Text text) { return add(path, RUNGMQ_KIND_TEXT, text); }

    void clear() { text_[0] = '{', text_[1] = '}', text_[2] = '\0', result_ = Result(); }

    const char *c_str() const { return text_; }
    Result result() const { return result_; }

  private:
    template <typename V> Json &add(Text path, rungmq_kind kind, V value) {
        auto call = [&] {
            if (IsLarge)
                return rungmq_json_add_with(text_, sizeof text_, outline_, sizeof outline_,
                                            path.data(), kind, value.data(), value.size());
            return rungmq_json_add(text_, sizeof text_, path.data(), kind, value.data(),
                                   value.size());
        };
        if (result_)
            result_ = inRam(call, path, value);
        return *this;
    }

    // A small object is soon read again for each value, and saves the RAM of an outline.
    static constexpr bool IsLarge = Capacity > 256;

    char text_[Capacity + 1];
    uint8_t outline_[IsLarge ? RUNGMQ_JSON_OUTLINE_SIZE(Capacity) : 1];
    Result result_;
};

// A bool, or a number in the fewest digits that read back the same. A float must be finite.
class Digits {
  public:
    template <typename T> explicit Digits(T number) {
        text_[0] = '\0';
        result_ = rungmq_value_print(text_, sizeof text_, Kind<T>::kind, &number, sizeof number);
    }

    const char *c_str() const { return text_; }
    Result result() const { return result_; }

  private:
    char text_[26];
    Result result_;
};

// An argument that may be any text, bytes with a length, a Message, a Draft, a Json or Digits. It
// owns nothing.
class Payload : private Text {
  public:
    Payload(const char *text) : Text(text) {}
    Payload(const __FlashStringHelper *text) : Text(text) {}
    Payload(const String &text) : Payload(text.c_str(), text.length()) {}
    Payload(const Message &message) : Payload(message.payload(), message.size()) {}

    Payload(const void *bytes, size_t size, Result result = Result())
        : Text(static_cast<const char *>(bytes)), size_(size), hasSize_(true), result_(result) {}

    template <size_t N>
    Payload(const Draft<N> &draft) : Payload(draft.data(), draft.size(), draft.result()) {}

    template <size_t N>
    Payload(const Json<N> &json) : Payload(json.c_str(), strlen(json.c_str()), json.result()) {}

    Payload(const Digits &it) : Payload(it.c_str(), strlen(it.c_str()), it.result()) {}

    using Text::data;
    size_t size() const { return hasSize_ ? size_ : Text::size(); }

    // Why it may not be sent, if it is incomplete.
    Result result() const { return result_; }

#ifdef __AVR__
    using Text::copySize;
    using Text::moveTo;
#endif

  private:
    size_t size_ = 0;
    bool hasSize_ = false;
    Result result_;
};

} // namespace rungmq
