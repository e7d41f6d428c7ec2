// rungmq: MQTT 3.1.1 and 5.0 for code that may never wait.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Generated from src/ffi by `make header`. These comments are the reference.
//
// - No function aborts. None waits or allocates, unless its comment says so.
// - Whatever is passed in is copied, unless its comment says for how long it must live.
// - A null or misaligned pointer, or a wrong size, gets an error. Any other pointer must point at
//   what its type and length say, and text must end in NUL unless it has a length.
// - One thread uses a client or a broker at a time.

#ifndef RUNGMQ_H
#define RUNGMQ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define RUNGMQ_SIZE_IF_HOSTED(bytes) (bytes)
#else
#define RUNGMQ_SIZE_IF_HOSTED(bytes) 0
#endif

// An upper bound on rungmq_client_size, for a static array. `bytes` is the sum of the buffers and
// of every limit that ends in _bytes, plus receive_buffer + 64 for each inbound alias.
#define RUNGMQ_CLIENT_SIZE(bytes, queue_slots, subscriptions, topics, inbound_qos2, outbound_aliases) \
    (RUNGMQ_SIZE_FIXED_BYTES + RUNGMQ_SIZE_FIXED_POINTERS * sizeof(void *) +                          \
     RUNGMQ_SIZE_IF_HOSTED(RUNGMQ_SIZE_HOSTED_FIXED_BYTES) + (bytes) +                                \
     (queue_slots) * RUNGMQ_SIZE_ITEM(RUNGMQ_SIZE_SLOT_BYTES) +                                       \
     ((queue_slots) <= 4 ? 2 : (queue_slots)) * 2u * RUNGMQ_SIZE_FLIGHT_BYTES +                       \
     (subscriptions) * RUNGMQ_SIZE_ITEM(RUNGMQ_SIZE_SUBSCRIPTION_BYTES) + (inbound_qos2) * 4u +       \
     RUNGMQ_SIZE_TABLE(topics, RUNGMQ_SIZE_TOPIC_BYTES + 5 * sizeof(void *)) +                        \
     RUNGMQ_SIZE_TABLE(outbound_aliases, (size_t)RUNGMQ_SIZE_ALIAS_BYTES))
#define RUNGMQ_SIZE_ITEM(bytes) \
    ((bytes) + 2 * sizeof(void *) + RUNGMQ_SIZE_IF_HOSTED(RUNGMQ_SIZE_HOSTED_ITEM_BYTES))
#define RUNGMQ_SIZE_TABLE(count, each) \
    (((count) > 0) * RUNGMQ_SIZE_TABLE_POINTERS * sizeof(void *) + (count) * (each))

// The same, for the default limits.
#define RUNGMQ_DEFAULT_CLIENT_SIZE RUNGMQ_CLIENT_SIZE(22784u, 64, 32, 16, 64, 16)

// Enough memory for a device, given that of its client and its own limits.
#define RUNGMQ_DEVICE_SIZE(client_size, bytes, copy_bytes, filters, waiters)                     \
    ((client_size) + RUNGMQ_SIZE_PART_BYTES + 32 * sizeof(void *) + (bytes) +                    \
     RUNGMQ_SIZE_IF_HOSTED(RUNGMQ_SIZE_HOSTED_FIXED_BYTES) +                                     \
     ((waiters) > 0 ? 2 : 1) * (copy_bytes) +                                                    \
     ((filters) + (waiters)) * (RUNGMQ_SIZE_HANDLER_BYTES + 4 * sizeof(void *)))

// The same, for the default limits of both.
#define RUNGMQ_DEFAULT_DEVICE_SIZE RUNGMQ_DEVICE_SIZE(RUNGMQ_DEFAULT_CLIENT_SIZE, 1024, 512, 16, 8)

// Enough memory for a set of bindings.
#define RUNGMQ_BINDINGS_SIZE(count, bytes)                    \
    (RUNGMQ_SIZE_PART_BYTES + 32 * sizeof(void *) + (bytes) + \
     (count) * (RUNGMQ_SIZE_BINDING_BYTES + 2 * sizeof(void *)))

// Enough memory for a poller.
#define RUNGMQ_POLLER_SIZE(bytes, payload_bytes, outputs) \
    (RUNGMQ_BINDINGS_SIZE(outputs, (bytes) + (payload_bytes)) + \
     (outputs) * (1 + RUNGMQ_SIZE_IF_HOSTED(RUNGMQ_SIZE_HOSTED_ITEM_BYTES)))

// Enough memory for the outline of rungmq_json_add_with.
#define RUNGMQ_JSON_OUTLINE_SIZE(json_size) (40 + (json_size) / 8)

// Enough memory for a Sparkplug node. The arguments are fields of rungmq_spb_node_limits.
#define RUNGMQ_SPB_NODE_SIZE(bytes, payload_bytes, metrics)                         \
    (RUNGMQ_SIZE_SPB_NODE_BYTES + 64 * sizeof(void *) + (bytes) + (payload_bytes) + \
     RUNGMQ_SIZE_IF_HOSTED(((metrics) + 4) * RUNGMQ_SIZE_HOSTED_ITEM_BYTES) +       \
     (metrics) * (RUNGMQ_SIZE_SPB_METRIC_BYTES + 5 * sizeof(void *)))

// The same, for the default limits.
#define RUNGMQ_DEFAULT_SPB_NODE_SIZE RUNGMQ_SPB_NODE_SIZE(4096, 4096, 48)

// Enough memory for a Sparkplug host. The arguments are the fields of rungmq_spb_host_limits.
#define RUNGMQ_SPB_HOST_SIZE(bytes, payload_bytes, items)                           \
    (RUNGMQ_SIZE_SPB_HOST_BYTES + 48 * sizeof(void *) + (bytes) + (payload_bytes) + \
     (items) * (RUNGMQ_SIZE_SPB_ITEM_BYTES + 3 * sizeof(void *)))

// The same, for the default limits.
#define RUNGMQ_DEFAULT_SPB_HOST_SIZE RUNGMQ_SPB_HOST_SIZE(16384u, 1024, 256u)

// Enough memory for a spool, and for a forwarder on a spool with those `frame_bytes`.
#define RUNGMQ_SPOOL_SIZE(frame_bytes, stage_bytes)                                  \
    (RUNGMQ_SIZE_SPOOL_BYTES + 24 * sizeof(void *) + (frame_bytes) + (stage_bytes) + \
     RUNGMQ_SIZE_IF_HOSTED(RUNGMQ_SIZE_HOSTED_FIXED_BYTES))
#define RUNGMQ_FORWARDER_SIZE(frame_bytes, window)                       \
    (RUNGMQ_SIZE_FORWARDER_BYTES + 16 * sizeof(void *) + (frame_bytes) + \
     (window) * (RUNGMQ_SIZE_WINDOW_BYTES + sizeof(void *)))

// Enough memory for a bridge. `bytes` is outbound_bytes + inbound_bytes + 4 * mapping_bytes, plus
// twice the sum of both buffers, flight_bytes, login_bytes and reason_bytes.
#define RUNGMQ_BRIDGE_SIZE(bytes, messages, mappings, upstream_aliases)      \
    (RUNGMQ_SIZE_BRIDGE_BYTES + 230 * sizeof(void *) + (bytes) +             \
     (messages) * (RUNGMQ_SIZE_BRIDGE_MESSAGE_BYTES + 10 * sizeof(void *)) + \
     (mappings) * (RUNGMQ_SIZE_BRIDGE_MAPPING_BYTES + 20 * sizeof(void *)) + \
     RUNGMQ_SIZE_IF_HOSTED(RUNGMQ_SIZE_HOSTED_FIXED_BYTES +                  \
                           (messages) * RUNGMQ_SIZE_HOSTED_ITEM_BYTES) +     \
     (upstream_aliases) * RUNGMQ_SIZE_ALIAS_BYTES)

// The same, for the default limits.
#define RUNGMQ_DEFAULT_BRIDGE_SIZE RUNGMQ_BRIDGE_SIZE(129280ul, 64, 16, 16)

// Enough memory for a broker. Of the fields of rungmq_broker_limits:
// - `bytes` is name_bytes + will_bytes + message_bytes + retained_bytes + 3 * packet_bytes +
//   2 * (level_bytes + alias_bytes) + 8 * send_bytes;
// - `links` is clients + spare_links;
// - `link_bytes` is packet_bytes + send_bytes + 2 * reply_bytes;
// - `messages` is messages + retained + deliveries.
#define RUNGMQ_BROKER_SIZE(bytes, links, link_bytes, kept_sessions, subscriptions, levels, messages, \
                           aliases)                                                                  \
    ((bytes) + (links) * (link_bytes) +                                                              \
     (1 + RUNGMQ_SIZE_IF_HOSTED(1)) *                                                                \
         (RUNGMQ_SIZE_BROKER_FIXED_BYTES +                                                           \
          (links) * (RUNGMQ_SIZE_BROKER_LINK_BYTES + (aliases) * RUNGMQ_SIZE_BROKER_ALIAS_BYTES) +   \
          (kept_sessions) * RUNGMQ_SIZE_BROKER_SESSION_BYTES +                                       \
          (subscriptions) * RUNGMQ_SIZE_BROKER_SUBSCRIPTION_BYTES +                                  \
          (levels) * RUNGMQ_SIZE_BROKER_LEVEL_BYTES + (messages) * RUNGMQ_SIZE_BROKER_MESSAGE_BYTES))

// A closer bound, for the default limits.
#define RUNGMQ_DEFAULT_BROKER_SIZE ((1 + RUNGMQ_SIZE_IF_HOSTED(1)) * RUNGMQ_SIZE_BROKER_DEFAULT_BYTES)

// Enough memory for the blocks of a PLC. The arguments are the fields of rungmq_plc_limits.
#define RUNGMQ_PLC_SIZE(queue_bytes, topic_bytes, connections, blocks, text_bytes, buffers,          \
                        buffer_bytes, queue_slots)                                                   \
    (((blocks) + 2 * (buffers)) *                                                                    \
         (RUNGMQ_SIZE_PLC_BLOCK_BYTES + 4 * sizeof(void *) + (text_bytes) +                          \
          (connections) * (RUNGMQ_SIZE_PLC_SEAT_BYTES + 10 * sizeof(void *))) +                      \
     2u * (buffers) * (buffer_bytes) +                                                               \
     (connections) * (RUNGMQ_SIZE_PLC_CONNECTION_BYTES + 200 * sizeof(void *) + 2u * (queue_bytes) + \
                      3u * (topic_bytes) + 13u * (text_bytes) + 2u * (buffer_bytes) +                \
                      RUNGMQ_SIZE_IF_HOSTED(2 * RUNGMQ_SIZE_HOSTED_FIXED_BYTES +                     \
                                            ((blocks) + 2 * (buffers)) *                             \
                                                RUNGMQ_SIZE_HOSTED_ITEM_BYTES) +                     \
                      (buffers) * ((buffer_bytes) + (buffer_bytes) / 8u) +                           \
                      (queue_slots) * (RUNGMQ_SIZE_PLC_QUEUE_BYTES + 4 * sizeof(void *))))

// Enough memory for the Sparkplug node or host of one connection. The arguments are the fields of
// rungmq_plc_sparkplug_limits.
#define RUNGMQ_PLC_SPARKPLUG_SIZE(bytes, birth_bytes, items)                                         \
    (RUNGMQ_SIZE_PLC_SPARKPLUG_BYTES + (bytes) + (birth_bytes) + (items) * RUNGMQ_SIZE_PLC_ITEM_BYTES)

// The fixed part of RUNGMQ_CLIENT_SIZE is this many bytes...
#define RUNGMQ_SIZE_FIXED_BYTES 307

// ...and this many pointers.
#define RUNGMQ_SIZE_FIXED_POINTERS 76

// Each queue slot takes this many bytes, and two pointers.
#define RUNGMQ_SIZE_SLOT_BYTES 36

// Each message in flight takes this many bytes. Their table is a power of two long.
#define RUNGMQ_SIZE_FLIGHT_BYTES 6

// Each subscription takes this many bytes, and two pointers.
#define RUNGMQ_SIZE_SUBSCRIPTION_BYTES 16

// Each registered topic takes this many bytes, and five pointers.
#define RUNGMQ_SIZE_TOPIC_BYTES 36

// Each outbound alias takes this many bytes.
#define RUNGMQ_SIZE_ALIAS_BYTES 132

// Having any topics takes this many pointers, and so does having any outbound aliases.
#define RUNGMQ_SIZE_TABLE_POINTERS 24

// Under an operating system, the fixed part takes this many more bytes...
#define RUNGMQ_SIZE_HOSTED_FIXED_BYTES 160

// ...and each slot and subscription this many.
#define RUNGMQ_SIZE_HOSTED_ITEM_BYTES 12

// As `session_expiry_s`: none with `clean_start`, and for ever without, as in 3.1.1.
#define RUNGMQ_EXPIRY_AUTOMATIC 4294967294

// With a QoS, as the flags of a publish or a Will: the broker keeps the message for later
// subscribers.
#define RUNGMQ_RETAIN 64

// As a flag of a publish: it replaces a waiting message to the same topic at any QoS.
#define RUNGMQ_LATEST 128

// As a flag of a publish: it neither replaces a waiting message nor is replaced.
#define RUNGMQ_SERIES 256

// With a QoS, as the flags of a 5.0 subscription: leaves out this client's own messages.
#define RUNGMQ_NO_LOCAL 4

// As a flag of a 5.0 subscription: keeps the publisher's RETAIN flag on live messages.
#define RUNGMQ_RETAIN_AS_PUBLISHED 8

// As a flag of a 5.0 subscription: brings retained messages only if it did not exist.
#define RUNGMQ_RETAINED_IF_NEW 16

// As a flag of a 5.0 subscription: brings no retained messages.
#define RUNGMQ_RETAINED_NEVER 32

// Enough memory for a WebSocket whose path has up to 32 bytes. Add two for each further byte.
#define RUNGMQ_WEBSOCKET_SIZE 1024

// A device, a set of bindings or a poller takes this many bytes, and 32 pointers.
#define RUNGMQ_SIZE_PART_BYTES 120

// Each binding or output takes this many bytes, and two pointers.
#define RUNGMQ_SIZE_BINDING_BYTES 88

// Each filter or waiter of a device takes this many bytes, and four pointers.
#define RUNGMQ_SIZE_HANDLER_BYTES 40

// A Sparkplug node takes this many bytes, and 64 pointers.
#define RUNGMQ_SIZE_SPB_NODE_BYTES 528

// Each of its metrics, devices and definitions takes this many bytes, and five pointers.
#define RUNGMQ_SIZE_SPB_METRIC_BYTES 148

// A Sparkplug host takes this many bytes, and 48 pointers.
#define RUNGMQ_SIZE_SPB_HOST_BYTES 440

// Each of its items takes this many bytes, and three pointers.
#define RUNGMQ_SIZE_SPB_ITEM_BYTES 104

// Enough memory for the history of a Sparkplug node.
#define RUNGMQ_SPB_HISTORY_SIZE 256

// In place of a device's number, the node itself.
#define RUNGMQ_SPB_NO_DEVICE 0

// A spool takes this many bytes, and 24 pointers.
#define RUNGMQ_SIZE_SPOOL_BYTES 400

// A forwarder takes this many bytes, and 16 pointers.
#define RUNGMQ_SIZE_FORWARDER_BYTES 220

// Each place in its window takes this many bytes, and a pointer.
#define RUNGMQ_SIZE_WINDOW_BYTES 44

// From a function of a medium: the operation is under way. The spool asks for the same again, and
// for nothing else, until it is over.
#define RUNGMQ_MEDIUM_BUSY 32767

// A bridge takes this many bytes, and 230 pointers.
#define RUNGMQ_SIZE_BRIDGE_BYTES 1700

// Each of its `messages` takes this many bytes, and ten pointers.
#define RUNGMQ_SIZE_BRIDGE_MESSAGE_BYTES 232

// Each of its mappings takes this many bytes, and twenty pointers.
#define RUNGMQ_SIZE_BRIDGE_MAPPING_BYTES 80

// In firmware, a broker with the default limits takes at most this many bytes...
#define RUNGMQ_SIZE_BROKER_DEFAULT_BYTES 28900

// ...and any broker this many, besides the terms below. Under an operating system they all double.
#define RUNGMQ_SIZE_BROKER_FIXED_BYTES 4000

// Each link takes this many bytes, with its session.
#define RUNGMQ_SIZE_BROKER_LINK_BYTES 540

// Each kept session takes this many bytes.
#define RUNGMQ_SIZE_BROKER_SESSION_BYTES 144

// Each subscription takes this many bytes.
#define RUNGMQ_SIZE_BROKER_SUBSCRIPTION_BYTES 56

// Each level takes this many bytes.
#define RUNGMQ_SIZE_BROKER_LEVEL_BYTES 96

// Each message, retained message and delivery takes this many bytes.
#define RUNGMQ_SIZE_BROKER_MESSAGE_BYTES 48

// Each alias takes this many bytes for each link.
#define RUNGMQ_SIZE_BROKER_ALIAS_BYTES 64

// As the kind of a verdict: ends the connection.
#define RUNGMQ_BROKER_REFUSE 0

// As the kind of a verdict: lets the client in.
#define RUNGMQ_BROKER_ACCEPT 1

// As the kind of a verdict: sends the next Authentication Data, and awaits the client's answer.
#define RUNGMQ_BROKER_CHALLENGE 2

// As the kind of a verdict: the answer comes through rungmq_broker_answer, within `handshake_ms`.
#define RUNGMQ_BROKER_LATER 3

// Each connection of a PLC takes this many bytes, and 200 pointers.
#define RUNGMQ_SIZE_PLC_CONNECTION_BYTES 1264

// Each block takes this many bytes and four pointers...
#define RUNGMQ_SIZE_PLC_BLOCK_BYTES 120

// ...and in each connection this many bytes, and ten pointers.
#define RUNGMQ_SIZE_PLC_SEAT_BYTES 301

// Each queue slot of a connection takes this many bytes, and four pointers.
#define RUNGMQ_SIZE_PLC_QUEUE_BYTES 120

// A Sparkplug node or host takes this many bytes...
#define RUNGMQ_SIZE_PLC_SPARKPLUG_BYTES 2480

// ...and this many for each item.
#define RUNGMQ_SIZE_PLC_ITEM_BYTES 186

// What an event reports, and so which member of its union holds.
enum rungmq_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // `wait_ms`: rungmq_client_next_event has come to the end of a poll.
    RUNGMQ_EVENT_NONE = 0,
    // `message`: a whole message. Its acknowledgement goes out at the end of the poll.
    RUNGMQ_EVENT_MESSAGE = 1,
    // `message`: the next part of a message larger than the receive buffer, which is acknowledged
    // after its last part. If the link drops first, any redelivery starts again at offset 0.
    RUNGMQ_EVENT_CHUNK = 2,
    // `skipped`: a message was too large to deliver. It is acknowledged, and the link stays up.
    RUNGMQ_EVENT_SKIPPED = 3,
    // `conclusion`: the one conclusion of a publish that has a ticket.
    RUNGMQ_EVENT_CONCLUDED = 4,
    // `subscription`: a subscription has been answered, or given up.
    RUNGMQ_EVENT_SUBSCRIPTION = 5,
    // `broker`: an attempt to connect is about to start. This is the moment for fresh credentials,
    // a new Will or the first step of enhanced authentication, or for rungmq_client_postpone.
    RUNGMQ_EVENT_BEFORE_CONNECT = 6,
    // `connected`: the broker has accepted the connection.
    RUNGMQ_EVENT_CONNECTED = 7,
    // `disconnected`: a connection, or an attempt at one, has ended.
    RUNGMQ_EVENT_DISCONNECTED = 8,
    // `data`: the broker's next step of enhanced authentication. Answer, now or later, with
    // rungmq_client_authenticate.
    RUNGMQ_EVENT_CHALLENGE = 9,
    // `data`: a re-authentication has succeeded.
    RUNGMQ_EVENT_REAUTHENTICATED = 10,
    // `wanted`: a streamed payload is being sent. Give some of it to rungmq_client_supply, or none
    // to be asked again at the next poll.
    RUNGMQ_EVENT_PAYLOAD_WANTED = 11,
    // `unconfirmed`: a finish or disconnect is over, and the link is closed.
    RUNGMQ_EVENT_FINISHED = 12,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_event_kind rungmq_event_kind;
#else
typedef uint8_t rungmq_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How an operation ended. Each accepted operation ends exactly once.
enum rungmq_outcome
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The broker acknowledged it.
    RUNGMQ_OUTCOME_ACKNOWLEDGED = 1,
    // The link took it, which is all that QoS 0 promises.
    RUNGMQ_OUTCOME_SENT = 2,
    // A newer message on the same topic took its place.
    RUNGMQ_OUTCOME_SUPERSEDED = 3,
    // The broker refused it; the reason code says why.
    RUNGMQ_OUTCOME_REFUSED = 4,
    // The broker did not acknowledge it in time; it may have arrived.
    RUNGMQ_OUTCOME_ACK_TIMEOUT = 5,
    // The link dropped after it was sent; it may have arrived.
    RUNGMQ_OUTCOME_LINK_LOST = 6,
    // The broker lost the session after it was sent; it may have arrived.
    RUNGMQ_OUTCOME_SESSION_LOST = 7,
    // The connection is MQTT 3.1.1, which has no properties.
    RUNGMQ_OUTCOME_NOT_IN_THIS_VERSION = 8,
    // The broker does not offer its QoS, or retained messages.
    RUNGMQ_OUTCOME_NOT_OFFERED_BY_PEER = 9,
    // It is larger than the broker takes.
    RUNGMQ_OUTCOME_TOO_LARGE_FOR_PEER = 10,
    // Its Message Expiry Interval passed while it waited.
    RUNGMQ_OUTCOME_EXPIRED = 11,
    // The broker closed the link each time it was sent.
    RUNGMQ_OUTCOME_CLOSES_LINK = 12,
    // The program cancelled it, or stopped supplying its payload.
    RUNGMQ_OUTCOME_CANCELLED = 13,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_outcome rungmq_outcome;
#else
typedef uint8_t rungmq_outcome;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Where a subscription stands. One that failed is tried again on a later connection.
enum rungmq_subscription_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Recorded, and not yet answered.
    RUNGMQ_SUBSCRIPTION_STATUS_PENDING = 0,
    // Granted.
    RUNGMQ_SUBSCRIPTION_STATUS_GRANTED = 1,
    // Granted, at a lower QoS than was asked for.
    RUNGMQ_SUBSCRIPTION_STATUS_DOWNGRADED = 2,
    // The broker refused it; the reason code says why.
    RUNGMQ_SUBSCRIPTION_STATUS_REFUSED = 3,
    // The connection is MQTT 3.1.1, which lacks its options or properties.
    RUNGMQ_SUBSCRIPTION_STATUS_NOT_IN_THIS_VERSION = 4,
    // The broker does not offer its wildcards, its share or its identifier.
    RUNGMQ_SUBSCRIPTION_STATUS_NOT_OFFERED_BY_PEER = 5,
    // Its packet is larger than the broker takes.
    RUNGMQ_SUBSCRIPTION_STATUS_TOO_LARGE_FOR_PEER = 6,
    // The link ended each time it was sent.
    RUNGMQ_SUBSCRIPTION_STATUS_CLOSES_LINK = 7,
    // Withdrawn, and the broker has not confirmed that yet.
    RUNGMQ_SUBSCRIPTION_STATUS_REMOVING = 8,
    // Withdrawn.
    RUNGMQ_SUBSCRIPTION_STATUS_REMOVED = 9,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_subscription_status rungmq_subscription_status;
#else
typedef uint8_t rungmq_subscription_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a connection, or an attempt at one, ended.
enum rungmq_fault
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Nothing has gone wrong.
    RUNGMQ_FAULT_NONE = 0,
    // The broker closed the link without saying why.
    RUNGMQ_FAULT_LINK_CLOSED = 1,
    // Nothing listens at that address and port.
    RUNGMQ_FAULT_LINK_REFUSED = 2,
    // There is no route to the broker.
    RUNGMQ_FAULT_UNREACHABLE = 3,
    // The host name has no address.
    RUNGMQ_FAULT_NAME_NOT_FOUND = 4,
    // The broker's certificate is not trusted, has expired or is for another name.
    RUNGMQ_FAULT_CERTIFICATE = 5,
    // TLS failed; the port may not speak it, or the broker may want a client certificate.
    RUNGMQ_FAULT_TLS = 6,
    // The link failed.
    RUNGMQ_FAULT_LINK_FAILED = 7,
    // Looking up the host name took too long.
    RUNGMQ_FAULT_LOOKUP_TIMEOUT = 8,
    // The broker's address did not answer in time.
    RUNGMQ_FAULT_CONNECT_TIMEOUT = 9,
    // The TLS handshake took too long.
    RUNGMQ_FAULT_TLS_TIMEOUT = 10,
    // The link opened, but the broker did not answer CONNECT in time.
    RUNGMQ_FAULT_CONN_ACK_TIMEOUT = 11,
    // Enhanced authentication took too long.
    RUNGMQ_FAULT_AUTHENTICATION_TIMEOUT = 12,
    // The broker refused the connection; the reason code says why.
    RUNGMQ_FAULT_REFUSED = 13,
    // The broker ended the connection; the reason code says why.
    RUNGMQ_FAULT_DISMISSED = 14,
    // Another client connected with the same client identifier.
    RUNGMQ_FAULT_TAKEN_OVER = 15,
    // The broker keeps accepting and then closing; another client may have the same identifier.
    RUNGMQ_FAULT_DUPLICATE_ID_SUSPECTED = 16,
    // The broker did not answer a ping.
    RUNGMQ_FAULT_KEEP_ALIVE_TIMEOUT = 17,
    // Nothing could be sent for too long.
    RUNGMQ_FAULT_SEND_STALLED = 18,
    // The broker is alive but leaves too much unacknowledged, so the client started afresh.
    RUNGMQ_FAULT_ACK_TIMEOUT = 19,
    // The broker broke the protocol; the reason code says how.
    RUNGMQ_FAULT_PROTOCOL_ERROR = 20,
    // The broker speaks only MQTT 3.1.1, which cannot carry this client's settings.
    RUNGMQ_FAULT_NOT_IN_THIS_VERSION = 21,
    // The program asked for a new connection, or cancelled a message that was partly sent.
    RUNGMQ_FAULT_REQUESTED = 22,
    // The time allowed for finishing ran out.
    RUNGMQ_FAULT_FINISH_TIMEOUT = 23,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_fault rungmq_fault;
#else
typedef uint8_t rungmq_fault;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The promise with which a message travels.
enum rungmq_qos
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // QoS 0: sent once and never acknowledged.
    RUNGMQ_QOS_AT_MOST_ONCE = 0,
    // QoS 1: acknowledged, and perhaps delivered twice.
    RUNGMQ_QOS_AT_LEAST_ONCE = 1,
    // QoS 2: acknowledged in two steps, and never delivered twice.
    RUNGMQ_QOS_EXACTLY_ONCE = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_qos rungmq_qos;
#else
typedef uint8_t rungmq_qos;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Where a client stands with its broker.
enum rungmq_state
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Not connected, and not trying.
    RUNGMQ_STATE_IDLE = 0,
    // Opening the link.
    RUNGMQ_STATE_CONNECTING = 1,
    // Waiting for the broker to accept the connection.
    RUNGMQ_STATE_AWAITING_CONN_ACK = 2,
    // Exchanging steps of enhanced authentication.
    RUNGMQ_STATE_AUTHENTICATING = 3,
    // Connected.
    RUNGMQ_STATE_CONNECTED = 4,
    // Taking leave of the broker.
    RUNGMQ_STATE_DISCONNECTING = 5,
    // Waiting to try again.
    RUNGMQ_STATE_RECONNECTING = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_state rungmq_state;
#else
typedef uint8_t rungmq_state;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The identifier of a property.
enum rungmq_property_id
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // 1 if the payload is UTF-8, else 0.
    RUNGMQ_PROPERTY_ID_PAYLOAD_FORMAT_INDICATOR = 1,
    // Seconds after which a message is no longer delivered.
    RUNGMQ_PROPERTY_ID_MESSAGE_EXPIRY_INTERVAL = 2,
    // Text that describes the payload, such as a MIME type.
    RUNGMQ_PROPERTY_ID_CONTENT_TYPE = 3,
    // The topic name for a response.
    RUNGMQ_PROPERTY_ID_RESPONSE_TOPIC = 8,
    // Bytes that a response brings back.
    RUNGMQ_PROPERTY_ID_CORRELATION_DATA = 9,
    // A number from 1 to 268,435,455 that marks a subscription and its messages.
    RUNGMQ_PROPERTY_ID_SUBSCRIPTION_IDENTIFIER = 11,
    // Seconds for which a session outlives its connection.
    RUNGMQ_PROPERTY_ID_SESSION_EXPIRY_INTERVAL = 17,
    // Text: the client identifier that the server chose.
    RUNGMQ_PROPERTY_ID_ASSIGNED_CLIENT_IDENTIFIER = 18,
    // The Keep Alive, in seconds, that the server demands.
    RUNGMQ_PROPERTY_ID_SERVER_KEEP_ALIVE = 19,
    // Text: the method of enhanced authentication.
    RUNGMQ_PROPERTY_ID_AUTHENTICATION_METHOD = 21,
    // Bytes: one step of enhanced authentication.
    RUNGMQ_PROPERTY_ID_AUTHENTICATION_DATA = 22,
    // 0 asks the server to leave reason strings out of acknowledgements.
    RUNGMQ_PROPERTY_ID_REQUEST_PROBLEM_INFORMATION = 23,
    // Seconds that the server waits before it publishes the Will.
    RUNGMQ_PROPERTY_ID_WILL_DELAY_INTERVAL = 24,
    // 1 asks the server for Response Information.
    RUNGMQ_PROPERTY_ID_REQUEST_RESPONSE_INFORMATION = 25,
    // Text from which to build response topics.
    RUNGMQ_PROPERTY_ID_RESPONSE_INFORMATION = 26,
    // Text: another server to use.
    RUNGMQ_PROPERTY_ID_SERVER_REFERENCE = 28,
    // Text that explains a reason code to people.
    RUNGMQ_PROPERTY_ID_REASON_STRING = 31,
    // How many QoS 1 and 2 messages the sender of this takes at once.
    RUNGMQ_PROPERTY_ID_RECEIVE_MAXIMUM = 33,
    // The highest Topic Alias that the sender of this takes.
    RUNGMQ_PROPERTY_ID_TOPIC_ALIAS_MAXIMUM = 34,
    // A number that stands for a topic name.
    RUNGMQ_PROPERTY_ID_TOPIC_ALIAS = 35,
    // The highest QoS that the server takes: 0 or 1.
    RUNGMQ_PROPERTY_ID_MAXIMUM_QOS = 36,
    // 0 if the server keeps no retained messages.
    RUNGMQ_PROPERTY_ID_RETAIN_AVAILABLE = 37,
    // A name and a value, both text. It may be repeated.
    RUNGMQ_PROPERTY_ID_USER_PROPERTY = 38,
    // The largest packet, in bytes, that the sender of this takes.
    RUNGMQ_PROPERTY_ID_MAXIMUM_PACKET_SIZE = 39,
    // 0 if the server takes no wildcards.
    RUNGMQ_PROPERTY_ID_WILDCARD_SUBSCRIPTION_AVAILABLE = 40,
    // 0 if the server takes no Subscription Identifiers.
    RUNGMQ_PROPERTY_ID_SUBSCRIPTION_IDENTIFIER_AVAILABLE = 41,
    // 0 if the server has no shared subscriptions.
    RUNGMQ_PROPERTY_ID_SHARED_SUBSCRIPTION_AVAILABLE = 42,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_property_id rungmq_property_id;
#else
typedef uint8_t rungmq_property_id;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a handler is called.
enum rungmq_notice_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A message that matches its filter, or the response to its request.
    RUNGMQ_NOTICE_MESSAGE = 1,
    // The same, but too large for `copy_bytes` or the receive buffer.
    RUNGMQ_NOTICE_TOO_LARGE = 2,
    // How its publish ended, or why its request did not get through.
    RUNGMQ_NOTICE_CONCLUDED = 3,
    // Its request got no response in time.
    RUNGMQ_NOTICE_NO_RESPONSE = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_notice_kind rungmq_notice_kind;
#else
typedef uint8_t rungmq_notice_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Where an edge node stands, and so why it withholds its birth.
enum rungmq_spb_node_phase
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The wall clock has not been set, and the node invents no times.
    RUNGMQ_SPB_NODE_PHASE_NO_CLOCK = 0,
    // The client is not connected.
    RUNGMQ_SPB_NODE_PHASE_OFFLINE = 1,
    // The broker has not yet answered the subscription to commands.
    RUNGMQ_SPB_NODE_PHASE_SUBSCRIBING = 2,
    // The primary host is not online at this broker.
    RUNGMQ_SPB_NODE_PHASE_AWAITING_HOST = 3,
    // The births of the node and its devices are being sent.
    RUNGMQ_SPB_NODE_PHASE_BIRTHING = 4,
    // The node is born, and reports its changes.
    RUNGMQ_SPB_NODE_PHASE_ONLINE = 5,
    // The client refuses a birth or the Will; the error says why.
    RUNGMQ_SPB_NODE_PHASE_REFUSED = 6,
    // The node has published its death.
    RUNGMQ_SPB_NODE_PHASE_LEAVING = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spb_node_phase rungmq_spb_node_phase;
#else
typedef uint8_t rungmq_spb_node_phase;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a host has learned.
enum rungmq_spb_notice_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A node or a device is born. Its values follow.
    RUNGMQ_SPB_NOTICE_ONLINE = 1,
    // A node or a device is dead, or the host's own link is; its metrics are stale.
    RUNGMQ_SPB_NOTICE_OFFLINE = 2,
    // A value of a metric. A historical one has not changed the table.
    RUNGMQ_SPB_NOTICE_VALUE = 3,
    // Messages of a node are missing. Unless they come, it will be asked for a rebirth.
    RUNGMQ_SPB_NOTICE_GAP = 4,
    // A message was refused.
    RUNGMQ_SPB_NOTICE_REFUSED = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spb_notice_kind rungmq_spb_notice_kind;
#else
typedef uint8_t rungmq_spb_notice_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an item of a host's table is.
enum rungmq_spb_role
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // An edge node.
    RUNGMQ_SPB_ROLE_NODE = 1,
    // A device of one.
    RUNGMQ_SPB_ROLE_DEVICE = 2,
    // A metric of either.
    RUNGMQ_SPB_ROLE_METRIC = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spb_role rungmq_spb_role;
#else
typedef uint8_t rungmq_spb_role;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Where a host application stands.
enum rungmq_spb_host_phase
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The wall clock has not been set, and the host does not connect without the time.
    RUNGMQ_SPB_HOST_PHASE_NO_CLOCK = 0,
    // The client is not connected.
    RUNGMQ_SPB_HOST_PHASE_OFFLINE = 1,
    // The broker has not yet answered the subscriptions.
    RUNGMQ_SPB_HOST_PHASE_SUBSCRIBING = 2,
    // The host has published that it is online.
    RUNGMQ_SPB_HOST_PHASE_ONLINE = 3,
    // The broker or the client refuses a subscription or the STATE message; it is tried again in 30 s.
    RUNGMQ_SPB_HOST_PHASE_REFUSED = 4,
    // The host has published that it is offline.
    RUNGMQ_SPB_HOST_PHASE_LEAVING = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spb_host_phase rungmq_spb_host_phase;
#else
typedef uint8_t rungmq_spb_host_phase;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What keeps a spool from using its medium.
enum rungmq_spool_fault
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Nothing is wrong.
    RUNGMQ_SPOOL_FAULT_NONE = 0,
    // The medium failed in its last operation; the spool keeps trying.
    RUNGMQ_SPOOL_FAULT_MEDIUM_FAILED = 1,
    // The medium holds something other than a spool; check its address, or wipe it.
    RUNGMQ_SPOOL_FAULT_FOREIGN = 2,
    // The spool is in a format that this release does not know; use the release that wrote it, or wipe it.
    RUNGMQ_SPOOL_FAULT_UNKNOWN_VERSION = 3,
    // The spool was made with another size or number of sectors, or size of word; restore them, or wipe it.
    RUNGMQ_SPOOL_FAULT_OTHER_GEOMETRY = 4,
    // The spool was written with a larger frame_bytes; restore that, or wipe it.
    RUNGMQ_SPOOL_FAULT_FRAMES_TOO_LARGE = 5,
    // The medium is missing or unfit; it needs two sectors or more, of 128 bytes and three words or more, under 4 GiB in all, and a word that divides a sector and fits frame_bytes.
    RUNGMQ_SPOOL_FAULT_BAD_GEOMETRY = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spool_fault rungmq_spool_fault;
#else
typedef uint8_t rungmq_spool_fault;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a message has not crossed.
enum rungmq_bridge_obstacle
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It came at QoS 0 while the far side was down or slow, and the bridge had no room for it.
    RUNGMQ_BRIDGE_OBSTACLE_NO_ROOM = 1,
    // It can never fit the memory set aside; raise the limits.
    RUNGMQ_BRIDGE_OBSTACLE_TOO_LARGE = 2,
    // No mapping takes its topic; the session may hold a subscription from an earlier configuration.
    RUNGMQ_BRIDGE_OBSTACLE_UNMAPPED = 3,
    // It may be the bridge's own message coming back, and MQTT 3.1.1 gives no way to tell.
    RUNGMQ_BRIDGE_OBSTACLE_MAY_LOOP = 4,
    // The far broker refused it; the reason code says why.
    RUNGMQ_BRIDGE_OBSTACLE_REFUSED = 5,
    // The far broker does not offer its QoS, or retained messages; cap the QoS, or strip the flag.
    RUNGMQ_BRIDGE_OBSTACLE_NOT_OFFERED_BY_PEER = 6,
    // It is larger than the far broker takes.
    RUNGMQ_BRIDGE_OBSTACLE_TOO_LARGE_FOR_PEER = 7,
    // The far broker closed the link each time it was sent.
    RUNGMQ_BRIDGE_OBSTACLE_CLOSES_LINK = 8,
    // Its topic or its Response Topic has control characters, or its topic is too long with the prefix.
    RUNGMQ_BRIDGE_OBSTACLE_INVALID_TOPIC = 9,
    // Its Message Expiry Interval passed while it waited.
    RUNGMQ_BRIDGE_OBSTACLE_EXPIRED = 10,
    // It was retained at QoS 0, and the link dropped after it was sent; it may have arrived.
    RUNGMQ_BRIDGE_OBSTACLE_LINK_LOST = 11,
    // The broker acknowledged later messages from a spool, and time after time not this one.
    RUNGMQ_BRIDGE_OBSTACLE_UNANSWERED = 12,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_bridge_obstacle rungmq_bridge_obstacle;
#else
typedef uint8_t rungmq_bridge_obstacle;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a bridge's event reports, and so which member of its union holds.
enum rungmq_bridge_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // `client`: an event of one side's client, such as RUNGMQ_EVENT_CONNECTED.
    RUNGMQ_BRIDGE_EVENT_CLIENT = 1,
    // `mapping`: a side has answered the subscription of a mapping, or cannot carry it.
    RUNGMQ_BRIDGE_EVENT_MAPPING = 2,
    // `undelivered`: a message from this side has not crossed.
    RUNGMQ_BRIDGE_EVENT_UNDELIVERED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_bridge_event_kind rungmq_bridge_event_kind;
#else
typedef uint8_t rungmq_bridge_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One of a bridge's two connections.
enum rungmq_bridge_side
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The local broker.
    RUNGMQ_BRIDGE_SIDE_LOCAL = 0,
    // The upstream broker.
    RUNGMQ_BRIDGE_SIDE_UPSTREAM = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_bridge_side rungmq_bridge_side;
#else
typedef uint8_t rungmq_bridge_side;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The packet that a login comes from.
enum rungmq_broker_step
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // CONNECT.
    RUNGMQ_BROKER_STEP_CONNECT = 0,
    // The answer to a challenge.
    RUNGMQ_BROKER_STEP_CONTINUE = 1,
    // The start of a re-authentication.
    RUNGMQ_BROKER_STEP_AGAIN = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_broker_step rungmq_broker_step;
#else
typedef uint8_t rungmq_broker_step;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a client would do.
enum rungmq_broker_access
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Publish to a topic.
    RUNGMQ_BROKER_ACCESS_PUBLISH = 0,
    // Subscribe to a filter, which is given without its `$share/NAME/`.
    RUNGMQ_BROKER_ACCESS_SUBSCRIBE = 1,
    // Receive a message that matches one of its subscriptions, retained ones too.
    RUNGMQ_BROKER_ACCESS_RECEIVE = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_broker_access rungmq_broker_access;
#else
typedef uint8_t rungmq_broker_access;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a notice reports, and so which of its fields hold besides `who`.
enum rungmq_broker_notice_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // `link`, `version`, `session_present`: a client has been accepted.
    RUNGMQ_BROKER_NOTICE_CONNECTED = 0,
    // `link`, `was_connected`, `ending`, `reason_code`, `error`: a connection has ended, or an
    // attempt at one.
    RUNGMQ_BROKER_NOTICE_CLOSED = 1,
    // `topic`, `error`, `full`: a message or a subscription has been refused, or a message has not
    // been retained.
    RUNGMQ_BROKER_NOTICE_REFUSED = 2,
    // A session's queue has become crowded. This is told again only after it has been empty.
    RUNGMQ_BROKER_NOTICE_CROWDED = 3,
    // A session has expired, with all that it held.
    RUNGMQ_BROKER_NOTICE_EXPIRED = 4,
    // `topic`: a subscription to that filter has been granted.
    RUNGMQ_BROKER_NOTICE_SUBSCRIBED = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_broker_notice_kind rungmq_broker_notice_kind;
#else
typedef uint8_t rungmq_broker_notice_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a connection ended.
enum rungmq_broker_ending
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The connection has not ended.
    RUNGMQ_BROKER_ENDING_NONE = 0,
    // The client sent DISCONNECT.
    RUNGMQ_BROKER_ENDING_LEFT = 1,
    // The link ended without a DISCONNECT.
    RUNGMQ_BROKER_ENDING_LOST = 2,
    // The client was not connected in time.
    RUNGMQ_BROKER_ENDING_HANDSHAKE_TIMEOUT = 3,
    // The client sent bytes that are not a packet.
    RUNGMQ_BROKER_ENDING_MALFORMED = 4,
    // The client sent a packet that was refused.
    RUNGMQ_BROKER_ENDING_REFUSED = 5,
    // Authentication failed.
    RUNGMQ_BROKER_ENDING_DENIED = 6,
    // The broker ended it: a takeover, silence, a shutdown or the program's wish.
    RUNGMQ_BROKER_ENDING_DISMISSED = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_broker_ending rungmq_broker_ending;
#else
typedef uint8_t rungmq_broker_ending;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which way the messages of a mapping cross.
enum rungmq_bridge_direction
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // From the local broker to the upstream one.
    RUNGMQ_BRIDGE_DIRECTION_OUT = 1,
    // From the upstream broker to the local one.
    RUNGMQ_BRIDGE_DIRECTION_IN = 2,
    // Both ways.
    RUNGMQ_BRIDGE_DIRECTION_BOTH = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_bridge_direction rungmq_bridge_direction;
#else
typedef uint8_t rungmq_bridge_direction;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a call was refused. A refused call changes nothing, and gets no ticket.
enum rungmq_error
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The queue is full; poll, and try again.
    RUNGMQ_ERROR_QUEUE_FULL = -1,
    // It can never fit the memory set aside; raise the limits, or stream the payload.
    RUNGMQ_ERROR_TOO_LARGE = -2,
    // MQTT 3.1.1 has no way to say it; use 5.0, or leave it out.
    RUNGMQ_ERROR_NOT_IN_THIS_VERSION = -3,
    // The broker does not offer that QoS, retained messages, or that kind of subscription.
    RUNGMQ_ERROR_NOT_OFFERED_BY_PEER = -4,
    // The packet would be larger than the broker takes.
    RUNGMQ_ERROR_TOO_LARGE_FOR_PEER = -5,
    // A topic name must be 1 to 65,535 bytes of UTF-8, without +, # or control characters.
    RUNGMQ_ERROR_INVALID_TOPIC = -6,
    // A filter must be UTF-8 without control characters, with + and # as whole levels, # the last, and any share as $share/NAME/FILTER.
    RUNGMQ_ERROR_INVALID_FILTER = -7,
    // A property is malformed, repeated, out of range, or not one that a program may set there.
    RUNGMQ_ERROR_INVALID_PROPERTY = -8,
    // A host, client identifier, user name or method must be UTF-8 without control characters.
    RUNGMQ_ERROR_INVALID_TEXT = -9,
    // A number is out of its range, or two options contradict each other.
    RUNGMQ_ERROR_INVALID_ARGUMENT = -10,
    // Every place for subscriptions or registered topics is taken, or their bytes are; raise the limits.
    RUNGMQ_ERROR_TABLE_FULL = -11,
    // No topic or subscription has that number.
    RUNGMQ_ERROR_NOT_FOUND = -12,
    // The client is not waiting for that now.
    RUNGMQ_ERROR_NOT_NOW = -13,
    // The block of memory is smaller than these limits need.
    RUNGMQ_ERROR_MEMORY_TOO_SMALL = -14,
    // The hosts, identifier, credentials and Will do not fit; raise login_bytes in the limits.
    RUNGMQ_ERROR_LOGIN_TOO_LARGE = -15,
    // The CONNECT packet would not fit; raise send_buffer in the limits.
    RUNGMQ_ERROR_CONNECT_TOO_LARGE = -16,
    // A pointer is null, or not aligned for its type.
    RUNGMQ_ERROR_BAD_POINTER = -17,
    // The client was never initialised, or its memory has been moved or overwritten.
    RUNGMQ_ERROR_BAD_HANDLE = -18,
    // The size in a struct is wrong; call its init function, and build with the library's own header.
    RUNGMQ_ERROR_BAD_STRUCT_SIZE = -19,
    // The client was called from inside itself: a poll from an event, or any call from a transport function.
    RUNGMQ_ERROR_NESTED = -20,
    // The operating system refused a thread, a descriptor or memory.
    RUNGMQ_ERROR_SYSTEM = -21,
    // A certificate, key or other TLS setting cannot be used.
    RUNGMQ_ERROR_TLS_SETUP = -22,
    // The mapping would bring back what the bridge itself publishes, and MQTT 3.1.1 cannot prevent that; use 5.0, or keep the two directions' topics apart.
    RUNGMQ_ERROR_MAPPING_LOOPS = -23,
    // Two mappings take the same topic from the same side, so a message could cross twice.
    RUNGMQ_ERROR_MAPPINGS_OVERLAP = -24,
    // The spool is full, until older records have been sent and released.
    RUNGMQ_ERROR_SPOOL_FULL = -25,
    // The node or device already has a metric or a device of that name.
    RUNGMQ_ERROR_NAME_TAKEN = -26,
    // The value is not of the metric's type, or does not agree with its Template definition.
    RUNGMQ_ERROR_WRONG_TYPE = -27,
    // Sparkplug needs a clean session; set clean_start, and no session expiry.
    RUNGMQ_ERROR_SESSION_NOT_CLEAN = -28,
    // A Sparkplug id must be 1 to 255 bytes of UTF-8 without /, +, # or control characters, and a metric's name must not be empty.
    RUNGMQ_ERROR_INVALID_NAME = -29,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_error rungmq_error;
#else
typedef int32_t rungmq_error;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The type of a variable.
enum rungmq_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // True or false, in one byte.
    RUNGMQ_KIND_BOOL = 1,
    // A signed integer of 8 bits.
    RUNGMQ_KIND_I8 = 2,
    // A signed integer of 16 bits: a PLC's INT.
    RUNGMQ_KIND_I16 = 3,
    // A signed integer of 32 bits: a PLC's DINT.
    RUNGMQ_KIND_I32 = 4,
    // A signed integer of 64 bits.
    RUNGMQ_KIND_I64 = 5,
    // An unsigned integer of 8 bits.
    RUNGMQ_KIND_U8 = 6,
    // An unsigned integer of 16 bits.
    RUNGMQ_KIND_U16 = 7,
    // An unsigned integer of 32 bits.
    RUNGMQ_KIND_U32 = 8,
    // An unsigned integer of 64 bits.
    RUNGMQ_KIND_U64 = 9,
    // A float of 32 bits: a PLC's REAL.
    RUNGMQ_KIND_F32 = 10,
    // A float of 64 bits: a PLC's LREAL.
    RUNGMQ_KIND_F64 = 11,
    // UTF-8 without a NUL.
    RUNGMQ_KIND_TEXT = 12,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_kind rungmq_kind;
#else
typedef uint8_t rungmq_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a link ended, or never opened.
enum rungmq_link_error
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The peer closed or reset the link.
    RUNGMQ_LINK_ERROR_CLOSED = -1,
    // Nothing listens at that address and port.
    RUNGMQ_LINK_ERROR_REFUSED = -2,
    // There is no route to the peer.
    RUNGMQ_LINK_ERROR_UNREACHABLE = -3,
    // The host name has no address.
    RUNGMQ_LINK_ERROR_NAME_NOT_FOUND = -4,
    // The peer's certificate is not trusted, has expired or is for another name.
    RUNGMQ_LINK_ERROR_CERTIFICATE = -5,
    // TLS failed for another reason.
    RUNGMQ_LINK_ERROR_TLS = -6,
    // Any other failure.
    RUNGMQ_LINK_ERROR_FAILED = -7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_link_error rungmq_link_error;
#else
typedef int32_t rungmq_link_error;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a payload gave no value.
enum rungmq_rejection
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The text is not a value of the type; JSON needs a path, and a decimal comma its option.
    RUNGMQ_REJECTION_NOT_A_VALUE = 1,
    // The number is too large or too small for the type.
    RUNGMQ_REJECTION_OUT_OF_RANGE = 2,
    // There is a path, but the payload is not whole JSON of at most 32 levels.
    RUNGMQ_REJECTION_NOT_JSON = 3,
    // The JSON has nothing at the path, or null.
    RUNGMQ_REJECTION_NOTHING_AT_PATH = 4,
    // The text is longer than its variable, or the message than the receive buffer.
    RUNGMQ_REJECTION_TOO_LONG = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_rejection rungmq_rejection;
#else
typedef uint8_t rungmq_rejection;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What becomes of the RETAIN flag. There is no default, since each choice is wrong for some topics.
enum rungmq_bridge_retain
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A message crosses as it was published, and so does what the source has retained already.
    RUNGMQ_BRIDGE_RETAIN_KEEP = 1,
    // Only live messages cross, and none is retained.
    RUNGMQ_BRIDGE_RETAIN_STRIP = 2,
    // Every message is retained, which suits states from a 3.1.1 source, since that hides the flag.
    RUNGMQ_BRIDGE_RETAIN_ALWAYS = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_bridge_retain rungmq_bridge_retain;
#else
typedef uint8_t rungmq_bridge_retain;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How far opening a link has come. A timeout names the stage that it interrupted.
enum rungmq_stage
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The link carries bytes.
    RUNGMQ_STAGE_OPEN = 0,
    // The host name is being looked up.
    RUNGMQ_STAGE_LOOKING_UP = 1,
    // The peer has not answered yet.
    RUNGMQ_STAGE_CONNECTING = 2,
    // The TLS handshake is under way.
    RUNGMQ_STAGE_SECURING = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_stage rungmq_stage;
#else
typedef int32_t rungmq_stage;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why the broker refused a call, a client or a packet. What is refused changes nothing.
enum rungmq_broker_error
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A session that should receive the message is full; bring its client back, or end the session.
    RUNGMQ_BROKER_ERROR_SESSION_FULL = -201,
    // The memory for messages is full; raise the limits, or end sessions that are no longer used.
    RUNGMQ_BROKER_ERROR_MESSAGES_FULL = -202,
    // The memory for retained messages is full; raise the limits, or clear some.
    RUNGMQ_BROKER_ERROR_RETAINED_FULL = -203,
    // The memory for subscriptions is full; raise the limits.
    RUNGMQ_BROKER_ERROR_SUBSCRIPTIONS_FULL = -204,
    // The most clients are connected; raise the limit.
    RUNGMQ_BROKER_ERROR_TOO_MANY_CLIENTS = -205,
    // The most sessions are kept; raise the limit, or end sessions that are no longer used.
    RUNGMQ_BROKER_ERROR_TOO_MANY_SESSIONS = -206,
    // The memory for names, Wills, aliases or replies is full; raise the limits.
    RUNGMQ_BROKER_ERROR_CLIENT_MEMORY_FULL = -207,
    // The packet is larger than the broker takes; raise the limit.
    RUNGMQ_BROKER_ERROR_PACKET_TOO_LARGE = -208,
    // The packet would be larger than the client takes.
    RUNGMQ_BROKER_ERROR_TOO_LARGE_FOR_CLIENT = -209,
    // The filter or the retained topic has more than 256 levels.
    RUNGMQ_BROKER_ERROR_TOO_DEEP = -210,
    // The client is not authorized for that topic.
    RUNGMQ_BROKER_ERROR_NOT_AUTHORIZED = -211,
    // The client identifier belongs to another user.
    RUNGMQ_BROKER_ERROR_OTHER_OWNER = -212,
    // A session that outlives its connection needs a client identifier.
    RUNGMQ_BROKER_ERROR_NO_CLIENT_ID = -213,
    // More QoS 2 messages await their release than the Receive Maximum.
    RUNGMQ_BROKER_ERROR_RECEIVE_MAXIMUM_EXCEEDED = -214,
    // The packet is not one that a client may send at this point.
    RUNGMQ_BROKER_ERROR_OUT_OF_ORDER = -215,
    // A topic name must be 1 to 65,535 bytes of UTF-8, without +, # or control characters.
    RUNGMQ_BROKER_ERROR_INVALID_TOPIC = -216,
    // A filter must be UTF-8 without control characters, with + and # as whole levels, # the last, and any share as $share/NAME/FILTER.
    RUNGMQ_BROKER_ERROR_INVALID_FILTER = -217,
    // A property is not one that a program may set there.
    RUNGMQ_BROKER_ERROR_INVALID_PROPERTY = -218,
    // There is no such link, subscription or session, or the link awaits no answer.
    RUNGMQ_BROKER_ERROR_NOT_FOUND = -219,
    // Storage cannot take more; free some of the disk.
    RUNGMQ_BROKER_ERROR_STORAGE_FULL = -220,
    // A limit is out of its range.
    RUNGMQ_BROKER_ERROR_INVALID_LIMITS = -221,
    // The block of memory is smaller than the limits need.
    RUNGMQ_BROKER_ERROR_MEMORY_TOO_SMALL = -222,
    // Anyone who can reach the listener would be let in; set a way to authenticate, or allow anonymous clients.
    RUNGMQ_BROKER_ERROR_OPEN_TO_ANYONE = -223,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_broker_error rungmq_broker_error;
#else
typedef int32_t rungmq_broker_error;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The type of a Sparkplug value. Its text is its name in the specification.
enum rungmq_spb_type
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Unknown
    RUNGMQ_SPB_TYPE_UNKNOWN = 0,
    // Int8
    RUNGMQ_SPB_TYPE_INT8 = 1,
    // Int16
    RUNGMQ_SPB_TYPE_INT16 = 2,
    // Int32
    RUNGMQ_SPB_TYPE_INT32 = 3,
    // Int64
    RUNGMQ_SPB_TYPE_INT64 = 4,
    // UInt8
    RUNGMQ_SPB_TYPE_UINT8 = 5,
    // UInt16
    RUNGMQ_SPB_TYPE_UINT16 = 6,
    // UInt32
    RUNGMQ_SPB_TYPE_UINT32 = 7,
    // UInt64
    RUNGMQ_SPB_TYPE_UINT64 = 8,
    // Float
    RUNGMQ_SPB_TYPE_FLOAT = 9,
    // Double
    RUNGMQ_SPB_TYPE_DOUBLE = 10,
    // Boolean
    RUNGMQ_SPB_TYPE_BOOLEAN = 11,
    // String
    RUNGMQ_SPB_TYPE_STRING = 12,
    // DateTime
    RUNGMQ_SPB_TYPE_DATE_TIME = 13,
    // Text
    RUNGMQ_SPB_TYPE_TEXT = 14,
    // UUID
    RUNGMQ_SPB_TYPE_UUID = 15,
    // DataSet
    RUNGMQ_SPB_TYPE_DATA_SET = 16,
    // Bytes
    RUNGMQ_SPB_TYPE_BYTES = 17,
    // File
    RUNGMQ_SPB_TYPE_FILE = 18,
    // Template
    RUNGMQ_SPB_TYPE_TEMPLATE = 19,
    // PropertySet
    RUNGMQ_SPB_TYPE_PROPERTY_SET = 20,
    // PropertySetList
    RUNGMQ_SPB_TYPE_PROPERTY_SET_LIST = 21,
    // Int8Array
    RUNGMQ_SPB_TYPE_INT8_ARRAY = 22,
    // Int16Array
    RUNGMQ_SPB_TYPE_INT16_ARRAY = 23,
    // Int32Array
    RUNGMQ_SPB_TYPE_INT32_ARRAY = 24,
    // Int64Array
    RUNGMQ_SPB_TYPE_INT64_ARRAY = 25,
    // UInt8Array
    RUNGMQ_SPB_TYPE_UINT8_ARRAY = 26,
    // UInt16Array
    RUNGMQ_SPB_TYPE_UINT16_ARRAY = 27,
    // UInt32Array
    RUNGMQ_SPB_TYPE_UINT32_ARRAY = 28,
    // UInt64Array
    RUNGMQ_SPB_TYPE_UINT64_ARRAY = 29,
    // FloatArray
    RUNGMQ_SPB_TYPE_FLOAT_ARRAY = 30,
    // DoubleArray
    RUNGMQ_SPB_TYPE_DOUBLE_ARRAY = 31,
    // BooleanArray
    RUNGMQ_SPB_TYPE_BOOLEAN_ARRAY = 32,
    // StringArray
    RUNGMQ_SPB_TYPE_STRING_ARRAY = 33,
    // DateTimeArray
    RUNGMQ_SPB_TYPE_DATE_TIME_ARRAY = 34,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spb_type rungmq_spb_type;
#else
typedef uint8_t rungmq_spb_type;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a Sparkplug message was refused. It is refused whole.
enum rungmq_spb_flaw
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It is not a well-formed Sparkplug B payload.
    RUNGMQ_SPB_FLAW_MALFORMED = 1,
    // It nests Templates, DataSets or property sets more than 8 deep.
    RUNGMQ_SPB_FLAW_TOO_DEEP = 2,
    // A value is not of its metric's type, or the type is unknown.
    RUNGMQ_SPB_FLAW_WRONG_TYPE = 3,
    // A number is too large or too small for its type.
    RUNGMQ_SPB_FLAW_OUT_OF_RANGE = 4,
    // No birth gave that alias or name.
    RUNGMQ_SPB_FLAW_UNKNOWN_METRIC = 5,
    // The metric does not take commands.
    RUNGMQ_SPB_FLAW_READ_ONLY = 6,
    // A value is longer than its room, or the message than the receive buffer.
    RUNGMQ_SPB_FLAW_TOO_LONG = 7,
    // Its node or device has no birth that still stands.
    RUNGMQ_SPB_FLAW_OFFLINE = 8,
    // It was retained, and so may be old.
    RUNGMQ_SPB_FLAW_RETAINED = 9,
    // It has no sequence number from 0 to 255.
    RUNGMQ_SPB_FLAW_NO_SEQUENCE = 10,
    // A birth has a metric without a name or a type, or gives one alias to two metrics.
    RUNGMQ_SPB_FLAW_UNSOUND_BIRTH = 11,
    // The host's table is full; raise its limits.
    RUNGMQ_SPB_FLAW_TABLE_FULL = 12,
    // A STATE message lacks its online flag or its timestamp.
    RUNGMQ_SPB_FLAW_UNSOUND_STATE = 13,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spb_flaw rungmq_spb_flaw;
#else
typedef uint8_t rungmq_spb_flaw;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How far a value can be trusted.
enum rungmq_spb_quality
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint16_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Bad
    RUNGMQ_SPB_QUALITY_BAD = 0,
    // Good
    RUNGMQ_SPB_QUALITY_GOOD = 192,
    // Stale
    RUNGMQ_SPB_QUALITY_STALE = 500,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum rungmq_spb_quality rungmq_spb_quality;
#else
typedef uint16_t rungmq_spb_quality;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A set of bindings, in memory that the caller owns and must not move.
typedef struct rungmq_bindings rungmq_bindings;

// A bridge, in memory that the caller owns and must not move. One thread uses it at a time.
typedef struct rungmq_bridge rungmq_bridge;

// A broker, in memory that the caller owns and must not move. One thread uses it at a time.
typedef struct rungmq_broker rungmq_broker;

// A client, in memory that the caller owns and must not move. One thread uses it at a time.
typedef struct rungmq_client rungmq_client;

// A client with a handler per filter, a status topic, confirmations and requests, in memory that
// the caller owns and must not move. To end it, destroy its client.
typedef struct rungmq_device rungmq_device;

// Publishes through a spool, in order and at least once. It is that spool's only reader, and serves
// one client. The caller owns its memory, and must not move it.
typedef struct rungmq_forwarder rungmq_forwarder;

// The function blocks of a PLC. It lives in the memory that rungmq_plc_init was given.
typedef struct rungmq_plc rungmq_plc;

// A set of outputs, in memory that the caller owns and must not move.
typedef struct rungmq_poller rungmq_poller;

// A version of MQTT. Only the versions that a program names are linked into it.
typedef struct rungmq_protocol rungmq_protocol;

// Keeps a node's samples in a spool until the broker has them, and replays the rest after an
// outage or a restart. It is in memory that the caller owns and must not move.
typedef struct rungmq_spb_history rungmq_spb_history;

// A Sparkplug host application on one client, in memory that the caller owns and must not move.
// The client's Will is the host's, so a device beneath it can have no status topic.
typedef struct rungmq_spb_host rungmq_spb_host;

// A Sparkplug edge node on one client, in memory that the caller owns and must not move. The
// client's Will is the node's, so a device beneath it can have no status topic.
typedef struct rungmq_spb_node rungmq_spb_node;

// A queue of records that survives a power cut, in memory that the caller owns and must not move.
typedef struct rungmq_spool rungmq_spool;

// A locked file of a fixed size, on Linux. A thread of its own reads, writes and syncs it, so that
// rungmq_spool_service never waits. It serves one spool.
typedef struct rungmq_spool_file rungmq_spool_file;

// TCP or TLS over IPv4 and IPv6, on Linux. Name look-up, connecting, closing and TLS run on a
// thread of its own at normal priority, so that no call from the client waits. It serves one client.
typedef struct rungmq_tcp rungmq_tcp;

// Listens for plain TCP over IPv4 or IPv6, on Linux. It has no thread, and serves one broker.
typedef struct rungmq_tcp_listener rungmq_tcp_listener;

// MQTT over WebSocket, in the caller's memory.
typedef struct rungmq_websocket rungmq_websocket;

// RUNGMQ_OK, or a negative rungmq_error.
typedef int32_t rungmq_result;

// How much a client can hold. All of it comes out of the one block that the caller provides.
typedef struct rungmq_limits {
    // The size of this struct, by which the library knows the header of a C program.
    uint32_t size;
    // The largest packet that arrives in one piece; at least 64. The default is 2,048.
    uint32_t receive_buffer;
    // Gathers packets into one write; at least 64. CONNECT must fit it, and so must a message's
    // topic and properties, but not its payload. The default is 4,096.
    uint32_t send_buffer;
    // Shared by the topics, properties and payloads of unconcluded messages, and so the largest
    // message that is not streamed. The default is 8,192.
    uint32_t queue_bytes;
    // Shared by the filters and properties of all subscriptions. The default is 2,048.
    uint32_t subscription_bytes;
    // Shared by the names and values of all registered topics. The default is 1,024.
    uint32_t topic_bytes;
    // Shared by the hosts, the client identifier, the credentials and the Will. The default is
    // 1,024.
    uint32_t login_bytes;
    // Keeps the broker's last Reason String, cut to fit. The default is 128.
    uint32_t reason_bytes;
    // How many messages can be unconcluded or uncollected at once; 1 to 65,534. The default is 64.
    uint16_t queue_slots;
    // How many subscriptions there can be; up to 32,767. The default is 32.
    uint16_t subscriptions;
    // How many topics can be registered; up to 65,534. The default is 16.
    uint16_t topics;
    // How many received QoS 2 messages can await their release; at least 1. Those with
    // consecutive identifiers count as one. The default is 64.
    uint16_t inbound_qos2;
    // Topic Aliases that the broker may give. It chooses the topics, so each takes as many bytes
    // as the receive buffer. The default is 2.
    uint16_t inbound_aliases;
    // Topic Aliases that the client may give, to topics of up to 126 bytes; up to 65,534. The
    // default is 16.
    uint16_t outbound_aliases;
} rungmq_limits;

// One broker to connect to.
typedef struct rungmq_address {
    // A name, or an IPv4 or IPv6 address.
    const char *host;
    // The port, or 0 for the standard one: 1883, or 8883 with TLS.
    uint16_t port;
} rungmq_address;

// Bytes that belong to someone else. With a length of 0, `data` may be null.
typedef struct rungmq_bytes {
    // The first byte.
    const uint8_t *data;
    // How many there are.
    size_t len;
} rungmq_bytes;

// What the broker publishes if the connection ends without a DISCONNECT.
typedef struct rungmq_will {
    // Its topic, or null for no Will.
    const char *topic;
    // Its payload.
    const void *payload;
    // At most 65,535.
    size_t payload_len;
    // Its properties, such as a Will Delay Interval.
    struct rungmq_bytes properties;
    // Its QoS, and perhaps RUNGMQ_RETAIN.
    uint32_t flags;
} rungmq_will;

// The number of a registered topic. It is never 0.
typedef uint16_t rungmq_topic_id;

// A received message, or a part of one.
typedef struct rungmq_message {
    // Its topic, with any alias resolved. It does not end in NUL: print it with `%.*s`.
    const char *topic;
    // The length of the topic.
    size_t topic_len;
    // Its payload, or this part of it.
    const uint8_t *payload;
    // The bytes at `payload`.
    size_t payload_len;
    // Its properties.
    struct rungmq_bytes properties;
    // Where in the whole payload these bytes start.
    uint32_t offset;
    // The length of the whole payload.
    uint32_t total;
    // Its topic's number if that is registered, or 0.
    rungmq_topic_id topic_id;
    // The QoS at which it came.
    uint8_t qos;
    // Whether it is a retained message, and so may be old.
    bool retain;
    // Whether the broker may have sent it before.
    bool dup;
} rungmq_message;

// What is known of a message that was too large.
typedef struct rungmq_skipped {
    // Its topic, or the start of one that is itself too long. It does not end in NUL.
    const char *topic;
    // The bytes at `topic`.
    size_t topic_len;
    // The length of its payload, with its properties if those did not fit either.
    uint32_t size;
} rungmq_skipped;

// Names one accepted publish until its RUNGMQ_EVENT_CONCLUDED. It is never 0.
typedef uint32_t rungmq_ticket;

// How a publish ended.
typedef struct rungmq_conclusion {
    // The ticket that the publish gave.
    rungmq_ticket ticket;
    // Whether the message got as far as its QoS promises.
    bool succeeded;
    // What became of it.
    rungmq_outcome outcome;
    // The broker's code, if it gave one.
    uint8_t reason_code;
    // The properties of the broker's last acknowledgement.
    struct rungmq_bytes properties;
} rungmq_conclusion;

// The new status of a subscription.
typedef struct rungmq_subscription_change {
    // Which one.
    uint16_t id;
    // Where it stands.
    rungmq_subscription_status status;
    // The broker's code, which is the QoS if it was granted.
    uint8_t reason_code;
} rungmq_subscription_change;

// An accepted connection.
typedef struct rungmq_connected {
    // Whether the broker had kept the session.
    bool session_present;
    // The properties of its CONNACK, with any last Authentication Data.
    struct rungmq_bytes properties;
} rungmq_connected;

// The end of a connection, or of an attempt at one.
typedef struct rungmq_disconnected {
    // Why; RUNGMQ_FAULT_NONE if the program asked for it.
    rungmq_fault fault;
    // The code that either side gave, or 0.
    uint8_t reason_code;
    // The properties of the broker's CONNACK or DISCONNECT.
    struct rungmq_bytes properties;
} rungmq_disconnected;

// The part of a streamed payload that is wanted.
typedef struct rungmq_wanted {
    // The publish that it belongs to.
    rungmq_ticket ticket;
    // Where in the payload the bytes start.
    uint32_t offset;
    // The most that can be taken now.
    size_t len;
} rungmq_wanted;

// The details of an event; see rungmq_event_kind.
typedef union rungmq_event_details {
    // What rungmq_client_poll would have returned.
    uint32_t wait_ms;
    // A message or a chunk.
    struct rungmq_message message;
    // A message that was too large.
    struct rungmq_skipped skipped;
    // How a publish ended.
    struct rungmq_conclusion conclusion;
    // A subscription's new status.
    struct rungmq_subscription_change subscription;
    // The broker about to be called: 0 for the first, and from 1 for the backups.
    uint8_t broker;
    // An accepted connection.
    struct rungmq_connected connected;
    // An ended connection.
    struct rungmq_disconnected disconnected;
    // The broker's Authentication Data.
    struct rungmq_bytes data;
    // The part of a payload that is wanted.
    struct rungmq_wanted wanted;
    // How many messages a finish left unconfirmed. With none, it is safe to sleep: every
    // message has concluded, though not each need have done so well.
    uint32_t unconfirmed;
} rungmq_event_details;

// Something that happened during a poll. The bytes that it points to stay valid, whatever else is
// called on the client, until the handler returns or the client is polled again.
typedef struct rungmq_event {
    // What happened.
    rungmq_event_kind kind;
    // The member that `kind` names.
    union rungmq_event_details as;
} rungmq_event;

// Takes an event during rungmq_client_poll. It may call anything on the client but a poll,
// rungmq_client_note_poll_time or rungmq_client_destroy.
typedef void (*rungmq_event_handler)(void *context,
                                     struct rungmq_client *client,
                                     const struct rungmq_event *event);

// Deadlines and delays, in milliseconds.
typedef struct rungmq_timing {
    // For opening the link, and again for the broker's answer. The default is 15,000.
    uint32_t connect_timeout_ms;
    // For the last acknowledgement of a message, counted from its last PUBLISH or replay; 0 waits
    // for ever. Nothing is sent again when it passes. The default is 60,000.
    uint32_t ack_timeout_ms;
    // The shortest delay before connecting again. The default is 1,000.
    uint32_t backoff_min_ms;
    // The longest; delays double up to it, with jitter. The default is 60,000.
    uint32_t backoff_max_ms;
    // How long a connection must last for the delay to start over. The default is 60,000.
    uint32_t stable_ms;
} rungmq_timing;

// The most work that one poll does, in each direction.
typedef struct rungmq_budget {
    // Bytes read, and bytes written; at least 1. The default is 8,192.
    uint32_t bytes;
    // Packets handled, packets taken from the queue, and other events; at least 1, and more than
    // 65,535 counts as that. The default is 64.
    uint32_t packets;
} rungmq_budget;

// Limits that a broker enforces without announcing them, as every 3.1.1 broker must. The client
// keeps within them, and refuses by name what it cannot. What a 5.0 broker states applies too.
typedef struct rungmq_declared_limits {
    // The size of the largest packet.
    uint32_t maximum_packet_size;
    // How many QoS 1 and 2 messages may be unanswered; at least 1.
    uint16_t in_flight;
    // No QoS 2 message is sent while this many are unanswered, unless the broker states a Receive
    // Maximum; at least 1. The default of 16 is under the 20 that mosquitto takes from a 3.1.1
    // client.
    uint16_t qos2_in_flight;
    // How many filters one SUBSCRIBE may hold; at least 1. The default is 8, the most that AWS
    // IoT Core takes.
    uint16_t filters_per_packet;
    // How many publishes any one second may hold; 0 is no limit.
    uint16_t publishes_per_second;
    // A message or filter is given up once the broker has closed this many links in answer to
    // it; 0 never gives up. The default is 5.
    uint8_t replays;
    // The highest QoS, for publishing, subscribing and the Will.
    rungmq_qos maximum_qos;
    // Whether messages may be retained.
    bool retain;
} rungmq_declared_limits;

// Who a client is, and how it behaves. rungmq_client_init copies all that it points to, except
// `context`.
typedef struct rungmq_config {
    // Set by rungmq_config_init.
    uint32_t size;
    // The version to speak.
    const struct rungmq_protocol *protocol;
    // How much the client can hold, or null for the defaults.
    const struct rungmq_limits *limits;
    // The broker. Its host is required.
    struct rungmq_address broker;
    // More brokers, tried in turn after the first.
    const struct rungmq_address *backups;
    // At most 15.
    size_t backup_count;
    // Must be unique at the broker. If it is null or empty, the broker makes one up.
    const char *client_id;
    // The user name, or null.
    const char *user_name;
    // The password, or null. For one that holds a NUL, see rungmq_client_set_credentials.
    const char *password;
    // The Will. The default is none.
    struct rungmq_will will;
    // The method of enhanced authentication, or null; see rungmq_client_authenticate.
    const char *authentication_method;
    // User Properties, Request Problem Information and Request Response Information for CONNECT.
    struct rungmq_bytes properties;
    // Takes the events of rungmq_client_poll. Without it they are dropped, which suits a program
    // that reads the status and registered topics instead.
    rungmq_event_handler on_event;
    // Passed to `on_event`.
    void *context;
    // Whether the first connection discards any session that the broker kept. The default is true.
    bool clean_start;
    // The Keep Alive, in seconds; 0 turns it off. The default is 60.
    uint16_t keep_alive_s;
    // How many QoS 1 and 2 messages a 5.0 broker may have unanswered; at least 1, and capped by
    // `inbound_qos2` in the limits. The default is 32.
    uint16_t receive_maximum;
    // For how many seconds the session outlives a connection; UINT32_MAX is for ever. The default
    // is RUNGMQ_EXPIRY_AUTOMATIC.
    uint32_t session_expiry_s;
    // Packets larger than the receive buffer arrive as RUNGMQ_EVENT_CHUNK up to this size. Any
    // larger are skipped and reported; a 5.0 broker does not send them. The default is 0.
    uint32_t stream_limit;
    // Something that differs between devices, and if possible between starts. It spreads the
    // reconnects of a fleet, and keeps a restarted device off Packet Identifiers that its stored
    // session may still hold.
    uint32_t seed;
    // Deadlines and delays.
    struct rungmq_timing timing;
    // The most work that one poll does.
    struct rungmq_budget budget;
    // Limits that the broker enforces without announcing them.
    struct rungmq_declared_limits broker_limits;
} rungmq_config;

// An ordered, reliable byte stream that can be opened again and again.
//
// No function may wait, or call the client. Each link is one `open`, then `poll_open` until it is
// open, then reads and writes, then one `close`. A negative result is a rungmq_link_error, and
// ends the link, as does a count beyond the length given. Only `read` and `write` are required.
typedef struct rungmq_transport {
    // Set by rungmq_transport_init.
    uint32_t size;
    // The port that stands in for a configured 0. The default is 1883.
    uint16_t standard_port;
    // Passed to each function. It must stay valid for as long as the client is used.
    void *context;
    // Starts a new link, and returns 0. `host` is valid during the call.
    int32_t (*open)(void *context, const char *host, uint16_t port);
    // Returns the rungmq_stage that opening has reached.
    int32_t (*poll_open)(void *context);
    // Moves waiting bytes into `buffer`, and returns how many: 0 if none are waiting, and
    // RUNGMQ_LINK_ERROR_CLOSED at the end of the stream.
    ptrdiff_t (*read)(void *context, uint8_t *buffer, size_t capacity);
    // Takes as many bytes as it can right now, and returns how many, which may be 0.
    ptrdiff_t (*write)(void *context, const uint8_t *bytes, size_t len);
    // Called after the last write of an orderly end, until it returns 1: everything written has
    // left this machine. Until then it returns 0.
    int32_t (*poll_shutdown)(void *context);
    // Lets go of the link at once. It follows every `open`, even one that failed.
    void (*close)(void *context);
} rungmq_transport;

// A client's state and counters, as of its last poll. Counters wrap.
typedef struct rungmq_status {
    // Whether the broker has accepted the present connection.
    bool connected;
    // Whether the broker had kept the session when it last accepted a connection.
    bool session_present;
    // Whether the link is closed, and no message is unconfirmed.
    bool safe_to_sleep;
    // Where the client stands.
    rungmq_state state;
    // Why the last connection or attempt failed. It stays after the client has recovered.
    rungmq_fault fault;
    // The last reason code with which either side ended or refused a connection. It stays too.
    uint8_t reason_code;
    // The protocol level of the present or last attempt: 4 for 3.1.1, 5 for 5.0.
    uint8_t version;
    // The place of its broker in the configured list.
    uint8_t broker;
    // The number of the outcome of the last publish that failed, or 0.
    uint8_t last_failure;
    // The broker's reason code for that publish.
    uint8_t last_failure_reason;
    // Connections that the broker accepted.
    uint32_t connects;
    // How many of those have ended.
    uint32_t disconnects;
    // How many of those were not the first.
    uint32_t reconnects;
    // Publishes that concluded well.
    uint32_t published;
    // Messages delivered to the program.
    uint32_t received;
    // Publishes that were accepted and concluded badly.
    uint32_t publish_failures;
    // Connections ended because the broker broke the protocol.
    uint32_t protocol_errors;
    // Publishes accepted and not yet concluded.
    uint32_t pending;
    // Publishes that a newer one replaced.
    uint32_t superseded;
    // Publishes whose acknowledgement came too late or never.
    uint32_t ack_timeouts;
    // Messages skipped because they were too large.
    uint32_t dropped;
    // Free slots in the queue.
    uint32_t queue_free;
    // Free bytes in the queue.
    uint32_t queue_free_bytes;
    // The last round trip to the broker, in milliseconds, as the polls saw it.
    uint32_t rtt_ms;
    // The longest timed poll, in microseconds.
    uint32_t max_poll_us;
    // For how many milliseconds the oldest queued publish has been pending.
    uint32_t oldest_pending_ms;
} rungmq_status;

// What the peer takes.
typedef struct rungmq_capabilities {
    // The size of the largest packet.
    uint32_t maximum_packet_size;
    // How many QoS 1 and 2 messages may be unanswered.
    uint16_t receive_maximum;
    // How many Topic Aliases may be given.
    uint16_t topic_alias_maximum;
    // The highest QoS to publish at.
    rungmq_qos maximum_qos;
    // Whether there are properties, reason codes and subscription options.
    bool properties;
    // Whether messages may be retained.
    bool retain;
    // Whether filters may hold wildcards.
    bool wildcards;
    // Whether subscriptions may have identifiers.
    bool subscription_identifiers;
    // Whether subscriptions may be shared.
    bool shared_subscriptions;
} rungmq_capabilities;

// A message with everything that it can have.
typedef struct rungmq_publication {
    // Set by rungmq_publication_init.
    uint32_t size;
    // As for rungmq_client_publish.
    uint32_t flags;
    // Its topic, or null to use `topic_id`.
    const char *topic;
    // The length of the topic, or 0 if that ends in NUL.
    size_t topic_len;
    // A registered topic.
    rungmq_topic_id topic_id;
    // Its payload.
    const void *payload;
    // The bytes at `payload`.
    size_t payload_len;
    // In place of a payload: this many bytes, which RUNGMQ_EVENT_PAYLOAD_WANTED asks for while
    // they are sent, and again if they are replayed. It needs a ticket.
    uint32_t stream_len;
    // Its properties. Topic Aliases are the client's own business.
    struct rungmq_bytes properties;
} rungmq_publication;

// A message that has been accepted and has not concluded.
typedef struct rungmq_unconfirmed {
    // The message, flagged as a series. Save a copy, and rungmq_client_publish_with restores it.
    // Its topic does not end in NUL.
    struct rungmq_publication publication;
    // Its ticket, or 0.
    rungmq_ticket ticket;
    // Whether it has been sent, so that the broker may have it already.
    bool was_sent;
} rungmq_unconfirmed;

// A subscription, as it stands.
typedef struct rungmq_subscription {
    // Its filter, which does not end in NUL. It is valid until a subscription is next changed or
    // the client is polled.
    const char *filter;
    // The length of the filter.
    size_t filter_len;
    // The flags that were asked for.
    uint32_t flags;
    // Where it stands.
    rungmq_subscription_status status;
    // The broker's last code, which is the QoS if it was granted.
    uint8_t reason_code;
} rungmq_subscription;

// What is known of a registered topic, as of the last poll.
typedef struct rungmq_topic_state {
    // The last payload that fitted, or null before the first. It is valid until the client is
    // polled, or the topic is registered again or unregistered.
    const uint8_t *value;
    // The bytes at `value`.
    size_t value_len;
    // The milliseconds since `value` arrived; UINT32_MAX past 49 days, or without a value.
    uint32_t age_ms;
    // How many values have arrived. It wraps; compare it with the last one seen.
    uint32_t updates;
    // The length of the last message if it was too large to keep, so that `value` is older; or 0.
    uint32_t too_large;
    // Publishes to it, with a ticket or above QoS 0, that have not concluded.
    uint16_t pending;
    // The rungmq_outcome of the last of those that was not superseded, or 0.
    uint8_t last_outcome;
    // Whether `value` came as a retained message.
    bool was_retained;
} rungmq_topic_state;

// Builds a list of 5.0 properties in the caller's buffer.
typedef struct rungmq_properties {
    // The list so far, to pass wherever properties are taken.
    struct rungmq_bytes list;
    // The size of the buffer.
    size_t capacity;
} rungmq_properties;

// One property of a list. Its bytes lie in the list, and do not end in NUL.
typedef struct rungmq_property {
    // Which property it is.
    rungmq_property_id id;
    // Its value, if that is a number.
    uint32_t number;
    // Its value, if that is text or bytes.
    struct rungmq_bytes value;
    // The name of a User Property.
    struct rungmq_bytes name;
} rungmq_property;

// Certificates or a key in PEM form: a file, or text in memory. With neither, there is none.
typedef struct rungmq_pem {
    // The path of a file, or null.
    const char *file;
    // The contents of one.
    struct rungmq_bytes text;
} rungmq_pem;

// How to secure a link. The broker's certificate and name are always verified.
typedef struct rungmq_tls {
    // Set by rungmq_tls_init.
    uint32_t size;
    // The authorities to trust. The default is the system's.
    struct rungmq_pem ca;
    // The client's certificate and its chain, for a broker that asks for one.
    struct rungmq_pem certificate;
    // The key of that certificate, not encrypted.
    struct rungmq_pem key;
    // The name to send (SNI) and verify, if it is not the broker's host; or null.
    const char *server_name;
    // The protocol to offer through ALPN, or null.
    const char *alpn;
} rungmq_tls;

// How much a device can hold, besides what its client does.
typedef struct rungmq_device_limits {
    // Shared by the filters, the response topic, and the status topic with its two texts.
    size_t bytes;
    // For the copies of one message: its topic, its payload and two NULs. The properties of a
    // request must fit this size too.
    size_t copy_bytes;
    // How many filters can have a handler.
    uint16_t filters;
    // How many confirmations and responses can be awaited at once.
    uint16_t waiters;
} rungmq_device_limits;

// What a handler is told. All that it points to is valid until the handler returns.
typedef struct rungmq_notice {
    // Why it is called.
    rungmq_notice_kind kind;
    // A message's topic, with a NUL. It is empty in any other notice.
    const char *topic;
    // A message's payload, with a NUL. It is empty in any other notice.
    const char *payload;
    // The length of the payload, even if it was too large.
    uint32_t payload_len;
    // The ticket of the publish or request, or 0.
    rungmq_ticket ticket;
    // A message as it came, or null.
    const struct rungmq_message *message;
    // A conclusion, or null.
    const struct rungmq_conclusion *conclusion;
} rungmq_notice;

// Takes a notice during rungmq_device_poll. It may call anything but a poll.
typedef void (*rungmq_handler)(void *context,
                               struct rungmq_device *device,
                               const struct rungmq_notice *notice);

// What to take from a topic. rungmq_bindings_bind copies all that it points to.
typedef struct rungmq_binding {
    // Set by rungmq_binding_init.
    uint32_t size;
    // The topic, without wildcards.
    const char *topic;
    // Where the value is in JSON, as for rungmq_value_parse, or null for plain text.
    const char *path;
    // A variable of its kind, to be read before the first value and in place of a stale one; or
    // null.
    const void *fallback;
    // For text, the most bytes that it may have before its NUL. The default is 32.
    size_t text_capacity;
    // A value is stale once it is older than this. The default of 0 is never.
    uint32_t max_age_ms;
    // Its rungmq_kind.
    uint8_t kind;
    // The QoS to subscribe at. The default is 1.
    uint8_t qos;
    // Whether it takes retained messages, as a state should and a command must not. The default
    // is false.
    bool accepts_retained;
    // Whether `21,5` is a number too. The default is false.
    bool decimal_comma;
} rungmq_binding;

// How a binding stands. Its counts wrap.
typedef struct rungmq_binding_state {
    // Whether there is a value that is not stale, and no message has been rejected since.
    bool is_valid;
    // Whether a value has come since the last read.
    bool is_new;
    // Whether the last value is older than `max_age_ms`.
    bool is_stale;
    // Whether the last value came as a retained message.
    bool was_retained;
    // The number of the rejection, if the last message gave no value; otherwise 0.
    uint8_t rejection;
    // The number of its subscription, whose status says whether the broker has granted it.
    uint16_t subscription;
    // The milliseconds since the last value came; 2^32 - 1 past 49 days, or without a value.
    uint32_t age_ms;
    // The length of the last payload, whether or not it gave a value.
    uint32_t payload_len;
    // How many values have come.
    uint32_t updates;
    // How many of those were replaced before they were read.
    uint32_t overwritten;
    // How many messages gave no value.
    uint32_t rejected;
    // How many retained messages were ignored.
    uint32_t retained_skips;
} rungmq_binding_state;

// What to publish to a topic, and when. rungmq_poller_add copies all that it points to.
typedef struct rungmq_output {
    // Set by rungmq_output_init.
    uint32_t size;
    // The topic.
    const char *topic;
    // The path of the value in a JSON object, as for rungmq_json_add, or null for plain text.
    const char *path;
    // A variable of its kind, or null. A number has changed once it is further than this from the
    // one last published.
    const void *deadband;
    // For text, the most bytes that it may have before its NUL. The default is 32.
    size_t text_capacity;
    // It is published when this long has passed without a message. The default of 0 is never.
    uint32_t period_ms;
    // The least time between two messages, whatever their cause. The default is 0.
    uint32_t min_gap_ms;
    // Its rungmq_kind.
    uint8_t kind;
    // The QoS of its messages. The default is 1.
    uint8_t qos;
    // Whether they are retained. The default is false.
    bool retain;
    // Whether a change is published. The default is true.
    bool on_change;
} rungmq_output;

// How much a poller can hold.
typedef struct rungmq_poller_limits {
    // Shared by the topics and paths of all outputs, with three copies of each number and two of
    // each text.
    size_t bytes;
    // The longest payload.
    size_t payload_bytes;
    // How many outputs there can be.
    uint16_t outputs;
    // The most messages that one poll publishes; at least 1.
    uint16_t per_poll;
} rungmq_poller_limits;

// How an output stands. Its counts wrap.
typedef struct rungmq_output_state {
    // Whether a value waits for the connection, the gap, its turn or room in the queue.
    bool is_due;
    // The ticket of its last message, which concludes in an event like any other; or 0.
    uint32_t ticket;
    // The number of the error if its last message was refused; otherwise 0.
    int32_t error;
    // How many of its messages the client has accepted.
    uint32_t published;
    // How many were refused, other than by a full queue.
    uint32_t refused;
} rungmq_output_state;

// A Sparkplug value of any type, or null. It holds a number itself, and points at anything else.
typedef struct rungmq_spb_value {
    // Text, without a NUL; Bytes or a File; or any other value as it is encoded.
    struct rungmq_bytes bytes;
    // A number, a truth or a time, as it lies in a variable. rungmq_spb_value_get copies it out.
    uint8_t number[8];
    // Its rungmq_spb_type.
    uint8_t type;
    // Whether it has no value.
    bool is_null;
    // Whether the payload leaves its type out, as data and commands may. Then `type` only says
    // which field holds it, and rungmq_spb_value_get takes the type that the birth gave.
    bool is_untyped;
} rungmq_spb_value;

// How much an edge node can hold.
typedef struct rungmq_spb_node_limits {
    // Shared by the ids, names and properties, with up to four copies of each number and three of
    // each other value. A unit takes 16 bytes besides its text.
    size_t bytes;
    // The longest message with its topic. A birth needs 128 bytes and its ids, and for each metric
    // 50 bytes, its name, its properties and the capacity of its value.
    size_t payload_bytes;
    // How many metrics, devices and Template definitions there can be; up to 65,532.
    uint16_t metrics;
    // The most metrics that one poll looks at; at least 1.
    uint16_t per_poll;
} rungmq_spb_node_limits;

// Who an edge node is. rungmq_spb_node_init copies all that it points to.
typedef struct rungmq_spb_node_config {
    // Set by rungmq_spb_node_config_init.
    uint32_t size;
    // The Group ID.
    const char *group;
    // The Edge Node ID, which no other node of the group has.
    const char *node;
    // The default is 4,096 bytes, payloads of 4,096 bytes, 48 metrics, and 256 for each poll.
    struct rungmq_spb_node_limits limits;
    // The bdSeq of the first CONNECT: 0, or the `next_bd_seq` that was saved.
    uint8_t bd_seq;
    // Whether data names a metric by its alias, and not by its name. The default is true.
    bool uses_aliases;
    // Whether data repeats each metric's type, as Eclipse Tahu's JavaScript needs. The default is
    // true.
    bool repeats_types;
} rungmq_spb_node_config;

// Is told of a value that a host has written to a metric. The value has that metric's type, and is
// valid as long as the event. It may call anything that an event's handler may.
typedef void (*rungmq_spb_command_handler)(void *context,
                                           struct rungmq_spb_node *node,
                                           uint16_t id,
                                           const struct rungmq_spb_value *value);

// How an edge node stands, as of its last poll. Its counts wrap.
typedef struct rungmq_spb_node_state {
    // Where it stands.
    rungmq_spb_node_phase phase;
    // The bdSeq of the present or last attempt to connect.
    uint8_t bd_seq;
    // The bdSeq to save, for the first connection after a restart.
    uint8_t next_bd_seq;
    // The number of the flaw in the last message that it refused, or 0.
    uint8_t flaw;
    // Whether the broker has refused a subscription, so that commands or STATE cannot come.
    bool is_deaf;
    // The number of the error if the client refused its last message; otherwise 0.
    int32_t error;
    // How many NBIRTH messages it has published.
    uint32_t births;
    // How many messages it has published in all.
    uint32_t published;
    // How many data messages the client refused, other than by a full queue.
    uint32_t failures;
    // How many command messages it has taken.
    uint32_t commands;
    // How many messages it has refused.
    uint32_t refused;
} rungmq_spb_node_state;

// What a metric of a node is. rungmq_spb_node_add copies all that it points to.
typedef struct rungmq_spb_definition {
    // Set by rungmq_spb_definition_init.
    uint32_t size;
    // Its name, in which slashes make folders.
    const char *name;
    // Its engineering unit, or null.
    const char *unit;
    // For a type of no fixed width, the most bytes that a value may have. The default is 32.
    size_t capacity;
    // A command is stale once it is older than this. The default of 0 is never.
    uint32_t max_age_ms;
    // The device that has it. The default is RUNGMQ_SPB_NO_DEVICE.
    uint16_t device;
    // Its rungmq_spb_type.
    uint8_t type;
    // Whether hosts may write to it. The default is false.
    bool is_writable;
} rungmq_spb_definition;

// How a history is replayed, and for how long it is kept.
typedef struct rungmq_spb_history_config {
    // Set by rungmq_spb_history_config_init.
    uint32_t size;
    // How long after sending a sample the node asks the broker for a sign of life. The default is
    // 5,000.
    uint32_t proof_ms;
    // The same for a node with a primary host, if it is longer. A broker takes one and a half of
    // the host's Keep Alive to notice that the host is gone. The default is 90,000.
    uint32_t host_grace_ms;
    // How many messages of history any one second may hold; 0 is no limit. The default is 100.
    uint16_t per_second;
} rungmq_spb_history_config;

// How a history stands. Its counts are of samples, and wrap.
typedef struct rungmq_spb_history_state {
    // Whether some wait to be replayed.
    bool has_backlog;
    // How many the spool has taken.
    uint32_t recorded;
    // How many it has not, being full, failed or too slow. They were only sent live, if at all.
    uint32_t unrecorded;
    // How many have been replayed.
    uint32_t replayed;
    // How many could not be, since the node no longer has a metric of that name and type.
    uint32_t orphaned;
} rungmq_spb_history_state;

// A metric, or whatever else a cursor yields. Its text does not end in NUL.
typedef struct rungmq_spb_metric {
    // Its name, or nothing if the alias stands for it.
    struct rungmq_bytes name;
    // Its type and its value.
    struct rungmq_spb_value value;
    // The `bytes` of its PropertySet, or nothing.
    struct rungmq_bytes properties;
    // Its encoded rungmq_spb_metadata, or nothing.
    struct rungmq_bytes metadata;
    // The number that a birth gives it, if it `has_alias`.
    uint64_t alias;
    // When the value was taken, in milliseconds since 1970, UTC, if it `has_timestamp`.
    uint64_t timestamp_ms;
    // The rungmq_spb_quality in its properties. A payload's writer adds one that they lack.
    uint16_t quality;
    // Whether `alias` holds.
    bool has_alias;
    // Whether `timestamp_ms` holds.
    bool has_timestamp;
    // Whether the value is for the historian, and not the present one.
    bool is_historical;
    // Whether the value is not for the historian.
    bool is_transient;
} rungmq_spb_metric;

// What a metric says about its Bytes or its File. Text that it leaves out is empty.
typedef struct rungmq_spb_metadata {
    // Its media type.
    struct rungmq_bytes content_type;
    // The file's name.
    struct rungmq_bytes file_name;
    // The file's type.
    struct rungmq_bytes file_type;
    // The MD5 of the data.
    struct rungmq_bytes md5;
    // Anything else.
    struct rungmq_bytes description;
    // The size of the whole, if it `has_total`.
    uint64_t total;
    // The number of this part, if it `has_seq`.
    uint64_t seq;
    // Whether `total` holds.
    bool has_total;
    // Whether `seq` holds.
    bool has_seq;
    // Whether the value is one of several parts.
    bool is_multi_part;
} rungmq_spb_metadata;

// A place in a list, for rungmq_spb_next. It may be copied, and what it reads must outlive it.
typedef struct rungmq_spb_cursor {
    // Private.
    size_t opaque[22];
} rungmq_spb_cursor;

// What a payload has besides its metrics.
typedef struct rungmq_spb_payload {
    // Text that names the schema of its body, or nothing.
    struct rungmq_bytes uuid;
    // Bytes outside the metrics, or nothing.
    struct rungmq_bytes body;
    // When it was sent, in milliseconds since 1970, UTC, if it `has_timestamp`.
    uint64_t timestamp_ms;
    // Its sequence number, if it `has_seq`. A sound one is at most 255.
    uint64_t seq;
    // Whether `timestamp_ms` holds.
    bool has_timestamp;
    // Whether `seq` holds.
    bool has_seq;
} rungmq_spb_payload;

// What a Template has besides its members and parameters.
typedef struct rungmq_spb_template {
    // The name of an instance's definition.
    struct rungmq_bytes definition;
    // Its version, or nothing.
    struct rungmq_bytes version;
    // Whether it is a definition.
    bool is_definition;
} rungmq_spb_template;

// Writes a payload or a value into a buffer: begin, add to it, and end. What is added is copied,
// and must lie outside that buffer. A refusal adds nothing. Only an array is refused at once for
// lack of room; for the rest, rungmq_spb_end tells.
typedef struct rungmq_spb_writer {
    // Private.
    size_t opaque[10];
} rungmq_spb_writer;

// A column of a DataSet that is to be written.
typedef struct rungmq_spb_column {
    // Its name.
    const char *name;
    // Its rungmq_spb_type: a number, a Boolean, a DateTime, a String or a Text.
    uint8_t type;
} rungmq_spb_column;

// A node, a device or a metric in a host's table. Its text does not end in NUL. All that it points
// to is valid until the host next takes an event, or is told to expect or to forget.
typedef struct rungmq_spb_item {
    // The id of its group.
    struct rungmq_bytes group;
    // The id of its node.
    struct rungmq_bytes node;
    // The id of its device, or nothing.
    struct rungmq_bytes device;
    // Its own id or name.
    struct rungmq_bytes name;
    // A metric's engineering unit, or nothing.
    struct rungmq_bytes unit;
    // The properties in a metric's birth.
    struct rungmq_bytes properties;
    // A metric's last value, which stays when it goes stale.
    struct rungmq_spb_value value;
    // When that was taken; or, if it has none or is stale, when it was born or died. That is in
    // milliseconds since 1970, UTC.
    uint64_t timestamp_ms;
    // How many values a metric has had, or how many births a node or device. It wraps.
    uint32_t updates;
    // Its number, which is given again only when `changes` moves in the host's status.
    uint16_t id;
    // The number of the node or device that has it, or 0.
    uint16_t parent;
    // Its rungmq_spb_quality: stale unless it is online, and otherwise what its node says.
    uint16_t quality;
    // What it is.
    rungmq_spb_role role;
    // Whether its birth still stands.
    bool is_online;
} rungmq_spb_item;

// What a host's handler is told. All that it points to is valid until the handler returns.
typedef struct rungmq_spb_notice {
    // Why it is called.
    rungmq_spb_notice_kind kind;
    // For a refusal, its rungmq_spb_flaw; otherwise 0.
    uint8_t flaw;
    // For a refusal, the message's topic.
    struct rungmq_bytes topic;
    // The item that it is about; null for a refusal.
    const struct rungmq_spb_item *item;
    // A value as it came, but with its type; otherwise null.
    const struct rungmq_spb_metric *metric;
} rungmq_spb_notice;

// Takes a notice during rungmq_spb_host_take. It may use the client as an event's handler may, but
// a call on the host gets RUNGMQ_ERROR_NESTED.
typedef void (*rungmq_spb_notice_handler)(void *context, const struct rungmq_spb_notice *notice);

// How much a host can hold.
typedef struct rungmq_spb_host_limits {
    // Shared by the ids, names, properties and values of all items.
    size_t bytes;
    // The longest command with its topic.
    size_t payload_bytes;
    // How many nodes, devices and metrics it can know; up to 65,534.
    uint16_t items;
} rungmq_spb_host_limits;

// Who a host application is. rungmq_spb_host_init copies its text.
typedef struct rungmq_spb_host_config {
    // Set by rungmq_spb_host_config_init.
    uint32_t size;
    // The Host ID, which no other host has.
    const char *id;
    // The one group to follow, or null for all.
    const char *group;
    // Is told what the host learns; or null.
    rungmq_spb_notice_handler on_notice;
    // Is passed to `on_notice`, and must live as long as the host.
    void *context;
    // The default is 16,384 bytes, commands of 1,024 bytes, and 256 items.
    struct rungmq_spb_host_limits limits;
    // How long a missing message may take, before a rebirth is asked for. The default is 2,000.
    uint32_t reorder_ms;
} rungmq_spb_host_config;

// How a host application stands, as of its last poll. Its counts wrap.
typedef struct rungmq_spb_host_state {
    // Where it stands.
    rungmq_spb_host_phase phase;
    // The number of the flaw in the last message that it refused, or 0.
    uint8_t flaw;
    // The number of the error if the client refused its last STATE or request; otherwise 0.
    int32_t error;
    // How many nodes are online.
    uint32_t nodes_online;
    // How many messages from nodes it has taken.
    uint32_t messages;
    // How many it has refused.
    uint32_t refused;
    // How many came after a gap.
    uint32_t gaps;
    // How many rebirths it has asked for.
    uint32_t rebirths;
    // How many values had no room in the table.
    uint32_t overflows;
    // How often an item has come or gone. Until this moves, an item's number is the same item's.
    uint32_t changes;
} rungmq_spb_host_state;

// Something that behaves like NOR flash, with addresses from 0.
//
// Each function returns 0 once it is done, RUNGMQ_MEDIUM_BUSY, or anything else if it has failed.
// It may wait, and may not call the spool. No operation crosses the end of a sector, and no word is
// programmed twice between erases. Only `sync` may be null.
typedef struct rungmq_medium {
    // Set by rungmq_medium_init.
    uint32_t size;
    // How many sectors there are; at least 2.
    uint32_t sectors;
    // The bytes that are erased together.
    uint32_t sector_bytes;
    // The address and the length of every read and program are multiples of this. The default is 1.
    uint16_t word_bytes;
    // Passed to each function. It must stay valid for as long as the spool is used.
    void *context;
    // Fills `buffer`. Give words that are lost for good, as to an ECC error, as zeros: a read that
    // fails is tried again until it succeeds.
    int32_t (*read)(void *context, uint32_t address, uint8_t *buffer, size_t len);
    // Programs words that are erased. It should fail if they do not read back.
    int32_t (*program)(void *context, uint32_t address, const uint8_t *bytes, size_t len);
    // Sets every byte of the sector that starts at `address` to 0xFF.
    int32_t (*erase)(void *context, uint32_t address);
    // Makes all that has been done safe from a power cut.
    int32_t (*sync)(void *context);
} rungmq_medium;

// The RAM of a spool, and how long it may put off writing.
typedef struct rungmq_spool_config {
    // Set by rungmq_spool_config_init.
    uint32_t size;
    // The longest that a record waits for others to share its frame. One that is released within
    // half of this is not written at all, unless the stage is filling up. The default is 1000.
    uint32_t flush_ms;
    // The longest that a release waits for a frame to carry it. The default is 10,000.
    uint32_t release_ms;
    // The most that one step reads or programs; at least 64. A record can be 24 bytes less. It may
    // be raised for a medium that is in use, but not lowered. The default is 512.
    size_t frame_bytes;
    // The room for records that wait to be written; at least `frame_bytes`. The default is 1024.
    size_t stage_bytes;
    // Whether a full spool drops its oldest sector. By default it refuses new records.
    bool drop_oldest;
} rungmq_spool_config;

// The number of a record. Each has one more than the last, also across resets; but the number of
// a record that a reset caught before it was stored is given again.
typedef uint64_t rungmq_serial;

// A spool's state and counters. The counters start at 0 after a reset, and wrap.
typedef struct rungmq_spool_state {
    // The serial of the oldest record that has not been released.
    rungmq_serial oldest;
    // Every record below this serial is safe from a power cut, or has been released.
    rungmq_serial stored;
    // The serial that the next record will get.
    rungmq_serial next;
    // Records that have not been released.
    uint32_t waiting;
    // Records that were refused because the spool was full.
    uint32_t refused;
    // Records that were dropped to make room.
    uint32_t dropped;
    // Records that were lost to damage on the medium.
    uint32_t damaged;
    // About how many more bytes the medium can take.
    uint32_t free_bytes;
    // How many it can take when it is empty.
    uint32_t capacity_bytes;
    // The most bytes that a record can have.
    uint32_t largest_record;
    // How often the spool has been round its medium, which is how often it has erased each sector.
    uint32_t laps;
    // Operations in which the medium failed.
    uint32_t medium_errors;
    // What is wrong now.
    rungmq_spool_fault fault;
    // Whether the medium has been scanned, so that records are taken.
    bool is_open;
} rungmq_spool_state;

// How a forwarder drains its spool.
typedef struct rungmq_forwarder_config {
    // Set by rungmq_forwarder_config_init.
    uint32_t size;
    // After how many milliseconds the messages that were kept are tried again. The default is ten
    // minutes.
    uint32_t retry_ms;
    // The most messages that the client has at once. They never take more than half of its queue's
    // free room. The default is 8.
    uint16_t window;
    // The most messages in any second, or 0 for no limit. A backlog only shrinks if this is more than
    // the program publishes. The default is 100.
    uint16_t per_second;
    // Whether a message that the broker refuses for good is discarded. By default it is kept.
    bool discard_refused;
} rungmq_forwarder_config;

// A spooled message that could not be delivered.
typedef struct rungmq_forwarder_failure {
    // The message. Its topic does not end in NUL.
    struct rungmq_publication publication;
    // Why; rungmq_bridge_obstacle_text has the words.
    rungmq_bridge_obstacle obstacle;
    // The broker's code, if it gave one.
    uint8_t reason_code;
    // Whether it is still in the spool, for another try. If not, it is gone.
    bool is_kept;
} rungmq_forwarder_failure;

// A forwarder's counters. They start at 0 after a reset, and wrap.
typedef struct rungmq_forwarder_state {
    // Messages that the broker has acknowledged, or at QoS 0 has been sent.
    uint32_t forwarded;
    // Messages that the client has now.
    uint32_t in_flight;
    // Messages that were sent again, and so may have arrived twice.
    uint32_t resent;
    // How often a message could not be delivered, and was kept for another try.
    uint32_t kept;
    // Messages that could not be delivered, and are gone.
    uint32_t discarded;
    // Messages whose Message Expiry Interval passed.
    uint32_t expired;
    // Records that were not messages, and were skipped.
    uint32_t skipped;
    // Messages that went without their properties, because the connection was 3.1.1.
    uint32_t properties_omitted;
    // The number of the obstacle to the last message that was kept or discarded, or 0.
    uint8_t last_obstacle;
    // The broker's code for that message, or for a later one that it had no room for.
    uint8_t last_reason;
    // Whether every message has been delivered, or kept for later.
    bool is_drained;
} rungmq_forwarder_state;

// Topics that cross a bridge. A topic is `local_prefix` and a match of `filter` on one side, and
// `upstream_prefix` and the same match on the other.
typedef struct rungmq_bridge_mapping {
    // Set by rungmq_bridge_mapping_init.
    uint32_t size;
    // What follows the prefix. It may be empty if the prefixes are whole topics.
    const char *filter;
    // What the topics start with at the local broker, such as `line-2/`, or null.
    const char *local_prefix;
    // What they start with at the upstream broker, or null.
    const char *upstream_prefix;
    // Its rungmq_bridge_direction.
    uint8_t direction;
    // Its rungmq_bridge_retain.
    uint8_t retain;
    // The highest QoS at which a message crosses. The default is 1.
    uint8_t qos;
} rungmq_bridge_mapping;

// How much a bridge can hold. All of it comes out of the one block that the caller provides.
typedef struct rungmq_bridge_limits {
    // The size of this struct, by which the library knows the header of a C program.
    uint32_t size;
    // Shared by the messages on their way upstream, and so the largest one, with its topic and
    // properties. The default is 32,768.
    uint32_t outbound_bytes;
    // The same for the other direction. The default is 32,768.
    uint32_t inbound_bytes;
    // Each side's receive buffer, which a message's topic and properties must fit; at least 64.
    // The default is 4,096.
    uint32_t receive_buffer;
    // Each side's send buffer, which they must fit too, as must CONNECT; at least 64. The default
    // is 8,192.
    uint32_t send_buffer;
    // Each side's copies of the messages that it has in flight. A larger message is streamed. It is
    // at least 64, and the default is 16,384.
    uint32_t flight_bytes;
    // Shared by the filters of all mappings, each with its prefix, on each side. The default is
    // 1,024.
    uint32_t mapping_bytes;
    // Each side's hosts, client identifier, credentials and Will. The default is 1,024.
    uint32_t login_bytes;
    // How many messages can be crossing in each direction; 2 to 16,384. Half of them are for QoS 1
    // and 2 alone, and that is the Receive Maximum. The default is 64.
    uint16_t messages;
    // How many mappings there can be; 1 to 1,024. The default is 16.
    uint16_t mappings;
    // Topic Aliases that the bridge may give upstream. The default is 16.
    uint16_t upstream_aliases;
    // Keeps each broker's last Reason String, cut to fit. The default is 128.
    uint16_t reason_bytes;
} rungmq_bridge_limits;

// The new status of a mapping's subscription.
typedef struct rungmq_bridge_mapping_change {
    // The mapping's place in the list.
    uint16_t index;
    // Where it stands. With RUNGMQ_SUBSCRIPTION_STATUS_NOT_IN_THIS_VERSION, it would loop on that
    // 3.1.1 connection.
    rungmq_subscription_status status;
} rungmq_bridge_mapping_change;

// A message that has not crossed.
typedef struct rungmq_bridge_undelivered {
    // Its topic on the far side if it got as far as being sent there, and otherwise at its source.
    // It does not end in NUL.
    const char *topic;
    // The length of the topic.
    size_t topic_len;
    // Why.
    rungmq_bridge_obstacle obstacle;
    // The far broker's code, or 0.
    uint8_t reason_code;
    // Whether it is left unacknowledged with its source. If not, it is gone.
    bool is_kept;
} rungmq_bridge_undelivered;

// The details of a bridge's event; see rungmq_bridge_event_kind.
typedef union rungmq_bridge_event_details {
    // An event of one side's client.
    struct rungmq_event client;
    // A mapping's new status.
    struct rungmq_bridge_mapping_change mapping;
    // A message that has not crossed.
    struct rungmq_bridge_undelivered undelivered;
} rungmq_bridge_event_details;

// Something that happened during a bridge's poll. Its bytes are valid until the handler returns.
typedef struct rungmq_bridge_event {
    // What happened.
    rungmq_bridge_event_kind kind;
    // Where.
    rungmq_bridge_side side;
    // The member that `kind` names.
    union rungmq_bridge_event_details as;
} rungmq_bridge_event;

// Takes an event during rungmq_bridge_poll. At RUNGMQ_BRIDGE_EVENT_CLIENT it may set that side's
// credentials, postpone its attempt, authenticate or publish there. Any other call is refused as
// RUNGMQ_ERROR_NESTED.
typedef void (*rungmq_bridge_handler)(void *context,
                                      struct rungmq_bridge *bridge,
                                      const struct rungmq_bridge_event *event);

// What a bridge joins, and how it behaves. rungmq_bridge_init copies all that it points to, except
// `context`.
typedef struct rungmq_bridge_config {
    // Set by rungmq_bridge_config_init.
    uint32_t size;
    // How much the bridge can hold, or null for the defaults.
    const struct rungmq_bridge_limits *limits;
    // The client of the local broker. Its host is required, and so is its `client_id` unless
    // `clean_start` is set. Its `limits` and `on_event` must stay null. The bridge sets its
    // `stream_limit`, and caps its `receive_maximum` at half of `messages` in the limits.
    struct rungmq_config local;
    // The same for the upstream broker.
    struct rungmq_config upstream;
    // What crosses.
    const struct rungmq_bridge_mapping *mappings;
    // At least 1.
    size_t mapping_count;
    // Takes the events of rungmq_bridge_poll, or is null.
    rungmq_bridge_handler on_event;
    // Passed to `on_event`.
    void *context;
    // After how many milliseconds the messages kept at a source, and the mappings that it has
    // refused, are tried again; 0 waits for that side's next connection. The default is 600,000.
    uint32_t retry_ms;
    // Whether a message that the far side refuses for good is acknowledged, and lost. By default it
    // stays with its source.
    bool discard_refused;
} rungmq_bridge_config;

// Where the fault lies in a configuration that was refused.
typedef struct rungmq_bridge_refusal {
    // If memory or a limit is too small, a size for it that would do; otherwise 0.
    size_t needed_bytes;
    // The place in the list of the mapping that is at fault, or -1.
    int16_t mapping;
    // The rungmq_bridge_side that it is wrong for, or -1.
    int8_t side;
} rungmq_bridge_refusal;

// The counters of one direction. They wrap.
typedef struct rungmq_bridge_traffic {
    // Messages that the far side has acknowledged, or at QoS 0 has been handed.
    uint32_t forwarded;
    // Messages that the bridge holds now.
    uint32_t held;
    // Messages that wait at the source now, because they were kept or declined on this connection.
    uint32_t unanswered;
    // Messages that were sent again, and so may have arrived twice.
    uint32_t resent;
    // Messages of QoS 1 or 2 that found no room, and are fetched again when there is some.
    uint32_t declined;
    // Messages that could not cross, and were left unacknowledged with their source.
    uint32_t kept;
    // Messages that could not cross, and are gone.
    uint32_t dropped;
    // Retained messages that a subscription brought up, and that were unwanted or out of date.
    uint32_t replays_ignored;
    // Messages that crossed without their properties, because the far side speaks 3.1.1.
    uint32_t properties_omitted;
    // Mappings whose subscription the source has refused, or cannot carry.
    uint16_t mappings_refused;
    // The number of the obstacle to the last message that was kept or dropped, or 0.
    uint8_t last_obstacle;
    // The far broker's code for that message, or for a later one that it had no room for.
    uint8_t last_reason;
    // Whether the source's link is left unread for a moment, until the far side has made room. A
    // loop that sleeps until a link is readable leaves that one out.
    bool is_paused;
} rungmq_bridge_traffic;

// A bridge's state and counters, as of its last poll.
typedef struct rungmq_bridge_state {
    // The connection to the local broker.
    struct rungmq_status local;
    // The connection to the upstream broker.
    struct rungmq_status upstream;
    // From the local broker to the upstream one.
    struct rungmq_bridge_traffic outbound;
    // The other way.
    struct rungmq_bridge_traffic inbound;
} rungmq_bridge_state;

// How much a broker can hold.
typedef struct rungmq_broker_limits {
    // The size of this struct, by which the library knows the header of a C program.
    uint32_t size;
    // How many clients can be connected. The default is 8.
    uint32_t clients;
    // Further links, so that a client can take over its own connection, or be told that there is
    // no room; at least 1. The default is 1.
    uint32_t spare_links;
    // How many sessions can outlive their connections. The default is 8.
    uint32_t kept_sessions;
    // Shared by client identifiers, user names and the names of peers. A takeover needs room for a
    // second copy of all three. The default is 768.
    uint32_t name_bytes;
    // Set aside for the topics and payloads of Wills. The default is 512.
    uint32_t will_bytes;
    // The largest packet that a client may send; at least 64. The default is 512.
    uint32_t packet_bytes;
    // Gathers the packets for one link into one write; at least 16. A longer packet passes
    // through it in pieces. The links share one more, eight times as large, which they use unless
    // a slow one holds it. The default is 64.
    uint32_t send_bytes;
    // The acknowledgements that can wait for one link before it is no longer read; at least 64.
    // The default is 64.
    uint32_t reply_bytes;
    // How many subscriptions there can be. The default is 32.
    uint32_t subscriptions;
    // How many different levels the filters can have, and as many again the retained topics.
    // `a/b` and `a/c` have three. The default is 32.
    uint32_t levels;
    // Shared by the names of the filters' levels, and as many again by the retained topics'. The
    // default is 256.
    uint32_t level_bytes;
    // How many messages can be on their way. Each is stored once for all its receivers. The
    // default is 24.
    uint32_t messages;
    // Shared by their topics, properties and payloads. The default is 2,560.
    uint32_t message_bytes;
    // How many messages can be on their way, counted once for each receiver. The default, 76,
    // lets eight clients publish to all eight at once.
    uint32_t deliveries;
    // How many of those one session can have. The default is 16.
    uint32_t queue_messages;
    // The bytes from which a session's queue is full. The default is 1,536.
    uint32_t queue_bytes;
    // From this many messages on, a session loses QoS 0, and slows the publishers of QoS 1 and 2.
    // The default is 8.
    uint32_t crowded_messages;
    // The same, in bytes. The default is 1,024.
    uint32_t crowded_bytes;
    // How many messages can be retained. The default is 16.
    uint32_t retained;
    // Shared by their topics, properties and payloads, and their publishers' identifiers. The
    // default is 1,024.
    uint32_t retained_bytes;
    // Shared by the topics that have aliases, if there are any. The default is 1,024.
    uint32_t alias_bytes;
    // Topic Aliases for each client in each direction. The default is 0.
    uint16_t aliases;
    // How many QoS 1 and 2 messages a 5.0 client may send unanswered; at least 1. The default
    // is 8.
    uint16_t receive_maximum;
    // How many the broker sends to one client unanswered; 1 to 32,767. The default is 8.
    uint16_t send_maximum;
    // How many packets, deliveries and steps of a search make one share of work; at least 1. The
    // default is 32.
    uint16_t budget;
} rungmq_broker_limits;

// How a broker behaves.
typedef struct rungmq_broker_settings {
    // Milliseconds from a new link to its CONNACK, authentication included. The default is 10,000.
    uint32_t handshake_ms;
    // The most seconds that a session outlives its connection. The default, `UINT32_MAX`, is for
    // ever.
    uint32_t longest_session_expiry;
    // Makes assigned client identifiers differ from those before a restart. Any random number
    // will do.
    uint32_t seed;
    // The longest Keep Alive of a 5.0 client, in seconds; 3.1.1 has no way to ask for one. The
    // default, 0, lets each client choose.
    uint16_t longest_keep_alive;
    // Makes a full session that is offline lose its oldest message, though that has been
    // acknowledged. By default the new message is refused.
    bool drops_oldest;
} rungmq_broker_settings;

// One connection. It never stands for a later one.
typedef struct rungmq_broker_link {
    // A small number that no other open link has.
    uint32_t place;
    // Tells it from the earlier links at that place.
    uint32_t generation;
} rungmq_broker_link;

// Who a client is. No text here ends in NUL: print it with `%.*s`.
typedef struct rungmq_broker_identity {
    // Its Client Identifier. It is empty for the program itself, and until one is assigned.
    const char *client_id;
    // The bytes at `client_id`.
    size_t client_id_len;
    // The user that it was accepted as, which is empty for an anonymous one. Until then, the user
    // name that it claims.
    const char *user;
    // The bytes at `user`.
    size_t user_len;
    // The name that the listener gave its link, such as "192.0.2.7:49152". It is empty while the
    // client has none.
    const char *peer;
    // The bytes at `peer`.
    size_t peer_len;
} rungmq_broker_identity;

// What a client offers to prove who it is.
typedef struct rungmq_broker_login {
    // Its connection, for an answer that comes later.
    struct rungmq_broker_link link;
    // Who it claims to be.
    struct rungmq_broker_identity who;
    // Which packet this is.
    rungmq_broker_step step;
    // The Password of a CONNECT. Without one, its `data` is null.
    struct rungmq_bytes password;
    // The Authentication Method. Unless this is enhanced authentication, its `data` is null.
    struct rungmq_bytes method;
    // The Authentication Data.
    struct rungmq_bytes data;
    // All the properties of the packet.
    struct rungmq_bytes properties;
} rungmq_broker_login;

// The answer to a login. All zeros is a refusal, and so is one from a hook that is not valid.
// What a hook's verdict points to is copied after the hook returns, so it cannot be on its stack.
typedef struct rungmq_broker_verdict {
    // RUNGMQ_BROKER_REFUSE, RUNGMQ_BROKER_ACCEPT, RUNGMQ_BROKER_CHALLENGE or RUNGMQ_BROKER_LATER.
    uint8_t kind;
    // The 5.0 code of a refusal; 3.1.1 gets the nearest. Any below 0x80 stands for Not authorized.
    uint8_t reason_code;
    // The user to accept it as, or null for the one that it named, or "" for nobody in particular.
    // No other user can resume its session, end it or take it over.
    const char *user;
    // The Authentication Data of a challenge, or the last with an acceptance.
    struct rungmq_bytes data;
} rungmq_broker_verdict;

// Something that happened. The fields that its kind does not name are zero or empty.
typedef struct rungmq_broker_notice {
    // What it was.
    rungmq_broker_notice_kind kind;
    // The protocol level: 4 for 3.1.1, or 5.
    uint8_t version;
    // Whether the client resumed a session.
    bool session_present;
    // Whether the client had been accepted.
    bool was_connected;
    // Why the connection ended.
    rungmq_broker_ending ending;
    // The code that either side gave, or that stands for the ending.
    uint8_t reason_code;
    // The rungmq_broker_error of a refusal.
    rungmq_result error;
    // The connection.
    struct rungmq_broker_link link;
    // As much as is known of the client.
    struct rungmq_broker_identity who;
    // The topic or filter. It does not end in NUL.
    const char *topic;
    // The bytes at `topic`.
    size_t topic_len;
    // The identifier of the client whose session is full, or holds the most of what is full. It
    // does not end in NUL.
    const char *full;
    // The bytes at `full`.
    size_t full_len;
} rungmq_broker_notice;

// Who may use a broker, and how it behaves. rungmq_broker_init copies it.
//
// `authenticate`, `authorize` and `on_notice` are hooks: they run in the middle of the broker's
// work, so they must not wait, and any call on the broker gets RUNGMQ_ERROR_NESTED. What they are
// given is valid until they return. Each function may be null.
typedef struct rungmq_broker_config {
    // Set by rungmq_broker_config_init.
    uint32_t size;
    // How much the broker can hold, or null for the defaults.
    const struct rungmq_broker_limits *limits;
    // Its timeouts and policies.
    struct rungmq_broker_settings settings;
    // Without `authenticate`, anyone who can reach the listener is let in. Unless that is on
    // loopback, rungmq_broker_init refuses until this says that it is meant. The default is false.
    bool allow_anonymous;
    // Judges a CONNECT, or a step of enhanced authentication. `*verdict` starts as a refusal.
    void (*authenticate)(void *context,
                         const struct rungmq_broker_login *login,
                         struct rungmq_broker_verdict *verdict);
    // Whether a client may do something with a topic, or with a filter if it subscribes. A Will
    // is judged when it is published. Without this, all is allowed but publishing to `$SYS`.
    bool (*authorize)(void *context,
                      const struct rungmq_broker_identity *who,
                      rungmq_broker_access access,
                      const char *topic,
                      size_t topic_len);
    // Takes note of something that happened.
    void (*on_notice)(void *context, const struct rungmq_broker_notice *notice);
    // Takes the messages of rungmq_broker_subscribe, during a poll. It may call anything on the
    // broker but a poll, rungmq_broker_next_message or rungmq_broker_destroy. Without it, they wait
    // for rungmq_broker_next_message.
    void (*on_message)(void *context,
                       struct rungmq_broker *broker,
                       const struct rungmq_message *message);
    // Passed to each of the four.
    void *context;
} rungmq_broker_config;

// Accepts byte streams, and carries them under numbers of its own choice.
//
// No function may wait, or call the broker. Each link is one `accept`, then reads and writes as in
// a rungmq_transport, then one `close`; only then may its number be used again. Up to `clients` +
// `spare_links` + 1 links are open at once. Only `peer_name` may be null.
typedef struct rungmq_listener {
    // Set by rungmq_listener_init.
    uint32_t size;
    // Whether only this machine can reach it. The default is false.
    bool is_loopback;
    // Passed to each function. It must stay valid for as long as the broker is used.
    void *context;
    // Returns the number of a link that a peer has opened, or -1 if there is no new one.
    int32_t (*accept)(void *context);
    // Writes who is at the other end, such as an address, and returns the length of that text. It
    // needs no NUL. A name that is longer than `capacity`, or is not UTF-8, counts as none.
    size_t (*peer_name)(void *context, uint32_t link, char *name, size_t capacity);
    // Moves waiting bytes into `buffer`, and returns how many: 0 if none are waiting, and
    // RUNGMQ_LINK_ERROR_CLOSED at the end of the stream.
    ptrdiff_t (*read)(void *context, uint32_t link, uint8_t *buffer, size_t capacity);
    // Takes as many bytes as it can right now, and returns how many, which may be 0.
    ptrdiff_t (*write)(void *context, uint32_t link, const uint8_t *bytes, size_t len);
    // Lets go of a link at once. What has been written should still leave.
    void (*close)(void *context, uint32_t link);
} rungmq_listener;

// A client's session, as an operator sees it.
typedef struct rungmq_broker_session {
    // Its owner. The texts are valid until the next call on the broker.
    struct rungmq_broker_identity who;
    // Its connection, if it `is_connected`.
    struct rungmq_broker_link link;
    // The messages in its queue.
    uint32_t messages;
    // Their bytes.
    uint32_t bytes;
    // Whether its client is there.
    bool is_connected;
    // Whether it loses QoS 0, and slows publishers.
    bool is_crowded;
    // Whether messages for it are refused.
    bool is_full;
} rungmq_broker_session;

// What has happened since the broker was made.
typedef struct rungmq_broker_counters {
    // Bytes of whole packets from clients.
    uint64_t bytes_received;
    // Bytes for clients.
    uint64_t bytes_sent;
    // Packets from clients.
    uint64_t packets_received;
    // Packets for clients, but for messages under `$SYS`.
    uint64_t packets_sent;
    // PUBLISH packets from clients, refused and repeated ones included.
    uint64_t publishes_received;
    // The PUBLISH packets for clients, but for those under `$SYS`.
    uint64_t publishes_sent;
    // QoS 2 PUBLISH packets that were admitted, repeated ones included.
    uint64_t qos2_received;
    // Those of them that were repeated.
    uint64_t qos2_repeated;
    // QoS 2 messages that were refused at a limit.
    uint64_t qos2_refused;
    // Messages and subscriptions that were refused at a limit, and messages not retained.
    uint64_t refused;
    // Messages and subscriptions that were not authorized.
    uint64_t denied;
    // Copies that a receiver lost: QoS 0 or a Will without room, one too large for it, or its
    // oldest where that is asked for.
    uint64_t dropped;
    // Copies that expired in a queue.
    uint64_t expired_messages;
    // Times that a publisher had to wait for a slow receiver.
    uint64_t slowed;
    // Clients that were accepted.
    uint64_t connects;
    // Clients that authentication refused.
    uint64_t failed_logins;
    // Connections that were refused or ended at a limit, or for a bad packet.
    uint64_t closed_for_cause;
    // Sessions that expired.
    uint64_t expired_sessions;
} rungmq_broker_counters;

// What a broker holds now, and its counters.
typedef struct rungmq_broker_state {
    // Clients that are connected.
    uint32_t clients;
    // The most that have been at once.
    uint32_t most_clients;
    // Sessions of clients, connected or not.
    uint32_t sessions;
    // Sessions whose queues are full.
    uint32_t full_sessions;
    // Subscriptions.
    uint32_t subscriptions;
    // Retained messages.
    uint32_t retained;
    // Stored messages: on their way, retained, and Wills.
    uint32_t messages;
    // Their bytes.
    uint32_t message_bytes;
    // Deliveries that wait to be sent.
    uint32_t waiting;
    // Deliveries that await an acknowledgement.
    uint32_t in_flight;
    // QoS 2 messages from clients that await their PUBREL.
    uint32_t awaiting_pubrel;
    // The rungmq_broker_error for which something was last refused or a copy lost, or RUNGMQ_OK.
    rungmq_result last_refusal;
    // What has happened so far.
    struct rungmq_broker_counters counters;
} rungmq_broker_state;

// How much the blocks of a PLC can hold.
typedef struct rungmq_plc_limits {
    // Shared by the unconcluded publishes of a connection; and as much again by the messages that
    // wait for its blocks.
    uint32_t queue_bytes;
    // For each connection, three times: shared by the topics and values that it publishes, by
    // those that it takes in, and by its filters.
    uint32_t topic_bytes;
    // How many connections there are; at least 1.
    uint16_t connections;
    // How many blocks can be enabled or busy at once, other than those that use a buffer; 1 to
    // 16,384.
    uint16_t blocks;
    // Shared by the topic, the payload and any other texts of one block; 64 to 16,384.
    uint16_t text_bytes;
    // How many buffers each connection has, up to 1,024. Twice as many MQTT_PUB_BUFFER and
    // MQTT_MESSAGE blocks can use one at once.
    uint16_t buffers;
    // The size of each buffer; up to 32,768. With `text_bytes`, it is the largest message.
    uint16_t buffer_bytes;
    // How many publishes of a connection can be unconcluded, and how many messages can wait; 2 to
    // 16,384.
    uint16_t queue_slots;
} rungmq_plc_limits;

// What a firmware knows of a connection. A pin that is wired goes before it. All of it starts as 0
// or null, and is copied once `open` has returned.
typedef struct rungmq_plc_login {
    // The transport, which is required.
    const struct rungmq_transport *transport;
    // The broker's name or address.
    const char *host;
    // The client identifier. Without one the broker makes one up.
    const char *client_id;
    // The user name.
    const char *user_name;
    // The password.
    const char *password;
    // The broker's port.
    uint16_t port;
} rungmq_plc_login;

// What the blocks ask of a firmware. No function may wait, or call a block.
typedef struct rungmq_plc_host {
    // `sizeof(rungmq_plc_host)`.
    uint32_t size;
    // Something that differs between devices, and if possible between starts.
    uint32_t seed;
    // Passed to each function. It must stay valid for as long as the blocks are used.
    void *context;
    // Fills in `login` for an MQTT_CLIENT with this CLIENT, PROFILE and TLS, and returns 0 or an
    // ERROR_ID. The profile has no NUL. It is required.
    uint16_t (*open)(void *context,
                     uint16_t client,
                     const char *profile,
                     size_t profile_len,
                     bool tls,
                     struct rungmq_plc_login *login);
    // A steady count of microseconds, for MAX_POLL.
    uint32_t (*microseconds)(void *context);
    // The time of day in milliseconds since 1970, UTC, or 0 while it is not known. Sparkplug needs
    // it, and carries the last time forward.
    uint64_t (*utc_ms)(void *context);
} rungmq_plc_host;

// One pin of a block. The glue passes all of them, in the order of the block's table.
typedef struct rungmq_pin {
    // A BOOL as 0 or 1, an integer sign-extended, a float's bits, or a TIME in nanoseconds. For a
    // STRING it is the length; before the call, that of an output is its capacity.
    uint64_t number;
    // The bytes of a STRING input, or the room for those of an output.
    uint8_t *text;
} rungmq_pin;

// How much the edge node or the host application of a connection can hold.
typedef struct rungmq_plc_sparkplug_limits {
    // Shared by the ids, names, units and values. A node keeps up to three copies of a STRING, each
    // of the most bytes that it can have.
    uint32_t bytes;
    // The largest birth of a node or of one device. A metric counts as 67 bytes, its name, its unit
    // and the most bytes of its value. A node's must fit `queue_bytes` too.
    uint32_t birth_bytes;
    // How many metrics and devices a node can have, or how many of those and nodes a host can know;
    // up to 30,000.
    uint16_t items;
} rungmq_plc_sparkplug_limits;

// The call succeeded.
#define RUNGMQ_OK 0

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// MQTT 3.1.1.
const struct rungmq_protocol *rungmq_mqtt311(void);

// MQTT 5.0.
const struct rungmq_protocol *rungmq_mqtt5(void);

// MQTT 5.0, and 3.1.1 with a broker that refuses that or closes the link on it. What 3.1.1
// cannot carry is then refused by name.
const struct rungmq_protocol *rungmq_mqtt5_or_311(void);

// Fills a configuration with the defaults. `size` is `sizeof *config`.
rungmq_result rungmq_config_init(struct rungmq_config *config,
                                 size_t size,
                                 const struct rungmq_protocol *protocol);

// Fills limits with the defaults. `size` is `sizeof *limits`.
rungmq_result rungmq_limits_init(struct rungmq_limits *limits, size_t size);

// The bytes that a client with these limits needs; null stands for the defaults. It is 0 if
// `limits` is misaligned or was not initialised. RUNGMQ_CLIENT_SIZE gives a bound when compiling.
size_t rungmq_client_size(const struct rungmq_limits *limits);

// Makes an idle client in `memory`, which may start at any address and belongs to the client for
// as long as that is used. The configuration and the transport are copied.
//
// If `memory` or a limit is too small, `*needed_bytes` is set to a size for it that would do;
// `needed_bytes` may be null.
rungmq_result rungmq_client_init(struct rungmq_client **client,
                                 void *memory,
                                 size_t memory_size,
                                 const struct rungmq_config *config,
                                 const struct rungmq_transport *transport,
                                 size_t *needed_bytes);

// Closes any link without a DISCONNECT, and gives the client's memory back to the caller. Nothing
// is concluded; for an orderly end, use rungmq_client_finish first.
rungmq_result rungmq_client_destroy(struct rungmq_client *client);

// Does a bounded amount of work without waiting, and passes what happened to `on_event`.
// `now_ms` is any steady count of milliseconds; it may wrap.
//
// Returns for how many milliseconds the client can be left alone, unless its link has something
// to do or the program calls it; 0 if more work is waiting; or a negative rungmq_error.
int32_t rungmq_client_poll(struct rungmq_client *client, uint32_t now_ms);

// A poll without a callback: `while (rungmq_client_next_event(client, now_ms, &event) > 0)`.
//
// Returns 1 with the next event, whose bytes stay valid until the next poll; a negative
// rungmq_error; or 0 once the poll is over, with RUNGMQ_EVENT_NONE. Output goes to the link at the
// end, so call it until then.
int32_t rungmq_client_next_event(struct rungmq_client *client,
                                 uint32_t now_ms,
                                 struct rungmq_event *event);

// Copies out the state and the counters. `size` is `sizeof *status`.
rungmq_result rungmq_client_status(const struct rungmq_client *client,
                                   struct rungmq_status *status,
                                   size_t size);

// Notes how long a poll took, for `max_poll_us` in the status. The client has no clock of its own
// to measure that with.
rungmq_result rungmq_client_note_poll_time(struct rungmq_client *client, uint32_t microseconds);

// Starts connecting, and reconnects after every fault until told to stop. It calls off a finish,
// and otherwise does nothing if the client is not idle.
rungmq_result rungmq_client_connect(struct rungmq_client *client);

// Whether the broker has accepted the present connection. It is false for a bad handle.
bool rungmq_client_is_connected(const struct rungmq_client *client);

// Sends what is pending, reconnecting if the link drops, then takes leave of the broker and closes
// the link. RUNGMQ_EVENT_FINISHED follows within `timeout_ms`. Whatever is unconfirmed by then
// stays in the queue; see rungmq_client_next_unconfirmed. An idle client does not connect.
rungmq_result rungmq_client_finish(struct rungmq_client *client, uint32_t timeout_ms);

// Takes leave of the broker without waiting for anything, and delivers no more messages.
// RUNGMQ_EVENT_FINISHED follows. Unsent messages stay in the queue.
rungmq_result rungmq_client_disconnect(struct rungmq_client *client);

// Drops the link without a DISCONNECT, and connects again as after any fault.
rungmq_result rungmq_client_reconnect(struct rungmq_client *client);

// Puts off the attempt that RUNGMQ_EVENT_BEFORE_CONNECT has announced, for instance until a token
// is ready. The event comes again after `delay_ms`.
rungmq_result rungmq_client_postpone(struct rungmq_client *client, uint32_t delay_ms);

// Sets the user name and password of every later attempt. Either may be null, for none. If they
// do not fit, the old ones stay, and `*needed_bytes` is set to a size that would do for the limit
// that the error names; `needed_bytes` may be null.
rungmq_result rungmq_client_set_credentials(struct rungmq_client *client,
                                            const char *user_name,
                                            const void *password,
                                            size_t password_len,
                                            size_t *needed_bytes);

// Sets the Will of every later attempt. One whose topic is null stands for none. It replaces that of
// a status topic, and a Sparkplug node or host replaces it.
rungmq_result rungmq_client_set_will(struct rungmq_client *client,
                                     const struct rungmq_will *will);

// Sets the reason code and properties of the DISCONNECT with which the client takes leave. With
// 0x04 the broker still publishes the Will. `properties` may be null.
rungmq_result rungmq_client_set_farewell(struct rungmq_client *client,
                                         uint8_t reason_code,
                                         const struct rungmq_bytes *properties);

// Gives the program's next step of enhanced authentication. Before an attempt it goes into
// CONNECT; after RUNGMQ_EVENT_CHALLENGE it is the answer; on a live connection it starts a
// re-authentication.
rungmq_result rungmq_client_authenticate(struct rungmq_client *client,
                                         const void *data,
                                         size_t len);

// The Reason String that came with `reason_code` in the status, cut to `reason_bytes`. It is
// empty if there was none, and valid until the next poll.
const char *rungmq_client_reason_text(const struct rungmq_client *client);

// Copies out what the broker takes; while there is no connection, what it is expected to. `size`
// is `sizeof *capabilities`.
rungmq_result rungmq_client_capabilities(const struct rungmq_client *client,
                                         struct rungmq_capabilities *capabilities,
                                         size_t size);

// Publishes a message, whether or not the client is connected. Topic and payload are copied.
//
// `flags` is the QoS, 0 to 2, with any of RUNGMQ_RETAIN and either RUNGMQ_LATEST or RUNGMQ_SERIES.
// With neither of those, a message that is QoS 0 or retained replaces the topic's last message if
// that is still waiting for the link and has the same QoS and RETAIN flag.
//
// If `ticket` is not null it is set, and exactly one RUNGMQ_EVENT_CONCLUDED follows. Otherwise the
// status counts the outcome.
rungmq_result rungmq_client_publish(struct rungmq_client *client,
                                    const char *topic,
                                    const void *payload,
                                    size_t payload_len,
                                    uint32_t flags,
                                    rungmq_ticket *ticket);

// Like rungmq_client_publish, to a registered topic.
rungmq_result rungmq_client_publish_to(struct rungmq_client *client,
                                       rungmq_topic_id topic,
                                       const void *payload,
                                       size_t payload_len,
                                       uint32_t flags,
                                       rungmq_ticket *ticket);

// Clears a publication. `size` is `sizeof *publication`.
rungmq_result rungmq_publication_init(struct rungmq_publication *publication, size_t size);

// Like rungmq_client_publish, with properties or a streamed payload.
rungmq_result rungmq_client_publish_with(struct rungmq_client *client,
                                         const struct rungmq_publication *publication,
                                         rungmq_ticket *ticket);

// Gives the next bytes of a streamed payload, as RUNGMQ_EVENT_PAYLOAD_WANTED asked.
rungmq_result rungmq_client_supply(struct rungmq_client *client, const void *bytes, size_t len);

// Gives up a pending publish, which concludes as RUNGMQ_OUTCOME_CANCELLED. If it was sent, it may
// still arrive. If it is partly sent, the link is dropped, as the only way to end it.
rungmq_result rungmq_client_cancel(struct rungmq_client *client, rungmq_ticket ticket);

// Cancels every unconfirmed message, for instance once they are saved.
rungmq_result rungmq_client_cancel_all(struct rungmq_client *client);

// Lists the messages that are queued or await their acknowledgement, oldest first. Start with
// `*cursor` at 0; `size` is `sizeof *message`. The cursor and the message's bytes are valid until
// the client is next polled, is given a message or cancels one.
//
// Returns 1 with the next message, 0 after the last, or a negative rungmq_error.
int32_t rungmq_client_next_unconfirmed(const struct rungmq_client *client,
                                       uint16_t *cursor,
                                       struct rungmq_unconfirmed *message,
                                       size_t size);

// Subscribes, or changes the options of the subscription to this filter, which is copied.
//
// A subscription is standing intent: it can be made before connecting, and is restored after
// every reconnect. To repeat one changes nothing. `flags` is the highest QoS to receive at, with
// any of the flags for 5.0 subscriptions. If `id` is not null it is set to the number that
// RUNGMQ_EVENT_SUBSCRIPTION will carry.
rungmq_result rungmq_client_subscribe(struct rungmq_client *client,
                                      const char *filter,
                                      uint32_t flags,
                                      uint16_t *id);

// Like rungmq_client_subscribe, with a Subscription Identifier or User Properties.
rungmq_result rungmq_client_subscribe_with(struct rungmq_client *client,
                                           const char *filter,
                                           uint32_t flags,
                                           const struct rungmq_bytes *properties,
                                           uint16_t *id);

// Sends a subscription again as it stands, so that the broker repeats its retained messages.
rungmq_result rungmq_client_resubscribe(struct rungmq_client *client, uint16_t id);

// Withdraws a filter, even one that only the broker's stored session knows. `properties`, which
// are User Properties, and `id` may be null.
rungmq_result rungmq_client_unsubscribe(struct rungmq_client *client,
                                        const char *filter,
                                        const struct rungmq_bytes *properties,
                                        uint16_t *id);

// Copies out a subscription, until it has been removed. `size` is `sizeof *subscription`.
rungmq_result rungmq_client_subscription(const struct rungmq_client *client,
                                         uint16_t id,
                                         struct rungmq_subscription *subscription,
                                         size_t size);

// Checks and copies a topic, and gives it a number to publish by. The last payload received on it
// is kept if it has at most `value_capacity` bytes; that needs a subscription too. Registering it
// again gives the same number.
rungmq_result rungmq_client_register(struct rungmq_client *client,
                                     const char *topic,
                                     size_t value_capacity,
                                     rungmq_topic_id *id);

// Frees a topic's number. Publishes to it that are pending go on.
rungmq_result rungmq_client_unregister(struct rungmq_client *client, rungmq_topic_id id);

// Copies out the state of a registered topic. `size` is `sizeof *state`.
rungmq_result rungmq_client_topic(const struct rungmq_client *client,
                                  rungmq_topic_id id,
                                  struct rungmq_topic_state *state,
                                  size_t size);

// Whether a subscription to `topic_filter` receives messages on a topic. It is false if either is
// not valid.
bool rungmq_filter_matches(const char *topic_filter, const char *topic, size_t topic_len);

// Whether some topic matches both filters. It is false if either is not valid.
bool rungmq_filters_overlap(const char *first, const char *second);

// Starts an empty list in `buffer`, which must outlive it.
rungmq_result rungmq_properties_init(struct rungmq_properties *properties,
                                     void *buffer,
                                     size_t capacity);

// Appends a property whose value is a number. `id` is a rungmq_property_id. After an error the
// list is as it was.
rungmq_result rungmq_properties_add_number(struct rungmq_properties *properties,
                                           uint8_t id,
                                           uint32_t value);

// Appends a property whose value is bytes, or text of a known length.
rungmq_result rungmq_properties_add_bytes(struct rungmq_properties *properties,
                                          uint8_t id,
                                          const void *value,
                                          size_t len);

// Appends a property whose value is text.
rungmq_result rungmq_properties_add_text(struct rungmq_properties *properties,
                                         uint8_t id,
                                         const char *value);

// Appends a User Property.
rungmq_result rungmq_properties_add_user(struct rungmq_properties *properties,
                                         const char *name,
                                         const char *value);

// Takes the first property off a copy of a list, and says whether there was one.
bool rungmq_properties_next(struct rungmq_bytes *list, struct rungmq_property *property);

// Finds the first property of a list that has this rungmq_property_id, and says whether there is
// one.
bool rungmq_properties_find(const struct rungmq_bytes *list,
                            uint8_t id,
                            struct rungmq_property *property);

// Clears a transport, for the caller to fill in. `size` is `sizeof *transport`.
rungmq_result rungmq_transport_init(struct rungmq_transport *transport, size_t size);

// Makes a plain TCP transport and fills `*transport` for rungmq_client_init. It allocates and
// starts a thread, so call it before the scan begins.
rungmq_result rungmq_tcp_new(struct rungmq_tcp **tcp, struct rungmq_transport *transport);

// Like rungmq_tcp_new, without the thread, for a real-time loop that never yields its only core.
// Every host must then be an address, and connecting and closing take their time in the poll.
rungmq_result rungmq_tcp_new_without_lookup(struct rungmq_tcp **tcp,
                                            struct rungmq_transport *transport);

// For a program that may sleep: blocks until the link has something to do, or for `timeout_ms`,
// which is usually what the last poll returned.
rungmq_result rungmq_tcp_wait(struct rungmq_tcp *tcp, uint32_t timeout_ms);

// Writes the system's or TLS's account of the last failure into `text`, cut to `capacity` with its
// NUL; it is empty if there was none. It allocates, so keep it out of a real-time scan.
rungmq_result rungmq_tcp_last_error(const struct rungmq_tcp *tcp, char *text, size_t capacity);

// Frees a transport that no client uses any more; null is ignored. It waits for the thread, which
// may still be looking up a name, so keep it out of a scan.
void rungmq_tcp_free(struct rungmq_tcp *tcp);

// Fills TLS settings with the defaults. `size` is `sizeof *tls`.
rungmq_result rungmq_tls_init(struct rungmq_tls *tls, size_t size);

// Like rungmq_tcp_new, with TLS. Files are read now, and nothing of `tls` is kept.
//
// On RUNGMQ_ERROR_TLS_SETUP, a message that names the file and the cause is written into `error`,
// cut to `error_capacity`; `error` may be null.
rungmq_result rungmq_tcp_new_tls(struct rungmq_tcp **tcp,
                                 struct rungmq_transport *transport,
                                 const struct rungmq_tls *tls,
                                 char *error,
                                 size_t error_capacity);

// Fills `*transport` with WebSocket over `*inner`, which may be the same struct. For wss, give it
// a transport with TLS. `memory` must outlive its use, and more of it makes larger frames. `path`
// is printable ASCII that starts with /, such as "/mqtt". Keys and masks come from `seed`, which
// should differ at each start. `websocket` may be null.
rungmq_result rungmq_websocket_init(struct rungmq_websocket **websocket,
                                    void *memory,
                                    size_t memory_size,
                                    const struct rungmq_transport *inner,
                                    const char *path,
                                    uint32_t seed,
                                    struct rungmq_transport *transport);

// The HTTP status with which the server refused the last link, such as 404, or else 0.
uint16_t rungmq_websocket_refusal(const struct rungmq_websocket *websocket);

// Makes two transports that are the two ends of one link in `memory`, for a peer in the same
// program. The link comes up once both ends have opened. A few dozen pointers' worth of `memory`
// goes to bookkeeping and the rest holds bytes, half for each direction; it must outlive both ends.
rungmq_result rungmq_wire_init(void *memory,
                               size_t memory_size,
                               struct rungmq_transport *one,
                               struct rungmq_transport *other);

// What a rungmq_result means, in a sentence. Like each of these texts, it is static and never null.
const char *rungmq_result_text(rungmq_result result);

// What a rungmq_outcome means.
const char *rungmq_outcome_text(uint8_t outcome);

// What a rungmq_fault means.
const char *rungmq_fault_text(uint8_t fault);

// What a rungmq_state means.
const char *rungmq_state_text(uint8_t state);

// What a rungmq_subscription_status means.
const char *rungmq_subscription_status_text(uint8_t status);

// The standard's name for a reason code. A 3.1.1 return code appears as the 5.0 code of the same
// meaning.
const char *rungmq_reason_code_text(uint8_t reason_code);

// Like rungmq_config_init, for 5.0 with the fallback to 3.1.1.
rungmq_result rungmq_device_config_init(struct rungmq_config *config, size_t size);

// Like rungmq_client_init, for a device and its client. RUNGMQ_DEVICE_SIZE is enough memory.
// `limits` may be null, for 1,024 bytes, 512 for copies, 16 filters and 8 waiters.
rungmq_result rungmq_device_init(struct rungmq_device **device,
                                 void *memory,
                                 size_t memory_size,
                                 const struct rungmq_config *config,
                                 const struct rungmq_transport *transport,
                                 const struct rungmq_device_limits *limits,
                                 size_t *needed_bytes);

// The client beneath, for publishing, the status and all else; or null if this is no device. Poll
// the device, and not its client.
struct rungmq_client *rungmq_device_client(const struct rungmq_device *device);

// Subscribes as rungmq_client_subscribe does, and gives the filter a handler in place of any that
// it had. A message goes to the handler of every filter that it matches. `handler` may be null,
// and `context` must live as long as the handler stands.
rungmq_result rungmq_device_on(struct rungmq_device *device,
                               const char *filter,
                               uint32_t flags,
                               rungmq_handler handler,
                               void *context);

// Forgets the filter's handler, and unsubscribes unless a binding or the responses need it.
rungmq_result rungmq_device_off(struct rungmq_device *device, const char *filter);

// Whether a filter of rungmq_device_on got a message within `max_age_ms` of the last poll. A
// retained message may be old, and does not count.
bool rungmq_device_is_fresh(const struct rungmq_device *device,
                            const char *filter,
                            uint32_t max_age_ms);

// Keeps `online` on a topic while the device is connected, and otherwise `offline`, which becomes
// the Will. Both are retained at QoS 1. Call it once, before connecting. If the client has a Will
// already, such as a Sparkplug node's, it is RUNGMQ_ERROR_NOT_NOW.
rungmq_result rungmq_device_set_status_topic(struct rungmq_device *device,
                                             const char *topic,
                                             const char *online,
                                             const char *offline);

// Forgets the status topic and its Will, so that another can be set. The client must be idle.
rungmq_result rungmq_device_clear_status_topic(struct rungmq_device *device);

// Why the client refused the last online status, or RUNGMQ_OK. A full queue is tried again.
rungmq_result rungmq_device_birth_result(const struct rungmq_device *device);

// Like rungmq_client_connect.
rungmq_result rungmq_device_connect(struct rungmq_device *device);

// Like rungmq_client_finish, after publishing the offline status. If that is refused, as by a full
// queue, nothing changes.
rungmq_result rungmq_device_finish(struct rungmq_device *device, uint32_t timeout_ms);

// Publishes as a series, and calls `handler` once, with RUNGMQ_NOTICE_CONCLUDED. `flags` is the
// QoS, and perhaps RUNGMQ_RETAIN. `ticket` may be null.
rungmq_result rungmq_device_publish_and_confirm(struct rungmq_device *device,
                                                const char *topic,
                                                const void *payload,
                                                size_t payload_len,
                                                uint32_t flags,
                                                rungmq_handler handler,
                                                void *context,
                                                rungmq_ticket *ticket);

// Subscribes to the topic on which requests are answered. It must be this device's own. Call it
// once, before any request.
rungmq_result rungmq_device_set_response_topic(struct rungmq_device *device, const char *topic);

// Publishes a 5.0 request, and calls `handler` once: with the response, with the conclusion if the
// request failed, or with RUNGMQ_NOTICE_NO_RESPONSE `timeout_ms` after the next poll. `ticket` may
// be null.
rungmq_result rungmq_device_request(struct rungmq_device *device,
                                    const char *topic,
                                    const void *payload,
                                    size_t payload_len,
                                    uint32_t flags,
                                    uint32_t timeout_ms,
                                    rungmq_handler handler,
                                    void *context,
                                    rungmq_ticket *ticket);

// Answers a request on its Response Topic, at its QoS and with its Correlation Data. The response
// concludes in an event, with the ticket that is set if `ticket` is not null.
rungmq_result rungmq_device_respond(struct rungmq_device *device,
                                    const struct rungmq_message *request,
                                    const void *payload,
                                    size_t payload_len,
                                    rungmq_ticket *ticket);

// Like rungmq_client_poll. Every event goes to `on_event`, and then to the handlers it concerns.
int32_t rungmq_device_poll(struct rungmq_device *device, uint32_t now_ms);

// Reads a payload into a variable of this rungmq_kind, whose `sizeof` is `size`. Text gets a NUL.
//
// `path` is null for plain text, or says where the value is in JSON: keys and array indices joined
// by dots, such as `tanks.0.level`. A backslash makes the next character part of a key.
//
// Returns RUNGMQ_OK; or, leaving the variable alone, a rungmq_rejection or a negative
// rungmq_error.
int32_t rungmq_value_parse(const void *payload,
                           size_t payload_len,
                           const char *path,
                           bool decimal_comma,
                           uint8_t kind,
                           void *variable,
                           size_t size);

// Writes a variable of this rungmq_kind as plain text with a NUL: `true` or `false`, or the
// shortest number that reads back the same, with a dot. 26 bytes hold any number. A float that is
// not finite is refused.
rungmq_result rungmq_value_print(char *text,
                                 size_t text_size,
                                 uint8_t kind,
                                 const void *variable,
                                 size_t size);

// What a rungmq_rejection means.
const char *rungmq_rejection_text(uint8_t rejection);

// Adds a variable of this rungmq_kind to the JSON object in `json`, which starts as `"{}"` and is
// whole, with its NUL, after every call. `path` is a key, or keys joined by dots for objects
// inside it. A float that is not finite becomes `null`. A path that is taken is refused.
rungmq_result rungmq_json_add(char *json,
                              size_t json_size,
                              const char *path,
                              uint8_t kind,
                              const void *variable,
                              size_t size);

// Like rungmq_json_add, for a large object: it does not read the object again for each value.
//
// `outline` is memory of RUNGMQ_JSON_OUTLINE_SIZE(json_size) bytes, which need not be cleared. From
// `"{}"` on, add each value with this call and the same outline, and change neither in between.
rungmq_result rungmq_json_add_with(char *json,
                                   size_t json_size,
                                   void *outline,
                                   size_t outline_size,
                                   const char *path,
                                   uint8_t kind,
                                   const void *variable,
                                   size_t size);

// Fills a binding for a command of this rungmq_kind. `size` is `sizeof *binding`. The topic must
// live until the binding has been bound.
rungmq_result rungmq_binding_init(struct rungmq_binding *binding,
                                  size_t size,
                                  const char *topic,
                                  uint8_t kind);

// Makes room in `memory` for `count` bindings, whose topics, paths, fallbacks and values share
// `bytes`. RUNGMQ_BINDINGS_SIZE is enough memory; `needed_bytes` is as for rungmq_client_init.
rungmq_result rungmq_bindings_init(struct rungmq_bindings **bindings,
                                   void *memory,
                                   size_t memory_size,
                                   uint16_t count,
                                   size_t bytes,
                                   size_t *needed_bytes);

// Adds a binding, subscribes to its topic, and sets `*id`, which is never 0. If it accepts
// retained messages, the broker is asked for the topic's own even if it has sent it.
rungmq_result rungmq_bindings_bind(struct rungmq_bindings *bindings,
                                   struct rungmq_client *client,
                                   const struct rungmq_binding *binding,
                                   uint16_t *id);

// Removes a binding, and unsubscribes unless another binding or a device needs its topic.
rungmq_result rungmq_bindings_withdraw(struct rungmq_bindings *bindings,
                                       struct rungmq_client *client,
                                       uint16_t id);

// Takes what an event has for the bindings. Call it with every event of their client.
rungmq_result rungmq_bindings_take(struct rungmq_bindings *bindings,
                                   const struct rungmq_event *event,
                                   uint32_t now_ms);

// Sets a variable to the last good value, or to the fallback while there is none or it is stale.
// With neither it is left alone. `size` is its `sizeof`; text needs `text_capacity` and a NUL.
// `state` may be null, and `state_size` is `sizeof *state`.
rungmq_result rungmq_bindings_read(struct rungmq_bindings *bindings,
                                   uint16_t id,
                                   uint32_t now_ms,
                                   void *variable,
                                   size_t size,
                                   struct rungmq_binding_state *state,
                                   size_t state_size);

// Fills an output of this rungmq_kind with the defaults. `size` is `sizeof *output`. The topic
// must live until the output has been added.
rungmq_result rungmq_output_init(struct rungmq_output *output,
                                 size_t size,
                                 const char *topic,
                                 uint8_t kind);

// Makes an empty poller in `memory`, for which RUNGMQ_POLLER_SIZE is enough. `needed_bytes` is as
// for rungmq_client_init.
rungmq_result rungmq_poller_init(struct rungmq_poller **poller,
                                 void *memory,
                                 size_t memory_size,
                                 const struct rungmq_poller_limits *limits,
                                 size_t *needed_bytes);

// Adds an output, and sets `*id`, which is never 0. It publishes nothing until it is first set.
rungmq_result rungmq_poller_add(struct rungmq_poller *poller,
                                const struct rungmq_output *output,
                                uint16_t *id);

// Changes when and how an output is published. Its topic, path, kind and capacity stay, and a new
// deadband applies from the next rungmq_poller_set.
rungmq_result rungmq_poller_retune(struct rungmq_poller *poller,
                                   uint16_t id,
                                   const struct rungmq_output *output);

// Takes an output's value away, so that nothing is published until it is set again.
rungmq_result rungmq_poller_clear(struct rungmq_poller *poller, uint16_t id);

// Removes an output. Its messages that are pending go on.
rungmq_result rungmq_poller_remove(struct rungmq_poller *poller, uint16_t id);

// Copies an output's present value from a variable whose `sizeof` is `size`; a scan may do so
// every time. Text ends at a NUL, or after `size` bytes. A float that is not finite is refused.
rungmq_result rungmq_poller_set(struct rungmq_poller *poller,
                                uint16_t id,
                                const void *variable,
                                size_t size);

// Has an output published even if it has not changed.
rungmq_result rungmq_poller_trigger(struct rungmq_poller *poller, uint16_t id);

// Copies out how an output stands. `size` is `sizeof *state`.
rungmq_result rungmq_poller_state(const struct rungmq_poller *poller,
                                  uint16_t id,
                                  struct rungmq_output_state *state,
                                  size_t size);

// Publishes some of what is due, as the latest values. Call it before the client's poll, which
// sends them, and again once that has connected. It returns as rungmq_client_poll does.
int32_t rungmq_poller_poll(struct rungmq_poller *poller,
                           struct rungmq_client *client,
                           uint32_t now_ms);

// Publishes every value that waits, connected or not and whatever its gap, so that a finish
// delivers it. After RUNGMQ_ERROR_QUEUE_FULL, call it again for the rest. rungmq_poller_poll would
// publish them again on a new connection, so do not call that during the finish.
rungmq_result rungmq_poller_flush(struct rungmq_poller *poller,
                                  struct rungmq_client *client,
                                  uint32_t now_ms);

// Makes a value of this rungmq_spb_type from a variable whose `sizeof` is `size`, or with no
// variable a null. A number is copied; any other variable must live as long as the value.
//
// A DateTime is a uint64_t, and text ends at a NUL or after `size` bytes. An array of numbers is a
// little-endian C array. For other arrays, and for all that holds values, see rungmq_spb_writer.
rungmq_result rungmq_spb_value_init(struct rungmq_spb_value *value,
                                    uint8_t type,
                                    const void *variable,
                                    size_t size);

// Copies a value into a variable of this rungmq_spb_type, whose `sizeof` is `size`. Text gets a
// NUL. Nothing is converted: another type is RUNGMQ_ERROR_WRONG_TYPE, and a null is
// RUNGMQ_ERROR_NOT_FOUND. After an error the variable is as it was.
rungmq_result rungmq_spb_value_get(const struct rungmq_spb_value *value,
                                   uint8_t type,
                                   void *variable,
                                   size_t size);

// Gives a value that `is_untyped` the rungmq_spb_type of its birth, without copying it.
rungmq_result rungmq_spb_value_cast(struct rungmq_spb_value *value, uint8_t type);

// Fills a configuration with the defaults. `size` is `sizeof *config`. The ids must live until the
// node has been made.
rungmq_result rungmq_spb_node_config_init(struct rungmq_spb_node_config *config,
                                          size_t size,
                                          const char *group,
                                          const char *node);

// Makes a node in `memory`, for which RUNGMQ_SPB_NODE_SIZE is enough. `needed_bytes` is as for
// rungmq_client_init. The client, which may be a device's, must have clean sessions and room for
// two subscriptions and a Will, and must outlive the node. If it has begun to connect, or has a
// Will or a status topic, it is RUNGMQ_ERROR_NOT_NOW.
rungmq_result rungmq_spb_node_init(struct rungmq_spb_node **node,
                                   void *memory,
                                   size_t memory_size,
                                   struct rungmq_client *client,
                                   const struct rungmq_spb_node_config *config,
                                   size_t *needed_bytes);

// Has the node wait for a primary host, for `wait_ms` at each of the client's brokers in turn;
// 10,000 suits most. With `takes_plain_state`, the STATE of Sparkplug 2.2 counts too. Each form
// takes a subscription. Call it once, before connecting.
rungmq_result rungmq_spb_node_follow(struct rungmq_spb_node *node,
                                     const char *host_id,
                                     uint32_t wait_ms,
                                     bool takes_plain_state);

// Gives the time of day, in milliseconds since 1970, UTC, as it is at `now_ms`. Until then the
// node withholds its birth. Give it again whenever the clock is corrected. A time before 2020 is
// refused.
rungmq_result rungmq_spb_node_set_time(struct rungmq_spb_node *node,
                                       uint64_t utc_ms,
                                       uint32_t now_ms);

// Takes what an event has for the node. Call it with every event of its client, from `on_event`
// or straight after rungmq_client_next_event.
rungmq_result rungmq_spb_node_take(struct rungmq_spb_node *node,
                                   const struct rungmq_event *event,
                                   uint32_t now_ms);

// Like rungmq_spb_node_take. If the event is a command that the node accepts, `handler` then gets
// each of its values, in their order.
rungmq_result rungmq_spb_node_take_with(struct rungmq_spb_node *node,
                                        const struct rungmq_event *event,
                                        uint32_t now_ms,
                                        rungmq_spb_command_handler handler,
                                        void *context);

// Sets a variable to the last value that a host wrote to a metric, or with none leaves it alone.
// The metric keeps its own value until the program sets it.
//
// `size` is the variable's `sizeof`: at least the metric's capacity, and for text a NUL. `state`
// may be null, and `state_size` is `sizeof *state`. Its `payload_len` is the value's length.
rungmq_result rungmq_spb_node_command(struct rungmq_spb_node *node,
                                      uint16_t id,
                                      uint32_t now_ms,
                                      void *variable,
                                      size_t size,
                                      struct rungmq_binding_state *state,
                                      size_t state_size);

// Publishes some of what is due. Call it after the client's poll, and poll the client again at
// once if it returns 0. It returns as rungmq_client_poll does.
int32_t rungmq_spb_node_poll(struct rungmq_spb_node *node, uint32_t now_ms);

// Has all the births sent again, as a host's request does.
rungmq_result rungmq_spb_node_rebirth(struct rungmq_spb_node *node);

// Reports what is due, publishes the NDEATH and has the client finish, all within `timeout_ms`,
// over the polls that follow. Use it in place of the client's or the device's own finish, whose
// DISCONNECT would discard the Will. Connecting starts the node again.
rungmq_result rungmq_spb_node_finish(struct rungmq_spb_node *node,
                                     uint32_t timeout_ms,
                                     uint32_t now_ms);

// Copies out how the node stands. `size` is `sizeof *status`.
rungmq_result rungmq_spb_node_status(const struct rungmq_spb_node *node,
                                     struct rungmq_spb_node_state *status,
                                     size_t size);

// Fills a definition of this rungmq_spb_type with the defaults. `size` is `sizeof *definition`.
// The name must live until the metric has been added.
rungmq_result rungmq_spb_definition_init(struct rungmq_spb_definition *definition,
                                         size_t size,
                                         const char *name,
                                         uint8_t type);

// Adds a metric, and sets `*id`, which is never 0. It is null until it is first set, and is
// reported by exception. If its device's birth could outgrow `payload_bytes` it is
// RUNGMQ_ERROR_TOO_LARGE. A change to the metrics of a node that is born brings new births.
rungmq_result rungmq_spb_node_add(struct rungmq_spb_node *node,
                                  const struct rungmq_spb_definition *definition,
                                  uint16_t *id);

// Like rungmq_spb_node_add, with more properties for its birth: the `bytes` of a PropertySet.
rungmq_result rungmq_spb_node_add_with(struct rungmq_spb_node *node,
                                       const struct rungmq_spb_definition *definition,
                                       const struct rungmq_bytes *properties,
                                       uint16_t *id);

// Adds the definition of a Template to the NBIRTH. It must precede its instances.
rungmq_result rungmq_spb_node_define(struct rungmq_spb_node *node,
                                     const char *name,
                                     const struct rungmq_spb_value *definition);

// Changes when a metric is reported. The last four arguments are as in rungmq_output, and a new
// deadband applies from the next rungmq_spb_node_set.
rungmq_result rungmq_spb_node_retune(struct rungmq_spb_node *node,
                                     uint16_t id,
                                     bool on_change,
                                     const void *deadband,
                                     uint32_t period_ms,
                                     uint32_t min_gap_ms);

// Removes a metric.
rungmq_result rungmq_spb_node_remove(struct rungmq_spb_node *node, uint16_t id);

// The number of a device's metric with this name, or 0.
uint16_t rungmq_spb_node_find(const struct rungmq_spb_node *node,
                              uint16_t device,
                              const char *name);

// Gives a metric's rungmq_spb_type, and the bytes that its value can take. Either may be null.
rungmq_result rungmq_spb_node_capacity(const struct rungmq_spb_node *node,
                                       uint16_t id,
                                       uint8_t *type,
                                       size_t *capacity);

// Copies a metric's present value from a variable, as rungmq_spb_value_init takes one; a scan may
// do so every time. After an error the old value stays.
rungmq_result rungmq_spb_node_set(struct rungmq_spb_node *node,
                                  uint16_t id,
                                  const void *variable,
                                  size_t size);

// Like rungmq_spb_node_set, for any value or a null, with a rungmq_spb_quality. `timestamp_ms` is
// when it was taken, in milliseconds since 1970, UTC; 0 for the poll that reports it.
rungmq_result rungmq_spb_node_set_sample(struct rungmq_spb_node *node,
                                         uint16_t id,
                                         const struct rungmq_spb_value *value,
                                         uint16_t quality,
                                         uint64_t timestamp_ms);

// Has a metric reported even if it has not changed.
rungmq_result rungmq_spb_node_trigger(struct rungmq_spb_node *node, uint16_t id);

// Adds a device, which is online at first, and sets `*device`, which is never 0.
rungmq_result rungmq_spb_node_add_device(struct rungmq_spb_node *node,
                                         const char *device_id,
                                         uint16_t *device);

// The number of the device with this id, or 0.
uint16_t rungmq_spb_node_find_device(const struct rungmq_spb_node *node, const char *device_id);

// Says whether the node can reach a device. A change brings its DBIRTH or its DDEATH.
rungmq_result rungmq_spb_node_set_online(struct rungmq_spb_node *node,
                                         uint16_t device,
                                         bool is_online);

// Removes a device and its metrics.
rungmq_result rungmq_spb_node_remove_device(struct rungmq_spb_node *node, uint16_t device);

// Fills a configuration with the defaults. `size` is `sizeof *config`.
rungmq_result rungmq_spb_history_config_init(struct rungmq_spb_history_config *config, size_t size);

// Gives a node its one history, in `memory`, for which RUNGMQ_SPB_HISTORY_SIZE is enough. That and
// the spool must live as long as the node, and nothing else may push to or read the spool.
//
// From now on rungmq_spb_node_poll records and replays too. It never touches the spool's medium,
// so keep calling rungmq_spool_service. `needed_bytes` is as for rungmq_client_init.
rungmq_result rungmq_spb_history_init(struct rungmq_spb_history **history,
                                      void *memory,
                                      size_t memory_size,
                                      struct rungmq_spb_node *node,
                                      struct rungmq_spool *spool,
                                      const struct rungmq_spb_history_config *config,
                                      size_t *needed_bytes);

// Copies out how a history stands. `size` is `sizeof *status`.
rungmq_result rungmq_spb_history_status(const struct rungmq_spb_history *history,
                                        struct rungmq_spb_history_state *status,
                                        size_t size);

// Makes a metric with only a name, which may be null, and a value, as rungmq_spb_value_init makes
// one. The name must live as long as the metric.
rungmq_result rungmq_spb_metric_init(struct rungmq_spb_metric *metric,
                                     const char *name,
                                     uint8_t type,
                                     const void *variable,
                                     size_t size);

// Finds the value of a key, such as "engUnit", in a metric's `properties`. Without that key it is
// RUNGMQ_ERROR_NOT_FOUND.
rungmq_result rungmq_spb_properties_find(const struct rungmq_bytes *set,
                                         const char *key,
                                         struct rungmq_spb_value *value);

// Reads a metric's `metadata`, in place.
rungmq_result rungmq_spb_metadata_read(struct rungmq_spb_metadata *metadata,
                                       const struct rungmq_bytes *encoded);

// Encodes metadata in `room`, and points `*encoded`, such as a metric's `metadata`, at it.
rungmq_result rungmq_spb_metadata_write(const struct rungmq_spb_metadata *metadata,
                                        void *room,
                                        size_t room_size,
                                        struct rungmq_bytes *encoded);

// Steps through a list: `while (rungmq_spb_next(&cursor, &metric) > 0)`. Returns 1 with the next
// entry, 0 at the end, or a negative rungmq_error.
int32_t rungmq_spb_next(struct rungmq_spb_cursor *cursor, struct rungmq_spb_metric *metric);

// Checks the whole of a payload, and reads it in place. `payload` and `metrics` may be null.
//
// Returns RUNGMQ_OK; or, having set neither, a rungmq_spb_flaw or a negative rungmq_error.
int32_t rungmq_spb_payload_read(const void *bytes,
                                size_t len,
                                struct rungmq_spb_payload *payload,
                                struct rungmq_spb_cursor *metrics);

// Opens the elements of an array, which have no names.
rungmq_result rungmq_spb_array_read(const struct rungmq_spb_value *value,
                                    struct rungmq_spb_cursor *elements);

// Opens a DataSet. Each of its `columns` is a name with a null of its type. Its `cells` have no
// names, and come row by row, one for each column. Either cursor may be null.
rungmq_result rungmq_spb_data_set_read(const struct rungmq_spb_value *value,
                                       struct rungmq_spb_cursor *columns,
                                       struct rungmq_spb_cursor *cells);

// Opens a Template. An instance in a data message may have only the members that changed. Any of
// the last three arguments may be null.
rungmq_result rungmq_spb_template_read(const struct rungmq_spb_value *value,
                                       struct rungmq_spb_template *about,
                                       struct rungmq_spb_cursor *members,
                                       struct rungmq_spb_cursor *parameters);

// Opens a metric's `properties`, or the `bytes` of a PropertySet. Each key is a name.
rungmq_result rungmq_spb_properties_read(const struct rungmq_bytes *set,
                                         struct rungmq_spb_cursor *entries);

// Opens the sets of a PropertySetList, which have no names.
rungmq_result rungmq_spb_property_sets_read(const struct rungmq_spb_value *value,
                                            struct rungmq_spb_cursor *sets);

// Begins a payload in `room`, with what `payload` has unless that is null. Metrics are added to
// it, and it ends as a value of Bytes.
rungmq_result rungmq_spb_begin_payload(struct rungmq_spb_writer *writer,
                                       void *room,
                                       size_t room_size,
                                       const struct rungmq_spb_payload *payload);

// Begins an array, a PropertySet or a PropertySetList, as its rungmq_spb_type says. Elements,
// properties or sets are added to it; of these, only a property needs a name.
rungmq_result rungmq_spb_begin_list(struct rungmq_spb_writer *writer,
                                    void *room,
                                    size_t room_size,
                                    uint8_t type);

// Begins a DataSet, to which rows are added. The columns must live until its end.
rungmq_result rungmq_spb_begin_data_set(struct rungmq_spb_writer *writer,
                                        void *room,
                                        size_t room_size,
                                        const struct rungmq_spb_column *columns,
                                        size_t count);

// Begins an instance of the Template with this name, or with null a definition. Members and
// parameters are added to it. `version` may be null.
rungmq_result rungmq_spb_begin_template(struct rungmq_spb_writer *writer,
                                        void *room,
                                        size_t room_size,
                                        const char *definition,
                                        const char *version);

// Adds a metric, a member, an element, a property or a set, as the writer takes.
rungmq_result rungmq_spb_add_metric(struct rungmq_spb_writer *writer,
                                    const struct rungmq_spb_metric *metric);

// Like rungmq_spb_metric_init and then rungmq_spb_add_metric.
rungmq_result rungmq_spb_add(struct rungmq_spb_writer *writer,
                             const char *name,
                             uint8_t type,
                             const void *variable,
                             size_t size);

// Like rungmq_spb_add, for a parameter of a Template. In a definition, a null gives no default.
rungmq_result rungmq_spb_add_parameter(struct rungmq_spb_writer *writer,
                                       const char *name,
                                       uint8_t type,
                                       const void *variable,
                                       size_t size);

// Adds a row to a DataSet, with a value or a null of each column's type.
rungmq_result rungmq_spb_add_row(struct rungmq_spb_writer *writer,
                                 const struct rungmq_spb_value *cells,
                                 size_t count);

// Ends the writing, and gives a value whose `bytes` are in the buffer. It is RUNGMQ_ERROR_TOO_LARGE
// if they did not fit, and RUNGMQ_ERROR_INVALID_ARGUMENT if values nest more than 8 deep.
rungmq_result rungmq_spb_end(struct rungmq_spb_writer *writer, struct rungmq_spb_value *value);

// Fills a configuration with the defaults. `size` is `sizeof *config`. The id must live until the
// host has been made.
rungmq_result rungmq_spb_host_config_init(struct rungmq_spb_host_config *config,
                                          size_t size,
                                          const char *id);

// Like rungmq_spb_node_init, for a host. RUNGMQ_SPB_HOST_SIZE is enough memory. The client's
// receive buffer must hold the largest birth.
rungmq_result rungmq_spb_host_init(struct rungmq_spb_host **host,
                                   void *memory,
                                   size_t memory_size,
                                   struct rungmq_client *client,
                                   const struct rungmq_spb_host_config *config,
                                   size_t *needed_bytes);

// Like rungmq_spb_node_set_time. Until it has the time, the host keeps its client from connecting.
rungmq_result rungmq_spb_host_set_time(struct rungmq_spb_host *host,
                                       uint64_t utc_ms,
                                       uint32_t now_ms);

// Like rungmq_spb_node_take. What the host learns goes to `on_notice`.
rungmq_result rungmq_spb_host_take(struct rungmq_spb_host *host,
                                   const struct rungmq_event *event,
                                   uint32_t now_ms);

// Like rungmq_spb_node_poll. It publishes the STATE, and the requests for rebirths that are due.
int32_t rungmq_spb_host_poll(struct rungmq_spb_host *host, uint32_t now_ms);

// Publishes that the host is offline, and has the client finish. Use it in place of the client's
// or the device's own finish, whose DISCONNECT would discard the Will.
rungmq_result rungmq_spb_host_finish(struct rungmq_spb_host *host,
                                     uint32_t timeout_ms,
                                     uint32_t now_ms);

// Copies out how the host stands. `size` is `sizeof *status`.
rungmq_result rungmq_spb_host_status(const struct rungmq_spb_host *host,
                                     struct rungmq_spb_host_state *status,
                                     size_t size);

// The number of a metric, or 0. `device` is null for a metric of the node itself. With no `name`,
// it is the number of that device or node.
uint16_t rungmq_spb_host_find(const struct rungmq_spb_host *host,
                              const char *group,
                              const char *node,
                              const char *device,
                              const char *name);

// The number of the next item above `id`, or 0 if there is none. Start with 0.
uint16_t rungmq_spb_host_next(const struct rungmq_spb_host *host, uint16_t id);

// Copies out an item. `size` is `sizeof *item`.
rungmq_result rungmq_spb_host_item(const struct rungmq_spb_host *host,
                                   uint16_t id,
                                   struct rungmq_spb_item *item,
                                   size_t size);

// Has a node asked for its births unless it is online, now and on each later connection. Without a
// primary host, a node whose values are steady would never show itself. `id` may be null.
rungmq_result rungmq_spb_host_expect(struct rungmq_spb_host *host,
                                     const char *group,
                                     const char *node,
                                     uint16_t *id);

// Has a node asked for its births, with pauses that grow from 5 s, until they come or it dies.
rungmq_result rungmq_spb_host_request_rebirth(struct rungmq_spb_host *host, uint16_t id);

// Removes a node or a device that is offline, with all that it has.
rungmq_result rungmq_spb_host_forget(struct rungmq_spb_host *host, uint16_t id);

// Writes a variable of this rungmq_spb_type to a metric of that type. It must be online, or it is
// RUNGMQ_ERROR_NOT_NOW. A command is QoS 0: only the metric's next value shows that it was obeyed.
// One that is unsent when the link ends is cancelled. `ticket` may be null.
rungmq_result rungmq_spb_host_write(struct rungmq_spb_host *host,
                                    uint16_t id,
                                    uint8_t type,
                                    const void *variable,
                                    size_t size,
                                    uint32_t now_ms,
                                    rungmq_ticket *ticket);

// Like rungmq_spb_host_write, for any value.
rungmq_result rungmq_spb_host_write_value(struct rungmq_spb_host *host,
                                          uint16_t id,
                                          const struct rungmq_spb_value *value,
                                          uint32_t now_ms,
                                          rungmq_ticket *ticket);

// The specification's name for a rungmq_spb_type.
const char *rungmq_spb_type_text(uint8_t type);

// What a rungmq_spb_flaw means.
const char *rungmq_spb_flaw_text(uint8_t flaw);

// What a rungmq_spb_node_phase means.
const char *rungmq_spb_node_phase_text(uint8_t phase);

// What a rungmq_spb_host_phase means.
const char *rungmq_spb_host_phase_text(uint8_t phase);

// Clears a medium, for the caller to fill in. `size` is `sizeof *medium`.
rungmq_result rungmq_medium_init(struct rungmq_medium *medium, size_t size);

// Fills a configuration with the defaults. `size` is `sizeof *config`.
rungmq_result rungmq_spool_config_init(struct rungmq_spool_config *config, size_t size);

// Makes a spool in `memory`, for which RUNGMQ_SPOOL_SIZE is enough. It does not touch the medium.
// `needed_bytes` is as for rungmq_client_init.
rungmq_result rungmq_spool_init(struct rungmq_spool **spool,
                                void *memory,
                                size_t memory_size,
                                const struct rungmq_spool_config *config,
                                const struct rungmq_medium *medium,
                                size_t *needed_bytes);

// Does at most one read, program, erase or sync, which takes as long as the medium does. The first
// calls open the spool, and no other function but rungmq_spool_open touches the medium.
//
// Returns the milliseconds for which it can be left alone unless the spool gets another call, 0 if
// more work waits, or a negative rungmq_error. The status tells of a fault of the medium.
int32_t rungmq_spool_service(struct rungmq_spool *spool, uint32_t now_ms);

// Services a spool until it is open, for a program that may wait as it starts. Returns RUNGMQ_OK, a
// rungmq_spool_fault, which is positive, or a negative rungmq_error.
int32_t rungmq_spool_open(struct rungmq_spool *spool, uint32_t now_ms);

// Has the next calls of rungmq_spool_service write every record and release without waiting for more,
// as before a sleep or when the supply begins to fail.
rungmq_result rungmq_spool_flush(struct rungmq_spool *spool);

// Has the next calls of rungmq_spool_service erase the whole medium, whatever it holds, and open an
// empty spool. Every record is lost, though a sector that is worn out keeps its bytes.
rungmq_result rungmq_spool_wipe(struct rungmq_spool *spool);

// Copies out the state and the counters. `size` is `sizeof *state`.
rungmq_result rungmq_spool_status(const struct rungmq_spool *spool,
                                  struct rungmq_spool_state *state,
                                  size_t size);

// What a rungmq_spool_fault means.
const char *rungmq_spool_fault_text(uint8_t fault);

// Adds a record of the program's own, to a spool that has no forwarder. `serial` may be null.
//
// It is refused with RUNGMQ_ERROR_NOT_NOW until the spool is open, RUNGMQ_ERROR_TOO_LARGE if no frame
// can hold it, RUNGMQ_ERROR_SPOOL_FULL, or RUNGMQ_ERROR_QUEUE_FULL until the stage has been written.
rungmq_result rungmq_spool_push(struct rungmq_spool *spool,
                                const void *bytes,
                                size_t len,
                                rungmq_serial *serial);

// Gives the next unread record, and counts it as read. Its bytes are valid until the next call on the
// spool, and must not be passed to that call. `serial` may be null.
//
// Returns 1 with a record, 0 if there is none in RAM yet, or a negative rungmq_error.
int32_t rungmq_spool_next(struct rungmq_spool *spool,
                          struct rungmq_bytes *record,
                          rungmq_serial *serial);

// Reads again from the oldest record that has not been released.
rungmq_result rungmq_spool_rewind(struct rungmq_spool *spool);

// Is done with every record below a serial, read or not. After a reset some may be read again.
rungmq_result rungmq_spool_release(struct rungmq_spool *spool, rungmq_serial before);

// Opens a file of up to `bytes`, which is 16 KiB or more, and fills `*medium` for rungmq_spool_init
// with the same `config`. It allocates and waits for the disk, and first writes out in full a file
// that is missing or empty, so call it before the scan begins.
//
// If the file cannot be used, a message that names it and the cause is written into `error`, cut to
// `error_capacity`; `error` may be null.
rungmq_result rungmq_spool_file_new(struct rungmq_spool_file **file,
                                    struct rungmq_medium *medium,
                                    const char *path,
                                    uint32_t bytes,
                                    const struct rungmq_spool_config *config,
                                    char *error,
                                    size_t error_capacity);

// Closes a file that no spool uses any more; null is ignored. It waits for the operation under way,
// so keep it out of a scan.
void rungmq_spool_file_free(struct rungmq_spool_file *file);

// Fills a configuration with the defaults. `size` is `sizeof *config`.
rungmq_result rungmq_forwarder_config_init(struct rungmq_forwarder_config *config, size_t size);

// Makes a forwarder in `memory`, for which RUNGMQ_FORWARDER_SIZE is enough. The spool must outlive
// it. `needed_bytes` is as for rungmq_client_init.
rungmq_result rungmq_forwarder_init(struct rungmq_forwarder **forwarder,
                                    void *memory,
                                    size_t memory_size,
                                    const struct rungmq_forwarder_config *config,
                                    struct rungmq_spool *spool,
                                    size_t *needed_bytes);

// Adds a message to the spool, or is refused as by rungmq_spool_push. `flags` is the QoS, with
// RUNGMQ_RETAIN if wanted. The message is safe from a power cut once `*serial` is below the spool's
// `stored`; `serial` may be null.
rungmq_result rungmq_forwarder_publish(struct rungmq_forwarder *forwarder,
                                       const char *topic,
                                       const void *payload,
                                       size_t payload_len,
                                       uint32_t flags,
                                       rungmq_serial *serial);

// Like rungmq_forwarder_publish, with properties. A Message Expiry Interval runs from `now_ms`. The
// topic cannot be a registered one, nor the payload streamed.
rungmq_result rungmq_forwarder_publish_with(struct rungmq_forwarder *forwarder,
                                            const struct rungmq_publication *publication,
                                            uint32_t now_ms,
                                            rungmq_serial *serial);

// Takes an event of the client; give it every one. Returns 1 if that was the conclusion of a spooled
// message, 0 if not, or a negative rungmq_error.
int32_t rungmq_forwarder_take(struct rungmq_forwarder *forwarder,
                              struct rungmq_client *client,
                              const struct rungmq_event *event);

// Releases what has arrived, and gives a connected client some of what waits. Call it after the
// client's poll and before rungmq_spool_service. It returns as rungmq_client_poll does.
int32_t rungmq_forwarder_poll(struct rungmq_forwarder *forwarder,
                              struct rungmq_client *client,
                              uint32_t now_ms);

// Tells it the seconds since 1970, so that the time without power counts toward a Message Expiry
// Interval. Without them, a message from before a reset is as old as the forwarder.
rungmq_result rungmq_forwarder_set_time(struct rungmq_forwarder *forwarder,
                                        uint32_t unix_s,
                                        uint32_t now_ms);

// Gives the message that the last poll could not deliver; a poll stops at the first. Its bytes are
// valid until the next. `size` is `sizeof *failure`.
//
// Returns 1 with a message, 0 if there was none, or a negative rungmq_error.
int32_t rungmq_forwarder_undelivered(const struct rungmq_forwarder *forwarder,
                                     struct rungmq_forwarder_failure *failure,
                                     size_t size);

// Copies out the counters. `size` is `sizeof *state`.
rungmq_result rungmq_forwarder_status(const struct rungmq_forwarder *forwarder,
                                      struct rungmq_forwarder_state *state,
                                      size_t size);

// Fills a mapping without prefixes. `size` is `sizeof *mapping`. The filter must live until
// rungmq_bridge_init has returned.
rungmq_result rungmq_bridge_mapping_init(struct rungmq_bridge_mapping *mapping,
                                         size_t size,
                                         const char *filter,
                                         uint8_t direction,
                                         uint8_t retain);

// Fills a configuration with the defaults: persistent sessions, in this version on both sides.
// `size` is `sizeof *config`.
rungmq_result rungmq_bridge_config_init(struct rungmq_bridge_config *config,
                                        size_t size,
                                        const struct rungmq_protocol *protocol);

// Fills limits with the defaults. `size` is `sizeof *limits`.
rungmq_result rungmq_bridge_limits_init(struct rungmq_bridge_limits *limits, size_t size);

// What a rungmq_bridge_obstacle means, in a sentence.
const char *rungmq_bridge_obstacle_text(uint8_t obstacle);

// The bytes that a bridge with these limits needs; null stands for the defaults. It is 0 if
// `limits` is misaligned or was not initialised. RUNGMQ_BRIDGE_SIZE gives a bound when compiling.
size_t rungmq_bridge_size(const struct rungmq_bridge_limits *limits);

// Makes an idle bridge in `memory`, which may start at any address and belongs to the bridge for
// as long as that is used. The configuration and the transports are copied. `refusal` may be null.
rungmq_result rungmq_bridge_init(struct rungmq_bridge **bridge,
                                 void *memory,
                                 size_t memory_size,
                                 const struct rungmq_bridge_config *config,
                                 const struct rungmq_transport *local,
                                 const struct rungmq_transport *upstream,
                                 struct rungmq_bridge_refusal *refusal);

// Closes any links without a DISCONNECT, and gives the bridge's memory back to the caller. What
// was not acknowledged stays with its source.
rungmq_result rungmq_bridge_destroy(struct rungmq_bridge *bridge);

// Starts connecting on both sides, each of which reconnects by itself from then on. It calls off a
// finish.
rungmq_result rungmq_bridge_connect(struct rungmq_bridge *bridge);

// Takes no more messages, allows those that are crossing `timeout_ms` to arrive and be
// acknowledged, and then takes leave of both brokers. The rest stay with their sources.
rungmq_result rungmq_bridge_finish(struct rungmq_bridge *bridge, uint32_t timeout_ms);

// Whether both links are closed, and the bridge is not trying to connect. It is false for a bad
// handle.
bool rungmq_bridge_is_idle(const struct rungmq_bridge *bridge);

// Does a bounded amount of work on each side without waiting, and passes what happened to
// `on_event`. It returns as rungmq_client_poll does.
int32_t rungmq_bridge_poll(struct rungmq_bridge *bridge, uint32_t now_ms);

// Copies out the state and the counters. `size` is `sizeof *state`.
rungmq_result rungmq_bridge_status(const struct rungmq_bridge *bridge,
                                   struct rungmq_bridge_state *state,
                                   size_t size);

// Copies out where the subscription of a mapping stands on the rungmq_bridge_side `from`. It is
// RUNGMQ_ERROR_NOT_FOUND unless there is such a mapping, and it takes messages from there.
rungmq_result rungmq_bridge_mapping_status(const struct rungmq_bridge *bridge,
                                           size_t mapping,
                                           uint8_t from,
                                           rungmq_subscription_status *status);

// Like rungmq_client_set_credentials, on one rungmq_bridge_side.
rungmq_result rungmq_bridge_set_credentials(struct rungmq_bridge *bridge,
                                            uint8_t side,
                                            const char *user_name,
                                            const void *password,
                                            size_t password_len,
                                            size_t *needed_bytes);

// Like rungmq_client_postpone, on one rungmq_bridge_side.
rungmq_result rungmq_bridge_postpone(struct rungmq_bridge *bridge, uint8_t side, uint32_t delay_ms);

// Like rungmq_client_authenticate, on one rungmq_bridge_side.
rungmq_result rungmq_bridge_authenticate(struct rungmq_bridge *bridge,
                                         uint8_t side,
                                         const void *data,
                                         size_t len);

// Publishes a message of the program's own, such as its presence, on one rungmq_bridge_side. It is
// as rungmq_client_publish without a ticket.
rungmq_result rungmq_bridge_publish(struct rungmq_bridge *bridge,
                                    uint8_t side,
                                    const char *topic,
                                    const void *payload,
                                    size_t payload_len,
                                    uint32_t flags);

// Fills a configuration with the defaults. `size` is `sizeof *config`.
rungmq_result rungmq_broker_config_init(struct rungmq_broker_config *config, size_t size);

// Fills limits with the defaults, which serve eight clients. `size` is `sizeof *limits`.
rungmq_result rungmq_broker_limits_init(struct rungmq_broker_limits *limits, size_t size);

// The bytes that a broker with these limits needs; null stands for the defaults. It is 0 if
// `limits` was not initialised, or one is out of its range. RUNGMQ_BROKER_SIZE gives a bound when
// compiling.
size_t rungmq_broker_size(const struct rungmq_broker_limits *limits);

// Makes a broker in `memory`, which may start at any address and belongs to the broker for as long
// as that is used. The configuration and the listener are copied.
//
// If `memory` is too small, `*needed_bytes` is set to a size that would do; it may be null.
rungmq_result rungmq_broker_init(struct rungmq_broker **broker,
                                 void *memory,
                                 size_t memory_size,
                                 const struct rungmq_broker_config *config,
                                 const struct rungmq_listener *listener,
                                 size_t *needed_bytes);

// Tells each client that the broker is going, closes every link, and gives the memory back to the
// caller. No Will is published, and the sessions and retained messages are gone.
rungmq_result rungmq_broker_destroy(struct rungmq_broker *broker);

// Accepts, reads, routes, writes and judges timers, a bounded share of each and without waiting,
// and passes messages to `on_message`. `now_ms` is any steady count of milliseconds; it may wrap.
//
// Returns for how many milliseconds the broker can be left alone, unless its listener has
// something to do or the program calls it; 0 if more work is waiting; or a negative error.
int32_t rungmq_broker_poll(struct rungmq_broker *broker, uint32_t now_ms);

// For a program without `on_message`: takes the next message of rungmq_broker_subscribe. Its bytes
// stay valid until the next such call or poll.
//
// Returns 1 with a message, 0 if there is none for now, or a negative error. Messages that are
// never taken fill the program's session, and then slow and refuse their publishers.
int32_t rungmq_broker_next_message(struct rungmq_broker *broker, struct rungmq_message *message);

// Publishes a message from the program, which goes out at the next poll. `flags` is the QoS, and
// perhaps RUNGMQ_RETAIN. At QoS 1 or 2, every receiver gets it, or it is refused and none does.
rungmq_result rungmq_broker_publish(struct rungmq_broker *broker,
                                    const char *topic,
                                    const void *payload,
                                    size_t payload_len,
                                    uint32_t flags);

// Like rungmq_broker_publish, with properties for the receivers that speak 5.0.
rungmq_result rungmq_broker_publish_with(struct rungmq_broker *broker,
                                         const char *topic,
                                         const void *payload,
                                         size_t payload_len,
                                         uint32_t flags,
                                         const struct rungmq_bytes *properties);

// Subscribes the program itself, or changes its subscription. `flags` is as for
// rungmq_client_subscribe. Without RUNGMQ_NO_LOCAL, the program gets its own messages too.
rungmq_result rungmq_broker_subscribe(struct rungmq_broker *broker,
                                      const char *filter,
                                      uint32_t flags);

// Ends a subscription of the program.
rungmq_result rungmq_broker_unsubscribe(struct rungmq_broker *broker, const char *filter);

// Gives the verdict that `authenticate` put off. If the connection has gone meanwhile, the result
// is RUNGMQ_BROKER_ERROR_NOT_FOUND.
rungmq_result rungmq_broker_answer(struct rungmq_broker *broker,
                                   const struct rungmq_broker_link *link,
                                   const struct rungmq_broker_verdict *verdict);

// Ends a connection, and publishes its Will. A 5.0 client is told `reason_code`, which is 0x80 or
// more, such as 0x98, Administrative action.
rungmq_result rungmq_broker_disconnect(struct rungmq_broker *broker,
                                       const struct rungmq_broker_link *link,
                                       uint8_t reason_code);

// Ends a client's session with all that it holds, and any connection to it.
rungmq_result rungmq_broker_end_session(struct rungmq_broker *broker, const char *client_id);

// Copies out one of the sessions, which count from 0. Past the last, the result is
// RUNGMQ_BROKER_ERROR_NOT_FOUND. `size` is `sizeof *session`.
rungmq_result rungmq_broker_session_at(const struct rungmq_broker *broker,
                                       size_t index,
                                       struct rungmq_broker_session *session,
                                       size_t size);

// Copies out what the broker holds, and its counters. `size` is `sizeof *state`.
rungmq_result rungmq_broker_status(const struct rungmq_broker *broker,
                                   struct rungmq_broker_state *state,
                                   size_t size);

// Whether a login has just this user name and password, and no Authentication Method. Its time
// does not depend on where a password differs. It is false for a bad pointer.
bool rungmq_broker_login_is(const struct rungmq_broker_login *login,
                            const char *user,
                            const char *password);

// What a rungmq_broker_ending means.
const char *rungmq_broker_ending_text(uint8_t ending);

// What the result of a broker's function means, in a sentence. That is a rungmq_broker_error,
// or a rungmq_error for a bad pointer, size, flag or handle, or for a nested call.
const char *rungmq_broker_result_text(rungmq_result result);

// Clears a listener, for the caller to fill in. `size` is `sizeof *listener`.
rungmq_result rungmq_listener_init(struct rungmq_listener *listener, size_t size);

// Starts to listen, and fills `*listener` for a broker with these limits; null stands for the
// defaults. It allocates, so call it before the scan begins.
//
// `address` is one of this machine's, "0.0.0.0" for all of IPv4, or "::" for IPv6 too. Null is
// "127.0.0.1", which only this machine can reach. Port 0 takes any free one. If it fails, the
// reason is written into `text`, cut to `capacity` with its NUL; `text` may be null.
rungmq_result rungmq_tcp_listener_new(struct rungmq_tcp_listener **tcp,
                                      struct rungmq_listener *listener,
                                      const char *address,
                                      uint16_t port,
                                      const struct rungmq_broker_limits *limits,
                                      char *text,
                                      size_t capacity);

// The port that it listens on. It is 0 for a bad pointer.
uint16_t rungmq_tcp_listener_port(const struct rungmq_tcp_listener *tcp);

// For a program that may sleep: blocks until a caller or a link has something to do, or for
// `timeout_ms`, which is usually what the last poll returned.
rungmq_result rungmq_tcp_listener_wait(struct rungmq_tcp_listener *tcp, uint32_t timeout_ms);

// The `errno` with which the system refuses to accept, such as EMFILE, for as long as it does;
// otherwise 0. Callers wait meanwhile, and open links go on.
int32_t rungmq_tcp_listener_errno(const struct rungmq_tcp_listener *tcp);

// Closes and frees a listener that no broker uses any more; null is ignored.
void rungmq_tcp_listener_free(struct rungmq_tcp_listener *tcp);

// Makes the blocks of a PLC in `memory`, which must stay in place for as long as they are used.
// RUNGMQ_PLC_SIZE is enough for it. `needed_bytes` may be null, and is as for rungmq_client_init.
rungmq_result rungmq_plc_init(struct rungmq_plc **plc,
                              void *memory,
                              size_t memory_size,
                              const struct rungmq_plc_limits *limits,
                              const struct rungmq_plc_host *host,
                              size_t *needed_bytes);

// Runs one call of the block with this signature, and returns a bit for each pin that it has set.
// `now_ms` is any steady count of milliseconds. On a chip with compare-and-swap any task may call
// it at any time. Without a `plc`, the block gets an ERROR_ID.
uint32_t rungmq_plc_call(const struct rungmq_plc *plc,
                         uint32_t signature,
                         struct rungmq_pin *pins,
                         uint32_t now_ms);

// Lets SPB_NODE and SPB_METRIC_x work on the connection `client`. Call it before any block.
// `memory` must stay in place, and RUNGMQ_PLC_SPARKPLUG_SIZE is enough for it.
rungmq_result rungmq_plc_add_node(struct rungmq_plc *plc,
                                  uint16_t client,
                                  void *memory,
                                  size_t memory_size,
                                  const struct rungmq_plc_sparkplug_limits *limits);

// Like rungmq_plc_add_node, for SPB_HOST, SPB_WATCH_x and SPB_WRITE_x. A connection has one of the
// two.
rungmq_result rungmq_plc_add_host(struct rungmq_plc *plc,
                                  uint16_t client,
                                  void *memory,
                                  size_t memory_size,
                                  const struct rungmq_plc_sparkplug_limits *limits);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RUNGMQ_H */
