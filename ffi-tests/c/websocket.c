// WebSocket over the TCP transport, to a broker's WebSocket listener.

#include "rig.h"

static uint8_t memory[RUNGMQ_WEBSOCKET_SIZE + 1];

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
    RUN(a_message_comes_back)();
}
