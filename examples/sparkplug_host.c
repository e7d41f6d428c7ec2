// A Sparkplug B host application. It prints what the nodes of a plant report, starts the pump of
// sparkplug_node.c, and leaves when a node dies.
//
//     sparkplug_host HOST PORT

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rungmq.h"

struct panel {
    bool has_birth, has_death;
};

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

// Text from the network may hold control characters, which a terminal would obey.
static void print(rungmq_bytes text, const char *after) {
    for (size_t i = 0; i < text.len; i++)
        putchar(text.data[i] < ' ' || text.data[i] > '~' ? '?' : text.data[i]);
    fputs(after, stdout);
}

static void on_notice(void *context, const rungmq_spb_notice *notice) {
    struct panel *panel = context;
    float number;
    switch (notice->kind) {
    case RUNGMQ_SPB_NOTICE_ONLINE:
        print(notice->item->name, " is online\n");
        panel->has_birth = true;
        break;
    case RUNGMQ_SPB_NOTICE_OFFLINE:
        print(notice->item->name, " is offline\n");
        panel->has_death = true;
        break;
    case RUNGMQ_SPB_NOTICE_VALUE:
        if (!rungmq_spb_value_get(&notice->metric->value, RUNGMQ_SPB_TYPE_FLOAT, &number,
                                  sizeof number)) {
            print(notice->item->name, " is ");
            printf("%g ", number);
            print(notice->item->unit, "\n");
        }
        break;
    case RUNGMQ_SPB_NOTICE_REFUSED:
        fprintf(stderr, "%s\n", rungmq_spb_flaw_text(notice->flaw));
        break;
    default:
        break;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: sparkplug_host HOST PORT\n", stderr);
        return 2;
    }
    static uint8_t client_memory[RUNGMQ_DEFAULT_CLIENT_SIZE], memory[RUNGMQ_DEFAULT_SPB_HOST_SIZE];
    rungmq_tcp *tcp;
    rungmq_transport transport;
    rungmq_config config;
    rungmq_client *client;
    check(rungmq_tcp_new(&tcp, &transport));
    check(rungmq_config_init(&config, sizeof config, rungmq_mqtt5_or_311()));
    config.broker = (rungmq_address){argv[1], (uint16_t)atoi(argv[2])};
    check(rungmq_client_init(&client, client_memory, sizeof client_memory, &config, &transport,
                             NULL));

    struct panel panel = {0};
    rungmq_spb_host_config who;
    rungmq_spb_host *host;
    check(rungmq_spb_host_config_init(&who, sizeof who, "Panel"));
    who.group = "Plant";
    who.on_notice = on_notice;
    who.context = &panel;
    check(rungmq_spb_host_init(&host, memory, sizeof memory, client, &who, NULL));
    check(rungmq_client_connect(client));

    for (bool is_finished = false; !is_finished;) {
        check(rungmq_tcp_wait(tcp, 10));
        uint32_t now_ms = (uint32_t)milliseconds(CLOCK_MONOTONIC);
        // This is refused until the system has the time, and the host does not connect until then.
        rungmq_spb_host_set_time(host, milliseconds(CLOCK_REALTIME), now_ms);

        rungmq_event event;
        while (rungmq_client_next_event(client, now_ms, &event) > 0) {
            check(rungmq_spb_host_take(host, &event, now_ms));
            is_finished |= event.kind == RUNGMQ_EVENT_FINISHED;
            if (event.kind == RUNGMQ_EVENT_DISCONNECTED && event.as.disconnected.fault)
                fprintf(stderr, "%s\n", rungmq_fault_text(event.as.disconnected.fault));
        }
        check(rungmq_spb_host_poll(host, now_ms));

        uint16_t pump = rungmq_spb_host_find(host, "Plant", "Tank7", NULL, "Pump");
        if (panel.has_death)
            check(rungmq_spb_host_finish(host, 30000, now_ms));
        else if (panel.has_birth && pump)
            check(rungmq_spb_host_write(host, pump, RUNGMQ_SPB_TYPE_BOOLEAN, &(bool){true},
                                        sizeof(bool), now_ms, NULL));
        panel = (struct panel){0};
    }

    check(rungmq_client_destroy(client));
    rungmq_tcp_free(tcp);
}
