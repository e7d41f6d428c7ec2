// The broker: serves clients of both versions, and lets the sketch publish and subscribe.

#pragma once

#include <Arduino.h>

#include "../flags.h"
#include "../payload.h"
#include "config.h"
#include "listener.h"

namespace rungmq {

// A Broker of any capacities. No call waits, and every argument is copied. One task uses it.
class BrokerBase {
  public:
    // A handler may call anything but loop() and end().
    using MessageHandler = void (*)(const Message &);

    BrokerBase(const BrokerBase &) = delete;
    BrokerBase &operator=(const BrokerBase &) = delete;

    // Accepts, reads, routes and writes, a bounded share at a time.
    BrokerResult loop() {
        const int32_t wait = broker_ ? rungmq_broker_poll(broker_, millis()) : NotBegun;
        return wait < 0 ? wait : RUNGMQ_OK;
    }

    // At QoS 1 or 2, every subscriber gets the message, or it is refused and none does.
    BrokerResult publish(Text topic, Payload payload, Flags flags = Qos0) {
        if (!broker_ || !payload.result())
            return broker_ ? payload.result().code() : NotBegun;
        return rungmq_broker_publish(broker_, topic.data(), payload.data(), payload.size(),
                                     uint32_t(flags));
    }

    // A bool, or a number in the fewest digits that read back the same.
    template <typename T, typename = typename Kind<T>::Number>
    BrokerResult publish(Text topic, T number, Flags flags = Qos0) {
        return publish(topic, Digits(number), flags);
    }

    // Gets the messages of every subscribe(). Until there is one, they are dropped.
    void onMessage(MessageHandler handler) { onMessage_ = handler; }

    BrokerResult subscribe(Text filter, Flags flags = Qos1) {
        return broker_ ? rungmq_broker_subscribe(broker_, filter.data(), uint32_t(flags))
                       : NotBegun;
    }

    BrokerResult unsubscribe(Text filter) {
        return broker_ ? rungmq_broker_unsubscribe(broker_, filter.data()) : NotBegun;
    }

    // Ends a client's session with all that it holds, and any connection to it.
    BrokerResult endSession(Text clientId) {
        return broker_ ? rungmq_broker_end_session(broker_, clientId.data()) : NotBegun;
    }

    // Closes every link and forgets everything, so that begin() may be called again.
    BrokerResult end() {
        const BrokerResult result = broker_ ? rungmq_broker_destroy(broker_) : NotBegun;
        if (result)
            broker_ = nullptr;
        return result;
    }

    // What it holds, its last refusal and its counters.
    rungmq_broker_state status() const {
        rungmq_broker_state now = {};
        rungmq_broker_status(broker_, &now, sizeof now);
        return now;
    }

    // For the rest of rungmq.h. It is null before begin().
    rungmq_broker *handle() const { return broker_; }

  protected:
    // `texts` holds any message's topic and payload, each with a NUL.
    explicit BrokerBase(char *texts) : texts_(texts) {}

    BrokerResult start(void *memory, size_t size, const rungmq_broker_limits &limits,
                       Listener &listener, const BrokerConfig &given) {
        if (broker_)
            return RUNGMQ_ERROR_NOT_NOW;
        if (listener.links() <= limits.clients + limits.spare_links)
            return RUNGMQ_BROKER_ERROR_INVALID_LIMITS;
        config_ = given;
        rungmq_broker_config config;
        rungmq_broker_config_init(&config, sizeof config);
        config.limits = &limits;
        config.settings = given.settings;
        config.settings.seed ^= micros();
        config.allow_anonymous = given.allowsAnonymous_;
        config.authenticate = given.onLogin_ ? authenticate : nullptr;
        config.authorize = given.onAccess_ ? authorize : nullptr;
        config.on_notice = given.onNotice_ ? notify : nullptr;
        config.on_message = deliver;
        config.context = this;
        const rungmq_listener functions = listener.functions();
        return rungmq_broker_init(&broker_, memory, size, &config, &functions, nullptr);
    }

  private:
    static BrokerBase &self(void *context) { return *static_cast<BrokerBase *>(context); }

    static void authenticate(void *it, const rungmq_broker_login *login,
                             rungmq_broker_verdict *verdict) {
        // A yes or no cannot carry the steps of enhanced authentication.
        if (login->method.data)
            verdict->reason_code = 0x8C; // Bad authentication method
        else if (self(it).config_.onLogin_(Login(*login)))
            verdict->kind = RUNGMQ_BROKER_ACCEPT;
    }

    static bool authorize(void *it, const rungmq_broker_identity *who, rungmq_broker_access kind,
                          const char *topic, size_t size) {
        return self(it).config_.onAccess_(Access{*who, kind, topic, size});
    }

    static void notify(void *it, const rungmq_broker_notice *notice) {
        self(it).config_.onNotice_(*notice);
    }

    static void deliver(void *it, rungmq_broker *, const rungmq_message *message) {
        char *const topic = self(it).texts_, *const payload = topic + message->topic_len + 1;
        memcpy(topic, message->topic, message->topic_len);
        memcpy(payload, message->payload, message->payload_len);
        topic[message->topic_len] = payload[message->payload_len] = '\0';
        rungmq_notice notice = {};
        notice.kind = RUNGMQ_NOTICE_MESSAGE, notice.message = message;
        notice.topic = topic, notice.payload = payload, notice.payload_len = message->payload_len;
        if (self(it).onMessage_)
            self(it).onMessage_(Message(notice));
    }

    rungmq_broker *broker_ = nullptr;
    char *const texts_;
    BrokerConfig config_;
    MessageHandler onMessage_ = nullptr;
};

// A broker and all its memory. Make it a global.
//
// Clients        How many can be connected, and how many sessions can outlive their connections.
// PacketBytes    The longest packet: a topic and a payload, and about ten bytes.
// Subscriptions  How many there can be, with the sketch's own; and how many different levels their
//                filters can have, and as many again the retained topics.
// Kept           How many messages can be retained, with a mean of 64 bytes each.
// Messages       How many can be on their way. Together they have five times PacketBytes.
template <uint32_t Clients = 8, uint32_t PacketBytes = 512, uint32_t Subscriptions = 32,
          uint32_t Kept = 16, uint32_t Messages = 24>
class Broker : public BrokerBase {
    static_assert(Clients >= 1 && Clients <= 1000, "Clients must be 1 to 1,000.");
    static_assert(PacketBytes >= 64 && PacketBytes <= 262144, "PacketBytes must be 64 to 262,144.");
    static_assert(Subscriptions <= 30000 && Kept <= 30000, "Each count must be at most 30,000.");
    static_assert(Messages >= 3 && Messages <= 30000, "Messages must be 3 to 30,000.");

    // A takeover holds a second copy of a client's names.
    static constexpr uint32_t NameBytes = 96 * (Clients + 1);
    static constexpr uint32_t WillBytes = 64 * Clients + 64;
    static constexpr uint32_t LevelBytes = 8 * Subscriptions;
    static constexpr uint32_t MessageBytes = 5 * PacketBytes;
    static constexpr uint32_t KeptBytes = 64 * Kept;
    static constexpr uint32_t Deliveries = Messages + 7 * Clients;
    static constexpr uint32_t SendBytes = PacketBytes > 512 ? 192 : 64, ReplyBytes = 64;

  public:
    Broker() : BrokerBase(texts_) {}

    // The listener must outlive the broker.
    __attribute__((noinline)) BrokerResult begin(Listener &listener, const BrokerConfig &config) {
        rungmq_broker_limits limits;
        rungmq_broker_limits_init(&limits, sizeof limits);
        limits.clients = limits.kept_sessions = Clients, limits.spare_links = 1;
        limits.name_bytes = NameBytes, limits.will_bytes = WillBytes;
        limits.packet_bytes = PacketBytes;
        limits.send_bytes = SendBytes, limits.reply_bytes = ReplyBytes;
        limits.subscriptions = limits.levels = Subscriptions, limits.level_bytes = LevelBytes;
        limits.messages = Messages, limits.message_bytes = MessageBytes;
        limits.deliveries = Deliveries;
        limits.queue_messages = 2 * Messages / 3, limits.queue_bytes = 3 * PacketBytes;
        limits.crowded_messages = Messages / 3, limits.crowded_bytes = 2 * PacketBytes;
        limits.retained = Kept, limits.retained_bytes = KeptBytes;
        // With aliases, a message could be longer than its packet, and than `texts_`.
        limits.aliases = 0, limits.alias_bytes = 0;
        return start(memory_, sizeof memory_, limits, listener, config);
    }

  private:
    uint8_t
        memory_[RUNGMQ_BROKER_SIZE(NameBytes + WillBytes + MessageBytes + KeptBytes +
                                       3 * PacketBytes + 2 * LevelBytes + 8 * SendBytes,
                                   Clients + 1, PacketBytes + SendBytes + 2 * ReplyBytes, Clients,
                                   Subscriptions, Subscriptions, Messages + Kept + Deliveries, 0)];
    char texts_[PacketBytes + 2];
};

} // namespace rungmq
