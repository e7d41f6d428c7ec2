// Stands in for the types of STruC++, with as little as the glue and the runner use. Like an AVR,
// it has no C++ library.

#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

namespace strucpp {

template <typename T> class IECVar {
  public:
    IECVar(T initial = T()) : own(initial) {}
    T get() const { return is_forced ? forced : own; }
    void set(T value) { own = value; }
    void force(T value) { is_forced = true, forced = value; }

  private:
    T own, forced = T();
    bool is_forced = false;
};

// It has no `get()`: in STruC++ that is a copy, which the glue must not make.
class IEC_STRING {
  public:
    struct value_type {
        static constexpr size_t max_length = 254;
        char bytes[max_length + 1];
        size_t length;

        value_type(const char *text = "", size_t size = 0) : length(size) {
            if (size > max_length)
                abort();
            memcpy(bytes, text, size);
            bytes[size] = 0;
        }
    };

    const char *c_str() const { return (is_forced ? forced : own).bytes; }
    size_t length() const { return (is_forced ? forced : own).length; }
    void set(const value_type &value) { own = value; }
    void force(const value_type &value) { is_forced = true, forced = value; }

  private:
    value_type own, forced;
    bool is_forced = false;
};

using IEC_BOOL = IECVar<bool>;
using IEC_BYTE = IECVar<uint8_t>;
using IEC_WORD = IECVar<uint16_t>;
using IEC_USINT = IECVar<uint8_t>;
using IEC_UINT = IECVar<uint16_t>;
using IEC_ULINT = IECVar<uint64_t>;
using IEC_INT = IECVar<int16_t>;
using IEC_DINT = IECVar<int32_t>;
using IEC_REAL = IECVar<float>;
using IEC_LREAL = IECVar<double>;
using IEC_TIME = IECVar<int64_t>;

#ifdef STRUCPP_THREADED
inline thread_local int64_t __CURRENT_TIME_NS;
#endif

} // namespace strucpp
