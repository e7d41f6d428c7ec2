#include "client_transport.h"

namespace rungmq {

namespace {

constexpr uint32_t RestPerBlockedMs = 9;
constexpr uint32_t LongestRestMs = 300000;

// What is written at once to a Client that does not say how much it can take.
constexpr size_t BlindWriteBytes = 512;

// How long the broker has to close the link after DISCONNECT.
constexpr uint32_t FarewellMs = 2000;

} // namespace

uint32_t ClientTransport::charge(uint32_t startMs) {
    const uint32_t lost = uint32_t(millis()) - startMs;
    blockedMs_ += lost;
    return lost;
}

// Nothing is waiting yet, so a 0 now is Print's default, and not a full buffer.
void ClientTransport::adopt() { knowsRoom_ = client_.availableForWrite() > 0; }

int32_t ClientTransport::open(const char *host, uint16_t port) {
    const uint32_t start = millis();
    // Some return a negative number for a failure.
    const bool isConnected = client_.connect(host, port) > 0;
    connectMs_ = charge(start);
    connectEndedAt_ = start + connectMs_;
    // A first success is free, so that falling back to 3.1.1 does not hold up the start.
    owesRest_ = hasTried_ || !isConnected;
    hasTried_ = true;
    if (!isConnected)
        return RUNGMQ_LINK_ERROR_FAILED;
    adopt();
    phase_ = Phase::JustConnected;
    return 0;
}

// This poll's time dates from before connect(). Opening at the next one keeps the wait from being
// counted against the broker's answer.
int32_t ClientTransport::pollOpen() {
    const bool isLate = phase_ == Phase::JustConnected;
    phase_ = Phase::Open;
    return isLate ? RUNGMQ_STAGE_CONNECTING : RUNGMQ_STAGE_OPEN;
}

ptrdiff_t ClientTransport::receive(uint8_t *buffer, size_t capacity) {
    int waiting = client_.available();
    if (waiting <= 0) {
        if (client_.connected())
            return 0;
        // The last bytes may have come with the close.
        waiting = client_.available();
        if (waiting <= 0)
            return RUNGMQ_LINK_ERROR_CLOSED;
    }
    // Some wait for all that they are asked for.
    const int count = client_.read(buffer, size_t(waiting) < capacity ? waiting : capacity);
    return count > 0 ? count : 0;
}

ptrdiff_t ClientTransport::transmit(const uint8_t *bytes, size_t size) {
    const int room = knowsRoom_ ? client_.availableForWrite() : int(BlindWriteBytes);
    size_t count = 0;
    if (room > 0) {
        const uint32_t start = millis();
        count = client_.write(bytes, size_t(room) < size ? room : size);
        charge(start);
    }
    if (count == 0 && !client_.connected())
        return RUNGMQ_LINK_ERROR_CLOSED;
    return count;
}

// flush() waits on some boards and discards input on others. The broker's close is the one sign
// that all has arrived, and not every Client notices that.
int32_t ClientTransport::pollShutdown() {
    if (phase_ != Phase::Leaving) {
        phase_ = Phase::Leaving;
        leftAt_ = millis();
    }
    uint8_t ignored[16];
    return receive(ignored, sizeof ignored) < 0 || uint32_t(millis()) - leftAt_ >= FarewellMs;
}

void ClientTransport::close() {
    const uint32_t start = millis();
    client_.stop();
    charge(start);
}

uint32_t ClientTransport::restMs() {
    const bool isCapped = connectMs_ > LongestRestMs / RestPerBlockedMs;
    const uint32_t rest = isCapped ? LongestRestMs : connectMs_ * RestPerBlockedMs;
    const uint32_t rested = uint32_t(millis()) - connectEndedAt_;
    return owesRest_ && rested < rest ? rest - rested : 0;
}

} // namespace rungmq
