// A broker for this machine, whose program watches a tank's level and raises an alarm.
//
//     broker PORT
//
// Port 0 takes any free one. It runs until it is interrupted.

#define _POSIX_C_SOURCE 200809L

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rungmq.h"

enum { HIGH_PERCENT = 73, LONGEST_SLEEP_MS = 200 };

static volatile sig_atomic_t is_stopping;

static void stop(int signal) { is_stopping = signal; }

static int32_t check(int32_t result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", rungmq_broker_result_text(result));
        exit(EXIT_FAILURE);
    }
    return result;
}

// A client chooses its own name, which must not get to steer the terminal.
static void print_client(const rungmq_broker_identity *who) {
    printf("broker: %.*s \"", (int)who->peer_len, who->peer);
    for (size_t i = 0; i < who->client_id_len; i++)
        putchar(isprint((unsigned char)who->client_id[i]) ? who->client_id[i] : '?');
    printf("\": ");
}

static void on_notice(void *context, const rungmq_broker_notice *notice) {
    (void)context;
    if (notice->kind == RUNGMQ_BROKER_NOTICE_CONNECTED) {
        print_client(&notice->who);
        printf("Connected with MQTT %s.\n", notice->version == 5 ? "5.0" : "3.1.1");
    } else if (notice->error) {
        print_client(&notice->who);
        puts(rungmq_broker_result_text(notice->error));
    } else if (notice->kind == RUNGMQ_BROKER_NOTICE_CLOSED) {
        print_client(&notice->who);
        puts(rungmq_broker_ending_text(notice->ending));
    }
}

static void on_level(void *context, rungmq_broker *broker, const rungmq_message *message) {
    bool *was_high = context;
    int32_t percent;
    if (rungmq_value_parse(message->payload, message->payload_len, NULL, false, RUNGMQ_KIND_I32,
                           &percent, sizeof percent) != RUNGMQ_OK)
        return;
    const bool is_high = percent >= HIGH_PERCENT;
    // If this is refused, the next reading tries again.
    if (is_high != *was_high &&
        rungmq_broker_publish(broker, "tank/alarm", is_high ? "1" : "0", 1,
                              RUNGMQ_QOS_AT_LEAST_ONCE | RUNGMQ_RETAIN) == RUNGMQ_OK) {
        *was_high = is_high;
        printf("broker: tank/alarm %d\n", is_high);
    }
}

static uint32_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000u + (uint32_t)(now.tv_nsec / 1000000L);
}

int main(int argc, char **argv) {
    char *end = NULL;
    const unsigned long port = argc == 2 ? strtoul(argv[1], &end, 10) : 0;
    if (!end || end == argv[1] || *end || port > UINT16_MAX) {
        fputs("usage: broker PORT\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGINT, stop);
    signal(SIGTERM, stop);

    // On any address but loopback, the broker would need `authenticate` or `allow_anonymous`.
    rungmq_tcp_listener *tcp;
    rungmq_listener listener;
    char why[128];
    if (rungmq_tcp_listener_new(&tcp, &listener, NULL, (uint16_t)port, NULL, why, sizeof why) < 0) {
        fprintf(stderr, "%s\n", why);
        return EXIT_FAILURE;
    }

    bool is_high = false;
    rungmq_broker_config config;
    check(rungmq_broker_config_init(&config, sizeof config));
    config.on_notice = on_notice;
    config.on_message = on_level;
    config.context = &is_high;

    static uint8_t memory[RUNGMQ_DEFAULT_BROKER_SIZE];
    rungmq_broker *broker;
    check(rungmq_broker_init(&broker, memory, sizeof memory, &config, &listener, NULL));
    check(rungmq_broker_subscribe(broker, "tank/level", RUNGMQ_QOS_AT_LEAST_ONCE));
    printf("broker: listening on 127.0.0.1:%u\n", rungmq_tcp_listener_port(tcp));

    // A scan with a fixed period would only poll.
    while (!is_stopping) {
        const int32_t wait_ms = check(rungmq_broker_poll(broker, now_ms()));
        rungmq_tcp_listener_wait(tcp, wait_ms < LONGEST_SLEEP_MS ? wait_ms : LONGEST_SLEEP_MS);
    }

    check(rungmq_broker_destroy(broker));
    rungmq_tcp_listener_free(tcp);
}
