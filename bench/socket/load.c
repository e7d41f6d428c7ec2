/* The program around each C client: the series of messages, and the clock. */
#include "load.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { TOPICS = 40, TOPIC_LEN = 24, MAX_SIZE = 1536 };

static Load load;
static char topics[TOPICS][TOPIC_LEN + 1];
static uint32_t checked;

void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(1);
    }
}

const char *topic_of(uint32_t sequence) { return topics[sequence % TOPICS]; }

const uint8_t *payload_of(uint32_t sequence) {
    static uint8_t payload[MAX_SIZE];
    memset(payload, sequence % 251, load.size);
    for (int i = 0; i < 4; i++)
        payload[i] = (uint8_t)(sequence >> 8 * i);
    return payload;
}

void check_message(const char *topic, size_t topic_len, const void *payload, size_t len) {
    require(topic_len == TOPIC_LEN && !memcmp(topic, topic_of(checked), TOPIC_LEN), "wrong topic");
    require(len == load.size && !memcmp(payload, payload_of(checked), len), "wrong payload");
    checked++;
}

uint32_t arrived(void) { return checked; }

void announce_ready(void) {
    puts("ready");
    fflush(stdout);
}

void sleep_until_next_scan(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }

static long wake_ups(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    require(argc >= 6, "usage: PORT publish|receive QOS SIZE COUNT [--scan] [--roomy]");
    load = (Load){.port = atoi(argv[1]),
                  .publishes = !strcmp(argv[2], "publish"),
                  .qos = atoi(argv[3]),
                  .size = atoi(argv[4]),
                  .count = atoi(argv[5])};
    for (int i = 6; i < argc; i++) {
        load.scans |= !strcmp(argv[i], "--scan");
        load.is_roomy |= !strcmp(argv[i], "--roomy");
    }
    require(argc == 6 + load.scans + load.is_roomy, "the options are --scan and --roomy");
    require(load.size <= MAX_SIZE, "SIZE is out of range");
    for (int i = 0; i < TOPICS; i++)
        sprintf(topics[i], "plant/line%02d/temperature", i);

    long woken = wake_ups();
    double start = cpu_seconds();
    client_run(&load);
    double spent = cpu_seconds() - start;
    require(load.publishes || checked == load.count, "messages were lost");
    printf("%.9f %ld\n", spent, wake_ups() - woken);
}
