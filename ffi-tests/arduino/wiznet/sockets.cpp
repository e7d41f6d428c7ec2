// The model's sockets. Whatever takes time on a network happens in advance().

#include "../../c/check.h"
#include "wiznet.h"

using std::string;

namespace {

enum { Mode = 0, Events = 2, State = 3, Port = 4, PeerPort = 0x10, WriteAt = 0x24, ReadAt = 0x28 };
enum { Closed, Init = 0x13, SynSent = 0x15, Established = 0x17, CloseWait = 0x1C, Udp = 0x22 };
enum { Connected = 1, Disconnected = 2, TimedOut = 8, SendDone = 0x10 };

// With the retry settings of a reset.
constexpr uint64_t ArpTimeoutMs = 1800, TcpTimeoutMs = 31800;

} // namespace

void Wiznet::command(Socket &socket, uint8_t code) {
    uint8_t &state = socket.registers[State];
    switch (code) {
    case 0x01:
        EQUAL(state, Closed);
        CHECK(socket.word(Port) != 0);
        state = (socket.registers[Mode] & 0x0F) == 1 ? Init : Udp;
        // Just before both the buffer and the pointers go round.
        socket.acknowledged = socket.sendUpTo = socket.received = socket.freed = 0xFFF0;
        socket.setWord(WriteAt, 0xFFF0);
        socket.setWord(ReadAt, 0xFFF0);
        break;
    case 0x04:
        EQUAL(state, Init);
        state = SynSent;
        socket.since = now_;
        if (reaches(socket.peerAddress())) {
            const bool isBroker = socket.peerAddress() == lan_.brokerAddress;
            const Peer::Answer answer = isBroker && socket.word(PeerPort) == 1883
                                            ? lan_.broker.dial()
                                            : Peer::Answer::Refuses;
            socket.hasPeer = answer == Peer::Answer::Accepts;
            if (answer == Peer::Answer::Refuses)
                close(socket, Disconnected);
        }
        break;
    case 0x08:
    case 0x10:
        close(socket, 0);
        break;
    case 0x20:
        CHECK(!socket.isSending && (state == Established || state == CloseWait || state == Udp));
        socket.sendUpTo = socket.word(WriteAt);
        CHECK(uint16_t(socket.sendUpTo - socket.acknowledged - 1) < 2048);
        socket.isSending = true;
        socket.since = now_;
        break;
    case 0x40:
        CHECK(uint16_t(socket.word(ReadAt) - socket.freed) <=
              uint16_t(socket.received - socket.freed));
        socket.freed = socket.word(ReadAt);
        break;
    default:
        EQUAL(code, 0);
    }
}

void Wiznet::close(Socket &socket, uint8_t events) {
    if (socket.hasPeer)
        lan_.broker.hangUp();
    socket.hasPeer = socket.isSending = false;
    socket.registers[State] = Closed;
    socket.registers[Events] |= events;
}

void Wiznet::takeEverySocket() {
    for (Socket &socket : sockets_) {
        close(socket, 0);
        socket.setWord(Port, 50000);
        socket.registers[State] = Established;
    }
}

int Wiznet::openSockets() const {
    int count = 0;
    for (const Socket &socket : sockets_)
        count += socket.registers[State] != Closed;
    return count;
}

// Whether anything answers the chip's ARP for this address.
bool Wiznet::reaches(const string &address) const {
    const bool isOnLan = common(0x0F, 3) == lan_.router.substr(0, 3) && common(5, 4) == lan_.mask;
    const bool isRouted = address == lan_.brokerAddress && common(1, 4) == lan_.router;
    return lan_.hasCable &&
           (address[0] == '\xFF' || (isOnLan && (address == lan_.router || isRouted)));
}

void Wiznet::advance(uint64_t ms) {
    now_ = ms;
    for (Socket &socket : sockets_) {
        if (socket.registers[State] == Udp)
            runUdp(socket);
        else if (socket.hasPeer || socket.registers[State] == SynSent)
            runTcp(socket);
    }
}

string Wiznet::takeOutbound(Socket &socket) {
    string bytes;
    while (socket.acknowledged != socket.sendUpTo)
        bytes += char(socket.outbound[socket.acknowledged++ % 2048]);
    socket.isSending = false;
    socket.registers[Events] |= SendDone;
    return bytes;
}

void Wiznet::putInbound(Socket &socket, const string &bytes) {
    if (bytes.size() + uint16_t(socket.received - socket.freed) <= 2048) {
        for (const char byte : bytes)
            socket.inbound[socket.received++ % 2048] = byte;
    }
}

void Wiznet::runTcp(Socket &socket) {
    uint8_t &state = socket.registers[State];
    if (!socket.hasPeer || !lan_.hasCable) {
        const uint64_t patience =
            socket.hasPeer || reaches(socket.peerAddress()) ? TcpTimeoutMs : ArpTimeoutMs;
        if ((state == SynSent || socket.isSending) && now_ - socket.since >= patience)
            close(socket, TimedOut);
        return;
    }
    if (state == SynSent)
        state = Established, socket.registers[Events] |= Connected;
    if (socket.isSending)
        lan_.broker.send(takeOutbound(socket));
    putInbound(socket, lan_.broker.receive(2048 - uint16_t(socket.received - socket.freed)));
    if (lan_.broker.hasClosed())
        state = CloseWait, socket.registers[Events] |= Disconnected;
}

void Wiznet::runUdp(Socket &socket) {
    if (!socket.isSending)
        return;
    if (!reaches(socket.peerAddress())) {
        if (now_ - socket.since >= ArpTimeoutMs)
            socket.isSending = false, socket.registers[Events] |= TimedOut;
        return;
    }
    for (const Lan::Datagram &answer :
         lan_.exchange(common(0x0F, 4), socket.word(Port), socket.peerAddress(),
                       socket.word(PeerPort), common(9, 6), takeOutbound(socket))) {
        const size_t size = answer.bytes.size();
        const string numbers = {char(answer.senderPort >> 8), char(answer.senderPort),
                                char(size >> 8), char(size)};
        putInbound(socket, answer.sender + numbers + answer.bytes);
    }
}
