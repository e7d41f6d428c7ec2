// The far end of a TCP connection.

#pragma once

#include <string>

struct Peer {
    enum class Answer { Accepts, Refuses, Silent };

    virtual ~Peer() = default;

    virtual Answer dial() = 0;
    virtual void send(const std::string &bytes) = 0;
    virtual std::string receive(size_t most) = 0;

    // Whether it has closed, and all that it sent has been received.
    virtual bool hasClosed() = 0;
    virtual void hangUp() = 0;
};
