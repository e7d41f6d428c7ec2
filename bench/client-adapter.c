/* Puts rungmq behind the interface of client-load.h, with default settings. */
#include "client-load.h"
#include "rungmq.h"

static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
static rungmq_client *client;

static ptrdiff_t read_link(void *context, uint8_t *buffer, size_t capacity) {
    (void)context;
    return (ptrdiff_t)link_read(buffer, capacity);
}

static ptrdiff_t write_link(void *context, const uint8_t *bytes, size_t len) {
    (void)context;
    return (ptrdiff_t)link_write(bytes, len);
}

static void on_event(void *context, rungmq_client *from, const rungmq_event *event) {
    const rungmq_message *message = &event->as.message;
    (void)context, (void)from;
    if (event->kind == RUNGMQ_EVENT_MESSAGE)
        link_deliver(message->topic, message->topic_len, message->payload, message->payload_len);
}

void client_open(int version) {
    rungmq_transport transport;
    rungmq_transport_init(&transport, sizeof transport);
    transport.read = read_link;
    transport.write = write_link;

    rungmq_config config;
    rungmq_config_init(&config, sizeof config, version == 5 ? rungmq_mqtt5() : rungmq_mqtt311());
    config.broker.host = "broker";
    config.client_id = "load";
    config.on_event = on_event;

    rungmq_client_init(&client, memory, sizeof memory, &config, &transport, NULL);
    rungmq_client_connect(client);
}

int client_is_connected(void) { return rungmq_client_is_connected(client); }

void client_subscribe(const char *filter, int qos) {
    rungmq_client_subscribe(client, filter, (uint32_t)qos, NULL);
}

void client_publish(const char *topic, size_t topic_len, const void *payload, size_t len, int qos) {
    (void)topic_len;
    rungmq_client_publish(client, topic, payload, len, (uint32_t)qos, NULL);
}

void client_poll(void) { rungmq_client_poll(client, link_now_ms()); }
