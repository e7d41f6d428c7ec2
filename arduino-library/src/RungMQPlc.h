// The OpenPLC blocks on a board. Include this in one file of a project that uses them: it gives
// their glue its memory, its clock and its network.
//
// Any of the capacities below can be defined first. They are those of rungmq_plc_limits.

#pragma once

#include "RungMQ.h"
#include "rungmq/plc/profile.h"

#ifndef RUNGMQ_PLC_OWN_TRANSPORT
#include "rungmq/plc/network.h"
#endif

// The linker would not tell: the variables fit, and the stack then runs into them.
#if defined(__AVR__) && !defined(RUNGMQ_PLC_EXTERNAL_RAM)
#error "The PLC blocks do not fit the 8 kB of RAM of a Mega. Select a 32-bit board."
#endif

#ifndef RUNGMQ_PLC_CONNECTIONS
#define RUNGMQ_PLC_CONNECTIONS 1
#endif
#ifndef RUNGMQ_PLC_BLOCKS
#define RUNGMQ_PLC_BLOCKS 16
#endif
#ifndef RUNGMQ_PLC_TEXT_BYTES
#define RUNGMQ_PLC_TEXT_BYTES 256
#endif
#ifndef RUNGMQ_PLC_TOPIC_BYTES
#define RUNGMQ_PLC_TOPIC_BYTES (RUNGMQ_PLC_BLOCKS * 64)
#endif
// Define RUNGMQ_PLC_NODE or RUNGMQ_PLC_HOST as the CLIENT of an SPB_NODE or an SPB_HOST. Without
// them the firmware has nothing of Sparkplug. These are the fields of rungmq_plc_sparkplug_limits.
#ifndef RUNGMQ_PLC_NODE_ITEMS
#define RUNGMQ_PLC_NODE_ITEMS RUNGMQ_PLC_BLOCKS
#endif
#ifndef RUNGMQ_PLC_NODE_BYTES
#define RUNGMQ_PLC_NODE_BYTES (RUNGMQ_PLC_NODE_ITEMS * 160)
#endif
#ifndef RUNGMQ_PLC_NODE_BIRTH_BYTES
#define RUNGMQ_PLC_NODE_BIRTH_BYTES (RUNGMQ_PLC_NODE_ITEMS * 112 + 192)
#endif
#ifndef RUNGMQ_PLC_HOST_ITEMS
#define RUNGMQ_PLC_HOST_ITEMS 64
#endif
#ifndef RUNGMQ_PLC_HOST_BYTES
#define RUNGMQ_PLC_HOST_BYTES (RUNGMQ_PLC_HOST_ITEMS * 64)
#endif
#ifndef RUNGMQ_PLC_HOST_BIRTH_BYTES
#define RUNGMQ_PLC_HOST_BIRTH_BYTES (RUNGMQ_PLC_HOST_ITEMS * 64)
#endif
#if !defined(RUNGMQ_PLC_QUEUE_BYTES) && defined(RUNGMQ_PLC_NODE)
#define RUNGMQ_PLC_QUEUE_BYTES (1024 + RUNGMQ_PLC_NODE_BIRTH_BYTES)
#elif !defined(RUNGMQ_PLC_QUEUE_BYTES)
#define RUNGMQ_PLC_QUEUE_BYTES 1024
#endif
#ifndef RUNGMQ_PLC_QUEUE_SLOTS
#define RUNGMQ_PLC_QUEUE_SLOTS 16
#endif
#ifndef RUNGMQ_PLC_BUFFERS
#define RUNGMQ_PLC_BUFFERS 1
#endif
#ifndef RUNGMQ_PLC_BUFFER_BYTES
#define RUNGMQ_PLC_BUFFER_BYTES (RUNGMQ_PLC_BUFFERS ? 512 : 0)
#endif
// It spreads the retries of many boards. Anything that differs between them is better than this.
#ifndef RUNGMQ_PLC_SEED
#define RUNGMQ_PLC_SEED micros()
#endif

// Stands in for the files that PROFILE names on Linux. A project may define it. It is called during
// a scan for each new connection, may not wait, and says whether it knows the profile.
__attribute__((weak)) bool rungmqProfile(rungmq::Profile &profile);

// The time of day in milliseconds since 1970, UTC, or 0 while it is not known. Sparkplug needs a
// project to define it. It is called in each scan, and may not wait.
__attribute__((weak)) uint64_t rungmqUtcMs();

namespace rungmq {
namespace plc {

constexpr rungmq_plc_limits Limits = {RUNGMQ_PLC_QUEUE_BYTES,  RUNGMQ_PLC_TOPIC_BYTES,
                                      RUNGMQ_PLC_CONNECTIONS,  RUNGMQ_PLC_BLOCKS,
                                      RUNGMQ_PLC_TEXT_BYTES,   RUNGMQ_PLC_BUFFERS,
                                      RUNGMQ_PLC_BUFFER_BYTES, RUNGMQ_PLC_QUEUE_SLOTS};

// In 32 bits, since an AVR's sums would wrap.
constexpr uint32_t MemoryBytes =
    RUNGMQ_PLC_SIZE(Limits.queue_bytes, Limits.topic_bytes, uint32_t(Limits.connections),
                    uint32_t(Limits.blocks), uint32_t(Limits.text_bytes), uint32_t(Limits.buffers),
                    uint32_t(Limits.buffer_bytes), uint32_t(Limits.queue_slots));

static_assert(Limits.connections >= 1, "RUNGMQ_PLC_CONNECTIONS must be at least 1.");
static_assert(Limits.blocks >= 1 && Limits.blocks <= 16384,
              "RUNGMQ_PLC_BLOCKS must be 1 to 16,384.");
static_assert(Limits.text_bytes >= 64 && Limits.text_bytes <= 16384,
              "RUNGMQ_PLC_TEXT_BYTES must be 64 to 16,384.");
static_assert(Limits.queue_slots >= 2 && Limits.queue_slots <= 16384,
              "RUNGMQ_PLC_QUEUE_SLOTS must be 2 to 16,384.");
static_assert(Limits.buffers <= 1024 && Limits.buffer_bytes <= 32768,
              "There can be up to 1,024 buffers, of up to 32,768 bytes.");

inline uint16_t open(void *, uint16_t client, const char *name, size_t nameLength, bool wantsTls,
                     rungmq_plc_login *login) {
    // One for each connection, since each may be in a task of its own.
    static rungmq_transport functions[Limits.connections];
    Profile profile(client, name, nameLength, wantsTls);
    const bool isKnown = rungmqProfile && rungmqProfile(profile);
    if (!isKnown && nameLength > 0)
        return ProfileMissing;
    if (wantsTls && !profile.isEncrypted())
        return TlsSetup;
    Transport *transport = profile.transport();
#ifndef RUNGMQ_PLC_OWN_TRANSPORT
    if (!transport && client == 0)
        transport = &boardTransport();
#endif
    if (!transport)
        return ProfileMissing;
    functions[client] = transport->functions();
    // A profile may encrypt though the TLS pin is not wired.
    const uint16_t port = profile.port || !profile.isEncrypted() ? profile.port : 8883;
    *login = {&functions[client], profile.host,     profile.clientId,
              profile.user,       profile.password, port};
    return 0;
}

template <decltype(rungmq_plc_add_node) add, uint16_t Client, uint32_t Bytes, uint32_t BirthBytes,
          uint32_t Items>
void addSparkplug(rungmq_plc *blocks) {
    static_assert(Client < Limits.connections,
                  "RUNGMQ_PLC_NODE and RUNGMQ_PLC_HOST must be below RUNGMQ_PLC_CONNECTIONS.");
    static_assert(Items <= 30000, "A node or a host can have up to 30,000 items.");
    static uint8_t memory[RUNGMQ_PLC_SPARKPLUG_SIZE(Bytes, BirthBytes, Items)];
    const rungmq_plc_sparkplug_limits limits = {Bytes, BirthBytes, Items};
    add(blocks, Client, memory, sizeof memory, &limits);
}

#if defined(RUNGMQ_PLC_NODE) && defined(RUNGMQ_PLC_HOST)
static_assert(RUNGMQ_PLC_NODE != RUNGMQ_PLC_HOST, "A node and a host need a CLIENT each.");
#endif

// Null makes every block an error.
inline const rungmq_plc *make() {
    static uint8_t memory[MemoryBytes];
    rungmq_plc_host host = {};
    host.size = sizeof host;
    host.seed = RUNGMQ_PLC_SEED;
    host.open = open;
    host.microseconds = [](void *) { return uint32_t(micros()); };
    host.utc_ms = [](void *) { return rungmqUtcMs ? rungmqUtcMs() : 0; };
    rungmq_plc *blocks = nullptr;
    rungmq_plc_init(&blocks, memory, sizeof memory, &Limits, &host, nullptr);
#ifdef RUNGMQ_PLC_NODE
    addSparkplug<rungmq_plc_add_node, RUNGMQ_PLC_NODE, RUNGMQ_PLC_NODE_BYTES,
                 RUNGMQ_PLC_NODE_BIRTH_BYTES, RUNGMQ_PLC_NODE_ITEMS>(blocks);
#endif
#ifdef RUNGMQ_PLC_HOST
    addSparkplug<rungmq_plc_add_host, RUNGMQ_PLC_HOST, RUNGMQ_PLC_HOST_BYTES,
                 RUNGMQ_PLC_HOST_BIRTH_BYTES, RUNGMQ_PLC_HOST_ITEMS>(blocks);
#endif
    return blocks;
}

} // namespace plc
} // namespace rungmq

// The glue calls this. The blocks are made in the first scan, once the board's clock runs.
extern "C" uint32_t rungmq_board_call(uint32_t signature, void *pins) {
    static const rungmq_plc *const blocks = rungmq::plc::make();
    return rungmq_plc_call(blocks, signature, static_cast<rungmq_pin *>(pins), millis());
}
