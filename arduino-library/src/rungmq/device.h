// The device: a client that reconnects by itself, with a handler per filter and a status topic.

#pragma once

#include <Arduino.h>

#include "config.h"
#include "flags.h"
#include "host.h"
#include "message.h"
#include "part.h"
#include "payload.h"
#include "transport.h"

namespace rungmq {

// A Device of any capacities. No call waits, and every argument is copied. One task uses it.
class DeviceBase {
  public:
    // A handler may call anything but loop() and end().
    using MessageHandler = void (*)(const Message &);
    using ResponseHandler = void (*)(const Response &);
    using ConclusionHandler = void (*)(const rungmq_conclusion &);
    using EventHandler = void (*)(const rungmq_event &);

    DeviceBase(const DeviceBase &) = delete;
    DeviceBase &operator=(const DeviceBase &) = delete;

    // For every later attempt to connect. Either may be nullptr.
    Result setCredentials(Text user, Text password);

    // Keeps `online` retained on the topic while the device is connected, and otherwise `offline`.
    // Call it between begin() and the first loop().
    Result setStatusTopic(Text topic, Text online, Text offline);
    Result setStatusTopic(Text topic) { return setStatusTopic(topic, F("online"), F("offline")); }

    // A Will of your own. A device has one Will, so beside a status topic this is refused as
    // RUNGMQ_ERROR_NOT_NOW, and so is a status topic beside this.
    Result setWill(Text topic, Payload payload, Flags flags = Qos0);

    // Connects, reads, writes, pings and reconnects, a bounded share at a time.
    Result loop();

    // Queues a message, connected or not. status() counts how it ends.
    Result publish(Text topic, Payload payload, Flags flags = Qos0);

    Result publish(Text topic, const uint8_t *bytes, size_t size, Flags flags = Qos0) {
        return publish(topic, Payload(bytes, size), flags);
    }

    // A number after text is PubSubClient's `retained`, or a length. Pass rungmq::Retain for the
    // one, and {text, length} as the payload for the other.
    Result publish(Text topic, const char *text, size_t retainedOrLength) = delete;

    // A bool, or a number in the fewest digits that read back the same.
    template <typename T, typename = typename Kind<T>::Number>
    Result publish(Text topic, T number, Flags flags = Qos0) {
        return publish(topic, Digits(number), flags);
    }

    // Calls the handler exactly once, with how the message ended. It takes one of the Waiters.
    Result publishAndConfirm(Text topic, Payload payload, Flags flags, ConclusionHandler handler);

    // Subscribes, now and after every reconnect. Messages that do not fit go only to onEvent().
    Result on(Text filter, MessageHandler handler, Flags flags = Qos1);
    Result subscribe(Text filter, Flags flags = Qos1) { return on(filter, nullptr, flags); }
    Result unsubscribe(Text filter);

    // Whether a filter got a message, other than a retained one, within this time.
    bool isFresh(Text filter, uint32_t maxAgeMs) const;

    // Requests and responses need 5.0. A request takes one of the Waiters, and calls its handler
    // exactly once.
    Result setResponseTopic(Text topic);
    Result request(Text topic, Payload payload, uint32_t timeoutMs, ResponseHandler handler,
                   Flags flags = Qos1);
    Result respond(const Message &request, Payload payload);

    // Gets every event of the client, such as RUNGMQ_EVENT_CONNECTED.
    void onEvent(EventHandler handler) { eventHandler_ = handler; }

    // Delivers what is queued and what a Poller holds, publishes the offline status and takes leave
    // of the broker. Keep calling loop() until isIdle(), which takes `timeoutMs` at most. It
    // fails if the offline status can never be published, and finishes all the same.
    Result finish(uint32_t timeoutMs);
    bool isIdle() const;

    // Idle, with nothing unconfirmed, and nothing that a Spool has yet to store.
    bool isSafeToSleep() const;

    // Lists what is unconfirmed, oldest first. Start with `cursor` at 0.
    bool nextUnconfirmed(uint16_t &cursor, rungmq_unconfirmed &message) const;

    // Connects again after finish().
    Result connect();

    // Drops the link and forgets everything, so that begin() may be called again.
    Result end();

    bool isConnected() const { return rungmq_client_is_connected(client()); }

    // The state, the last fault and the counters. `max_poll_us` is the longest loop().
    rungmq_status status() const;

    // Why the last refused call was refused, for a sketch that does not check each one.
    Result lastRefusal() const { return lastRefusal_; }

    // Prints in a few lines how the device stands, and what has gone wrong.
    void printStatus(Print &out) const;

    // For the rest of rungmq.h. Both are null before begin().
    rungmq_device *handle() const { return device_; }
    rungmq_client *client() const { return rungmq_device_client(device_); }

  protected:
    DeviceBase() = default;

    Result start(const Room &room, Transport &transport, Text host, Text clientId, Config &config);

  private:
    friend class Part;

    enum class Course : uint8_t {
        // Connecting starts at the first loop(), so that setup() can still change how.
        OwesConnect,
        Staying,
        // A finish waits for room in the queue.
        OwesFinish,
        Finishing,
    };

    enum class Will : uint8_t { None, OfTheSketch, OfTheStatus, OfAPart };

    static void dispatch(void *context, rungmq_client *client, const rungmq_event *event);

    rungmq_result tryFinish();
    bool isLeftToAPart(uint32_t timeoutMs);
    Result note(Result result);
    bool mayHave(Will will) const { return will_ == Will::None || will_ == will; }
    Result noteWill(Will will, Result result);

    // Runs a call of the C layer that takes texts, and notes a refusal.
    template <typename Call, typename... Texts> Result run(Call call, Texts &...texts) {
        return note(device_ ? inRam(call, texts...) : NotBegun);
    }

    template <typename Call, typename... Texts>
    Result send(Payload &payload, Call call, Texts &...texts) {
        return payload.result() ? run(call, payload, texts...) : note(payload.result());
    }

    rungmq_device *device_ = nullptr;
    Transport *transport_ = nullptr;
    Part *parts_ = nullptr;
    EventHandler eventHandler_ = nullptr;
    Result lastRefusal_;
    Course course_ = Course::Staying;
    Will will_ = Will::None;
    uint32_t finishFrom_ = 0;
    uint32_t finishMs_ = 0;
};

// A device and all its memory. Make it a global. The defaults are the Mega's, then the others'.
//
// MessageBytes  The longest message to receive: its topic and its payload together.
// Filters       How many subscriptions there can be, with those of Bindings and for responses.
// QueueSlots    How many messages can be unconfirmed at once.
// QueueBytes    Shared by their topics and payloads, and so the longest message to publish.
// LoginBytes    Shared by the host, the identifier, the credentials and the Will.
// Waiters       How many confirmations and responses can be awaited at once.
template <uint32_t MessageBytes = megaOr(128, 512), uint32_t Filters = megaOr(2, 8),
          uint32_t QueueSlots = megaOr(4, 8), uint32_t QueueBytes = megaOr(1, 4) * MessageBytes,
          uint32_t LoginBytes = megaOr(96, 512), uint32_t Waiters = megaOr(0, 2)>
class Device : public DeviceBase {
    using Sizes = Capacities<MessageBytes, Filters, QueueSlots, QueueBytes, LoginBytes, Waiters>;

  public:
    // `clientId` must be unique at the broker; with nullptr the broker makes one up. The transport
    // must outlive the device.
    //
    // Were these inlined, their locals would stay on the stack for as long as the sketch runs.
    __attribute__((noinline)) Result begin(Transport &transport, const Host &host, Text clientId) {
        Config config;
        return start(Sizes::divide(memory_), transport, host.text(), clientId, config);
    }

    __attribute__((noinline)) Result begin(Transport &transport, const Host &host, Text clientId,
                                           Config config) {
        return start(Sizes::divide(memory_), transport, host.text(), clientId, config);
    }

  private:
    uint8_t memory_[Sizes::Size];
};

} // namespace rungmq
