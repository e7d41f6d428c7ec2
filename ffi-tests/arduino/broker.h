// A broker in memory, for one client in virtual time. It shares no code with the core.

#pragma once

#include <vector>

#include "peer.h"

class Broker : public Peer {
  public:
    struct Publish {
        std::string topic, payload, properties;
        int qos;
        bool isRetained;
    };

    Answer answer = Answer::Accepts;
    int highestVersion = 5;
    bool answersConnect = true;
    bool acknowledges = true;
    bool closesAfterDisconnect = true;

    int dials = 0;
    bool isOpen = false;
    bool sawDisconnect = false;
    std::vector<std::string> connects;
    std::vector<std::string> filters;
    std::vector<Publish> published;

    // Sends a message at QoS 0.
    void deliver(const std::string &topic, const std::string &payload, bool isRetained = false,
                 const std::string &properties = "");

    // Sends the acknowledgements that were held back.
    void acknowledge();

    void close() { isClosing_ = true; }
    size_t waiting() const { return output_.size(); }

    Answer dial() override;
    void send(const std::string &bytes) override;
    std::string receive(size_t most) override;
    bool hasClosed() override { return isClosing_ && output_.empty(); }
    void hangUp() override { isOpen = false; }

  private:
    void take(int head, std::string body);
    void takePublish(int head, std::string body);
    std::string takeProperties(std::string &body);
    std::string withLength(const std::string &properties);

    std::string input_, output_, held_;
    int version_ = 5;
    bool isClosing_ = false;
};
