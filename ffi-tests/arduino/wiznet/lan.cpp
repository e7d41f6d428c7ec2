#include "lan.h"

#include <map>

#include "../../c/check.h"

using std::string;

namespace {

const string nowhere(4, 0), everywhere(4, '\xFF'), cookie = {99, char(130), 83, 99};

string option(int code, const string &value) {
    return string{char(code), char(value.size())} + value;
}

std::map<int, string> optionsOf(const string &message) {
    std::map<int, string> options;
    for (size_t at = 240; message.at(at) != '\xFF';) {
        const size_t size = message[at] ? uint8_t(message.at(at + 1)) : 0;
        options[uint8_t(message[at])] = message.substr(at + 2, size);
        at += message[at] ? 2 + size : 1;
    }
    return options;
}

} // namespace

std::vector<Lan::Datagram> Lan::exchange(const string &from, uint16_t fromPort, const string &to,
                                         uint16_t toPort, const string &mac, const string &bytes) {
    std::vector<Datagram> answers;
    if (to == everywhere && toPort == 67 && fromPort == 68 && servesDhcp)
        answers.push_back({router, 67, dhcp(from, mac, bytes)});
    if (to == router && toPort == 53 && from != nowhere && (queries++, servesDns))
        answers.push_back({router, 53, dns(bytes)});
    if (meddle && !answers.empty())
        meddle(answers);
    return answers;
}

// RFC 2131, 4.3.1 and 4.3.2.
string Lan::dhcp(const string &from, const string &mac, const string &request) {
    CHECK(request.substr(0, 4) == string({1, 1, 6, 0}) && request.substr(236, 4) == cookie);
    CHECK(request.size() >= 300 && request.substr(28, 6) == mac);
    auto options = optionsOf(request);
    const string held = request.substr(12, 4);
    const bool isDiscovery = options.at(53) == "\1", isRenewal = held != nowhere;
    CHECK(from == held && (isRenewal || request[10] & 0x80));
    CHECK(isDiscovery || options.at(53) == "\3");
    CHECK(isDiscovery || isRenewal ? !options.count(54) : options.at(54) == router);
    discoveries += isDiscovery;
    renewals += isRenewal;

    const bool isRefused = !isDiscovery && (isRenewal ? held : options.at(50)) != lease;
    string reply = request.substr(0, 240);
    reply[0] = 2;
    reply.replace(16, 4, isRefused ? nowhere : lease);
    reply += option(53, isDiscovery ? "\2" : isRefused ? "\6" : "\5") + option(54, router);
    if (!isRefused) {
        const string seconds = {char(leaseS >> 24), char(leaseS >> 16), char(leaseS >> 8),
                                char(leaseS)};
        reply += string(1, 0) + option(15, "plant") + option(1, mask) + option(3, router) +
                 option(6, router + brokerAddress) + option(51, seconds);
    }
    return reply + '\xFF';
}

// RFC 1035, 4.1. The name is an alias, so the address is the second record.
string Lan::dns(const string &query) {
    CHECK(query.substr(2, 10) == string({1, 0, 0, 1, 0, 0, 0, 0, 0, 0}));
    CHECK(query.substr(query.size() - 5) == string({0, 0, 1, 0, 1}));
    string reply = query;
    reply.replace(2, 2, "\x81\x83");
    if (query.substr(12, query.size() - 17) != "\6broker\7example")
        return reply;
    reply[3] = '\x80', reply[7] = 2;
    reply += string({'\xC0', 12, 0, 5, 0, 1, 0, 0, 0, 60, 0, 4, 1, 'b', '\xC0', 19});
    return reply + string({1, 'b', '\xC0', 19, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4}) + brokerAddress;
}
