// Delivers one message over TLS. It takes events without a callback, and sleeps between polls.
//
//     tls HOST PORT [CA-FILE [CERTIFICATE-FILE KEY-FILE]]

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rungmq.h"

enum { PATIENCE_MS = 20000 };

static void check(rungmq_result result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", rungmq_result_text(result));
        exit(EXIT_FAILURE);
    }
}

static uint32_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000u + (uint32_t)(now.tv_nsec / 1000000L);
}

// Polls until the client has finished or a connection fails, and says whether all was delivered.
static bool deliver(rungmq_client *client, rungmq_tcp *tcp) {
    bool delivered = false;
    char cause[256];
    for (;;) {
        rungmq_event event;
        check(rungmq_client_next_event(client, now_ms(), &event));
        switch (event.kind) {
        case RUNGMQ_EVENT_NONE:
            check(rungmq_tcp_wait(tcp, event.as.wait_ms));
            break;
        case RUNGMQ_EVENT_CONCLUDED:
            puts(rungmq_outcome_text(event.as.conclusion.outcome));
            delivered = event.as.conclusion.succeeded;
            break;
        case RUNGMQ_EVENT_DISCONNECTED:
            if (event.as.disconnected.fault == RUNGMQ_FAULT_NONE)
                break;
            check(rungmq_tcp_last_error(tcp, cause, sizeof cause));
            fprintf(stderr, "%s\n%s\n", rungmq_fault_text(event.as.disconnected.fault), cause);
            return delivered;
        case RUNGMQ_EVENT_FINISHED:
            return delivered;
        default:
            break;
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4 && argc != 6) {
        fputs("usage: tls HOST PORT [CA-FILE [CERTIFICATE-FILE KEY-FILE]]\n", stderr);
        return 2;
    }
    rungmq_tls tls;
    check(rungmq_tls_init(&tls, sizeof tls));
    tls.ca.file = argc > 3 ? argv[3] : NULL; // Without one, the system's authorities are trusted.
    tls.certificate.file = argc > 4 ? argv[4] : NULL;
    tls.key.file = argc > 5 ? argv[5] : NULL;

    rungmq_tcp *tcp;
    rungmq_transport transport;
    char cause[256];
    rungmq_result result = rungmq_tcp_new_tls(&tcp, &transport, &tls, cause, sizeof cause);
    if (result == RUNGMQ_ERROR_TLS_SETUP)
        fprintf(stderr, "%s\n", cause);
    check(result);

    rungmq_config config;
    check(rungmq_config_init(&config, sizeof config, rungmq_mqtt5()));
    config.broker = (rungmq_address){argv[1], (uint16_t)atoi(argv[2])};

    static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
    rungmq_client *client;
    check(rungmq_client_init(&client, memory, sizeof memory, &config, &transport, NULL));

    rungmq_ticket ticket;
    check(rungmq_client_publish(client, "gate/state", "open", 4, RUNGMQ_QOS_EXACTLY_ONCE, &ticket));
    check(rungmq_client_connect(client));
    check(rungmq_client_finish(client, PATIENCE_MS));
    bool delivered = deliver(client, tcp);

    check(rungmq_client_destroy(client));
    rungmq_tcp_free(tcp);
    return delivered ? EXIT_SUCCESS : EXIT_FAILURE;
}
