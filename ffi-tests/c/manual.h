// What a fragment in the README or the manual may take for granted.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rungmq.h"

extern rungmq_bridge *bridge;
extern rungmq_broker *broker;
extern rungmq_client *client;
extern rungmq_device *device;
extern rungmq_forwarder *forwarder;
extern rungmq_spool *spool;
extern rungmq_spb_host *host;
extern rungmq_spb_node *node;
extern rungmq_config config;
extern rungmq_transport transport;
extern rungmq_tcp *tcp;
extern uint32_t now_ms;
extern uint64_t utc_ms;
