#include "peer.h"

static uint8_t next_byte(struct rig *rig) {
    uint8_t byte;
    ptrdiff_t count;
    UNTIL(rig, (count = rig->peer.read(rig->peer.context, &byte, 1)) != 0);
    EQUAL(count, 1);
    return byte;
}

struct packet peer_answers(struct rig *rig) {
    rig->peer.close(rig->peer.context);
    OK(rig->peer.open(rig->peer.context, "", 0));
    UNTIL(rig, rig->peer.poll_open(rig->peer.context) == RUNGMQ_STAGE_OPEN);
    return peer_hears(rig, CONNECT);
}

void peer_welcomes(struct rig *rig) {
    rig_start(rig);
    OK(rungmq_client_connect(rig->client));
    peer_answers(rig);
    PEER_SAYS(rig, CONNACK, 0, 0, 0);
    AWAIT(rig, CONNECTED);
}

struct packet peer_hears(struct rig *rig, uint8_t first) {
    EQUAL(next_byte(rig), first);
    struct packet packet = {.len = next_byte(rig)};
    if (packet.len >= 128)
        packet.len = packet.len - 128 + 128u * next_byte(rig);
    CHECK(packet.len <= sizeof packet.body);
    for (size_t i = 0; i < packet.len; i++)
        packet.body[i] = next_byte(rig);
    return packet;
}

void peer_sends(struct rig *rig, uint8_t first, const uint8_t *body, size_t len) {
    CHECK(len < 128);
    EQUAL(rig->peer.write(rig->peer.context, (const uint8_t[]){first, (uint8_t)len}, 2), 2);
    EQUAL(rig->peer.write(rig->peer.context, body, len), len);
}

bool packet_has(struct packet packet, const char *text) {
    for (size_t i = 0, len = strlen(text); i + len <= packet.len; i++) {
        if (holds(packet.body + i, len, text))
            return true;
    }
    return false;
}
