// A model of a W5100, W5200 or W5500, from its SPI pins to a Lan. It shares no code with the
// transport, and ends the program on a use that would lose data on a real chip.

#pragma once

#include "lan.h"

class Wiznet {
  public:
    // `model` is 5100, 5200 or 5500.
    Wiznet(int model, Lan &lan) : model_(model), lan_(lan) { reset(); }

    // Without it, the chip's output floats high.
    bool isPlugged = true;

    // Lets the network run up to this time.
    void advance(uint64_t ms);

    void select(bool isSelected);
    uint8_t transfer(uint8_t byte);

    // As after a dip in its power.
    void reset();

    // As the Ethernet library would.
    void configure(const std::string &address);
    void takeEverySocket();

    int openSockets() const;

  private:
    enum Area { Common, Registers, Outbound, Inbound };

    struct Place {
        Area area;
        int socket;
        unsigned offset;
    };

    struct Socket {
        uint8_t registers[0x30], outbound[2048], inbound[2048];
        // How far the peer has acknowledged, the chip may send, the peer has sent, and RECV freed.
        uint16_t acknowledged, sendUpTo, received, freed;
        bool isSending, hasPeer;
        uint64_t since;

        uint16_t word(int at) const { return registers[at] << 8 | registers[at + 1]; }
        void setWord(int at, uint16_t value) {
            registers[at] = value >> 8, registers[at + 1] = value;
        }
        std::string peerAddress() const { return {registers + 0x0C, registers + 0x10}; }
    };

    int sockets() const { return model_ == 5100 ? 4 : 8; }
    std::string common(int at, int size) const { return {common_ + at, common_ + at + size}; }

    Place locate(unsigned address) const;
    uint8_t access(Place place, bool isWrite, uint8_t byte);
    void command(Socket &socket, uint8_t code);
    void close(Socket &socket, uint8_t events);
    bool reaches(const std::string &address) const;
    void runTcp(Socket &socket);
    void runUdp(Socket &socket);
    std::string takeOutbound(Socket &socket);
    void putInbound(Socket &socket, const std::string &bytes);

    const int model_;
    Lan &lan_;
    uint64_t now_ = 0;
    uint8_t common_[0x40];
    Socket sockets_[8] = {};
    std::vector<uint8_t> frame_;
    bool isSelected_ = false;
    bool isConfused_ = false;
};
