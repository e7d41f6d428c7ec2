/* Paho C's MQTTAsync under a socket load. Each publish follows from the callback of an earlier
 * one, so the main thread only sleeps. */
#include "load.h"
#include <MQTTAsync.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

static const Load *load;
static MQTTAsync client;
static sem_t step_done;
static uint32_t sent, concluded;

static void succeed(int result) {
    if (result != MQTTASYNC_SUCCESS)
        require(false, MQTTAsync_strerror(result));
}

static int on_message(void *context, char *topic, int topic_len, MQTTAsync_message *message) {
    (void)context, (void)topic_len;
    check_message(topic, strlen(topic), message->payload, message->payloadlen);
    MQTTAsync_freeMessage(&message);
    MQTTAsync_free(topic);
    if (arrived() == load->count)
        sem_post(&step_done);
    return 1;
}

static void on_step(void *context, MQTTAsync_successData *data) {
    (void)context, (void)data;
    sem_post(&step_done);
}

static void on_subscribed(void *context, MQTTAsync_successData *data) {
    (void)context, (void)data;
    announce_ready();
}

static void on_published(void *context, MQTTAsync_successData *data);

static void fill_window(void) {
    MQTTAsync_responseOptions response = MQTTAsync_responseOptions_initializer;
    response.onSuccess = on_published;
    for (; sent < load->count && sent - concluded < WINDOW; sent++)
        succeed(MQTTAsync_send(client, topic_of(sent), (int)load->size, payload_of(sent), load->qos,
                               0, &response));
}

static void on_published(void *context, MQTTAsync_successData *data) {
    (void)context, (void)data;
    if (++concluded == load->count)
        sem_post(&step_done);
    fill_window();
}

static void on_connected(void *context, MQTTAsync_successData *data) {
    (void)context, (void)data;
    MQTTAsync_responseOptions response = MQTTAsync_responseOptions_initializer;
    response.onSuccess = on_subscribed;
    if (load->publishes)
        fill_window();
    else
        succeed(MQTTAsync_subscribe(client, FILTER, load->qos, &response));
}

void client_run(const Load *given) {
    load = given;
    require(!load->scans, "MQTTAsync's own threads work the socket, so it cannot scan");
    char address[32];
    snprintf(address, sizeof address, "tcp://" HOST ":%d", load->port);
    sem_init(&step_done, 0, 0);
    succeed(MQTTAsync_create(&client, address, "load", MQTTCLIENT_PERSISTENCE_NONE, NULL));
    succeed(MQTTAsync_setCallbacks(client, NULL, NULL, on_message, NULL));

    MQTTAsync_connectOptions options = MQTTAsync_connectOptions_initializer;
    options.MQTTVersion = MQTTVERSION_3_1_1;
    options.maxInflight = WINDOW;
    options.onSuccess = on_connected;
    succeed(MQTTAsync_connect(client, &options));
    sem_wait(&step_done);

    MQTTAsync_disconnectOptions farewell = MQTTAsync_disconnectOptions_initializer;
    farewell.onSuccess = on_step;
    succeed(MQTTAsync_disconnect(client, &farewell));
    sem_wait(&step_done);
    MQTTAsync_destroy(&client);
}
