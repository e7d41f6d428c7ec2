// A device's capacities and settings.

#pragma once

#include "rungmq.h"

namespace rungmq {

// Chooses between a figure for the Mega's 8 kB of RAM and one for a 32-bit board.
constexpr uint32_t megaOr(uint32_t mega, uint32_t other) { return sizeof(int) == 2 ? mega : other; }

// Whether a block of this size leaves the board any RAM for the stack and for constants.
constexpr bool fitsInRam(uint64_t bytes) { return bytes <= megaOr(6144, 0x7FFFFFFF); }

// A device's block of memory, and how it is divided.
struct Room {
    rungmq_limits client;
    rungmq_device_limits device;
    void *memory;
    size_t size;
};

// All that follows from the template arguments of a Device. No sum of 64 bits can overflow.
template <uint64_t MessageBytes, uint64_t Filters, uint64_t QueueSlots, uint64_t QueueBytes,
          uint64_t LoginBytes, uint64_t Waiters>
class Capacities {
    static_assert(MessageBytes >= 64, "MessageBytes must be at least 64.");
    static_assert(Filters <= 32767, "Filters must be at most 32,767.");
    static_assert(QueueSlots >= 1 && QueueSlots <= 65534, "QueueSlots must be 1 to 65,534.");
    static_assert(QueueBytes >= MessageBytes, "QueueBytes must be at least MessageBytes.");
    static_assert(LoginBytes >= 32, "LoginBytes must be at least 32.");
    static_assert(Waiters <= 65534, "Waiters must be at most 65,534.");

    // Besides its topic and its payload, a PUBLISH has eight or nine bytes, and three to identify
    // each filter that it matches.
    static constexpr uint64_t ReceiveBytes = MessageBytes + 15;
    // CONNECT must fit, and so must a topic, but no payload.
    static constexpr uint64_t SendBytes = LoginBytes + 32;
    // Filters share their room, so this is a mean.
    static constexpr uint64_t FilterBytes = Filters * megaOr(32, 64);
    // The device has its own copy of each filter, and of the status topic with its two texts.
    static constexpr uint64_t DeviceBytes = FilterBytes + megaOr(48, 192);
    static constexpr uint64_t ReasonBytes = megaOr(0, 128);
    static constexpr uint64_t InboundQos2 = megaOr(4, 16);

    static constexpr uint64_t ClientSize = RUNGMQ_CLIENT_SIZE(
        ReceiveBytes + SendBytes + QueueBytes + FilterBytes + LoginBytes + ReasonBytes, QueueSlots,
        Filters, 0, InboundQos2, 0);
    static constexpr uint64_t WholeSize =
        RUNGMQ_DEVICE_SIZE(ClientSize, DeviceBytes, ReceiveBytes, Filters, Waiters);

    static_assert(fitsInRam(WholeSize), "This Device cannot fit the RAM. Lower its capacities.");

  public:
    static constexpr size_t Size = fitsInRam(WholeSize) ? WholeSize : 1;

    static Room divide(uint8_t (&memory)[Size]) {
        Room room = {};
        room.client.size = sizeof room.client;
        room.client.receive_buffer = ReceiveBytes;
        room.client.send_buffer = SendBytes;
        room.client.queue_bytes = QueueBytes;
        room.client.subscription_bytes = FilterBytes;
        room.client.login_bytes = LoginBytes;
        room.client.reason_bytes = ReasonBytes;
        room.client.queue_slots = QueueSlots;
        room.client.subscriptions = Filters;
        room.client.inbound_qos2 = InboundQos2;
        room.device.bytes = DeviceBytes;
        room.device.copy_bytes = ReceiveBytes;
        room.device.filters = Filters;
        room.device.waiters = Waiters;
        room.memory = memory;
        room.size = Size;
        return room;
    }
};

// Settings for Device::begin, as in rungmq::Config().port(8883).keepAlive(30).
class Config {
  public:
    // With rungmq_mqtt311() or rungmq_mqtt5(), the other version is left out of the sketch.
    explicit Config(const rungmq_protocol *protocol = rungmq_mqtt5_or_311()) {
        rungmq_config_init(&c, sizeof c, protocol);
        c.budget.bytes = megaOr(128, 2048);
        c.budget.packets = megaOr(4, 16);
    }

    // The default is 1883.
    Config &port(uint16_t port) { return c.broker.port = port, *this; }

    // The default is 60.
    Config &keepAlive(uint16_t seconds) { return c.keep_alive_s = seconds, *this; }

    // The broker keeps the subscriptions, and their QoS 1 and 2 messages, while the device is away.
    Config &persistentSession() { return c.clean_start = false, *this; }

    // A message of up to this size that does not fit the device arrives as RUNGMQ_EVENT_CHUNK.
    Config &receiveInChunks(uint32_t bytes) { return c.stream_limit = bytes, *this; }

    // Every other setting. The device sets the host, the identifier, the limits and `on_event`.
    rungmq_config c;

  private:
    friend class DeviceBase;

    rungmq_result make(rungmq_device *&device, const Room &room, const rungmq_transport &transport,
                       const char *host, const char *clientId, rungmq_event_handler handler,
                       void *context, uint32_t seed) {
        c.limits = &room.client;
        c.broker.host = host;
        c.client_id = clientId;
        c.on_event = handler;
        c.context = context;
        c.seed ^= seed;
        return rungmq_device_init(&device, room.memory, room.size, &c, &transport, &room.device,
                                  nullptr);
    }
};

} // namespace rungmq
