// The Arduino library's DHCP and DNS, on the tests' model of a W5500 whose router says anything.

#include <rungmq/w5x00/dhcp.h>
#include <rungmq/w5x00/dns.h>

#include <cassert>
#include <set>

#include "wiznet/wiznet.h"

using namespace rungmq::w5x00;
using std::string;

namespace {

constexpr uint32_t DayMs = 24 * 3600 * 1000;

struct NoBroker : Peer {
    Answer dial() override { return Answer::Silent; }
    void send(const string &) override {}
    string receive(size_t) override { return {}; }
    bool hasClosed() override { return true; }
    void hangUp() override {}
};

string script;
Wiznet *model;
int transfers;
// Each address that has stood where one belongs, in an answer to the right question.
std::set<string> offered;

string take(size_t count) {
    const string taken = script.substr(0, count);
    script.erase(0, count);
    return taken;
}

size_t anyByte() { return uint8_t(take(1)[0]); }
size_t anyWord() {
    const size_t high = anyByte();
    return high << 8 | anyByte();
}

// The question comes back as an answer, with the script's bytes behind it and some over it.
string anyAnswer(const string &question, bool isDhcp) {
    string answer = isDhcp ? question.substr(0, 240) : question;
    if (isDhcp)
        answer[0] = 2, answer[19] = 77;
    else
        answer[2] = '\x81', answer[7] = 2;
    answer += take(anyWord() % 1024);
    for (size_t pokes = anyByte() % 4; pokes > 0; pokes--) {
        const size_t place = anyByte() % answer.size();
        answer[place] ^= anyByte();
    }
    answer.resize(answer.size() - anyByte() % answer.size());
    return answer;
}

void noteOffers(const string &question, const string &answer, bool isDhcp) {
    const auto echoes = [&](size_t at, size_t size) {
        return answer.size() >= at + size && answer.substr(at, size) == question.substr(at, size);
    };
    if (isDhcp && answer[0] == 2 && echoes(4, 4) && echoes(28, 6))
        offered.insert(answer.substr(16, 4));
    // A record of type A has a class and a lifetime, and then a length of 4.
    for (size_t at = 12; !isDhcp && echoes(0, 2) && at + 14 <= answer.size(); at++) {
        if (answer.substr(at, 2) + answer.substr(at + 8, 2) == string({0, 1, 0, 4}))
            offered.insert(answer.substr(at + 10, 4));
    }
}

bool wasOffered(const Address &address) {
    return offered.count(string(address.bytes, address.bytes + 4));
}

void pass(uint32_t ms) {
    model->advance(virtualMs += ms);
    transfers = 0;
}

void lease(Chip &chip) {
    Dhcp dhcp(chip);
    Addresses addresses = {{}, {}, {2, 0, 0, 0, 0, 7}, {}, {}};
    const uint32_t pauses[] = {1, 1, 5000, DayMs};
    for (int step = 0; step < 16; step++) {
        if (dhcp.poll(addresses, millis()))
            chip.setAddresses(addresses);
        assert(!addresses.own.isSet() || wasOffered(addresses.own));
        pass(pauses[anyByte() % 4]);
    }
    pass(7 * DayMs);
    // The first may still take an answer that has waited all that time.
    dhcp.poll(addresses, millis()), dhcp.poll(addresses, millis());
    assert(!addresses.own.isSet());
}

void lookUp(Chip &chip) {
    const Address router = {{192, 168, 1, 1}};
    chip.setAddresses({router, {{255, 255, 255, 0}}, {}, {{192, 168, 1, 77}}, router});
    Socket socket(chip);
    assert(socket.open(Socket::Protocol::Udp, 0x8000));
    assert(dns::ask(socket, router, 0x1234, "broker.example"));
    for (int step = 0; step < 2; step++) {
        pass(1);
        Address address;
        assert(dns::hear(socket, router, 0x1234, address) != dns::Answer::Found ||
               wasOffered(address));
    }
    assert(socket.waiting() == 0);
}

} // namespace

std::vector<Lan::Datagram> Lan::exchange(const string &, uint16_t, const string &, uint16_t port,
                                         const string &, const string &question) {
    std::vector<Datagram> answers(1 + anyByte() % 2, {router, port, {}});
    for (Datagram &answer : answers)
        noteOffers(question, answer.bytes = anyAnswer(question, port == 67), port == 67);
    return answers;
}

uint64_t virtualMs;
SPIClass SPI;

void digitalWrite(uint8_t, uint8_t level) { model->select(level == LOW); }
void SPIClass::beginTransaction(SPISettings) {}
void SPIClass::endTransaction() {}

// The network stands still during a call, so no answer may hold one up for long.
uint8_t SPIClass::transfer(uint8_t byte) {
    assert(++transfers < 30000);
    return model->transfer(byte);
}

extern "C" void serve(const uint8_t *bytes, size_t len) {
    NoBroker broker;
    Lan lan(broker);
    Wiznet wiznet(5500, lan);
    Chip chip(10, SPI);
    chip.model = Model::W5500;
    script.assign(bytes, bytes + len), offered.clear();
    model = &wiznet, virtualMs = UINT32_MAX - 3000;
    pass(0);
    anyByte() % 2 ? lookUp(chip) : lease(chip);
}
