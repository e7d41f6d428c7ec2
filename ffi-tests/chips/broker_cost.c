// Counts the instructions inside a broker's polls, and prints lines of the form
// `total deliveries row|column`. Eight 5.0 clients are played by hand, which is not counted, and
// each checks every message. bench/broker-cost.c runs the same under callgrind.

#include "check.h"
#include "rungmq.h"

#ifndef COUNTED
#include "stopwatch.h"

static void start_count(void) { stopwatch_check(); }
static void take_count(uint32_t total) { print_number("", (int32_t)total), print(" "); }
#endif

enum { CLIENTS = 8, DELIVERIES = 8 * 7 * 3, LARGEST = 4096, ROOM = LARGEST + 128 };
enum { PUBLISH = 3, PUBACK, PUBREC, PUBREL, PUBCOMP };

#define TOPIC "plant/line-1/sensors/000"
#define TOPIC_LEN (sizeof TOPIC - 1)

struct pipe {
    uint8_t bytes[ROOM];
    size_t start, end;
};

static struct pipe to_broker[CLIENTS], from_broker[CLIENTS];
static uint8_t payload[LARGEST];
static rungmq_broker *broker;
static uint32_t now_ms, total, accepted, payload_len, qos, delivered, concluded;

static void put(struct pipe *pipe, const void *bytes, size_t len) {
    CHECK(len <= ROOM - pipe->end);
    __builtin_memcpy(pipe->bytes + pipe->end, bytes, len);
    pipe->end += len;
}

static void drop(struct pipe *pipe, size_t len) {
    if ((pipe->start += len) == pipe->end)
        pipe->start = pipe->end = 0;
}

static int32_t take_link(void *context) {
    return (void)context, accepted < CLIENTS ? (int32_t)accepted++ : -1;
}

static ptrdiff_t read_link(void *context, uint32_t link, uint8_t *to, size_t len) {
    struct pipe *pipe = &to_broker[link];
    if ((void)context, pipe->end == 0)
        return 0;
    len = len < pipe->end - pipe->start ? len : pipe->end - pipe->start;
    __builtin_memcpy(to, pipe->bytes + pipe->start, len);
    return drop(pipe, len), (ptrdiff_t)len;
}

static ptrdiff_t write_link(void *context, uint32_t link, const uint8_t *from, size_t len) {
    return (void)context, put(&from_broker[link], from, len), (ptrdiff_t)len;
}

static void close_link(void *context, uint32_t link) { (void)context, (void)link, CHECK(false); }

// Takes one whole packet from the broker, if there is one, and answers it.
static bool answer(int client) {
    struct pipe *pipe = &from_broker[client];
    const uint8_t *packet = pipe->bytes + pipe->start;
    const size_t held = pipe->end - pipe->start, head = packet[1] < 128 ? 2 : 3;
    const size_t len = head + (head == 2 ? packet[1] : packet[1] - 128u + packet[2] * 128u);
    if (held < head || held < len)
        return false;
    const uint8_t type = packet[0] >> 4, *id = packet + head;
    uint8_t reply = type == PUBREC ? PUBREL << 4 | 2 : type == PUBREL ? PUBCOMP << 4 : 0;
    if (type == PUBLISH) {
        EQUAL(len, head + 2 + TOPIC_LEN + (qos ? 2 : 0) + 1 + payload_len);
        EQUAL(__builtin_memcmp(packet + len - payload_len, payload, payload_len), 0);
        id += 2 + TOPIC_LEN, delivered++;
        reply = qos ? (uint8_t)((PUBLISH + qos) << 4) : 0;
    }
    concluded += type == PUBACK || type == PUBCOMP;
    if (reply)
        put(&to_broker[client], (const uint8_t[]){reply, 2, id[0], id[1]}, 4);
    return drop(pipe, len), true;
}

// Polls for as long as a client has said something, or the broker has more to do.
static void exchange(void) {
    for (bool is_busy = true; is_busy;) {
        is_busy = COUNTED(total, rungmq_broker_poll)(broker, now_ms) == 0;
        for (int client = 0; client < CLIENTS; client++) {
            while (answer(client))
                continue;
            is_busy |= to_broker[client].end > 0;
        }
    }
    now_ms++;
}

static void start_broker(int receivers) {
    static uint8_t memory[160 * 1024];
    rungmq_broker_limits limits;
    rungmq_broker_config config;
    const rungmq_listener listener = {
        sizeof listener, true, NULL, take_link, NULL, read_link, write_link, close_link,
    };
    OK(rungmq_broker_limits_init(&limits, sizeof limits));
    if (payload_len > limits.packet_bytes) {
        limits.packet_bytes = ROOM, limits.send_bytes = ROOM / 8;
        limits.message_bytes = 4 * (limits.queue_bytes = limits.crowded_bytes = 2 * ROOM);
    }
    OK(rungmq_broker_config_init(&config, sizeof config));
    config.limits = &limits;
    OK(rungmq_broker_init(&broker, memory, sizeof memory, &config, &listener, NULL));
    accepted = 0;
    for (int client = 0; client < CLIENTS; client++) {
        put(&to_broker[client], "\x10\x0D\0\4MQTT\5\2\0\x3C\0\0\0", 15);
        if (client > 0 && client <= receivers)
            put(&to_broker[client], "\x82\x17\0\1\0\0\x11plant/+/sensors/#\2", 25);
    }
    exchange();
}

static void publish(uint8_t id) {
    const size_t len = 2 + TOPIC_LEN + (qos ? 2 : 0) + 1 + payload_len;
    const uint8_t head[] = {(uint8_t)(PUBLISH << 4 | qos << 1),
                            (uint8_t)(len < 128 ? len : len % 128 + 128), (uint8_t)(len / 128)};
    put(to_broker, head, len < 128 ? 2 : 3);
    put(to_broker, "\0\x18" TOPIC, 2 + TOPIC_LEN);
    put(to_broker, (const uint8_t[]){0, id}, qos ? 2 : 0);
    put(to_broker, "", 1);
    put(to_broker, payload, payload_len);
}

static void count(const char *row, uint32_t len, int receivers, int burst) {
    for (payload_len = len, qos = 0; qos <= 2; qos++) {
        start_broker(receivers);
        start_count();
        for (total = delivered = concluded = 0; delivered < DELIVERIES;) {
            const uint32_t expected = delivered + (uint32_t)(burst * receivers);
            for (int id = 1; id <= burst; id++)
                publish((uint8_t)id);
            exchange();
            EQUAL(delivered, expected);
        }
        take_count(total);
        EQUAL(concluded, qos ? DELIVERIES / receivers : 0);
        print_number("", DELIVERIES), print(" "), print(row), print_number("|QoS ", (int32_t)qos);
        print("\n");
    }
}

void check_behaviours(void) {
    for (size_t i = 0; i < sizeof payload; i++)
        payload[i] = (uint8_t)(i * 7 + i / 251);
    count("32 bytes to 1 client", 32, 1, 1);
    count("The same, 4 in each poll", 32, 1, 4);
    count("32 bytes to 7 clients", 32, 7, 1);
    count("450 bytes to 1 client", 450, 1, 1);
    count("450 bytes to 7 clients", 450, 7, 1);
    count("4 kB to 1 client", LARGEST, 1, 1);
    count("4 kB to 7 clients", LARGEST, 7, 1);
}
