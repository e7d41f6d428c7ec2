// The W5x00 transport on a model of each chip, in virtual time.

#include <Ethernet.h>
#include <RungMQW5x00.h>

#include <random>

#include "rig.h"
#include "wiznet/wiznet.h"

using std::string;
using Answer = Peer::Answer;
using State = rungmq::W5x00Transport::State;

namespace {

const uint8_t mac[] = {2, 0, 0, 0, 0, 7};

int model;

struct Shield {
    static Shield *current;

    const uint64_t poweredAt = virtualMs;
    Broker broker;
    Lan lan{broker};
    Wiznet chip{model, lan};
    rungmq::W5x00Transport ethernet;
    rungmq::Device<1024> mqtt;

    uint64_t lastUsedAt = 0;
    int transfers = 0;
    bool hasBus = false;

    explicit Shield(const char *host = "broker.example") {
        current = this;
        ethernet.begin(mac);
        ACCEPTED(mqtt.begin(ethernet, host, "rig"));
    }

    rungmq_fault fault() {
        UNTIL(mqtt, mqtt.status().fault);
        return mqtt.status().fault;
    }

    void connect() { UNTIL(mqtt, mqtt.isConnected()); }
};

Shield *Shield::current;

} // namespace

SPIClass SPI;
EthernetClass Ethernet;

void pinMode(uint8_t, uint8_t) {}
void digitalWrite(uint8_t, uint8_t level) { Shield::current->chip.select(level == LOW); }

void SPIClass::begin() {}
void SPIClass::endTransaction() { Shield::current->hasBus = false; }

// The network stands still during a loop(), so a transport that waited for it would never return.
void SPIClass::beginTransaction(SPISettings) {
    Shield &shield = *Shield::current;
    CHECK(!shield.hasBus);
    shield.hasBus = true;
    if (shield.lastUsedAt != virtualMs) {
        shield.chip.advance(virtualMs - shield.poweredAt);
        shield.lastUsedAt = virtualMs;
        shield.transfers = 0;
    }
}

uint8_t SPIClass::transfer(uint8_t byte) {
    CHECK(Shield::current->hasBus && ++Shield::current->transfers < 30000);
    return Shield::current->chip.transfer(byte);
}

EthernetHardwareStatus EthernetClass::hardwareStatus() {
    return model == 5100 ? EthernetW5100 : model == 5200 ? EthernetW5200 : EthernetW5500;
}

IPAddress EthernetClass::dnsServerIP() { return {192, 168, 1, 1}; }

namespace {

void bytes_survive_the_ends_of_both_buffers() {
    Shield shield;
    ACCEPTED(shield.mqtt.on("in", [](const rungmq::Message &message) {
        ACCEPTED(Shield::current->mqtt.publish("out", message.payload(), rungmq::Qos1));
    }));
    shield.connect();
    EQUAL(shield.ethernet.localIP()[3], 77);
    EQUAL(shield.chip.openSockets(), 1);
    for (size_t i = 0; i < 40; i++) {
        string text;
        while (text.size() < 25 * i)
            text += std::to_string(text.size() + i);
        shield.broker.deliver("in", text);
        UNTIL(shield.mqtt, shield.broker.published.size() > i);
        CHECK(shield.broker.published[i].payload == text);
    }
    ACCEPTED(shield.mqtt.publish("long", string(4000, 'x').c_str()));
    ACCEPTED(shield.mqtt.finish(1000));
    UNTIL(shield.mqtt, shield.mqtt.isSafeToSleep());
    CHECK(shield.broker.sawDisconnect && shield.broker.published.back().payload.size() == 4000);
    EQUAL(shield.chip.openSockets(), 0);
}

void each_fault_is_named_and_then_got_over() {
    const struct {
        void (*set)(Shield &, bool isBroken);
        rungmq_fault fault;
        State state;
    } cases[] = {
        {[](Shield &it, bool is) { it.chip.isPlugged = !is; }, RUNGMQ_FAULT_UNREACHABLE,
         State::NoChip},
        {[](Shield &it, bool is) { it.lan.hasCable = !is; }, RUNGMQ_FAULT_UNREACHABLE,
         model == 5100 ? State::NoAddress : State::NoCable},
        {[](Shield &it, bool is) { it.lan.servesDhcp = !is; }, RUNGMQ_FAULT_UNREACHABLE,
         State::NoAddress},
        {[](Shield &it, bool is) { it.lan.servesDns = !is; }, RUNGMQ_FAULT_LOOKUP_TIMEOUT,
         State::Ready},
        {[](Shield &it, bool is) { it.broker.answer = is ? Answer::Refuses : Answer::Accepts; },
         RUNGMQ_FAULT_LINK_REFUSED, State::Ready},
        {[](Shield &it, bool is) { it.broker.answer = is ? Answer::Silent : Answer::Accepts; },
         RUNGMQ_FAULT_CONNECT_TIMEOUT, State::Ready},
        {[](Shield &it, bool is) { it.broker.answersConnect = !is; }, RUNGMQ_FAULT_CONN_ACK_TIMEOUT,
         State::Ready},
    };
    for (const auto &it : cases) {
        Shield shield;
        it.set(shield, true);
        EQUAL(shield.fault(), it.fault);
        EQUAL(shield.ethernet.state(), it.state);
        // A W5200 that appears in the middle of the search hears the others' frames.
        if (it.state == State::NoChip && model == 5200)
            continue;
        it.set(shield, false);
        shield.connect();
        EQUAL(shield.chip.openSockets(), 1);
    }
}

void names_and_addresses_that_lead_nowhere_are_named() {
    EQUAL(Shield("nobody.example").fault(), RUNGMQ_FAULT_NAME_NOT_FOUND);
    EQUAL(Shield("two..dots").fault(), RUNGMQ_FAULT_NAME_NOT_FOUND);
    EQUAL(Shield("192.168.1.99").fault(), RUNGMQ_FAULT_UNREACHABLE);
    EQUAL(Shield("2001:db8::1").fault(), RUNGMQ_FAULT_UNREACHABLE);
    Shield("broker.example.").connect();

    Shield shield;
    ACCEPTED(shield.mqtt.end());
    DENIED(shield.mqtt.begin(shield.ethernet, string(64, 'h').c_str(), "rig"), TOO_LARGE);
}

void a_sketch_that_waits_two_seconds_in_each_pass_still_connects() {
    Shield shield;
    for (int passes = 0; !shield.mqtt.isConnected(); passes++) {
        CHECK(passes < 30);
        virtualMs += 2000;
        pass(shield.mqtt, 1);
    }
}

void fixed_addresses_need_no_server() {
    Shield shield("192.0.2.10");
    shield.ethernet.begin(mac, {192, 168, 1, 50}, {0, 0, 0, 0}, {192, 168, 1, 1});
    shield.connect();
    EQUAL(shield.lan.discoveries + shield.lan.queries, 0);
}

void a_name_server_that_is_not_there_is_a_timeout() {
    Shield shield;
    shield.ethernet.begin(mac, {192, 168, 1, 50}, {192, 168, 1, 2}, {192, 168, 1, 1});
    EQUAL(shield.fault(), RUNGMQ_FAULT_LOOKUP_TIMEOUT);
}

void it_recovers_from_a_close_a_pulled_cable_and_a_dip_in_power() {
    Shield shield;
    shield.connect();
    shield.broker.deliver("t", "last words");
    shield.broker.close();
    EQUAL(shield.fault(), RUNGMQ_FAULT_LINK_CLOSED);
    EQUAL(shield.mqtt.status().received, 1);
    shield.connect();

    shield.lan.hasCable = false;
    ACCEPTED(shield.mqtt.publish("t", "into the void", rungmq::Qos1));
    UNTIL(shield.mqtt, !shield.mqtt.isConnected());
    EQUAL(shield.fault(), RUNGMQ_FAULT_UNREACHABLE);
    shield.lan.hasCable = true;
    shield.connect();

    shield.chip.reset();
    UNTIL(shield.mqtt, shield.mqtt.status().connects == 4);
}

void a_lease_is_renewed_without_dropping_the_link() {
    Shield shield;
    shield.lan.leaseS = 20;
    pass(shield.mqtt, 45000);
    CHECK(shield.mqtt.isConnected() && shield.mqtt.status().connects == 1);
    CHECK(shield.lan.discoveries == 1 && shield.lan.renewals == 4);

    shield.lan.lease[3] = 78;
    UNTIL(shield.mqtt, shield.mqtt.status().connects == 2);
    EQUAL(shield.ethernet.localIP()[3], 78);

    shield.lan.servesDhcp = false;
    pass(shield.mqtt, 20000);
    CHECK(!shield.mqtt.isConnected() && shield.ethernet.localIP()[0] == 0);
}

void answers_to_other_questions_are_ignored() {
    Shield shield;
    shield.lan.meddle = [](std::vector<Lan::Datagram> &answers) {
        const Lan::Datagram right = answers[0];
        const bool isDns = right.senderPort == 53;
        Lan::Datagram wrong = right;
        wrong.bytes[isDns ? wrong.bytes.size() - 1 : 19] = 66;
        answers = {wrong, wrong, right};
        answers[0].bytes[isDns ? 1 : 5]++;
        (isDns ? answers[1].sender[3] : answers[1].bytes[33])++;
    };
    shield.connect();
    CHECK(shield.mqtt.status().fault == RUNGMQ_FAULT_NONE && shield.ethernet.localIP()[3] == 77);
}

void damaged_answers_do_no_lasting_harm() {
    std::minstd_rand random(model);
    for (int round = 0; round < 30; round++) {
        Shield shield;
        shield.lan.leaseS = 20;
        // The router checks what a request echoes of its offer, so that is left whole.
        shield.lan.meddle = [&](std::vector<Lan::Datagram> &answers) {
            string &bytes = answers[0].bytes;
            if (answers[0].senderPort == 53)
                bytes[2 + random() % (bytes.size() - 2)] = random();
            else if (bytes[242] == 5)
                bytes[249 + random() % 20] = random();
            if (random() % 2 && answers[0].senderPort == 53)
                bytes.resize(random() % bytes.size());
        };
        pass(shield.mqtt, 1000);
        shield.lan.meddle = nullptr;
        shield.chip.reset();
        pass(shield.mqtt, 1);
        shield.connect();
    }
}

void a_shared_chip_keeps_its_addresses_and_its_other_sockets() {
    Shield shield;
    shield.chip.configure({'\xC0', '\xA8', 1, 60});
    shield.ethernet.share(Ethernet);
    virtualMs += 1000;
    shield.connect();
    EQUAL(shield.lan.discoveries, 0);

    // The Ethernet library takes the socket between the peer's reset and the next loop().
    shield.chip.takeEverySocket();
    EQUAL(shield.fault(), RUNGMQ_FAULT_LINK_CLOSED);
    UNTIL(shield.mqtt, shield.fault() == RUNGMQ_FAULT_LINK_FAILED);
    EQUAL(shield.chip.openSockets(), 8);
}

} // namespace

int main(int, char **arguments) {
    model = atoi(arguments[1]);
    RUN(bytes_survive_the_ends_of_both_buffers)();
    RUN(each_fault_is_named_and_then_got_over)();
    RUN(names_and_addresses_that_lead_nowhere_are_named)();
    RUN(a_sketch_that_waits_two_seconds_in_each_pass_still_connects)();
    RUN(fixed_addresses_need_no_server)();
    RUN(a_name_server_that_is_not_there_is_a_timeout)();
    RUN(it_recovers_from_a_close_a_pulled_cable_and_a_dip_in_power)();
    RUN(a_lease_is_renewed_without_dropping_the_link)();
    RUN(answers_to_other_questions_are_ignored)();
    RUN(damaged_answers_do_no_lasting_harm)();
    RUN(a_shared_chip_keeps_its_addresses_and_its_other_sockets)();
}
