// The network behind a modelled chip: a router that serves DHCP and DNS, and one broker. Its
// addresses exist only here.

#pragma once

#include <stdint.h>

#include <functional>
#include <vector>

#include "../peer.h"

struct Lan {
    struct Datagram {
        std::string sender;
        uint16_t senderPort;
        std::string bytes;
    };

    const std::string router = {'\xC0', '\xA8', 1, 1};
    const std::string mask = {'\xFF', '\xFF', '\xFF', 0};
    // What `broker.example` resolves to. It lies beyond the router.
    const std::string brokerAddress = {'\xC0', 0, 2, 10};

    Peer &broker;
    bool hasCable = true;
    bool servesDhcp = true;
    bool servesDns = true;
    std::string lease = {'\xC0', '\xA8', 1, 77};
    uint32_t leaseS = 3600;

    // May spoil the router's answers, or add to them.
    std::function<void(std::vector<Datagram> &)> meddle;

    int discoveries = 0, renewals = 0, queries = 0;

    explicit Lan(Peer &broker) : broker(broker) {}

    // The answers to a datagram from the chip.
    std::vector<Datagram> exchange(const std::string &from, uint16_t fromPort,
                                   const std::string &to, uint16_t toPort, const std::string &mac,
                                   const std::string &bytes);

  private:
    std::string dhcp(const std::string &from, const std::string &mac, const std::string &request);
    std::string dns(const std::string &query);
};
