/* rungmq's C interface under a socket load. */
#include "rungmq.h"
#include "load.h"
#include <stdlib.h>
#include <time.h>

enum { ROOMY_BYTES = 64 * 1024 };

static uint32_t sent;
static bool is_finished;

static void succeed(rungmq_result result) {
    if (result < 0)
        require(false, rungmq_result_text(result));
}

static uint32_t now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint32_t)(time.tv_sec * 1000 + time.tv_nsec / 1000000);
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    const rungmq_message *message = &event->as.message;
    (void)context, (void)client;
    if (event->kind == RUNGMQ_EVENT_MESSAGE)
        check_message(message->topic, message->topic_len, message->payload, message->payload_len);
    else if (event->kind == RUNGMQ_EVENT_SUBSCRIPTION)
        announce_ready();
    else if (event->kind == RUNGMQ_EVENT_DISCONNECTED)
        require(!event->as.disconnected.fault, rungmq_fault_text(event->as.disconnected.fault));
    else if (event->kind == RUNGMQ_EVENT_FINISHED)
        is_finished = true;
}

static rungmq_status status_of(rungmq_client *client) {
    rungmq_status status;
    succeed(rungmq_client_status(client, &status, sizeof status));
    return status;
}

/* Publishes until the queue is full, and says whether to poll again at once. */
static bool publish_some(rungmq_client *client, const Load *load) {
    uint32_t before = sent;
    /* With a full window, the next acknowledgement wakes us. A scan looks for it once more. */
    bool awaits_ack = !load->scans && status_of(client).pending >= WINDOW;
    for (; load->publishes && sent < load->count; sent++) {
        rungmq_result result = rungmq_client_publish(client, topic_of(sent), payload_of(sent),
                                                     load->size, load->qos | RUNGMQ_SERIES, NULL);
        if (result == RUNGMQ_ERROR_QUEUE_FULL)
            break;
        succeed(result);
    }
    return sent > before && !awaits_ack;
}

void client_run(const Load *load) {
    rungmq_config config;
    succeed(rungmq_config_init(&config, sizeof config, rungmq_mqtt311()));
    config.broker = (rungmq_address){HOST, (uint16_t)load->port};
    config.client_id = "load";
    config.on_event = on_event;
    config.broker_limits.in_flight = WINDOW;

    rungmq_limits limits;
    succeed(rungmq_limits_init(&limits, sizeof limits));
    config.limits = &limits;
    if (load->is_roomy) {
        limits.receive_buffer = limits.send_buffer = limits.queue_bytes = ROOMY_BYTES;
        config.budget.bytes = ROOMY_BYTES;
    }
    size_t size = rungmq_client_size(&limits);
    void *memory = malloc(size);

    rungmq_tcp *tcp;
    rungmq_transport transport;
    rungmq_client *client;
    succeed(rungmq_tcp_new(&tcp, &transport));
    succeed(rungmq_client_init(&client, memory, size, &config, &transport, NULL));
    if (!load->publishes)
        succeed(rungmq_client_subscribe(client, FILTER, load->qos, NULL));
    succeed(rungmq_client_connect(client));

    for (bool is_finishing = false;;) {
        int32_t wait_ms = rungmq_client_poll(client, now_ms());
        succeed(wait_ms);
        if (is_finished)
            break;
        if (!is_finishing && (load->publishes ? sent : arrived()) == load->count) {
            succeed(rungmq_client_finish(client, 60000));
            is_finishing = true;
        } else if (!publish_some(client, load) && wait_ms > 0) {
            if (load->scans)
                sleep_until_next_scan();
            else
                succeed(rungmq_tcp_wait(tcp, wait_ms));
        }
    }

    require(status_of(client).published == sent, "not every publish concluded well");
    succeed(rungmq_client_destroy(client));
    rungmq_tcp_free(tcp);
    free(memory);
}
