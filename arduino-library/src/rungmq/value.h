// The types that the core reads and writes as text: bool, integers, floats and char arrays.

#pragma once

#include "text.h"

namespace rungmq {

// Names the rungmq_kind of a type, and has no members for a type without one.
template <typename T> struct Kind {};

template <rungmq_kind K> struct NumberKind {
    using Number = void;
    static constexpr rungmq_kind kind = K;
    static constexpr size_t textCapacity = 0;
};

// The widths of `int`, `long` and `double` differ between boards.
template <typename T>
using SignedKind = NumberKind<sizeof(T) == 1   ? RUNGMQ_KIND_I8
                              : sizeof(T) == 2 ? RUNGMQ_KIND_I16
                              : sizeof(T) == 4 ? RUNGMQ_KIND_I32
                                               : RUNGMQ_KIND_I64>;
template <typename T>
using UnsignedKind = NumberKind<sizeof(T) == 1   ? RUNGMQ_KIND_U8
                                : sizeof(T) == 2 ? RUNGMQ_KIND_U16
                                : sizeof(T) == 4 ? RUNGMQ_KIND_U32
                                                 : RUNGMQ_KIND_U64>;
template <typename T>
using FloatKind = NumberKind<sizeof(T) == 4 ? RUNGMQ_KIND_F32 : RUNGMQ_KIND_F64>;

template <> struct Kind<bool> : NumberKind<RUNGMQ_KIND_BOOL> {};
template <> struct Kind<signed char> : SignedKind<signed char> {};
template <> struct Kind<short> : SignedKind<short> {};
template <> struct Kind<int> : SignedKind<int> {};
template <> struct Kind<long> : SignedKind<long> {};
template <> struct Kind<long long> : SignedKind<long long> {};
template <> struct Kind<unsigned char> : UnsignedKind<unsigned char> {};
template <> struct Kind<unsigned short> : UnsignedKind<unsigned short> {};
template <> struct Kind<unsigned> : UnsignedKind<unsigned> {};
template <> struct Kind<unsigned long> : UnsignedKind<unsigned long> {};
template <> struct Kind<unsigned long long> : UnsignedKind<unsigned long long> {};
template <> struct Kind<float> : FloatKind<float> {};
template <> struct Kind<double> : FloatKind<double> {};

template <size_t N> struct Kind<char[N]> {
    static constexpr rungmq_kind kind = RUNGMQ_KIND_TEXT;
    static constexpr size_t textCapacity = N - 1;
};

// A T as an argument, or none. It has the members of a Text, which is what a char array gets.
template <typename T> class Value {
  public:
    Value() : number_(), isSet_(false) {}
    Value(T number) : number_(number), isSet_(true) {}

    const void *data() const { return isSet_ ? &number_ : nullptr; }
    size_t size() const { return sizeof number_; }
    size_t copySize() const { return 0; }
    char *moveTo(char *room) { return room; }

  private:
    T number_;
    bool isSet_;
};

template <size_t N> class Value<char[N]> : public Text {
  public:
    using Text::Text;
    Value() = default;
};

} // namespace rungmq
