// A Sparkplug B edge node: a tank that fills while its pump runs. It leaves once the tank is full.
//
//     sparkplug_node HOST PORT
//
// It waits for the primary host of sparkplug_host.c, which starts the pump.

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rungmq.h"

enum { SCAN_MS = 10, FULL_PERCENT = 20 };

static void check(rungmq_result result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", rungmq_result_text(result));
        exit(EXIT_FAILURE);
    }
}

static uint64_t milliseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: sparkplug_node HOST PORT\n", stderr);
        return 2;
    }
    static uint8_t client_memory[RUNGMQ_DEFAULT_CLIENT_SIZE], memory[RUNGMQ_DEFAULT_SPB_NODE_SIZE];
    rungmq_tcp *tcp;
    rungmq_transport transport;
    rungmq_config config;
    rungmq_client *client;
    check(rungmq_tcp_new(&tcp, &transport));
    check(rungmq_config_init(&config, sizeof config, rungmq_mqtt5_or_311()));
    config.broker = (rungmq_address){argv[1], (uint16_t)atoi(argv[2])};
    check(rungmq_client_init(&client, client_memory, sizeof client_memory, &config, &transport,
                             NULL));

    rungmq_spb_node_config who;
    rungmq_spb_node *node;
    check(rungmq_spb_node_config_init(&who, sizeof who, "Plant", "Tank7"));
    check(rungmq_spb_node_init(&node, memory, sizeof memory, client, &who, NULL));
    check(rungmq_spb_node_follow(node, "Panel", 10000, false));

    rungmq_spb_definition metric;
    uint16_t level, pump;
    check(rungmq_spb_definition_init(&metric, sizeof metric, "Level", RUNGMQ_SPB_TYPE_FLOAT));
    metric.unit = "%";
    check(rungmq_spb_node_add(node, &metric, &level));
    check(rungmq_spb_node_retune(node, level, true, &(float){4.5f}, 0, 0)); // A deadband.
    check(rungmq_spb_definition_init(&metric, sizeof metric, "Pump", RUNGMQ_SPB_TYPE_BOOLEAN));
    metric.is_writable = true;
    check(rungmq_spb_node_add(node, &metric, &pump));
    check(rungmq_client_connect(client));

    float percent = 0;
    bool is_pumping = false, is_finished = false;
    while (!is_finished) {
        nanosleep(&(struct timespec){0, SCAN_MS * 1000000L}, NULL);
        uint32_t now_ms = (uint32_t)milliseconds(CLOCK_MONOTONIC);
        // This is refused until the system has the time, and the node is not born until then.
        rungmq_spb_node_set_time(node, milliseconds(CLOCK_REALTIME), now_ms);

        rungmq_event event;
        while (rungmq_client_next_event(client, now_ms, &event) > 0) {
            check(rungmq_spb_node_take(node, &event, now_ms));
            is_finished |= event.kind == RUNGMQ_EVENT_FINISHED;
            if (event.kind == RUNGMQ_EVENT_DISCONNECTED && event.as.disconnected.fault)
                fprintf(stderr, "%s\n", rungmq_fault_text(event.as.disconnected.fault));
        }

        check(rungmq_spb_node_command(node, pump, now_ms, &is_pumping, sizeof is_pumping, NULL, 0));
        if (is_pumping && percent < FULL_PERCENT && ++percent == FULL_PERCENT)
            check(rungmq_spb_node_finish(node, 30000, now_ms));
        check(rungmq_spb_node_set(node, pump, &is_pumping, sizeof is_pumping));
        check(rungmq_spb_node_set(node, level, &percent, sizeof percent));
        check(rungmq_spb_node_poll(node, now_ms));
    }

    check(rungmq_client_destroy(client));
    rungmq_tcp_free(tcp);
}
