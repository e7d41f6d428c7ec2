// Scans a PLC program, each task in its own thread, and answers each line of its input with one
// line:
//
//     start, stop             the PLC
//     get NAME                a variable
//     set NAME TEXT           a variable, between two scans
//     force NAME TEXT         a variable, for good
//     watch NAME              counts from now on the scans after which a variable is 1
//     seen NAME               that count
//     scans COUNT             waits until every task has done that many more
//     allocations             how many there were in scans, and how many outside them

#include "allocations.h"
#include "program.h"

#include <atomic>
#include <chrono>
#include <iostream>
#include <list>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <unistd.h>

namespace {

const std::chrono::milliseconds INTERVAL(2);

Program program;

// Tasks share nothing here, or ThreadSanitizer would take that for the library's ordering.
class Task {
  public:
    std::mutex between_scans;
    std::map<const Variable *, long> watched;
    std::atomic<long> scans{0};

    explicit Task(void (*scan)()) : thread([this, scan] { repeat(scan); }) {}

    ~Task() {
        is_stopping = true;
        thread.join();
    }

  private:
    std::atomic<bool> is_stopping{false};
    std::thread thread;

    void repeat(void (*scan)()) {
        const auto start = std::chrono::steady_clock::now();
        for (; !is_stopping; std::this_thread::sleep_for(INTERVAL)) {
            const std::chrono::nanoseconds now = std::chrono::steady_clock::now() - start;
            std::lock_guard<std::mutex> lock(between_scans);
            program.set_time(now.count());
            is_scanning = true;
            scan();
            is_scanning = false;
            for (auto &entry : watched)
                entry.second += entry.first->read(entry.first->place) == "1";
            scans.fetch_add(1, std::memory_order_relaxed);
        }
    }
};

std::list<Task> tasks;

void start() {
    program = start_program();
    for (auto scan : program.tasks)
        tasks.emplace_back(scan);
}

void stop() {
    tasks.clear();
    program = Program();
    stop_program();
}

void wait_for_scans(long count) {
    for (Task &task : tasks)
        for (long end = task.scans + count; task.scans < end;)
            std::this_thread::sleep_for(INTERVAL);
}

std::string take_word(std::string &line) {
    const std::string word = line.substr(0, line.find(' '));
    line.erase(0, word.size() + 1);
    return word;
}

std::string debug(const std::string &order, const std::string &name, const std::string &text) {
    for (const Variable &variable : program.variables) {
        if (name != variable.name)
            continue;
        Task &task = *std::next(tasks.begin(), variable.task);
        std::lock_guard<std::mutex> lock(task.between_scans);
        if (order == "set" || order == "force")
            variable.write(variable.place, text, order == "force");
        else if (order == "watch")
            task.watched[&variable] = 0;
        else if (order == "seen")
            return std::to_string(task.watched.at(&variable));
        else if (order != "get")
            break;
        return variable.read(variable.place);
    }
    throw std::invalid_argument("cannot " + order + " " + name);
}

std::string obey(std::string line) {
    const std::string order = take_word(line), name = take_word(line);
    if (order == "start")
        start();
    else if (order == "stop")
        stop();
    else if (order == "scans")
        wait_for_scans(std::stol(name));
    else if (order == "allocations")
        return std::to_string(allocations_in_scans) + " " + std::to_string(other_allocations);
    else
        return debug(order, name, line);
    return "";
}

} // namespace

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        // Each order has this long, so that a deadlock fails its test and a slow machine does not.
        alarm(300);
        std::cout << obey(line) << std::endl;
    }
    stop();
}
