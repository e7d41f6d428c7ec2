// WebSocket over the TCP transport, to a broker's WebSocket listener.

#include "rig.h"

static uint8_t memory[RUNGMQ_WEBSOCKET_SIZE + 1];

static void bad_arguments_get_named_errors(void) {
    struct rig rig;
    rungmq_transport made;
    rig_for_broker(&rig, "arguments");
    const rungmq_transport *inner = &rig.transport;
    REFUSED(rungmq_websocket_init(NULL, NULL, sizeof memory, inner, "/", 1, &made), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, NULL, "/", 1, &made), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, inner, NULL, 1, &made), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, inner, "/", 1, NULL), BAD_POINTER);
    REFUSED(rungmq_websocket_init(NULL, memory, 500, inner, "/", 1, &made), MEMORY_TOO_SMALL);
    REFUSED(rungmq_websocket_init(NULL, memory, NEGATIVE, inner, "/", 1, &made), INVALID_ARGUMENT);
    REFUSED(rungmq_websocket_init(NULL, memory, sizeof memory, inner, "/a b", 1, &made),
            INVALID_ARGUMENT);
    EQUAL(rungmq_websocket_refusal(NULL), 0);
    rungmq_tcp_free(rig.tcp);
}

static void a_message_comes_back(void) {
    struct rig rig;
    rungmq_websocket *websocket;
    rig_for_broker(&rig, "websocket");
    // The stated size is enough at any alignment, with a path of 32 bytes.
    OK(rungmq_websocket_init(&websocket, memory + 1, RUNGMQ_WEBSOCKET_SIZE, &rig.transport,
                             "/mqtt?padding=012345678901234567", 1, &rig.transport));
    rig_connect(&rig);
    rig_subscribe(&rig, "tank/level", 0);
    rig_publish(&rig, "tank/level", "71", 0);
    const rungmq_event_details *event = AWAIT(&rig, MESSAGE);
    HOLDS(event->message.payload, event->message.payload_len, "71");
    EQUAL(rungmq_websocket_refusal(websocket), 0);
    rig_stop(&rig);
}

int main(int argc, char **argv) {
    rig_arguments(argc, argv);
    RUN(bad_arguments_get_named_errors());
    RUN(a_message_comes_back());
    return 0;
}
