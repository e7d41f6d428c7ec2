// Brings the chip onto its network and keeps it there: it finds the chip, watches the cable and
// holds the addresses.

#pragma once

#include <IPAddress.h>

#include "chip.h"
#include "dhcp.h"

namespace rungmq {
namespace w5x00 {

class Network {
  public:
    enum class State : uint8_t { NoChip, NoCable, NoAddress, Ready };

    // Takes its addresses from DHCP. `mac` must be unique on the network.
    void begin(const uint8_t (&mac)[6]) {
        start(mac);
        // Named only here, so that a sketch with a fixed address links no DHCP.
        lease_ = [](Network &it, bool isLost) {
            if (isLost)
                it.dhcp_.restart(it.addresses_);
            if (isLost || it.dhcp_.poll(it.addresses_, millis()))
                it.chip_.setAddresses(it.addresses_);
        };
    }

    // Fixed addresses, in the order of Ethernet.begin().
    void begin(const uint8_t (&mac)[6], const IPAddress &own, const IPAddress &dns,
               const IPAddress &gateway, const IPAddress &mask = IPAddress(255, 255, 255, 0)) {
        start(mac);
        addresses_.own = convert(own);
        addresses_.dns = convert(dns);
        addresses_.gateway = convert(gateway);
        addresses_.mask = convert(mask);
    }

    // Uses the chip as the Ethernet library has set it up: share(Ethernet), after Ethernet.begin().
    template <typename Library> void share(Library &ethernet) {
#ifdef ETHERNET_LARGE_BUFFERS
        static_assert(sizeof(Library) == 0,
                      "Sharing needs the chip's buffers at their usual size.");
#endif
        chip_.model = Model(ethernet.hardwareStatus());
        addresses_.dns = convert(ethernet.dnsServerIP());
        role_ = Role::Guest;
        lease_ = nullptr;
    }

    // As of the last attempt to connect. It tells why a broker is unreachable.
    State state() const { return state_; }

    // It is 0.0.0.0 without a lease, and when sharing.
    IPAddress localIP() const {
        const uint8_t *own = addresses_.own.bytes;
        return IPAddress(own[0], own[1], own[2], own[3]);
    }

  protected:
    Network(uint8_t selectPin, SPIClass &spi) : chip_(selectPin, spi), dhcp_(chip_) {}

    static Address convert(const IPAddress &ip) { return {{ip[0], ip[1], ip[2], ip[3]}}; }

    // Takes a step towards being ready, and says whether it is.
    bool prepare() { return (state_ = examine()) == State::Ready; }

    // Renews the lease of a network that was ready. Is false once the address has gone or changed.
    bool keepAddress() {
        const Address before = addresses_.own;
        if (lease_)
            lease_(*this, false);
        return addresses_.own == before;
    }

    const Address &nameServer() const { return addresses_.dns; }

    Chip chip_;

  private:
    enum class Role : uint8_t { None, Guest, Seeker, Owner };

    // Many shields hold the chip in reset for this long, and a W5200 that is spoken to too early
    // does not recover.
    static constexpr uint16_t PowerUpMs = 560;
    static constexpr uint16_t ResetMs = 20;

    void start(const uint8_t (&mac)[6]) {
        chip_.begin();
        addresses_ = Addresses();
        memcpy(addresses_.mac, mac, sizeof mac);
        lease_ = nullptr;
        startSearch();
    }

    void startSearch() {
        role_ = Role::Seeker;
        chip_.model = Model::None;
        since_ = millis();
    }

    // Tries one model at a time. The W5200 is first because the others' frames confuse it, and the
    // W5100 is last because it has no version to read.
    bool search() {
        const Model guess = chip_.model;
        if (uint32_t(millis()) - since_ < (guess == Model::None ? +PowerUpMs : +ResetMs))
            return false;
        if (guess != Model::None && chip_.confirm()) {
            role_ = Role::Owner;
            if (lease_)
                lease_(*this, true);
            chip_.setAddresses(addresses_);
            return true;
        }
        chip_.reset(guess == Model::W5200   ? Model::W5500
                    : guess == Model::W5500 ? Model::W5100
                                            : Model::W5200);
        since_ = millis();
        return false;
    }

    State examine() {
        if (role_ == Role::Owner && !chip_.hasAddresses(addresses_))
            startSearch();
        if (role_ == Role::Seeker ? !search() : chip_.model == Model::None)
            return State::NoChip;
        const bool hasCable = chip_.mayHaveCable();
        if (lease_)
            lease_(*this, !hasCable);
        if (!hasCable)
            return State::NoCable;
        return role_ == Role::Guest || addresses_.own.isSet() ? State::Ready : State::NoAddress;
    }

    Dhcp dhcp_;
    void (*lease_)(Network &, bool isLost) = nullptr;
    Addresses addresses_ = {};
    uint32_t since_ = 0;
    Role role_ = Role::None;
    State state_ = State::NoChip;
};

} // namespace w5x00
} // namespace rungmq
