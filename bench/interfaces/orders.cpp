#include "orders.h"

#include <cstdio>
#include <cstdlib>
#include <iostream>

void answer(double number) { printf("%.17g\n", number), fflush(stdout); }

void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        _Exit(1);
    }
}

__attribute__((noipa)) void counted(void (*work)(void *), void *context) { work(context); }

extern "C" __attribute__((noipa)) void take_count() { answer(0); }

int main() {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) {
        Order order;
        for (size_t start = 0, end = 0; end != line.npos; start = end + 1) {
            end = line.find('\t', start);
            order.words.push_back(line.substr(start, end - start));
        }
        order.is("count") ? take_count() : require(obey(order), "an unknown order");
    }
    // Nobody would answer while the interface took its leave.
    _Exit(0);
}
