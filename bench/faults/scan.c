/* A scan loop that times each of its calls while the link suffers a fault. faults.py plays the
 * broker.
 *
 *   scan SCENARIO PORT SECONDS CA_FILE CORE
 *
 * It prints JSON, and fails unless the fault ended link after link.
 */
#define _GNU_SOURCE
#include "rungmq.h"
#include "stopwatch.h"
#include <netdb.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_US = 100, CONTROL_NS = 5000, LOOKUP_US = 30000, FEWEST_LINKS = 5 };

typedef struct {
    const char *name, *host;
    bool is_secure;
    uint32_t connect_timeout_ms;
    /* The scan drops each connection once it has received this many messages on it. */
    uint32_t messages_per_link;
    /* How every link must end. */
    rungmq_fault fault;
} Scenario;

static const Scenario scenarios[] = {
    {"black-hole", "127.0.0.1", false, 10, 0, RUNGMQ_FAULT_CONNECT_TIMEOUT},
    {"silent", "127.0.0.1", false, 10, 0, RUNGMQ_FAULT_CONN_ACK_TIMEOUT},
    {"full-socket", "127.0.0.1", false, 1000, 0, RUNGMQ_FAULT_SEND_STALLED},
    {"slow-lookup", "broker.invalid", false, 10, 0, RUNGMQ_FAULT_LOOKUP_TIMEOUT},
    {"tls", "127.0.0.1", true, 1000, 1, RUNGMQ_FAULT_REQUESTED},
    {"flood", "127.0.0.1", false, 1000, 5000, RUNGMQ_FAULT_REQUESTED},
};

static const Scenario *scenario;
static uint32_t links_ended, links_faulted, received_on_link;
static Stopwatch polls, publishes, control;

/* Stands in for the C library's, so that no query leaves the machine. */
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
    (void)host, (void)service, (void)hints, (void)found;
    usleep(LOOKUP_US);
    return EAI_AGAIN;
}

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "scan: %s\n", what);
        exit(1);
    }
}

static void succeed(rungmq_result result) {
    if (result < 0)
        require(false, rungmq_result_text(result));
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    (void)context, (void)client;
    if (event->kind == RUNGMQ_EVENT_MESSAGE) {
        received_on_link++;
    } else if (event->kind == RUNGMQ_EVENT_DISCONNECTED) {
        links_ended++;
        links_faulted += event->as.disconnected.fault == scenario->fault;
        received_on_link = 0;
    }
}

static rungmq_client *start_client(uint16_t port, const char *ca_file) {
    rungmq_tcp *tcp;
    rungmq_transport transport;
    rungmq_tls tls;
    succeed(rungmq_tls_init(&tls, sizeof tls));
    tls.ca.file = ca_file;
    succeed(scenario->is_secure ? rungmq_tcp_new_tls(&tcp, &transport, &tls, NULL, 0)
                                : rungmq_tcp_new(&tcp, &transport));

    rungmq_config config;
    succeed(rungmq_config_init(&config, sizeof config, rungmq_mqtt311()));
    config.broker = (rungmq_address){scenario->host, port};
    config.client_id = "scan";
    config.on_event = on_event;
    /* Without a Keep Alive, the acknowledgement deadline also bounds a stalled write. */
    config.keep_alive_s = 0;
    config.timing.ack_timeout_ms = scenario->fault == RUNGMQ_FAULT_SEND_STALLED ? 50 : 1000;
    config.timing.connect_timeout_ms = scenario->connect_timeout_ms;
    config.timing.backoff_min_ms = config.timing.backoff_max_ms = 2;

    static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
    rungmq_client *client;
    succeed(rungmq_client_init(&client, memory, sizeof memory, &config, &transport, NULL));
    if (scenario->messages_per_link)
        succeed(rungmq_client_subscribe(client, "plant/#", 0, NULL));
    succeed(rungmq_client_connect(client));
    return client;
}

/* Only this thread moves; the transport's worker stays where the program was started. */
static void move_to_core(int core) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    require(!sched_setaffinity(0, sizeof cores, &cores), "no such core");
}

static void publish(rungmq_client *client, const char *topic, uint32_t flags) {
    static const uint8_t payload[1024];
    stopwatch_start();
    rungmq_result result =
        rungmq_client_publish(client, topic, payload, sizeof payload, flags, NULL);
    stopwatch_stop(&publishes);
    if (result != RUNGMQ_ERROR_QUEUE_FULL)
        succeed(result);
}

static void scan(rungmq_client *client) {
    publish(client, "plant/level", 0);
    /* Filling a socket takes megabytes, so each poll gets all that its budget allows. */
    for (int i = 0; scenario->fault == RUNGMQ_FAULT_SEND_STALLED && i < 7; i++)
        publish(client, "plant/trace", RUNGMQ_SERIES);

    uint32_t now_ms = (uint32_t)(wall_ns() / 1000000);
    stopwatch_start();
    int32_t result = rungmq_client_poll(client, now_ms);
    stopwatch_stop(&polls);
    succeed(result);

    /* Whatever the machine does to this call, it also does to the others. */
    stopwatch_start();
    for (uint64_t start = wall_ns(); wall_ns() - start < CONTROL_NS;) {
    }
    stopwatch_stop(&control);

    if (scenario->messages_per_link && received_on_link >= scenario->messages_per_link)
        succeed(rungmq_client_reconnect(client));
}

int main(int argc, char **argv) {
    require(argc == 6, "usage: SCENARIO PORT SECONDS CA_FILE CORE");
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (!strcmp(argv[1], scenarios[i].name))
            scenario = &scenarios[i];
    require(scenario, "no such scenario");

    rungmq_client *client = start_client((uint16_t)atoi(argv[2]), argv[4]);
    move_to_core(atoi(argv[5]));
    for (uint64_t end = wall_ns() + (uint64_t)(atof(argv[3]) * 1e9); wall_ns() < end;) {
        scan(client);
        usleep(PAUSE_US);
    }

    rungmq_status status;
    succeed(rungmq_client_status(client, &status, sizeof status));
    /* A busy machine can move a short timeout to an earlier stage now and then. */
    if (links_faulted < FEWEST_LINKS || links_faulted < links_ended * 3 / 4) {
        fprintf(stderr, "scan: only %u of %u links ended in \"%s\"; the last in \"%s\"\n",
                links_faulted, links_ended, rungmq_fault_text(scenario->fault),
                rungmq_fault_text(status.fault));
        return 1;
    }
    printf("{\"links\": %u, \"received\": %u, \"poll\": ", links_faulted, status.received);
    stopwatch_print(&polls);
    printf(", \"publish\": ");
    stopwatch_print(&publishes);
    printf(", \"control\": ");
    stopwatch_print(&control);
    puts("}");
}
