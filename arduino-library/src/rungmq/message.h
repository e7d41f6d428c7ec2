// What a handler is given. It is valid until the handler returns, whatever that calls.

#pragma once

#include "result.h"
#include "value.h"

namespace rungmq {

class Message {
  public:
    explicit Message(const rungmq_notice &notice) : notice_(notice) {}

    // Both end in a NUL.
    const char *topic() const { return notice_.topic; }
    const char *payload() const { return notice_.payload; }

    // The bytes of the payload, which may hold NULs of its own.
    size_t size() const { return notice_.kind == RUNGMQ_NOTICE_MESSAGE ? notice_.payload_len : 0; }

    // Whether the broker had kept it, so that it may be old.
    bool isRetained() const { return notice_.message && notice_.message->retain; }

    // Whether the payload is exactly this text.
    bool is(Text text) const {
        auto differs = [&] { return text.size() != size() || strcmp(text.data(), payload()); };
        return text.data() && inRam(differs, text) == 0;
    }

    // Reads the payload, or the JSON at `path`, into a bool, a number or a char array. If it is no
    // such value, the variable is left alone and the result says why.
    template <typename T> Result parse(T &variable, Text path = Text()) const {
        auto call = [&] {
            return rungmq_value_parse(payload(), size(), path.data(), false, Kind<T>::kind,
                                      &variable, sizeof variable);
        };
        return inRam(call, path);
    }

    // The rest, such as its QoS and its properties.
    const rungmq_notice &notice() const { return notice_; }

  private:
    const rungmq_notice &notice_;
};

// The end of a request. Without an answer it is empty, and notice().kind says why.
class Response : public Message {
  public:
    using Message::Message;

    bool hasArrived() const { return notice().kind == RUNGMQ_NOTICE_MESSAGE; }
};

} // namespace rungmq
