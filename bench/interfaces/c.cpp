// The orders, through rungmq.h.

#include "orders.h"
#include "ram.h"
#include "rungmq.h"

#include <cstdlib>
#include <cstring>

constexpr uint16_t Most = 1024;
constexpr uint32_t Bytes = 1 << 17, NowMs = 1000;
// Enough for any part at those limits.
constexpr size_t Block = 1 << 21;

static rungmq_device *device;
static rungmq_client *client;
static rungmq_bindings *bindings;
static rungmq_poller *poller;
static rungmq_spb_node *node;
static rungmq_spool *spool;
static rungmq_forwarder *forwarder;
static rungmq_bridge *bridge;
static rungmq_broker *broker;
static std::vector<rungmq_ticket> tickets;
static std::vector<uint16_t> metrics;
static size_t heard;

static void ok(rungmq_result result) {
    if (result < 0)
        require(false, rungmq_result_text(result));
}

static rungmq_transport link(const char *ca = "", const char *path = "") {
    rungmq_tcp *tcp;
    rungmq_transport transport;
    rungmq_tls tls;
    rungmq_websocket *websocket;
    rungmq_tls_init(&tls, sizeof tls);
    tls.ca.file = ca;
    ok(*ca ? rungmq_tcp_new_tls(&tcp, &transport, &tls, nullptr, 0)
           : rungmq_tcp_new_without_lookup(&tcp, &transport));
    if (*path)
        ok(rungmq_websocket_init(&websocket, malloc(RUNGMQ_WEBSOCKET_SIZE), RUNGMQ_WEBSOCKET_SIZE,
                                 &transport, path, 1, &transport));
    return transport;
}

static void connect(const Order &order) {
    rungmq_limits limits;
    rungmq_limits_init(&limits, sizeof limits);
    limits.queue_slots = limits.subscriptions = Most;
    limits.queue_bytes = limits.subscription_bytes = Bytes;
    rungmq_config config;
    rungmq_device_config_init(&config, sizeof config);
    config.limits = &limits;
    config.broker = {"127.0.0.1", uint16_t(order.number(1))};
    config.on_event = [](void *, rungmq_client *, const rungmq_event *event) {
        if (bindings)
            rungmq_bindings_take(bindings, event, NowMs);
        if (node)
            rungmq_spb_node_take(node, event, NowMs);
        if (forwarder)
            rungmq_forwarder_take(forwarder, client, event);
    };
    const rungmq_device_limits own = {Bytes, 4096, Most, 0};
    const rungmq_transport transport = link(order.text(2), order.text(3));
    ok(rungmq_device_init(&device, malloc(Block), Block, &config, &transport, &own, nullptr));
    client = rungmq_device_client(device);
    ok(rungmq_device_connect(device));
}

static void publish(const Order &order) {
    const int properties = order.number(3);
    rungmq_ticket *ticket = &tickets.emplace_back();
    count([&] {
        if (!properties)
            return ok(rungmq_client_publish(client, order.text(1), order.text(2), order.size(2), 1,
                                            ticket));
        uint8_t room[512];
        rungmq_properties list;
        rungmq_properties_init(&list, room, sizeof room);
        for (int i = 0; i < properties; i++)
            ok(rungmq_properties_add_user(&list, "unit", "°C"));
        rungmq_publication message;
        rungmq_publication_init(&message, sizeof message);
        message.topic = order.text(1), message.topic_len = order.size(1), message.flags = 1;
        message.payload = order.text(2), message.payload_len = order.size(2);
        message.properties = list.list;
        ok(rungmq_client_publish_with(client, &message, ticket));
    });
}

static void publishJson(const Order &order) {
    const float value = order.number(2);
    count([&] {
        static char json[4096], outline[RUNGMQ_JSON_OUTLINE_SIZE(sizeof json)];
        strcpy(json, "{}");
        for (size_t key = 3; key < order.words.size(); key++)
            ok(rungmq_json_add_with(json, sizeof json, outline, sizeof outline, order.text(key),
                                    RUNGMQ_KIND_F32, &value, 4));
        ok(rungmq_client_publish(client, order.text(1), json, strlen(json), 1, nullptr));
    });
}

static void bind(const Order &order) {
    if (!bindings)
        ok(rungmq_bindings_init(&bindings, malloc(Block), Block, Most, Bytes, nullptr));
    count([&] {
        rungmq_binding binding;
        rungmq_binding_init(&binding, sizeof binding, order.text(1), RUNGMQ_KIND_F32);
        binding.path = order.text(2);
        uint16_t id;
        ok(rungmq_bindings_bind(bindings, client, &binding, &id));
    });
}

static void addOutput(const Order &order) {
    const rungmq_poller_limits limits = {Bytes, 128, Most, 64};
    if (!poller)
        ok(rungmq_poller_init(&poller, malloc(Block), Block, &limits, nullptr));
    count([&] {
        rungmq_output output;
        rungmq_output_init(&output, sizeof output, order.text(1), RUNGMQ_KIND_F32);
        output.path = order.text(2);
        uint16_t id;
        ok(rungmq_poller_add(poller, &output, &id));
    });
}

static void startNode(const Order &order) {
    rungmq_spb_node_config config;
    rungmq_spb_node_config_init(&config, sizeof config, "plant", "plc");
    config.limits.bytes = config.limits.payload_bytes = Bytes, config.limits.metrics = Most;
    ok(rungmq_spb_node_init(&node, malloc(Block), Block, client, &config, nullptr));
    ok(rungmq_spb_node_set_time(node, UtcMs, NowMs));
    for (size_t name = 1; name < order.words.size(); name++) {
        rungmq_spb_definition metric;
        rungmq_spb_definition_init(&metric, sizeof metric, order.text(name), RUNGMQ_SPB_TYPE_FLOAT);
        ok(rungmq_spb_node_add(node, &metric, &metrics.emplace_back()));
    }
}

static void openSpool() {
    static Ram ram;
    ram.init();
    rungmq_medium medium;
    rungmq_medium_init(&medium, sizeof medium);
    medium.sector_bytes = ram.get_erase_size(), medium.word_bytes = ram.get_program_size();
    medium.sectors = ram.size() / medium.sector_bytes;
    medium.read = [](void *, uint32_t at, uint8_t *to, size_t n) { return ram.read(to, at, n); };
    medium.program = [](void *, uint32_t at, const uint8_t *from, size_t n) {
        return ram.program(from, at, n);
    };
    medium.erase = [](void *, uint32_t at) { return ram.erase(at, ram.get_erase_size()); };
    rungmq_spool_config config;
    rungmq_spool_config_init(&config, sizeof config);
    ok(rungmq_spool_init(&spool, malloc(Block), Block, &config, &medium, nullptr));
    require(rungmq_spool_open(spool, NowMs) == RUNGMQ_OK, "no spool");
    rungmq_forwarder_config pace;
    rungmq_forwarder_config_init(&pace, sizeof pace);
    pace.per_second = 0;
    ok(rungmq_forwarder_init(&forwarder, malloc(Block), Block, &pace, spool, nullptr));
}

static void store(const Order &order) {
    ok(rungmq_forwarder_publish(forwarder, order.text(1), order.text(2), order.size(2), 1,
                                nullptr));
    rungmq_spool_service(spool, NowMs);
}

static void startBridge(const Order &order) {
    std::vector<rungmq_bridge_mapping> mappings(order.words.size() - 3);
    for (size_t i = 0; i < mappings.size(); i++)
        rungmq_bridge_mapping_init(&mappings[i], sizeof mappings[i], order.text(3 + i),
                                   RUNGMQ_BRIDGE_DIRECTION_OUT, RUNGMQ_BRIDGE_RETAIN_KEEP);
    rungmq_bridge_limits limits;
    rungmq_bridge_limits_init(&limits, sizeof limits);
    limits.mappings = Most, limits.mapping_bytes = Bytes / 4;
    rungmq_bridge_config config;
    rungmq_bridge_config_init(&config, sizeof config, rungmq_mqtt5_or_311());
    config.limits = &limits, config.mappings = mappings.data();
    config.mapping_count = mappings.size();
    config.local.broker = {"127.0.0.1", uint16_t(order.number(1))};
    config.upstream.broker = {"127.0.0.1", uint16_t(order.number(2))};
    config.local.client_id = config.upstream.client_id = "site";
    const rungmq_transport local = link(), upstream = link();
    ok(rungmq_bridge_init(&bridge, malloc(Block), Block, &config, &local, &upstream, nullptr));
    ok(rungmq_bridge_connect(bridge));
}

static void serve(uint16_t port) {
    rungmq_broker_limits limits;
    rungmq_broker_limits_init(&limits, sizeof limits);
    limits.clients = 32, limits.name_bytes = 4096, limits.deliveries = 256;
    limits.subscriptions = limits.levels = Most, limits.level_bytes = 8 * Most;
    rungmq_tcp_listener *tcp;
    rungmq_listener listener;
    ok(rungmq_tcp_listener_new(&tcp, &listener, nullptr, port, &limits, nullptr, 0));
    rungmq_broker_config config;
    rungmq_broker_config_init(&config, sizeof config);
    config.limits = &limits;
    ok(rungmq_broker_init(&broker, malloc(Block), Block, &config, &listener, nullptr));
}

static void scan() {
    while (poller && rungmq_poller_poll(poller, client, NowMs) == 0)
        continue;
    if (node)
        rungmq_spb_node_poll(node, NowMs);
    if (forwarder)
        rungmq_forwarder_poll(forwarder, client, NowMs), rungmq_spool_service(spool, NowMs);
    if (device)
        rungmq_device_poll(device, NowMs);
    if (bridge)
        rungmq_bridge_poll(bridge, NowMs);
    if (broker)
        rungmq_broker_poll(broker, NowMs);
}

static void hear(void *, rungmq_device *, const rungmq_notice *it) { heard += it->payload_len; }

bool obey(const Order &order) {
    if (order.is("connect")) {
        connect(order);
    } else if (order.is("scan")) {
        count([] { scan(); });
        answer(heard);
    } else if (order.is("subscribe")) {
        count([&] { ok(rungmq_device_on(device, order.text(1), 1, hear, nullptr)); });
    } else if (order.is("publish")) {
        publish(order);
    } else if (order.is("cancel")) {
        const rungmq_ticket ticket = tickets.at(order.number(1));
        count([&] { ok(rungmq_client_cancel(client, ticket)); });
    } else if (order.is("json")) {
        publishJson(order);
    } else if (order.is("bind")) {
        bind(order);
    } else if (order.is("read")) {
        const uint16_t id = order.number(1) + 1;
        float value = 0;
        rungmq_binding_state state;
        count([&] { rungmq_bindings_read(bindings, id, NowMs, &value, 4, &state, sizeof state); });
        answer(value);
    } else if (order.is("output")) {
        addOutput(order);
    } else if (order.is("set")) {
        const uint16_t id = order.number(1) + 1;
        const float value = order.number(2);
        count([&] { ok(rungmq_poller_set(poller, id, &value, sizeof value)); });
    } else if (order.is("node")) {
        startNode(order);
    } else if (order.is("sample")) {
        const uint16_t id = metrics.at(order.number(1));
        const float value = order.number(2);
        count([&] { ok(rungmq_spb_node_set(node, id, &value, sizeof value)); });
    } else if (order.is("spool")) {
        openSpool();
    } else if (order.is("store")) {
        count([&] { store(order); });
    } else if (order.is("bridge")) {
        startBridge(order);
    } else if (order.is("serve")) {
        serve(order.number(1));
    } else {
        return false;
    }
    return true;
}
