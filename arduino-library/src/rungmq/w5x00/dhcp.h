// Gets an address and keeps it (RFC 2131), a step at a time. The Ethernet library's client waits
// for the server, at the start and again at each renewal.

#pragma once

#include "socket.h"

namespace rungmq {
namespace w5x00 {

class Dhcp {
  public:
    explicit Dhcp(Chip &chip) : socket_(chip) {}

    // Gives up the lease, as one that may belong to another network.
    void restart(Addresses &addresses) {
        socket_.close();
        phase_ = Phase::Unbound;
        addresses.own = Address();
    }

    // Returns whether it has changed the addresses.
    bool poll(Addresses &addresses, uint32_t now) {
        const uint32_t age = now - leasedAt_;
        if (phase_ >= Phase::Bound && age >= leaseMs_)
            return restart(addresses), true;
        if (socket_.isOpen() && hear(addresses, now))
            return true;

        // Servers may be slow to make an offer, so the same transaction goes on after a silence.
        const uint32_t patience = phase_ == Phase::Renewing ? RenewalRetryMs : RetryMs;
        if (phase_ == Phase::Unbound || (phase_ == Phase::Bound && age >= leaseMs_ / 2)) {
            id_ = uint32_t(micros()) ^ uint32_t(addresses.mac[4]) << 24 ^
                  uint32_t(addresses.mac[5]) << 16;
            ask(phase_ == Phase::Bound ? Phase::Renewing : Phase::Discovering, addresses, now);
        } else if (phase_ != Phase::Bound && now - askedAt_ >= patience) {
            ask(phase_ == Phase::Renewing ? Phase::Renewing : Phase::Discovering, addresses, now);
        }
        return false;
    }

  private:
    enum class Phase : uint8_t { Unbound, Discovering, Requesting, Bound, Renewing };
    enum Type : uint8_t { Discover = 1, Offer = 2, Request = 3, Ack = 5, Nak = 6 };
    enum Option : uint8_t {
        Pad = 0,
        Mask = 1,
        Router = 3,
        NameServer = 6,
        RequestedAddress = 50,
        LeaseTime = 51,
        MessageType = 53,
        ServerId = 54,
        WantedOptions = 55,
        End = 255,
    };
    enum : uint16_t {
        IdAt = 4,
        FlagsAt = 10,
        OwnAddressAt = 12,
        OfferAt = 16,
        MacAt = 28,
        CookieAt = 236,
        OptionsAt = 240,
        // Relays may drop anything shorter (RFC 1542, 2.1).
        MessageBytes = 300,
        ServerPort = 67,
        ClientPort = 68,
        RetryMs = 4000,
        RenewalRetryMs = 30000,
    };

    // Longer leases are renewed as if they had this length, which fits the clock.
    static constexpr uint32_t LongestLeaseS = 7 * 24 * 3600ul;

    struct Reply {
        uint8_t type;
        Address server, mask, router, nameServer;
        uint8_t leaseS[4];
    };

    // Every message is a broadcast, so a renewal reaches whichever server is in charge by then.
    void ask(Phase phase, const Addresses &addresses, uint32_t now) {
        phase_ = phase;
        askedAt_ = now;
        if (!socket_.open(Socket::Protocol::Udp, ClientPort))
            return;
        const uint8_t zeros[MessageBytes / 10] = {};
        for (uint16_t at = 0; at < MessageBytes; at += sizeof zeros)
            socket_.put(at, zeros, sizeof zeros);

        // A request, on Ethernet, with addresses of six bytes.
        put(0, 1, 1, 6);
        socket_.put(IdAt, &id_, sizeof id_);
        socket_.put(MacAt, addresses.mac, sizeof addresses.mac);
        // Without an address, the chip can only hear an answer that is broadcast.
        if (phase == Phase::Renewing)
            socket_.put(OwnAddressAt, &addresses.own, sizeof(Address));
        else
            put(FlagsAt, 0x80);

        uint16_t at = put(CookieAt, 99, 130, 83, 99);
        at = put(at, MessageType, 1, phase == Phase::Discovering ? Discover : Request);
        at = put(at, WantedOptions, 3, Mask, Router, NameServer);
        if (phase == Phase::Requesting)
            at = putOption(putOption(at, RequestedAddress, offer_), ServerId, server_);
        put(at, End);
        socket_.setPeer({{255, 255, 255, 255}}, ServerPort);
        socket_.send(MessageBytes);
    }

    template <typename... Bytes> uint16_t put(uint16_t at, Bytes... values) {
        const uint8_t bytes[] = {uint8_t(values)...};
        socket_.put(at, bytes, sizeof bytes);
        return at + sizeof bytes;
    }

    uint16_t putOption(uint16_t at, Option option, const Address &address) {
        at = put(at, option, sizeof address);
        socket_.put(at, &address, sizeof address);
        return at + sizeof address;
    }

    // Takes one datagram, and fills `reply` if it is for this transaction.
    bool read(const Addresses &addresses, Reply &reply, Address &offer) {
        const Datagram datagram(socket_);
        uint32_t id;
        uint8_t operation, mac[sizeof addresses.mac];
        if (!datagram.read(0, &operation, 1) || operation != 2 ||
            !datagram.read(IdAt, &id, sizeof id) || id != id_ ||
            !datagram.read(MacAt, mac, sizeof mac) || memcmp(mac, addresses.mac, sizeof mac) ||
            !datagram.read(OfferAt, &offer, sizeof offer))
            return false;

        uint8_t head[2];
        for (uint16_t at = OptionsAt; datagram.read(at, head, 2) && head[0] != End;) {
            const uint8_t option = head[0], size = head[1];
            void *const quad = option == Mask         ? &reply.mask
                               : option == Router     ? &reply.router
                               : option == NameServer ? &reply.nameServer
                               : option == ServerId   ? &reply.server
                               : option == LeaseTime  ? static_cast<void *>(reply.leaseS)
                                                      : nullptr;
            if (quad && size >= 4)
                datagram.read(at + 2, quad, 4);
            else if (option == MessageType && size == 1)
                datagram.read(at + 2, &reply.type, 1);
            at += option == Pad ? 1 : 2 + size;
        }
        return true;
    }

    bool hear(Addresses &addresses, uint32_t now) {
        Reply reply = {};
        Address offer;
        if (!read(addresses, reply, offer))
            return false;
        if (phase_ == Phase::Discovering) {
            if (reply.type == Offer && offer.isSet()) {
                offer_ = offer;
                server_ = reply.server;
                ask(Phase::Requesting, addresses, now);
            }
            return false;
        }
        if (reply.type == Nak) {
            // It starts over after the usual wait, lest it race a server that refuses everything.
            restart(addresses);
            phase_ = Phase::Discovering;
            return true;
        }
        if (reply.type != Ack || !offer.isSet())
            return false;
        bind(addresses, reply, offer);
        return true;
    }

    void bind(Addresses &addresses, const Reply &reply, const Address &offer) {
        uint32_t seconds = 0;
        for (const uint8_t byte : reply.leaseS)
            seconds = seconds << 8 | byte;
        leaseMs_ = 1000 * (seconds == 0 || seconds > LongestLeaseS ? LongestLeaseS : seconds);
        leasedAt_ = askedAt_;
        addresses.own = offer;
        addresses.mask = reply.mask;
        addresses.gateway = reply.router;
        addresses.dns = reply.nameServer;
        phase_ = Phase::Bound;
        socket_.close();
    }

    Socket socket_;
    uint32_t id_ = 0;
    uint32_t askedAt_ = 0;
    uint32_t leasedAt_ = 0;
    uint32_t leaseMs_ = 0;
    Address offer_ = {};
    Address server_ = {};
    Phase phase_ = Phase::Unbound;
};

} // namespace w5x00
} // namespace rungmq
