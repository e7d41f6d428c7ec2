// A broker in memory that agrees to everything. It acts only when told, and so is never counted.

#ifndef PUPPET_H
#define PUPPET_H

#include "rungmq.h"

// For a protocol level of 4 or 5.
void puppet_transport(rungmq_transport *transport, uint8_t version);
// Answers all that the client has written, and says how many PUBLISH packets that had.
uint32_t puppet_answer(void);
// Sends a message at QoS 0 or 1.
void puppet_publish(const char *topic, const char *text, rungmq_qos qos);

#endif
