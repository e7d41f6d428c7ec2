#include "far_end.h"

#include <arpa/inet.h>
#include <cstdio>
#include <cstdlib>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum : uint8_t {
    CONNECT = 0x10,
    CONNACK = 0x20,
    PUBLISH_QOS_0 = 0x30,
    PUBLISH_QOS_1 = 0x32,
    PUBACK = 0x40,
    SUBSCRIBE = 0x82,
    SUBACK = 0x90,
    PINGREQ = 0xC0,
    PINGRESP = 0xD0,
};

void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "plc: %s\n", what);
        _Exit(1);
    }
}

static size_t twoBytes(const std::string &bytes, size_t at) {
    return uint8_t(bytes.at(at)) << 8 | uint8_t(bytes.at(at + 1));
}

static std::string twoBytes(size_t number) { return {char(number >> 8), char(number)}; }

// A Variable Byte Integer. If it is cut short, `at` ends up past the bytes.
static size_t takeLength(const std::string &bytes, size_t &at) {
    size_t length = 0;
    for (int shift = 0; at++ < bytes.size(); shift += 7) {
        length |= size_t(bytes[at - 1] & 0x7F) << shift;
        if (!(bytes[at - 1] & 0x80))
            break;
    }
    return length;
}

FarEnd::FarEnd(Kind kind)
    : kind_(kind), listener_(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)) {
    sockaddr_in address = {};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    require(!bind(listener_, generic, size) && !getsockname(listener_, generic, &size), "no port");
    port_ = ntohs(address.sin_port);
    // A port that is bound and does not listen refuses, and nothing else can take it.
    require(kind == Kind::Down || !listen(listener_, 1), "cannot listen");
}

void FarEnd::serve() {
    if (link_ < 0) {
        if (kind_ == Kind::Down || (link_ = accept4(listener_, 0, 0, SOCK_NONBLOCK)) < 0)
            return;
        const int yes = 1;
        setsockopt(link_, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    }
    static char bytes[1 << 16];
    for (ssize_t count; (count = recv(link_, bytes, sizeof bytes, 0)) >= 0;) {
        require(count > 0, "the blocks closed their connection");
        input_.append(bytes, count);
    }
    if (kind_ == Kind::Silent)
        return;
    size_t start = 0;
    for (size_t at = 1, length; length = takeLength(input_, at), at + length <= input_.size();) {
        answer(input_[start], input_.substr(at, length));
        start = at + length, at = start + 1;
    }
    input_.erase(0, start);
    flush();
}

void FarEnd::answer(uint8_t type, const std::string &body) {
    switch (type) {
    case CONNECT:
        readReceiveMaximum(body);
        return queue(CONNACK, {0, 0, 0});
    case PUBLISH_QOS_0:
        return;
    case PUBLISH_QOS_1:
        return queue(PUBACK, body.substr(2 + twoBytes(body, 0), 2));
    case PUBACK:
        quota_++;
        return;
    case SUBSCRIBE:
        return subscribe(body);
    case PINGREQ:
        return queue(PINGRESP, "");
    }
    require(false, "the blocks sent an unexpected packet");
}

void FarEnd::readReceiveMaximum(const std::string &connect) {
    size_t at = 10;
    const size_t length = takeLength(connect, at);
    for (const size_t end = at + length; at < end;) {
        const uint8_t id = connect[at++];
        if (id == 0x21)
            quota_ = twoBytes(connect, at);
        // The sizes of the numbers that a CONNECT may hold.
        at += id == 0x11 || id == 0x27 ? 4 : id == 0x21 || id == 0x22 ? 2 : 1;
    }
}

// Its only property is any Subscription Identifier, which each message then carries too.
void FarEnd::subscribe(const std::string &body) {
    size_t at = 2;
    const size_t length = takeLength(body, at);
    at += length;
    const std::string properties = body.substr(2, at - 2);
    std::string reply = body.substr(0, 2) + '\0';
    for (; at < body.size(); at += 3 + twoBytes(body, at)) {
        topics_.push_back({body.substr(at + 2, twoBytes(body, at)), properties});
        reply += '\1';
    }
    queue(SUBACK, reply);
}

void FarEnd::feed(const std::function<std::string(const std::string &)> &payload) {
    for (size_t left = topics_.size(); left && quota_; left--, quota_--) {
        const Topic &topic = topics_[nextTopic_++ % topics_.size()];
        lastId_ = lastId_ % 65535 + 1;
        queue(PUBLISH_QOS_1, twoBytes(topic.name.size()) + topic.name + twoBytes(lastId_) +
                                 topic.properties + payload(topic.name));
    }
    flush();
}

void FarEnd::queue(uint8_t type, const std::string &body) {
    output_ += char(type);
    size_t rest = body.size();
    for (; rest > 0x7F; rest >>= 7)
        output_ += char(rest | 0x80);
    output_ += char(rest) + body;
}

void FarEnd::flush() {
    if (output_.empty())
        return;
    const ssize_t count = send(link_, output_.data(), output_.size(), MSG_NOSIGNAL);
    output_.erase(0, count > 0 ? count : 0);
}
