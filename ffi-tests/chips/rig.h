// One small client that subscribes to what it publishes.
//
// Its clock moves only when a test moves it, so a slow emulator cannot make a deadline pass.

#ifndef RIG_H
#define RIG_H

#include "check.h"
#include "rungmq.h"

#define BUFFER_BYTES 256
#define KEEP_ALIVE_MS 600000u

// Scans until the condition holds. If it never does, the test that runs the emulator gives up.
#define UNTIL(condition)                                                                           \
    while (!(condition))                                                                           \
    rig_scan()

enum session { CLEAN, PERSISTENT };

extern struct rig {
    rungmq_client *client;
    uint32_t now_ms;
    // As of the last scan.
    uint32_t wait_ms;
    rungmq_status status;
    // Events so far, and the last of some.
    uint32_t grants, conclusions, messages, chunks;
    rungmq_conclusion conclusion;
    rungmq_message message;
    // How much of a payload has come. Each byte is checked as it does.
    uint32_t offset;
} rig;

// Connects with a protocol level of 4 or 5, and subscribes.
void rig_start(uint8_t version, enum session session, uint32_t now_ms);
void rig_scan(void);
// Moves the clock, and scans.
void rig_advance(uint32_t ms);
// A payload of more than 64 bytes is streamed.
rungmq_ticket rig_publish(uint32_t len, rungmq_qos qos);
// Takes leave of the broker.
void rig_finish(void);

#endif
