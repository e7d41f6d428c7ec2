// A program that takes the orders of subjects.py on its standard input, and carries each out
// through one interface. That file says what they mean.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A time of day, for Sparkplug.
constexpr uint64_t UtcMs = 1800000000000;

struct Order {
    std::vector<std::string> words;

    bool is(const char *verb) const { return words[0] == verb; }
    const char *text(size_t place) const { return words.at(place).c_str(); }
    size_t size(size_t place) const { return words.at(place).size(); }
    double number(size_t place) const { return std::stod(words.at(place)); }
};

// Each interface has its own. It is false for an order that it does not know.
bool obey(const Order &order);

void answer(double number);
void require(bool holds, const char *what);

// Callgrind counts what runs under this name, and all of any other thread.
extern "C" void counted(void (*work)(void *), void *context);

template <typename Work> void count(Work work) {
    counted([](void *it) { (*static_cast<Work *>(it))(); }, &work);
}
