// A PLC program of one MQTT_CLIENT and many value blocks, which times each of its scans.
//
//     plc pub|sub|mix|spb BLOCKS idle|changing|down|handshake SCANS PROFILE CORE
//     plc services idle|changing SCANS
//
// It prints JSON. PROFILE names certificates, for the handshake.

#include "far_end.h"
#include "glue.h"
#include "services.h"
#include "system_calls.h"

#include <algorithm>
#include <cstdio>
#include <sched.h>
#include <sys/resource.h>
#include <tuple>
#include <unistd.h>

using namespace strucpp;

constexpr int PauseUs = 1000, SettlingScans = 30, MostScansToStart = 20000;

static IEC_STRING::value_type text(const std::string &it) { return {it.data(), it.size()}; }

// What the plant reads in a scan. Each differs from the one before.
static int level(int scan, size_t block) { return int((scan * 37 + block * 101) % 9000) + 100; }
static std::string stateName(int scan) { return scan % 2 ? "running" : "waiting for material"; }

static void sense(IEC_BOOL &pin, int scan, size_t) { pin.set(scan % 2); }
static void sense(IEC_INT &pin, int scan, size_t block) { pin.set(level(scan, block)); }
static void sense(IEC_DINT &pin, int scan, size_t block) { pin.set(level(scan, block) * 1001); }
static void sense(IEC_STRING &pin, int scan, size_t) { pin.set(text(stateName(scan))); }
// Scaled from an analogue input, so that they need all their digits.
static void sense(IEC_REAL &pin, int scan, size_t block) { pin.set(level(scan, block) / 276.48f); }
static void sense(IEC_LREAL &pin, int scan, size_t block) { pin.set(level(scan, block) / 276.48); }

static std::string payload(const std::string &topic, int scan) {
    const std::string name = topic.substr(topic.rfind('/') + 1);
    const std::string digits = std::to_string(level(scan, 0));
    if (name == "valve" || name == "state")
        return name == "state" ? stateName(scan) : scan % 2 ? "true" : "false";
    return name == "speed" || name == "count" ? digits : digits + ".25";
}

// All the blocks of one type.
template <typename Block, bool Publishes> struct Bank {
    const char *name;
    std::vector<Block> blocks = {};

    void add(size_t number) {
        char topic[80];
        snprintf(topic, sizeof topic, "plant/hall-2/line-%zu/unit-%04zu/%s", number % 8, number,
                 name);
        blocks.emplace_back();
        blocks.back().ENABLE.set(true);
        blocks.back().TOPIC.set(text(topic));
    }

    void change(int scan) {
        for (size_t i = 0; Publishes && i < blocks.size(); i++)
            sense(blocks[i].VALUE, scan, i);
    }

    void call() {
        for (Block &block : blocks)
            block();
    }

    // The publishes concluded so far, or the values that came in this scan.
    void tally(long &sent, long &received, long &errors) {
        for (Block &block : blocks) {
            if constexpr (Publishes)
                sent += block.SENT.get();
            else
                received += block.NEW_VALUE.get();
            errors += block.ERROR.get();
        }
    }
};

static std::tuple banks{
    Bank<MQTT_PUB_REAL, true>{"level"},   Bank<MQTT_SUB_REAL, false>{"setpoint"},
    Bank<MQTT_PUB_BOOL, true>{"valve"},   Bank<MQTT_SUB_BOOL, false>{"valve"},
    Bank<MQTT_PUB_INT, true>{"speed"},    Bank<MQTT_SUB_INT, false>{"speed"},
    Bank<MQTT_PUB_DINT, true>{"count"},   Bank<MQTT_SUB_DINT, false>{"count"},
    Bank<MQTT_PUB_STRING, true>{"state"}, Bank<MQTT_SUB_STRING, false>{"state"},
    Bank<MQTT_PUB_LREAL, true>{"energy"}, Bank<MQTT_SUB_LREAL, false>{"limit"},
};
static MQTT_CLIENT client;
static SPB_NODE node;
static std::vector<SPB_METRIC_REAL> metrics;

template <typename Visit> static void forEachBank(Visit visit) {
    std::apply([&](auto &...bank) { (visit(bank), ...); }, banks);
}

static void scan() {
    client();
    forEachBank([](auto &bank) { bank.call(); });
    if (!metrics.empty())
        node();
    for (SPB_METRIC_REAL &metric : metrics)
        metric();
}

// Callgrind counts what runs under this name.
extern "C" __attribute__((noipa)) void counted_scan() { scan(); }

struct Figures {
    std::vector<uint64_t> own, socket, cpu;
    long calls = 0, switches = 0;

    void timeScan(void (*run)()) {
        rusage before, after;
        getrusage(RUSAGE_THREAD, &before);
        systemCalls = {};
        const uint64_t cpuStart = cpuNs(), start = wallNs();
        run();
        const uint64_t wall = wallNs() - start;
        cpu.push_back(cpuNs() - cpuStart);
        getrusage(RUSAGE_THREAD, &after);
        calls += systemCalls.count;
        switches += after.ru_nvcsw - before.ru_nvcsw;
        // A scan that lost its core shows the machine's load. Its CPU time still counts.
        if (after.ru_nivcsw == before.ru_nivcsw) {
            own.push_back(wall - systemCalls.ns);
            socket.push_back(systemCalls.ns);
        }
    }
};

static void printSpread(const char *name, std::vector<uint64_t> &ns) {
    std::sort(ns.begin(), ns.end());
    printf("\"%s\": [", name);
    if (!ns.empty())
        printf("%.1f, %.1f, %.1f", ns[ns.size() / 2] / 1e3, ns[ns.size() * 99 / 100] / 1e3,
               ns.back() / 1e3);
    printf("], ");
}

static void addMetrics(size_t count) {
    node.ENABLE.set(true), node.GROUP.set(text("plant")), node.NODE.set(text("hall-2"));
    metrics.resize(count);
    for (size_t number = 0; number < count; number++) {
        SPB_METRIC_REAL &metric = metrics[number];
        metric.ENABLE.set(true), metric.UNIT.set(text("%"));
        metric.NAME.set(text("line-4/unit-" + std::to_string(1000 + number) + "/level"));
    }
}

// Gives the number of subscriptions.
static size_t addBlocks(const std::string &kind, size_t count) {
    if (kind == "spb")
        return addMetrics(count), 2;
    size_t subscribers = 0;
    for (size_t number = 0; number < count; number++) {
        int place = kind == "mix" ? number % std::tuple_size_v<decltype(banks)> : kind == "sub";
        subscribers += place % 2;
        forEachBank([&](auto &bank) { place-- == 0 ? bank.add(number) : void(); });
    }
    return subscribers;
}

int main(int argc, char **argv) {
    if (argc == 4 && argv[1] == std::string("services"))
        measureServices(argv[2] == std::string("changing"), atoi(argv[3]));
    require(argc == 7,
            "usage: pub|sub|mix|spb BLOCKS idle|changing|down|handshake SCANS PROFILE CORE");
    const std::string load = argv[3];
    const bool isDown = load == "down", isStalled = load == "handshake";
    const size_t subscribers = addBlocks(argv[1], atoi(argv[2]));
    const int scans = atoi(argv[4]);

    using Kind = FarEnd::Kind;
    FarEnd broker(isDown ? Kind::Down : isStalled ? Kind::Silent : Kind::Serving);
    client.ENABLE.set(true);
    client.HOST.set(text("127.0.0.1"));
    client.PORT.set(broker.port());
    client.PROFILE.set(text(isStalled ? argv[5] : ""));

    // Only this thread moves; the library's stay where the program was started.
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(atoi(argv[6]), &cores);
    require(!sched_setaffinity(0, sizeof cores, &cores), "no such core");

    int number = 0;
    const auto betweenScans = [&](bool isChanging, bool pauses = true) {
        broker.serve();
        if (isChanging) {
            number++;
            if (metrics.empty())
                broker.feed([&](const std::string &topic) { return payload(topic, number); });
            for (size_t i = 0; i < metrics.size(); i++)
                sense(metrics[i].VALUE, number, i);
            forEachBank([&](auto &bank) { bank.change(number); });
        }
        if (pauses)
            usleep(PauseUs);
    };
    const auto isAsIntended = [&] {
        if (isDown || isStalled)
            return isDown ? client.ERROR.get() : broker.firstByte() == 0x16;
        return client.CONNECTED.get() && broker.subscriptions() == subscribers &&
               (metrics.empty() || metrics.back().ONLINE.get());
    };
    for (int tries = 0; !isAsIntended(); tries++) {
        require(tries < MostScansToStart, "the connection never reached its state");
        betweenScans(false), scan();
    }
    // Every block gets a first value, and then the load finds its level.
    for (int i = 0; i < 2 * SettlingScans; i++)
        betweenScans(i < SettlingScans / 2 || load != "idle"), scan();

    Figures figures;
    long sentBefore = node.PUBLISHED.get(), sent = 0, received = 0, errors = 0, ignored = 0;
    forEachBank([&](auto &bank) { bank.tally(sentBefore, ignored, errors); });
    for (int i = 0; i < scans; i++) {
        betweenScans(load != "idle");
        figures.timeScan(counted_scan);
        sent = node.PUBLISHED.get();
        forEachBank([&](auto &bank) { bank.tally(sent, received, errors); });
    }
    // Back to back, the caches and the branch predictor are still warm.
    Figures warm;
    for (int i = 0; i < scans; i++)
        betweenScans(load != "idle", false), warm.timeScan(scan);
    require(isAsIntended(), "the connection left its state");
    require(!errors || isDown, "a block had an error");

    printf("{");
    printSpread("own", figures.own);
    printSpread("warm", warm.own);
    printSpread("socket", figures.socket);
    printSpread("cpu", figures.cpu);
    printf("\"calls\": %.1f, \"messages\": %.1f, \"preempted\": %zu, \"switches\": %ld}\n",
           double(figures.calls) / scans, double(sent - sentBefore + received) / scans,
           figures.cpu.size() - figures.own.size(), figures.switches);
    // Nobody would answer while the blocks took their leave.
    fflush(stdout);
    _Exit(0);
}
