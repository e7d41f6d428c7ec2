// What OpenPLC v3's runtime gives a program that is linked into it. `layout.h` lists the program's
// tasks and variables.

#include "program.h"

// matiec has a `tm` of its own, which clashes with that of the standard headers.
#define tm matiec_tm
#include "iec_std_lib.h"

#include "POUS.h"

void config_init__();
void config_run__(unsigned long tick);

TIME __CURRENT_TIME;

// The stock TCP blocks are compiled into every program, and none here has one.
int connect_to_tcp_server(uint8_t *, uint16_t, int) { abort(); }
int send_tcp_message(uint8_t *, size_t, int) { abort(); }
int receive_tcp_message(uint8_t *, size_t, int) { abort(); }
int close_tcp_connection(int) { abort(); }

#define __LOCATED_VAR(type, name, ...) type image##name, *name = &image##name;
#include "LOCATED_VARIABLES.h"

#define TASK(number, type) extern type RES0__INSTANCE##number;
#define VARIABLE(task, name, path)
#include "layout.h"
#undef TASK
#undef VARIABLE

namespace {

const int64_t SECOND = 1000000000;

TIME time_of(int64_t ns) { return {int32_t(ns / SECOND), int32_t(ns % SECOND)}; }

struct Access {
    template <typename T> static std::string read(const T &place) { return show(place.value); }

    template <typename T> static void write(T &place, const std::string &text, bool force) {
        parse(place.value, text);
        if (force)
            place.flags |= __IEC_FORCE_FLAG;
    }

    template <typename T> static std::string show(T number) { return number_text(number); }
    template <typename T> static std::string show(T *located) { return show(*located); }
    static std::string show(TIME time) { return show(time.tv_sec * SECOND + time.tv_nsec); }
    static std::string show(STRING text) { return std::string(text.body, text.body + text.len); }

    template <typename T> static void parse(T &number, const std::string &text) {
        number = text_number<T>(text);
    }
    template <typename T> static void parse(T *located, const std::string &text) {
        parse(*located, text);
    }
    static void parse(TIME &time, const std::string &text) { time = time_of(std::stoll(text)); }
    static void parse(STRING &place, const std::string &text) {
        place.len = __strlen_t(text.copy(reinterpret_cast<char *>(place.body), STR_MAX_LEN));
    }
};

// One thread runs all tasks.
void scan() {
    static unsigned long tick;
    config_run__(tick++);
}

} // namespace

#define TASK(number, type)
#define VARIABLE(task, name, path)                                                                 \
    program.variables.push_back(variable<Access>(0, name, RES0__INSTANCE##task.path));

Program start_program() {
    config_init__();
    Program program;
    program.set_time = [](int64_t ns) { __CURRENT_TIME = time_of(ns); };
    program.tasks.push_back(scan);
#include "layout.h"
    return program;
}

// The runtime tells a program nothing, and exits.
void stop_program() {}
