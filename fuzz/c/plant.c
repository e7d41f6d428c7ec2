// Builds the plant to the script's limits, plays the script, and checks what is left.
#include "plant.h"

#include <assert.h>
#include <string.h>

#include "arguments.h"

enum { CLIENT, LOCAL, UPSTREAM, LINKS };

struct plant plant;

static struct link {
    rungmq_transport near, far;
    enum { CLOSED, LISTENING, ACCEPTED } state;
} links[LINKS];
static struct {
    rungmq_ticket number;
    bool has_concluded;
} tickets[4096];
static size_t ticket_count;
static bool is_in_handler;

static int32_t accept_link(void *context) {
    (void)context;
    for (struct link *link = links; link < links + LINKS; link++) {
        if (link->state == CLOSED && link->far.open(link->far.context, "", 0) == 0)
            link->state = LISTENING;
        if (link->state == LISTENING && link->far.poll_open(link->far.context) == 0) {
            link->state = ACCEPTED;
            return link - links;
        }
    }
    return -1;
}

static ptrdiff_t read_link(void *context, uint32_t link, uint8_t *buffer, size_t capacity) {
    (void)context;
    assert(links[link].state == ACCEPTED);
    return links[link].far.read(links[link].far.context, buffer, capacity);
}

static ptrdiff_t write_link(void *context, uint32_t link, const uint8_t *bytes, size_t len) {
    (void)context;
    assert(links[link].state == ACCEPTED);
    return links[link].far.write(links[link].far.context, bytes, len);
}

static void close_link(void *context, uint32_t link) {
    (void)context;
    links[link].far.close(links[link].far.context);
    links[link].state = CLOSED;
}

void maybe_call(void) {
    if (!is_in_handler && any_byte() >= 0xC0) {
        is_in_handler = true;
        any_call();
        is_in_handler = false;
    }
}

void expect_conclusion(rungmq_ticket ticket) {
    tickets[ticket_count].number = ticket;
    tickets[ticket_count++].has_concluded = false;
}

static void conclude(rungmq_ticket ticket) {
    for (size_t at = 0; at < ticket_count; at++) {
        if (tickets[at].number == ticket) {
            assert(!tickets[at].has_concluded);
            tickets[at].has_concluded = true;
        }
    }
}

static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    (void)context;
    assert(rungmq_client_poll(client, plant.now) == RUNGMQ_ERROR_NESTED);
    rungmq_bindings_take(plant.bindings, event, plant.now);
    rungmq_forwarder_take(plant.forwarder, client, event);
    show_sparkplug(event);
    maybe_call();
    if (event->kind == RUNGMQ_EVENT_MESSAGE || event->kind == RUNGMQ_EVENT_CHUNK)
        touch_message(&event->as.message);
    if (event->kind == RUNGMQ_EVENT_SKIPPED)
        touch(event->as.skipped.topic, event->as.skipped.topic_len);
    if (event->kind == RUNGMQ_EVENT_CONNECTED)
        touch_properties(event->as.connected.properties);
    if (event->kind == RUNGMQ_EVENT_CONCLUDED)
        conclude(event->as.conclusion.ticket);
    if (event->kind == RUNGMQ_EVENT_PAYLOAD_WANTED) {
        size_t kept = scratch_count(), len = any_byte();
        rungmq_client_supply(client, scratch(len), len);
        free_scratch(kept);
    }
}

rungmq_ticket any_ticket(void) {
    return ticket_count ? tickets[any_byte() % ticket_count].number : any_number();
}

void on_notice(void *context, rungmq_device *device, const rungmq_notice *notice) {
    (void)context;
    maybe_call();
    touch(notice->topic, strlen(notice->topic));
    if (notice->kind == RUNGMQ_NOTICE_MESSAGE) {
        assert(notice->payload[notice->payload_len] == 0);
        assert(!memcmp(notice->payload, notice->message->payload, notice->payload_len));
        rungmq_device_respond(device, notice->message, "r", 1, NULL);
    }
}

static void on_message(void *context, rungmq_broker *broker, const rungmq_message *message) {
    (void)context, (void)broker;
    maybe_call();
    touch_message(message);
}

static void authenticate(void *context, const rungmq_broker_login *login,
                         rungmq_broker_verdict *verdict) {
    (void)context;
    assert(rungmq_broker_subscribe(plant.broker, "a", 0) == RUNGMQ_ERROR_NESTED);
    touch(login->who.client_id, login->who.client_id_len);
    touch(login->password.data, login->password.len);
    touch_properties(login->properties);
    plant.last_link = login->link;
    uint8_t byte = any_byte();
    verdict->kind = byte < 0xE0 ? RUNGMQ_BROKER_ACCEPT : byte % 5;
}

static void make_client(void) {
    rungmq_limits limits;
    rungmq_limits_init(&limits, sizeof limits);
    limits.receive_buffer = 64 + any_byte();
    limits.send_buffer = 80 + any_byte();
    limits.queue_bytes = 512 - 2 * any_byte();
    limits.subscription_bytes = limits.topic_bytes = limits.login_bytes = 300 - any_byte();
    limits.queue_slots = 8 - any_byte() % 8;
    limits.subscriptions = limits.topics = 4 - any_byte() % 5;
    limits.outbound_aliases = limits.inbound_aliases = 2 - any_byte() % 3;

    uint8_t choices = any_byte();
    rungmq_config config;
    rungmq_config_init(&config, sizeof config, choices & 1 ? rungmq_mqtt311() : rungmq_mqtt5());
    config.limits = &limits;
    config.broker.host = "broker";
    config.client_id = "c";
    config.clean_start = choices & 2;
    config.stream_limit = choices & 4 ? 0 : 600;
    config.authentication_method = (choices & 0x19) == 0x18 ? "m" : NULL;
    config.on_event = on_event;

    const rungmq_transport *link = &links[CLIENT].near;
    size_t size = rungmq_client_size(&limits);
    if (choices & 0x20) {
        assert(rungmq_client_init(&plant.client, any_aligned(size), size, &config, link, NULL) ==
               0);
        if (choices & 0x40)
            make_sparkplug();
        rungmq_client_connect(plant.client);
    } else {
        rungmq_device_limits own = {.bytes = 64, .copy_bytes = 48, .filters = 3, .waiters = 2};
        size = RUNGMQ_DEVICE_SIZE(size, 64, 48, 3, 2);
        assert(
            !rungmq_device_init(&plant.device, any_aligned(size), size, &config, link, &own, NULL));
        plant.client = rungmq_device_client(plant.device);
    }
    size = RUNGMQ_BINDINGS_SIZE(3, 128);
    assert(rungmq_bindings_init(&plant.bindings, any_aligned(size), size, 3, 128, NULL) == 0);
    rungmq_poller_limits poller = {.bytes = 160, .payload_bytes = 40, .outputs = 3, .per_poll = 2};
    size = RUNGMQ_POLLER_SIZE(160, 40, 3);
    assert(rungmq_poller_init(&plant.poller, any_aligned(size), size, &poller, NULL) == 0);
}

static void make_broker(void) {
    rungmq_broker_limits limits;
    rungmq_broker_limits_init(&limits, sizeof limits);
    limits.clients = limits.kept_sessions = LINKS;
    limits.messages = 12 - any_byte() % 12;
    limits.aliases = 2;
    rungmq_broker_config config;
    rungmq_broker_config_init(&config, sizeof config);
    config.limits = &limits;
    config.authenticate = authenticate;
    config.on_message = any_byte() & 1 ? NULL : on_message;
    rungmq_listener listener;
    rungmq_listener_init(&listener, sizeof listener);
    listener.accept = accept_link;
    listener.read = read_link;
    listener.write = write_link;
    listener.close = close_link;
    size_t size = rungmq_broker_size(&limits);
    assert(rungmq_broker_init(&plant.broker, any_aligned(size), size, &config, &listener, NULL) ==
           0);
}

// Both of its sides are at the one broker.
static void make_bridge(void) {
    rungmq_bridge_limits limits;
    rungmq_bridge_limits_init(&limits, sizeof limits);
    limits.outbound_bytes = limits.inbound_bytes = limits.flight_bytes = 1024;
    limits.receive_buffer = limits.send_buffer = 256;
    limits.messages = 4;
    limits.mappings = limits.upstream_aliases = 1;
    rungmq_bridge_mapping mapping;
    if (rungmq_bridge_mapping_init(&mapping, sizeof mapping, any_text(), any_byte(), any_byte()))
        return;
    mapping.upstream_prefix = any_text();
    rungmq_bridge_config config;
    rungmq_bridge_config_init(&config, sizeof config, rungmq_mqtt5());
    config.limits = &limits;
    config.mappings = &mapping;
    config.mapping_count = 1;
    config.local.broker.host = config.local.client_id = "local";
    config.upstream.broker.host = config.upstream.client_id = "upstream";
    size_t size = rungmq_bridge_size(&limits);
    rungmq_bridge_init(&plant.bridge, any_aligned(size), size, &config, &links[LOCAL].near,
                       &links[UPSTREAM].near, NULL);
    rungmq_bridge_connect(plant.bridge);
}

static int32_t poll_client(void) {
    return plant.device ? rungmq_device_poll(plant.device, plant.now)
                        : rungmq_client_poll(plant.client, plant.now);
}

void scan(void) {
    rungmq_poller_poll(plant.poller, plant.client, plant.now);
    poll_client();
    rungmq_spb_node_poll(plant.node, plant.now);
    rungmq_spb_host_poll(plant.host, plant.now);
    rungmq_forwarder_poll(plant.forwarder, plant.client, plant.now);
    rungmq_spool_service(plant.spool, plant.now);
    rungmq_bridge_poll(plant.bridge, plant.now);
    rungmq_broker_poll(plant.broker, plant.now);
}

void play(const uint8_t *script, size_t len) {
    start_script(script, len);
    plant = (struct plant){.now = UINT32_MAX - 700};
    ticket_count = 0;
    for (struct link *link = links; link < links + LINKS; link++) {
        link->state = CLOSED;
        assert(rungmq_wire_init(scratch(512), 512, &link->near, &link->far) == RUNGMQ_OK);
    }
    make_client();
    make_broker();
    make_bridge();
    make_spool();
    while (!script_is_over())
        any_call();

    rungmq_client_disconnect(plant.client);
    for (int round = 0; round < 40; round++, plant.now += 1000) {
        rungmq_client_cancel_all(plant.client);
        poll_client();
    }
    for (size_t at = 0; at < ticket_count; at++)
        assert(tickets[at].has_concluded);
    // Our own broker never breaks the protocol.
    rungmq_status status;
    assert(rungmq_client_status(plant.client, &status, sizeof status) == RUNGMQ_OK);
    assert(status.protocol_errors == 0 && status.pending == 0);

    rungmq_bridge_destroy(plant.bridge);
    assert(rungmq_broker_destroy(plant.broker) == RUNGMQ_OK);
    assert(rungmq_client_destroy(plant.client) == RUNGMQ_OK);
    assert(rungmq_broker_poll(plant.broker, 0) == RUNGMQ_ERROR_BAD_HANDLE);
    assert(poll_client() == RUNGMQ_ERROR_BAD_HANDLE);
    free_scratch(0);
}
