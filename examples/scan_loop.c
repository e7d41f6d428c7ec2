// A scan with a fixed period that publishes a tank's level, and receives it back.
//
//     scan_loop HOST PORT

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rungmq.h"

enum { SCAN_MS = 10, SCANS_PER_READING = 20, READINGS = 5, MOST_SCANS = 2000 };

struct plant {
    int sent, received;
    bool finished;
    uint32_t unconfirmed;
};

static void check(rungmq_result result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", rungmq_result_text(result));
        exit(EXIT_FAILURE);
    }
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    struct plant *plant = context;
    const rungmq_message *message = &event->as.message;
    switch (event->kind) {
    case RUNGMQ_EVENT_CONNECTED:
        puts("connected");
        break;
    case RUNGMQ_EVENT_DISCONNECTED: // The client tries again by itself.
        if (event->as.disconnected.fault != RUNGMQ_FAULT_NONE)
            fprintf(stderr, "%s\n", rungmq_fault_text(event->as.disconnected.fault));
        break;
    case RUNGMQ_EVENT_MESSAGE:
        printf("received  %.*s %.*s\n", (int)message->topic_len, message->topic,
               (int)message->payload_len, (const char *)message->payload);
        if (++plant->received == READINGS)
            check(rungmq_client_finish(client, 2000));
        break;
    case RUNGMQ_EVENT_FINISHED:
        plant->finished = true;
        plant->unconfirmed = event->as.unconfirmed;
        break;
    default:
        break;
    }
}

static void publish_level(rungmq_client *client, int percent) {
    char text[16];
    int len = snprintf(text, sizeof text, "%d", percent);
    check(rungmq_client_publish(client, "tank/level", text, (size_t)len, RUNGMQ_QOS_AT_LEAST_ONCE,
                                NULL));
    printf("published tank/level %s\n", text);
}

// Sleeps until the next scan is due, and returns that time in milliseconds.
static uint32_t await_scan(struct timespec *due) {
    due->tv_nsec += SCAN_MS * 1000000L;
    due->tv_sec += due->tv_nsec / 1000000000L;
    due->tv_nsec %= 1000000000L;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
    return (uint32_t)due->tv_sec * 1000u + (uint32_t)(due->tv_nsec / 1000000L);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: scan_loop HOST PORT\n", stderr);
        return 2;
    }
    struct plant plant = {0};

    rungmq_tcp *tcp;
    rungmq_transport transport;
    check(rungmq_tcp_new(&tcp, &transport));

    rungmq_config config;
    check(rungmq_config_init(&config, sizeof config, rungmq_mqtt5_or_311()));
    config.broker = (rungmq_address){argv[1], (uint16_t)atoi(argv[2])};
    config.on_event = on_event;
    config.context = &plant;

    static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
    rungmq_client *client;
    check(rungmq_client_init(&client, memory, sizeof memory, &config, &transport, NULL));
    check(rungmq_client_subscribe(client, "tank/level", RUNGMQ_QOS_AT_LEAST_ONCE, NULL));
    check(rungmq_client_connect(client));

    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (int scan = 1; scan <= MOST_SCANS && !plant.finished; scan++) {
        uint32_t now_ms = await_scan(&due);
        if (scan % SCANS_PER_READING == 0 && plant.sent < READINGS)
            publish_level(client, 70 + plant.sent++);
        check(rungmq_client_poll(client, now_ms)); // It never waits, whatever the network does.
    }

    check(rungmq_client_destroy(client));
    rungmq_tcp_free(tcp);
    printf("%d of %d readings came back\n", plant.received, READINGS);
    return plant.finished && plant.unconfirmed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
