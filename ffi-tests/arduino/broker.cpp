#include "broker.h"

#include "../c/check.h"

using std::string;

namespace {

string cut(string &bytes, size_t size) {
    const string first = bytes.substr(0, size);
    bytes.erase(0, size);
    return first;
}

string cutText(string &bytes) {
    const string size = cut(bytes, 2);
    return cut(bytes, uint8_t(size.at(0)) << 8 | uint8_t(size.at(1)));
}

string packet(int head, const string &body) {
    string bytes(1, char(head));
    size_t left = body.size();
    for (; left >= 128; left /= 128)
        bytes += char(left % 128 | 0x80);
    return bytes + char(left) + body;
}

} // namespace

Peer::Answer Broker::dial() {
    dials++;
    isOpen = answer == Answer::Accepts;
    isClosing_ = sawDisconnect = false;
    input_ = output_ = held_ = "";
    return answer;
}

string Broker::receive(size_t most) { return cut(output_, most); }

void Broker::send(const string &bytes) {
    CHECK(isOpen);
    input_ += bytes;
    for (size_t at = 1, size = 0; at < input_.size(); at++) {
        size |= size_t(input_[at] & 0x7F) << 7 * (at - 1);
        if (input_[at] & 0x80)
            continue;
        if (input_.size() <= at + size)
            return;
        const int head = uint8_t(cut(input_, at + 1)[0]);
        take(head, cut(input_, size));
        at = size = 0;
    }
}

// No list of properties here reaches 128 bytes.
string Broker::takeProperties(string &body) {
    return version_ == 5 ? cut(body, cut(body, 1).at(0)) : "";
}

string Broker::withLength(const string &properties) {
    return version_ == 5 ? char(properties.size()) + properties : "";
}

void Broker::take(int head, string body) {
    switch (head >> 4) {
    case 1:
        connects.push_back(body);
        version_ = body.at(6);
        isClosing_ = version_ > highestVersion;
        if (isClosing_)
            output_ += packet(0x20, {0, 1});
        else if (answersConnect)
            output_ += packet(0x20, string(2, 0) + withLength(""));
        break;
    case 3:
        takePublish(head, body);
        break;
    case 8:
    case 10: {
        const bool isSubscribe = head >> 4 == 8;
        string reply = cut(body, 2) + withLength("");
        for (takeProperties(body); !body.empty();) {
            filters.push_back((isSubscribe ? "" : "-") + cutText(body));
            reply += isSubscribe ? string(1, cut(body, 1)[0] & 3) : string(version_ == 5, 0);
        }
        output_ += packet(isSubscribe ? 0x90 : 0xB0, reply);
        break;
    }
    case 12:
        output_ += packet(0xD0, "");
        break;
    case 14:
        sawDisconnect = true;
        isClosing_ = closesAfterDisconnect;
        break;
    default:
        EQUAL(head, 0);
    }
}

void Broker::takePublish(int head, string body) {
    const int qos = head >> 1 & 3;
    const string topic = cutText(body), id = cut(body, qos ? 2 : 0);
    const string properties = takeProperties(body);
    published.push_back({topic, body, properties, qos, bool(head & 1)});
    if (qos)
        (acknowledges ? output_ : held_) += packet(0x40, id);
}

void Broker::acknowledge() { output_ += cut(held_, held_.size()); }

void Broker::deliver(const string &topic, const string &payload, bool isRetained,
                     const string &properties) {
    const string size = {char(topic.size() >> 8), char(topic.size())};
    output_ += packet(0x30 | isRetained, size + topic + withLength(properties) + payload);
}
