// One of each object of the C interface, on links in memory.
#pragma once

#include "rungmq.h"

// Where an object could not be made, or the client has no device, calls get a null handle.
extern struct plant {
    rungmq_client *client;
    rungmq_device *device;
    rungmq_bindings *bindings;
    rungmq_poller *poller;
    rungmq_broker *broker;
    rungmq_bridge *bridge;
    rungmq_spb_node *node;
    rungmq_spb_host *host;
    rungmq_spool *spool;
    rungmq_forwarder *forwarder;
    rungmq_broker_link last_link;
    uint32_t now;
} plant;

// Notes a ticket, which must then conclude exactly once.
void expect_conclusion(rungmq_ticket ticket);
rungmq_ticket any_ticket(void);
void on_notice(void *context, rungmq_device *device, const rungmq_notice *notice);
void scan(void);
void any_call(void);
// A handler may make any call.
void maybe_call(void);

void make_sparkplug(void);
void show_sparkplug(const rungmq_event *event);
rungmq_result call_sparkplug(void);

void make_spool(void);
rungmq_result call_spool(void);
