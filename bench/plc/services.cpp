#include "services.h"

#include "far_end.h"
#include "glue.h"
#include "system_calls.h"

#include <cstdio>
#include <netinet/in.h>
#include <unistd.h>

using namespace strucpp;

constexpr int PauseUs = 1000, MostScansToStart = 60000;

static MQTT_BROKER broker;
static MQTT_BROKER_USER user;
static MQTT_BRIDGE bridge;
static MQTT_BRIDGE_MAP mapping;

static void wire(IEC_STRING &pin, const std::string &text) { pin.set({text.data(), text.size()}); }

static void callServices() { broker(), user(), bridge(), mapping(); }

// Callgrind counts what runs under this name, in this thread.
extern "C" __attribute__((noipa)) void counted_services() { callServices(); }

static uint16_t freePort() {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    sockaddr *general = reinterpret_cast<sockaddr *>(&address);
    require(!bind(probe, general, size) && !getsockname(probe, general, &size), "no free port");
    close(probe);
    return ntohs(address.sin_port);
}

void measureServices(bool isBusy, int scans) {
    FarEnd office(FarEnd::Kind::Serving);
    MQTT_CLIENT client;
    std::vector<MQTT_PUB_DINT> values(100);
    broker.PORT.set(freePort());
    wire(user.USER, "display"), wire(user.PASSWORD, "correct horse");
    wire(user.READ_TOPICS, "line4/#"), wire(user.WRITE_TOPICS, "line4/+/set");
    wire(bridge.HOST, "127.0.0.1"), bridge.PORT.set(office.port());
    wire(mapping.FILTER, "line4/#"), wire(mapping.UPSTREAM_PREFIX, "leeds/");
    mapping.RETAIN_MODE.set(1);
    for (auto *pin :
         {&broker.ENABLE, &user.ENABLE, &bridge.ENABLE, &mapping.ENABLE, &client.ENABLE})
        pin->set(true);
    for (size_t i = 0; i < values.size(); i++)
        values[i].ENABLE.set(true), wire(values[i].TOPIC, "line4/count-" + std::to_string(i));

    int number = 0;
    const auto restOfScan = [&] {
        client();
        number += isBusy;
        for (auto &value : values)
            value.VALUE.set(number), value();
        office.serve();
        usleep(PauseUs);
    };
    for (int tries = 0; bridge.SENT.get() < int(values.size()); tries++) {
        require(tries < MostScansToStart, "the values never reached head office");
        callServices(), restOfScan();
    }
    const int sentBefore = bridge.SENT.get();
    long calls = 0;
    for (int i = 0; i < scans; i++) {
        systemCalls = {};
        counted_services();
        calls += systemCalls.count;
        restOfScan();
    }
    require(bridge.CONNECTED.get() && !broker.REFUSED.get(), "the bridge or the broker failed");
    printf("{\"calls\": %ld, \"messages\": %d}\n", calls, bridge.SENT.get() - sentBefore);
    fflush(stdout);
    _Exit(0);
}
