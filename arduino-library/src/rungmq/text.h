// Text in any of the forms that a sketch has it.

#pragma once

#include <Arduino.h>

#include "rungmq.h"

namespace rungmq {

// An argument that may be a C string, a String or F("..."). It owns nothing.
class Text {
  public:
    Text(const char *text = nullptr) : text_(text) {}
    Text(const String &text) : text_(text.c_str()) {}
#ifdef __AVR__
    Text(const __FlashStringHelper *text)
        : text_(reinterpret_cast<const char *>(text)), isInFlash_(text != nullptr) {}
#else
    Text(const __FlashStringHelper *text) : text_(reinterpret_cast<const char *>(text)) {}
#endif
    Text(decltype(nullptr)) : text_(nullptr) {}

    // Both are for use within inRam().
    const char *data() const { return text_; }
    size_t size() const { return text_ ? strlen(text_) : 0; }

#ifdef __AVR__
    size_t copySize() const { return isInFlash_ ? strlen_P(text_) + 1 : 0; }

    // Refers to a copy at `room` from now on, if it needs one, and returns the end of that.
    char *moveTo(char *room) {
        const size_t size = copySize();
        if (isInFlash_)
            *this = Text(static_cast<const char *>(memcpy_P(room, text_, size)));
        return room + size;
    }
#endif

  private:
    const char *text_;
#ifdef __AVR__
    bool isInFlash_ = false;
#endif
};

#ifdef __AVR__

// The most that the F() texts of one call may take of the stack.
constexpr size_t MaxFlashTextBytes = 512;

// Runs `call` while the texts are where the core can read them. An AVR's flash needs instructions
// of its own, so what is there is copied to the stack.
template <typename Call, typename... Texts> rungmq_result inRam(Call call, Texts &...texts) {
    uint32_t size = 0;
    const uint32_t sums[] = {size += texts.copySize()...};
    if (size > MaxFlashTextBytes)
        return RUNGMQ_ERROR_TOO_LARGE;
    char *room = static_cast<char *>(__builtin_alloca(size));
    const char *ends[] = {room = texts.moveTo(room)...};
    (void)sums, (void)ends;
    return call();
}

#else

template <typename Call, typename... Texts> rungmq_result inRam(Call call, Texts &...) {
    return call();
}

#endif

} // namespace rungmq
