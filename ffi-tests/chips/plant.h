// One small device with bindings and a poller, which hears itself through the broker.
//
// Its clock starts just before the wrap, and moves only when a test moves it.

#ifndef PLANT_H
#define PLANT_H

#include "check.h"
#include "rungmq.h"

#define COPY_BYTES 48

// Scans until the condition holds. If it never does, the test that runs the emulator gives up.
#define UNTIL(condition)                                                                           \
    while (!(condition))                                                                           \
    plant_scan()

// What a handler was told last.
struct heard {
    uint8_t calls;
    rungmq_notice_kind kind;
    rungmq_ticket ticket;
    uint32_t payload_len;
    char topic[12], payload[COPY_BYTES];
};

extern struct plant {
    rungmq_device *device;
    rungmq_client *client;
    rungmq_bindings *bindings;
    rungmq_poller *poller;
    uint32_t now_ms;
    // As of the last scan.
    uint32_t wait_ms;
    rungmq_status status;
} plant;

// Makes all three parts, for a protocol level of 4 or 5. The session is new, and outlives a cut.
void plant_make(uint8_t version);
void plant_connect(void);
void plant_scan(void);
// Scans until the broker has answered all that was sent so far.
void plant_settle(void);
// At QoS 1, and settles.
void plant_publish(const char *topic, const char *text, uint32_t flags);
// Takes leave of the broker.
void plant_finish(void);

// A handler whose context is a `struct heard`.
void hear(void *context, rungmq_device *device, const rungmq_notice *notice);
bool same(const char *one, const char *other);

#endif
