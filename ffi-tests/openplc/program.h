// What the runner sees of a compiled PLC program: its tasks, and its variables as a debugger would.

#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <vector>

struct Variable {
    int task;
    const char *name;
    void *place;
    // Numbers are decimal, and a TIME is in nanoseconds.
    std::string (*read)(void *place);
    void (*write)(void *place, const std::string &text, bool force);
};

struct Program {
    // For the calling thread's next scan.
    void (*set_time)(int64_t ns);
    std::vector<void (*)()> tasks;
    std::vector<Variable> variables;
};

// Each kind of runtime has its own way.
Program start_program();
void stop_program();

template <typename T> std::string number_text(T number) {
    if (std::is_integral<T>::value)
        return std::to_string(static_cast<long long>(number));
    char text[32];
    snprintf(text, sizeof text, "%.*g", sizeof(T) == 4 ? 7 : 15, static_cast<double>(number));
    return text;
}

template <typename T> T text_number(const std::string &text) {
    return std::is_integral<T>::value ? static_cast<T>(std::stoll(text))
                                      : static_cast<T>(std::stod(text));
}

// `Access` has a `read` and a `write` for each of a compiler's types.
template <typename Access, typename T> Variable variable(int task, const char *name, T &place) {
    return {task, name, &place, [](void *at) { return Access::read(*static_cast<T *>(at)); },
            [](void *at, const std::string &text, bool force) {
                Access::write(*static_cast<T *>(at), text, force);
            }};
}
