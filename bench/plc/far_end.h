// Plays the broker between two scans, in the scan's own thread. So each scan finds the same work,
// however busy the machine is.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

void require(bool holds, const char *what);

class FarEnd {
  public:
    enum class Kind { Serving, Down, Silent };

    // On loopback.
    explicit FarEnd(Kind kind);

    uint16_t port() const { return port_; }
    size_t subscriptions() const { return topics_.size(); }
    // The first byte that a silent one has been sent, or 0.
    uint8_t firstByte() const { return input_.empty() ? 0 : input_[0]; }

    // Answers all that has come, in MQTT 5.0.
    void serve();

    // Sends a message at QoS 1 to each subscription, as far as the Receive Maximum allows.
    void feed(const std::function<std::string(const std::string &topic)> &payload);

  private:
    struct Topic {
        std::string name, properties;
    };

    void answer(uint8_t type, const std::string &body);
    void readReceiveMaximum(const std::string &connect);
    void subscribe(const std::string &body);
    void queue(uint8_t type, const std::string &body);
    void flush();

    Kind kind_;
    int listener_, link_ = -1;
    uint16_t port_, lastId_ = 0;
    size_t quota_ = 65535, nextTopic_ = 0;
    std::string input_, output_;
    std::vector<Topic> topics_;
};
