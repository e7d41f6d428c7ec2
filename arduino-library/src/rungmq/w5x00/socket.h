// One of the chip's sockets. The chip runs TCP and UDP itself, so each call only moves bytes.

#pragma once

#include "chip.h"

namespace rungmq {
namespace w5x00 {

class Socket {
  public:
    // TCP acknowledges without delay.
    enum class Protocol : uint8_t { Udp = 0x02, Tcp = 0x21 };

    enum class State : uint8_t {
        Closed = 0x00,
        Established = 0x17,
        TimeWait = 0x1B,
        CloseWait = 0x1C,
    };

    struct Status {
        State state;
        // Whether the chip gave up waiting for the peer, or for its hardware address.
        bool hasTimedOut;
    };

    explicit Socket(Chip &chip) : chip_(chip) {}

    bool isOpen() const { return port_ != 0; }

    // Takes the highest free socket, since the Ethernet library takes the lowest.
    bool open(Protocol protocol, uint16_t port) {
        close();
        for (index_ = chip_.sockets(); index_-- > 0;) {
            if (State(get(StateOf)) != State::Closed)
                continue;
            set(Mode, uint8_t(protocol));
            set(Events, 0xFF);
            setWord(Port, port_ = port);
            isSending_ = false;
            command(Open);
            return true;
        }
        return false;
    }

    void close() {
        if (isOurs()) {
            // A bare close would tell the peer nothing.
            disconnect();
            command(Close);
        }
        port_ = 0;
    }

    void setPeer(const Address &address, uint16_t port) {
        chip_.write(Area::Registers, index_, PeerAddress, &address, sizeof address);
        setWord(PeerPort, port);
    }

    void connect() { command(Connect); }

    void disconnect() {
        const State state = status().state;
        if (state == State::Established || state == State::CloseWait)
            command(Disconnect);
    }

    Status status() {
        if (!isOurs())
            return {State::Closed, false};
        // The state first, so that the events include whatever led to it.
        const State state = State(get(StateOf));
        return {state, state == State::Closed && get(Events) & TimedOut};
    }

    // Whether the chip is still busy with the last send().
    bool isSending() {
        if (isSending_ && get(Events) & SendDone) {
            set(Events, SendDone);
            isSending_ = false;
        }
        return isSending_;
    }

    uint16_t room() { return isSending() ? 0 : count(Room); }

    // Writes part of what the next send() will send.
    void put(uint16_t offset, const void *bytes, uint16_t size) {
        chip_.write(Area::Outbound, index_, getWord(WriteAt) + offset, bytes, size);
    }

    void send(uint16_t size) {
        setWord(WriteAt, getWord(WriteAt) + size);
        command(Send);
        isSending_ = true;
    }

    uint16_t waiting() { return count(Waiting); }

    // Reads part of what is waiting, and leaves it there.
    void peek(uint16_t offset, void *bytes, uint16_t size) {
        chip_.read(Area::Inbound, index_, getWord(ReadAt) + offset, bytes, size);
    }

    void consume(uint16_t size) {
        setWord(ReadAt, getWord(ReadAt) + size);
        command(Receive);
    }

  private:
    enum Register : uint8_t {
        Mode = 0x00,
        CommandOf = 0x01,
        Events = 0x02,
        StateOf = 0x03,
        Port = 0x04,
        PeerAddress = 0x0C,
        PeerPort = 0x10,
        Room = 0x20,
        WriteAt = 0x24,
        Waiting = 0x26,
        ReadAt = 0x28,
    };
    enum Command : uint8_t {
        Open = 0x01,
        Connect = 0x04,
        Disconnect = 0x08,
        Close = 0x10,
        Send = 0x20,
        Receive = 0x40,
    };
    enum : uint8_t { TimedOut = 0x08, SendDone = 0x10 };

    // Once the peer has closed a socket, the Ethernet library may take it. A reset clears it.
    bool isOurs() { return isOpen() && getWord(Port) == port_; }

    uint8_t get(Register at) {
        uint8_t value;
        chip_.read(Area::Registers, index_, at, &value, 1);
        return value;
    }

    void set(Register at, uint8_t value) { chip_.write(Area::Registers, index_, at, &value, 1); }

    uint16_t getWord(Register at) {
        uint8_t bytes[2];
        chip_.read(Area::Registers, index_, at, bytes, 2);
        return uint16_t(bytes[0]) << 8 | bytes[1];
    }

    void setWord(Register at, uint16_t value) {
        const uint8_t bytes[] = {uint8_t(value >> 8), uint8_t(value)};
        chip_.write(Area::Registers, index_, at, bytes, 2);
    }

    // The chip may raise a count between its two bytes. The lesser of two readings is there.
    uint16_t count(Register at) {
        const uint16_t first = getWord(at), second = first ? getWord(at) : 0;
        const uint16_t lesser = first < second ? first : second;
        return lesser <= BufferBytes ? lesser : 0;
    }

    // The chip clears the register within microseconds, unless it has been pulled off the bus.
    void command(Command command) {
        set(CommandOf, command);
        for (uint8_t tries = 0; tries < 100 && get(CommandOf); tries++) {
        }
    }

    Chip &chip_;
    uint16_t port_ = 0;
    uint8_t index_ = 0;
    bool isSending_ = false;
};

// The first datagram that waits in a UDP socket, read where it lies. It is gone with this object.
class Datagram {
  public:
    explicit Datagram(Socket &socket) : socket_(socket) {
        const uint16_t waiting = socket.waiting();
        if (waiting < sizeof header_)
            return;
        socket.peek(0, &header_, sizeof header_);
        const uint16_t stated = uint16_t(header_.size[0]) << 8 | header_.size[1];
        const uint16_t held = waiting - sizeof header_;
        size_ = stated < held ? stated : held;
        exists_ = true;
    }

    ~Datagram() {
        if (exists_)
            socket_.consume(sizeof header_ + size_);
    }

    Datagram(const Datagram &) = delete;

    const Address &sender() const { return header_.sender; }
    uint16_t senderPort() const { return uint16_t(header_.port[0]) << 8 | header_.port[1]; }

    // Is false for bytes past the end, or past the most that DNS and DHCP send unasked.
    bool read(uint32_t offset, void *to, uint8_t size) const {
        const bool isInside = offset + size <= size_ && offset + size <= 576;
        if (isInside)
            socket_.peek(sizeof header_ + offset, to, size);
        return isInside;
    }

  private:
    struct {
        Address sender;
        uint8_t port[2];
        uint8_t size[2];
    } header_ = {};
    Socket &socket_;
    uint16_t size_ = 0;
    bool exists_ = false;
};

} // namespace w5x00
} // namespace rungmq
