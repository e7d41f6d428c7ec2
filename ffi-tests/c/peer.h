// The broker's side of a link in memory, played by hand from the bytes of the standard.

#ifndef PEER_H
#define PEER_H

#include "rig.h"

// The first byte of each packet.
enum {
    CONNECT = 0x10,
    CONNACK = 0x20,
    PUBLISH = 0x30,
    PUBLISH_QOS_1 = 0x32,
    PUBACK = 0x40,
    SUBSCRIBE = 0x82,
    SUBACK = 0x90,
    UNSUBSCRIBE = 0xA2,
    UNSUBACK = 0xB0,
    DISCONNECT = 0xE0,
    AUTH = 0xF0,
};

struct packet {
    size_t len;
    uint8_t body[1024];
};

// Takes the client's next link, and returns its CONNECT.
struct packet peer_answers(struct rig *rig);
// Starts a 5.0 client, and accepts its connection.
void peer_welcomes(struct rig *rig);
// Polls the client until it has sent a packet, which must start with this byte.
struct packet peer_hears(struct rig *rig, uint8_t first);
void peer_sends(struct rig *rig, uint8_t first, const uint8_t *body, size_t len);
bool packet_has(struct packet packet, const char *text);

#define PEER_SAYS(rig, first, ...)                                                                 \
    peer_sends(rig, first, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

#endif
