// The part of a v4 program's shared object that the runtime brings. `layout.h` lists the program's
// tasks and variables.

#include "program.h"

#include "generated.hpp"

namespace {

strucpp::Configuration_CONFIG0 configuration;

struct Access {
    template <typename T> static std::string read(const strucpp::IECVar<T> &place) {
        return number_text(place.get());
    }

    template <typename T>
    static void write(strucpp::IECVar<T> &place, const std::string &text, bool force) {
        force ? place.force(text_number<T>(text)) : place.set(text_number<T>(text));
    }

    static std::string read(const strucpp::IEC_STRING &place) {
        return std::string(place.c_str(), place.length());
    }

    static void write(strucpp::IEC_STRING &place, const std::string &text, bool force) {
        const strucpp::IEC_STRING::value_type value(text.data(), text.size());
        force ? place.force(value) : place.set(value);
    }
};

} // namespace

#define TASK(number, type) program->tasks.push_back([] { configuration.INSTANCE##number.run(); });
#define VARIABLE(task, name, path)                                                                 \
    program->variables.push_back(variable<Access>(task, name, configuration.INSTANCE##task.path));

extern "C" void describe_program(Program *program) {
    program->set_time = [](int64_t ns) { strucpp::__CURRENT_TIME_NS = ns; };
#include "layout.h"
}
