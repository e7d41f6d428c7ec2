// In C++ the header's enums are types of their own, which must be as wide as the library's.

#include "check.h"

static_assert(sizeof(rungmq_event_kind) == 1 && sizeof(rungmq_error) == 4, "fixed widths");

int main() {
    static uint8_t wire[1024], memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
    rungmq_transport near, far;
    OK(rungmq_wire_init(wire, sizeof wire, &near, &far));

    rungmq_event_kind last = RUNGMQ_EVENT_NONE;
    rungmq_config config;
    OK(rungmq_config_init(&config, sizeof config, rungmq_mqtt5()));
    config.broker.host = "peer";
    config.context = &last;
    config.on_event = [](void *context, rungmq_client *, const rungmq_event *event) {
        *static_cast<rungmq_event_kind *>(context) = event->kind;
    };

    rungmq_client *client;
    OK(rungmq_client_init(&client, memory, sizeof memory, &config, &near, nullptr));
    OK(rungmq_client_connect(client));
    CHECK(rungmq_client_poll(client, 0) >= 0);
    EQUAL(last, RUNGMQ_EVENT_BEFORE_CONNECT);
    OK(rungmq_client_destroy(client));
}
