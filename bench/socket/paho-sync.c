/* Paho C's MQTTClient under a socket load. It runs on one thread, except to publish at QoS 1:
 * without callbacks, it would wait 100 ms whenever the window is full. The thread that
 * Paho starts for them wakes on the socket, even in a scan. */
#include "load.h"
#include <MQTTClient.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

enum { PATIENCE_MS = 60000 };

static sem_t window;

static void succeed(int result) {
    if (result != MQTTCLIENT_SUCCESS)
        require(false, MQTTClient_strerror(result));
}

static int on_message(void *context, char *topic, int topic_len, MQTTClient_message *message) {
    (void)context, (void)topic_len;
    check_message(topic, strlen(topic), message->payload, message->payloadlen);
    MQTTClient_freeMessage(&message);
    MQTTClient_free(topic);
    return 1;
}

static void on_delivery(void *context, MQTTClient_deliveryToken token) {
    (void)context, (void)token;
    sem_post(&window);
}

static void enter_window(const Load *load) {
    while (load->scans ? sem_trywait(&window) : sem_wait(&window))
        sleep_until_next_scan();
}

static void publish_all(MQTTClient client, const Load *load) {
    for (uint32_t sent = 0; sent < load->count; sent++) {
        if (load->qos)
            enter_window(load);
        succeed(MQTTClient_publish(client, topic_of(sent), (int)load->size, payload_of(sent),
                                   load->qos, 0, NULL));
    }
    for (int i = 0; i < WINDOW; i++)
        enter_window(load);
}

static void receive_all(MQTTClient client, const Load *load) {
    succeed(MQTTClient_subscribe(client, FILTER, load->qos));
    announce_ready();
    unsigned long timeout_ms = load->scans ? 0 : PATIENCE_MS;
    while (arrived() < load->count) {
        char *topic;
        int topic_len;
        MQTTClient_message *message;
        succeed(MQTTClient_receive(client, &topic, &topic_len, &message, timeout_ms));
        if (message)
            on_message(NULL, topic, topic_len, message);
        else
            sleep_until_next_scan();
    }
}

void client_run(const Load *load) {
    char address[32];
    snprintf(address, sizeof address, "tcp://" HOST ":%d", load->port);
    MQTTClient client;
    succeed(MQTTClient_create(&client, address, "load", MQTTCLIENT_PERSISTENCE_NONE, NULL));
    sem_init(&window, 0, WINDOW);
    if (load->publishes && load->qos)
        succeed(MQTTClient_setCallbacks(client, NULL, NULL, on_message, on_delivery));

    MQTTClient_connectOptions options = MQTTClient_connectOptions_initializer;
    options.MQTTVersion = MQTTVERSION_3_1_1;
    options.reliable = 0;
    /* The semaphore is the window. Paho counts a message until after its callback. */
    options.maxInflightMessages = 2 * WINDOW;
    succeed(MQTTClient_connect(client, &options));
    (load->publishes ? publish_all : receive_all)(client, load);
    succeed(MQTTClient_disconnect(client, PATIENCE_MS));
    MQTTClient_destroy(&client);
}
