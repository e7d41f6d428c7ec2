// The bridge: forwards topics between a local broker and an upstream one, and acknowledges a
// message only when the far side has it.

#pragma once

#include <Arduino.h>

#include "config.h"
#include "host.h"
#include "result.h"
#include "transport.h"

namespace rungmq {

enum class Side : uint8_t {
    Local = RUNGMQ_BRIDGE_SIDE_LOCAL,
    Upstream = RUNGMQ_BRIDGE_SIDE_UPSTREAM,
};

// Out is from the local broker to the upstream one.
enum class Direction : uint8_t {
    Out = RUNGMQ_BRIDGE_DIRECTION_OUT,
    In = RUNGMQ_BRIDGE_DIRECTION_IN,
    Both = RUNGMQ_BRIDGE_DIRECTION_BOTH,
};

// What becomes of the RETAIN flag; see rungmq_bridge_retain.
enum class Retained : uint8_t {
    Keep = RUNGMQ_BRIDGE_RETAIN_KEEP,
    Strip = RUNGMQ_BRIDGE_RETAIN_STRIP,
    Always = RUNGMQ_BRIDGE_RETAIN_ALWAYS,
};

// Topics that cross, as in Mapping("#", Direction::Out, Retained::Keep).prefixes("line/", "7/").
// Its texts must live until begin().
class Mapping {
  public:
    Mapping(const char *filter, Direction direction, Retained retained) : c_() {
        rungmq_bridge_mapping_init(&c_, sizeof c_, filter, uint8_t(direction), uint8_t(retained));
    }

    // What the topics start with on each side, before what the filter matches.
    Mapping &prefixes(const char *local, const char *upstream) {
        return c_.local_prefix = local, c_.upstream_prefix = upstream, *this;
    }

    // The highest QoS at which a message crosses. The default is 1.
    Mapping &upToQos(uint8_t qos) { return c_.qos = qos, *this; }

  private:
    friend class BridgeBase;

    rungmq_bridge_mapping c_;
};

// Settings for Bridge::begin, as in rungmq::BridgeConfig().port(rungmq::Side::Upstream, 8883).
class BridgeConfig {
  public:
    explicit BridgeConfig(const rungmq_protocol *protocol = rungmq_mqtt5_or_311()) {
        rungmq_bridge_config_init(&c, sizeof c, protocol);
        c.local.budget = c.upstream.budget = Config(protocol).c.budget;
    }

    // The default is 1883.
    BridgeConfig &port(Side side, uint16_t port) {
        return (side == Side::Local ? c.local : c.upstream).broker.port = port, *this;
    }

    // A message that the far side refuses for good is acknowledged and lost, and not kept.
    BridgeConfig &discardRefused() { return c.discard_refused = true, *this; }

    // Every other setting, such as `upstream.backups`. The bridge sets the hosts, the identifiers,
    // the mappings, the limits and `on_event`.
    rungmq_bridge_config c;
};

// A Bridge of any capacities. No call waits, and every argument is copied. One task uses it.
class BridgeBase {
  public:
    // At RUNGMQ_BRIDGE_EVENT_CLIENT, a handler may call setCredentials() for the event's side.
    using EventHandler = void (*)(const rungmq_bridge_event &);

    BridgeBase(const BridgeBase &) = delete;
    BridgeBase &operator=(const BridgeBase &) = delete;

    // For every later attempt to connect on that side. Either may be nullptr.
    Result setCredentials(Side side, Text user, Text password);

    // Connects, forwards, pings and reconnects on both sides, a bounded share at a time.
    Result loop();

    // Gets each side's events, each mapping's status, and every message that has not crossed.
    void onEvent(EventHandler handler) { eventHandler_ = handler; }

    // Lets what is crossing arrive for up to `timeoutMs`, and takes leave of both brokers. Keep
    // calling loop() until isIdle().
    Result finish(uint32_t timeoutMs);
    bool isIdle() const { return rungmq_bridge_is_idle(bridge_); }

    // Connects again after finish().
    Result connect();

    // Drops both links, so that begin() may be called again.
    Result end();

    bool isConnected(Side side) const;

    // Each side's state, and each direction's counters.
    rungmq_bridge_state status() const;

    // For the rest of rungmq.h. It is null before begin().
    rungmq_bridge *handle() const { return bridge_; }

  protected:
    struct End {
        Transport &transport;
        Text host;
    };

    BridgeBase() = default;

    Result start(void *memory, size_t size, End local, End upstream, Text clientId,
                 const Mapping *mappings, size_t count, rungmq_bridge_config &config);

  private:
    static void dispatch(void *context, rungmq_bridge *, const rungmq_bridge_event *event);

    rungmq_bridge *bridge_ = nullptr;
    Transport *transports_[2] = {};
    EventHandler eventHandler_ = nullptr;
};

// A bridge and all its memory. Make it a global.
//
// StoreBytes  Shared by the messages that are crossing in one direction, and so the longest one.
// Messages    How many can be crossing in each direction.
// Mappings    How many mappings there can be. Each has 64 bytes for a prefix and its filter.
// LoginBytes  Each side's hosts, identifier and credentials. A message's topic and properties must
//             fit as many.
template <uint32_t StoreBytes = 4096, uint32_t Messages = 16, uint32_t Mappings = 4,
          uint32_t LoginBytes = 512>
class Bridge : public BridgeBase {
    static_assert(StoreBytes >= 128, "StoreBytes must be at least 128.");
    static_assert(Messages >= 2 && Messages <= 16384, "Messages must be 2 to 16,384.");
    static_assert(Mappings >= 1 && Mappings <= 1024, "Mappings must be 1 to 1,024.");
    static_assert(LoginBytes >= 32, "LoginBytes must be at least 32.");

    static constexpr uint64_t BufferBytes = LoginBytes * 8ull / 7 + 64;
    static constexpr uint64_t FlightBytes = StoreBytes / 2;
    static constexpr uint64_t MappingBytes = Mappings * 64;
    static constexpr uint64_t Size = RUNGMQ_BRIDGE_SIZE(
        2 * (StoreBytes + 2 * BufferBytes + FlightBytes + LoginBytes + 2 * MappingBytes),
        uint64_t(Messages), uint64_t(Mappings), 0);

    static_assert(fitsInRam(Size), "This Bridge cannot fit the RAM. Lower its capacities.");

  public:
    // Each broker keeps a session under `clientId`. The transports must outlive the bridge.
    template <size_t Count>
    __attribute__((noinline)) Result
    begin(Transport &local, const Host &localHost, Transport &upstream, const Host &upstreamHost,
          Text clientId, const Mapping (&mappings)[Count], BridgeConfig config = BridgeConfig()) {
        static_assert(Count <= Mappings, "This Bridge has too few Mappings.");
        rungmq_bridge_limits limits = {};
        limits.size = sizeof limits;
        limits.outbound_bytes = limits.inbound_bytes = StoreBytes;
        limits.receive_buffer = limits.send_buffer = BufferBytes;
        limits.flight_bytes = FlightBytes;
        limits.mapping_bytes = MappingBytes;
        limits.login_bytes = LoginBytes;
        limits.messages = Messages;
        limits.mappings = Mappings;
        config.c.limits = &limits;
        return start(memory_, sizeof memory_, {local, localHost.text()},
                     {upstream, upstreamHost.text()}, clientId, mappings, Count, config.c);
    }

  private:
    uint8_t memory_[fitsInRam(Size) ? Size : 1];
};

} // namespace rungmq
