#include "puppet.h"

#include <string.h>

#include "check.h"

enum { CONNECT = 0x10, CONNACK = 0x20, PUBLISH = 0x30, PUBACK = 0x40 };
enum { SUBSCRIBE = 0x82, SUBACK = 0x90 };

static struct pipe {
    size_t start, end;
    uint8_t bytes[8192];
} to_client, from_client;

// The bytes of an empty list of properties: 1 in 5.0, and 0 in 3.1.1.
static size_t no_properties;

// The last SUBSCRIBE's list of properties, with its length. It holds any Subscription Identifier,
// which every message then bears.
static uint8_t list[8];
static size_t list_len;

static ptrdiff_t link_read(void *context, uint8_t *buffer, size_t capacity) {
    (void)context;
    size_t waiting = to_client.end - to_client.start, len = waiting < capacity ? waiting : capacity;
    if (len > 0)
        memcpy(buffer, &to_client.bytes[to_client.start], len);
    to_client.start += len;
    return (ptrdiff_t)len;
}

static ptrdiff_t link_write(void *context, const uint8_t *bytes, size_t len) {
    (void)context;
    if (len > sizeof from_client.bytes - from_client.end)
        return RUNGMQ_LINK_ERROR_FAILED;
    memcpy(&from_client.bytes[from_client.end], bytes, len);
    from_client.end += len;
    return (ptrdiff_t)len;
}

void puppet_transport(rungmq_transport *transport, uint8_t version) {
    OK(rungmq_transport_init(transport, sizeof *transport));
    transport->read = link_read;
    transport->write = link_write;
    no_properties = version == 5;
    to_client.start = to_client.end = from_client.end = 0;
}

// Adds a packet to what the client will read, and returns its body, which is all zeros.
static uint8_t *send(uint8_t first, size_t len) {
    if (to_client.start == to_client.end)
        to_client.start = to_client.end = 0;
    CHECK(len < 128 && to_client.end + 2 + len <= sizeof to_client.bytes);
    uint8_t *packet = &to_client.bytes[to_client.end];
    to_client.end += 2 + len;
    packet[0] = first;
    packet[1] = (uint8_t)len;
    return memset(packet + 2, 0, len);
}

static const uint8_t *past_text(const uint8_t *text) { return text + 2 + (text[0] << 8 | text[1]); }

static void grant(const uint8_t *body, const uint8_t *end) {
    size_t filters = 0;
    list_len = no_properties ? 1u + body[2] : 0;
    CHECK(list_len <= sizeof list);
    memcpy(list, body + 2, list_len);
    for (const uint8_t *at = body + 2 + list_len; at < end; at = past_text(at) + 1)
        filters++;
    uint8_t *answer = memcpy(send(SUBACK, 2 + no_properties + filters), body, 2);
    memset(answer + 2 + no_properties, RUNGMQ_QOS_AT_LEAST_ONCE, filters);
}

uint32_t puppet_answer(void) {
    uint32_t messages = 0;
    for (const uint8_t *at = from_client.bytes; at < &from_client.bytes[from_client.end];) {
        uint8_t first = *at++;
        size_t len = *at & 127;
        if (*at++ & 128)
            len += *at++ * 128u;
        if (first == CONNECT)
            send(CONNACK, 2 + no_properties);
        else if (first == SUBSCRIBE)
            grant(at, at + len);
        else if (first == (PUBLISH | RUNGMQ_QOS_AT_LEAST_ONCE << 1))
            memcpy(send(PUBACK, 2), past_text(at), 2);
        messages += (first & 0xF0) == PUBLISH;
        at += len;
    }
    from_client.end = 0;
    return messages;
}

void puppet_publish(const char *topic, const char *text, rungmq_qos qos) {
    size_t id_at = 2 + strlen(topic), text_at = id_at + (qos ? 2 : 0) + list_len;
    uint8_t *body = send((uint8_t)(PUBLISH | qos << 1), text_at + strlen(text));
    body[1] = (uint8_t)strlen(topic);
    memcpy(body + 2, topic, strlen(topic));
    if (qos)
        body[id_at + 1] = 1;
    memcpy(body + text_at - list_len, list, list_len);
    memcpy(body + text_at, text, strlen(text));
}
