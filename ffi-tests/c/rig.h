// A client in a heap block of exactly its size, with a record of its events.
//
// Prepare a rig with rig_for_broker or rig_for_peer, change `config` or `limits`, and start it.

#ifndef RIG_H
#define RIG_H

#include "check.h"

enum { EVENT_KINDS = RUNGMQ_EVENT_FINISHED + 1, KEPT_BYTES = 256 };

// The last event of one kind. Its pointers lead to copies, except for the payload of a chunk.
struct kept {
    unsigned count, awaited;
    rungmq_event_details as;
    uint8_t topic[KEPT_BYTES], payload[KEPT_BYTES], properties[KEPT_BYTES];
};

struct rig {
    rungmq_config config;
    rungmq_limits limits;
    rungmq_transport transport;
    // Whether events come through rungmq_client_next_event, and not through the callback.
    bool pulls;
    // Sees each event while its bytes are valid.
    void (*hook)(struct rig *rig, const rungmq_event *event);

    rungmq_client *client;
    uint8_t *memory;
    size_t memory_size;
    struct kept events[EVENT_KINDS];
    // With a broker, time is real. Otherwise each poll takes a millisecond.
    rungmq_tcp *tcp;
    uint32_t now_ms;
    rungmq_transport peer;
    void *wire;
};

// The broker of rig_for_broker.
extern struct target {
    const rungmq_protocol *protocol;
    uint16_t port;
    const char *ca_file;
} target;

// Sets the target from `VERSION PORT [CA-FILE]`.
void rig_arguments(int argc, char **argv);

void rig_prepare(struct rig *rig, const rungmq_protocol *protocol);
void rig_for_broker(struct rig *rig, const char *client_id);
// The client's link leads to `rig->peer`; see peer.h.
void rig_for_peer(struct rig *rig, const rungmq_protocol *protocol);
void rig_start(struct rig *rig);
// Starts, and waits for a broker to accept the connection.
void rig_connect(struct rig *rig);
void rig_poll(struct rig *rig);
void rig_stop(struct rig *rig);

rungmq_status rig_status(const struct rig *rig);
// Subscribes, and waits for a broker to grant it.
uint16_t rig_subscribe(struct rig *rig, const char *filter, uint32_t flags);
rungmq_ticket rig_publish(struct rig *rig, const char *topic, const char *text, uint32_t flags);

uint32_t rig_deadline(void);
void rig_poll_before(struct rig *rig, uint32_t deadline, const char *file, int line);
const rungmq_event_details *rig_await(struct rig *rig, int kind, const char *file, int line);

#define UNTIL(rig, condition)                                                                      \
    for (uint32_t deadline = rig_deadline(); !(condition);)                                        \
    rig_poll_before(rig, deadline, __FILE__, __LINE__)
// Polls until an event of this kind has come since the last AWAIT, and gives the latest.
#define AWAIT(rig, kind) rig_await(rig, RUNGMQ_EVENT_##kind, __FILE__, __LINE__)
#define SEEN(rig, kind) ((rig)->events[RUNGMQ_EVENT_##kind].count)

#endif
