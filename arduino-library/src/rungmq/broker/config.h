// Who may use a broker, and what its calls return.

#pragma once

#include "../result.h"
#include "../text.h"

namespace rungmq {

// True if a call on a broker was accepted. A refused call has changed nothing.
class BrokerResult {
  public:
    constexpr BrokerResult(rungmq_result code = RUNGMQ_OK) : code_(code) {}

    explicit constexpr operator bool() const { return code_ == RUNGMQ_OK; }

    // RUNGMQ_OK, a rungmq_broker_error or a rungmq_error.
    constexpr rungmq_result code() const { return code_; }

    const char *text() const { return rungmq_broker_result_text(code_); }

  private:
    rungmq_result code_;
};

// What a client offers to prove who it is.
class Login {
  public:
    explicit Login(const rungmq_broker_login &login) : c(login) {}

    // Its time does not depend on where a password differs.
    bool is(Text user, Text password) const {
        return rungmq_broker_login_is(&c, user.data(), password.data());
    }

    // The rest, such as its identifier and its address.
    const rungmq_broker_login &c;
};

// What a client would do with a topic.
struct Access {
    const rungmq_broker_identity &who;
    rungmq_broker_access kind;

    // For a subscription this is its filter. It does not end in a NUL.
    const char *topic;
    size_t topicSize;

    bool isPublish() const { return kind == RUNGMQ_BROKER_ACCESS_PUBLISH; }
    bool isSubscribe() const { return kind == RUNGMQ_BROKER_ACCESS_SUBSCRIBE; }

    bool isBy(Text user) const {
        return user.data() && user.size() == who.user_len &&
               memcmp(user.data(), who.user, who.user_len) == 0;
    }

    // Whether the topic matches a filter. It is false for a subscription with a wildcard.
    bool matches(Text filter) const {
        return rungmq_filter_matches(filter.data(), topic, topicSize);
    }
};

// Settings for Broker::begin, as in rungmq::BrokerConfig().authenticate(onLogin). It needs either
// that or allowAnonymous(). None of these handlers may call the broker.
class BrokerConfig {
  public:
    using LoginHandler = bool (*)(const Login &);
    using AccessHandler = bool (*)(const Access &);
    using NoticeHandler = void (*)(const rungmq_broker_notice &);

    BrokerConfig() {
        rungmq_broker_config defaults;
        rungmq_broker_config_init(&defaults, sizeof defaults);
        settings = defaults.settings;
    }

    // Lets in the clients for which the handler is true, each as the user that it named.
    BrokerConfig &authenticate(LoginHandler handler) { return onLogin_ = handler, *this; }

    // Without authenticate(), lets in anyone who can reach the board.
    BrokerConfig &allowAnonymous() { return allowsAnonymous_ = true, *this; }

    // Is asked about each publish, each subscription, and each message for each receiver.
    BrokerConfig &authorize(AccessHandler handler) { return onAccess_ = handler, *this; }

    // Is told of each connection, each ending and each refusal.
    BrokerConfig &onNotice(NoticeHandler handler) { return onNotice_ = handler, *this; }

    // Timeouts and policies.
    rungmq_broker_settings settings;

  private:
    friend class BrokerBase;

    LoginHandler onLogin_ = nullptr;
    AccessHandler onAccess_ = nullptr;
    NoticeHandler onNotice_ = nullptr;
    bool allowsAnonymous_ = false;
};

} // namespace rungmq
