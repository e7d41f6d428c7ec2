/* libmosquitto under a socket load. It runs on one thread in an external loop, which reads until
 * the socket is empty, where mosquitto_loop would call select before every packet. */
#include "load.h"
#include <mosquitto.h>
#include <poll.h>
#include <string.h>

static uint32_t sent, concluded;

static void succeed(int result) {
    if (result != MOSQ_ERR_SUCCESS)
        require(false, mosquitto_strerror(result));
}

static void on_message(struct mosquitto *client, void *context,
                       const struct mosquitto_message *message) {
    (void)client, (void)context;
    check_message(message->topic, strlen(message->topic), message->payload, message->payloadlen);
}

static void on_publish(struct mosquitto *client, void *context, int id) {
    (void)client, (void)context, (void)id;
    concluded++;
}

static void on_subscribe(struct mosquitto *client, void *context, int id, int count,
                         const int *granted) {
    (void)client, (void)context, (void)id, (void)count, (void)granted;
    announce_ready();
}

static uint32_t done(void) { return concluded + arrived(); }

/* Sleeps until the next scan or else until the socket is ready, and works the socket. */
static void exchange(struct mosquitto *client, bool scans) {
    if (scans)
        sleep_until_next_scan();
    short events = mosquitto_want_write(client) ? POLLIN | POLLOUT : POLLIN;
    struct pollfd entry = {.fd = mosquitto_socket(client), .events = events};
    poll(&entry, 1, scans ? 0 : -1);
    if (entry.revents & POLLOUT)
        succeed(mosquitto_loop_write(client, 1));
    for (bool has_input = entry.revents & ~POLLOUT; has_input;) {
        uint32_t before = done();
        succeed(mosquitto_loop_read(client, 1));
        has_input = done() > before;
    }
}

void client_run(const Load *load) {
    succeed(mosquitto_lib_init());
    struct mosquitto *client = mosquitto_new("load", true, NULL);
    succeed(mosquitto_int_option(client, MOSQ_OPT_SEND_MAXIMUM, WINDOW));
    mosquitto_message_callback_set(client, on_message);
    mosquitto_publish_callback_set(client, on_publish);
    mosquitto_subscribe_callback_set(client, on_subscribe);
    succeed(mosquitto_connect(client, HOST, load->port, 60));
    exchange(client, false);
    if (!load->publishes)
        succeed(mosquitto_subscribe(client, NULL, FILTER, load->qos));

    while (done() < load->count || mosquitto_want_write(client)) {
        if (load->publishes && sent < load->count && sent - concluded < WINDOW) {
            succeed(mosquitto_publish(client, NULL, topic_of(sent), (int)load->size,
                                      payload_of(sent), load->qos, false));
            sent++;
        } else {
            exchange(client, load->scans);
        }
    }
    succeed(mosquitto_disconnect(client));
    mosquitto_destroy(client);
}
