// A Sparkplug node and host, which meet at our own broker: their arguments, and each way of giving
// them events. For their behaviour, see tests/sparkplug.

#include "misuse.h"

#include "lobby.h"

#define TYPE(name) RUNGMQ_SPB_TYPE_##name
#define SPELLS(bytes, text) HOLDS((bytes).data, (bytes).len, text)
#define UTC_MS 1800000000000

enum way { BY_CALLBACK, BY_PULLING, ON_A_DEVICE };

static rungmq_broker *broker;
static rungmq_spb_node *node;
static rungmq_spb_host *host;
static rungmq_spool *spool;
static void *node_block, *host_block;

static struct plant {
    enum way way;
    rungmq_device *devices[2];
    uint16_t pump, level, speed;
    // Of each kind of notice; and the last of them.
    int notices[RUNGMQ_SPB_NOTICE_REFUSED + 1];
    uint8_t flaw;
    // The historical values, in their order.
    int16_t history[4];
    int replayed;
    // The metrics that commands have named, in their order.
    uint16_t commanded[4];
    int commands;
} plant;

static void obey(void *context, rungmq_spb_node *it, uint16_t id, const rungmq_spb_value *value) {
    CHECK(context == &plant && it == node && !value->is_untyped && plant.commands < 4);
    plant.commanded[plant.commands++] = id;
    OK(rungmq_spb_node_set_sample(node, id, value, RUNGMQ_SPB_QUALITY_GOOD, 0));
}

static void on_notice(void *context, const rungmq_spb_notice *notice) {
    CHECK(context == &plant);
    plant.notices[notice->kind]++, plant.flaw = notice->flaw;
    EQUAL(!notice->item, notice->kind == RUNGMQ_SPB_NOTICE_REFUSED);
    EQUAL(!notice->metric, notice->kind != RUNGMQ_SPB_NOTICE_VALUE);
    if (notice->item)
        SPELLS(notice->item->node, "edge");
    else
        SPELLS(notice->topic, "spBv1.0/plant/NDATA/edge");
    if (notice->metric && notice->metric->is_historical) {
        CHECK(plant.replayed < 4);
        int16_t *speed = &plant.history[plant.replayed++];
        OK(rungmq_spb_value_get(&notice->metric->value, TYPE(INT16), speed, sizeof *speed));
    }
    REFUSED(rungmq_spb_host_forget(host, 1), NESTED);
    if (notice->kind == RUNGMQ_SPB_NOTICE_REFUSED)
        OK(rungmq_client_publish(guests[1].client, "refused", "", 0, 0, NULL));
}

// The node is the first guest, on 3.1.1, and the host the second, on 5.0.
static void on_event(void *context, rungmq_client *client, const rungmq_event *event) {
    CHECK(client == ((struct guest *)context)->client);
    if (context == &guests[1])
        OK(rungmq_spb_host_take(host, event, now_ms));
    else if (plant.way == BY_PULLING)
        OK(rungmq_spb_node_take(node, event, now_ms));
    else
        OK(rungmq_spb_node_take_with(node, event, now_ms, obey, &plant));
}

static void poll_client(int number) {
    rungmq_client *client = guests[number].client;
    rungmq_event event;
    if (plant.way == BY_CALLBACK)
        CHECK(rungmq_client_poll(client, now_ms) >= 0);
    if (plant.way == ON_A_DEVICE)
        CHECK(rungmq_device_poll(plant.devices[number], now_ms) >= 0);
    while (plant.way == BY_PULLING && rungmq_client_next_event(client, now_ms, &event) > 0)
        on_event(&guests[number], client, &event);
}

static void settle(void) {
    for (int i = 0; i < 100; i++) {
        now_ms++;
        poll_client(0), poll_client(1);
        CHECK(rungmq_spb_node_poll(node, now_ms) >= 0 && rungmq_spb_host_poll(host, now_ms) >= 0);
        CHECK(rungmq_broker_poll(broker, now_ms) >= 0);
        CHECK(!spool || rungmq_spool_service(spool, now_ms) >= 0);
    }
}

static void make_client(int number) {
    static uint8_t blocks[2][RUNGMQ_DEVICE_SIZE(sizeof guests->memory, 1024, 512, 16, 8)];
    struct guest *guest = &guests[number];
    rungmq_config config;
    guest_config(&config, number, number ? "host" : "node");
    config.on_event = on_event;
    OK(rungmq_wire_init(guest->wire, sizeof guest->wire, &guest->door, &guest->street));
    if (plant.way == ON_A_DEVICE) {
        OK(rungmq_device_init(&plant.devices[number], blocks[number], sizeof *blocks, &config,
                              &guest->street, NULL, NULL));
        guest->client = rungmq_device_client(plant.devices[number]);
    } else {
        OK(rungmq_client_init(&guest->client, guest->memory, sizeof guest->memory, &config,
                              &guest->street, NULL));
    }
}

static void make_plant(enum way way) {
    static uint8_t memory[RUNGMQ_DEFAULT_BROKER_SIZE];
    rungmq_listener listener;
    rungmq_broker_config settings;
    plant = (struct plant){.way = way};
    lobby_open(&listener);
    OK(rungmq_broker_config_init(&settings, sizeof settings));
    settings.allow_anonymous = true;
    OK(rungmq_broker_init(&broker, memory, sizeof memory, &settings, &listener, NULL));
    make_client(0), make_client(1);
    free(node_block), free(host_block);

    rungmq_spb_node_config edge;
    OK(rungmq_spb_node_config_init(&edge, sizeof edge, "plant", "edge"));
    edge.bd_seq = 7, edge.repeats_types = false;
    MAKE(node, node_block, RUNGMQ_DEFAULT_SPB_NODE_SIZE,
         rungmq_spb_node_init(&node, node_block, size, guests[0].client, &edge, &needed));
    OK(rungmq_spb_node_add_device(node, "pump", &plant.pump));
    rungmq_spb_definition it;
    OK(rungmq_spb_definition_init(&it, sizeof it, "level", TYPE(FLOAT)));
    it.unit = "m";
    OK(rungmq_spb_node_add(node, &it, &plant.level));
    OK(rungmq_spb_definition_init(&it, sizeof it, "speed", TYPE(INT16)));
    it.device = plant.pump, it.is_writable = true;
    OK(rungmq_spb_node_add(node, &it, &plant.speed));

    rungmq_spb_host_config scada;
    OK(rungmq_spb_host_config_init(&scada, sizeof scada, "scada"));
    scada.group = "plant", scada.on_notice = on_notice, scada.context = &plant;
    MAKE(host, host_block, RUNGMQ_DEFAULT_SPB_HOST_SIZE,
         rungmq_spb_host_init(&host, host_block, size, guests[1].client, &scada, &needed));
}

static void connect_plant(void) {
    OK(rungmq_spb_node_follow(node, "scada", 10000, false));
    OK(rungmq_spb_node_set_time(node, UTC_MS, now_ms));
    OK(rungmq_spb_host_set_time(host, UTC_MS, now_ms));
    OK(rungmq_client_connect(guests[0].client));
    OK(rungmq_client_connect(guests[1].client));
    settle();
}

static rungmq_spb_node_state node_status(void) {
    rungmq_spb_node_state state;
    OK(rungmq_spb_node_status(node, &state, sizeof state));
    return state;
}

static rungmq_spb_item seen(const char *device, const char *name) {
    rungmq_spb_item item;
    uint16_t id = rungmq_spb_host_find(host, "plant", "edge", device, name);
    OK(rungmq_spb_host_item(host, id, &item, sizeof item));
    return item;
}

static bool is_seen(const char *device, const char *name, const void *variable, size_t size) {
    uint8_t copy[8];
    rungmq_spb_value value = seen(device, name).value;
    OK(rungmq_spb_value_get(&value, value.type, copy, size));
    return memcmp(copy, variable, size) == 0;
}

static void values_go_up_and_commands_come_down(enum way way) {
    float level = 1.5f;
    int16_t speed = -300, wanted = 0;
    make_plant(way);
    OK(rungmq_spb_node_retune(node, plant.level, true, &(float){0.5f}, 0, 0));
    OK(rungmq_spb_node_set(node, plant.level, &level, sizeof level));
    connect_plant();
    CHECK(node_status().phase == RUNGMQ_SPB_NODE_PHASE_ONLINE && node_status().bd_seq == 7);
    EQUAL(plant.notices[RUNGMQ_SPB_NOTICE_ONLINE], 2);
    SPELLS(seen(NULL, "level").unit, "m");
    CHECK(is_seen(NULL, "level", &level, sizeof level) && seen("pump", "speed").value.is_null);
    CHECK(seen(NULL, "level").timestamp_ms - UTC_MS <= 100);

    OK(rungmq_spb_node_set(node, plant.level, &(float){1.75f}, sizeof level));
    settle();
    CHECK(is_seen(NULL, "level", &level, sizeof level));
    OK(rungmq_spb_node_trigger(node, plant.level));
    settle();
    CHECK(is_seen(NULL, "level", &(float){1.75f}, sizeof level));

    rungmq_binding_state state;
    rungmq_ticket ticket = 0;
    uint16_t id = seen("pump", "speed").id;
    REFUSED(rungmq_spb_host_write(host, id, TYPE(FLOAT), &level, 4, now_ms, NULL), WRONG_TYPE);
    OK(rungmq_spb_host_write(host, id, TYPE(INT16), &speed, sizeof speed, now_ms, &ticket));
    settle();
    OK(rungmq_spb_node_command(node, plant.speed, now_ms, &wanted, 2, &state, sizeof state));
    CHECK(ticket && wanted == speed && state.is_new && state.payload_len == 2);
    EQUAL(plant.commands, way != BY_PULLING);
    CHECK(way == BY_PULLING || is_seen("pump", "speed", &speed, sizeof speed));

    rungmq_spb_item item = seen(NULL, "level");
    OK(rungmq_spb_host_write_value(host, item.id, &item.value, now_ms, NULL));
    settle();
    CHECK(node_status().flaw == RUNGMQ_SPB_FLAW_READ_ONLY && plant.commands <= 1);

    OK(rungmq_spb_node_set_online(node, plant.pump, false));
    settle();
    EQUAL(seen("pump", "speed").quality, RUNGMQ_SPB_QUALITY_STALE);
    OK(rungmq_spb_node_finish(node, 1000, now_ms));
    settle();
    CHECK(!seen(NULL, NULL).is_online && !rungmq_client_is_connected(guests[0].client));
    OK(rungmq_spb_host_finish(host, 1000, now_ms));
    settle();
    CHECK(!rungmq_client_is_connected(guests[1].client));
}

static void a_handler_gets_a_command_in_its_order_or_not_at_all(void) {
    uint16_t mode;
    rungmq_spb_definition it;
    make_plant(BY_CALLBACK);
    OK(rungmq_spb_definition_init(&it, sizeof it, "mode", TYPE(STRING)));
    it.device = plant.pump, it.is_writable = true, it.capacity = 4;
    OK(rungmq_spb_node_add(node, &it, &mode));
    connect_plant();
    for (int is_sound = 0; is_sound < 2; is_sound++) {
        uint8_t room[64];
        rungmq_spb_writer writer;
        rungmq_spb_value payload;
        OK(rungmq_spb_begin_payload(&writer, room, sizeof room, NULL));
        OK(rungmq_spb_add(&writer, "mode", TYPE(STRING), "auto", 4));
        OK(rungmq_spb_add(&writer, is_sound ? "speed" : "other", TYPE(INT16), &(int16_t){1}, 2));
        OK(rungmq_spb_end(&writer, &payload));
        OK(rungmq_client_publish(guests[1].client, "spBv1.0/plant/DCMD/edge/pump", room,
                                 payload.bytes.len, 0, NULL));
        settle();
        EQUAL(plant.commands, 2 * is_sound);
    }
    CHECK(plant.commanded[0] == mode && plant.commanded[1] == plant.speed);
    char text[5];
    REFUSED(rungmq_spb_node_command(node, mode, now_ms, text, 4, NULL, 0), INVALID_ARGUMENT);
    OK(rungmq_spb_node_command(node, mode, now_ms, text, sizeof text, NULL, 0));
    CHECK(!strcmp(text, "auto"));

    OK(rungmq_client_publish(guests[0].client, "spBv1.0/plant/NDATA/edge", "\xFF", 1, 0, NULL));
    settle();
    CHECK(plant.notices[RUNGMQ_SPB_NOTICE_REFUSED] == 1);
}

static void templates_properties_and_removals_reach_the_host(void) {
    uint8_t room[96], type;
    uint16_t motor, id;
    size_t capacity;
    rungmq_spb_writer writer;
    rungmq_spb_value value;
    rungmq_spb_definition it;
    make_plant(BY_CALLBACK);
    OK(rungmq_spb_begin_template(&writer, room, sizeof room, NULL, NULL));
    OK(rungmq_spb_add(&writer, "rpm", TYPE(INT16), NULL, 0));
    OK(rungmq_spb_end(&writer, &value));
    OK(rungmq_spb_node_define(node, "Motor", &value));
    OK(rungmq_spb_begin_list(&writer, room, sizeof room, TYPE(PROPERTY_SET)));
    OK(rungmq_spb_add(&writer, "maker", TYPE(STRING), "us", 2));
    OK(rungmq_spb_end(&writer, &value));
    OK(rungmq_spb_definition_init(&it, sizeof it, "motor", TYPE(TEMPLATE)));
    OK(rungmq_spb_node_add_with(node, &it, &value.bytes, &motor));
    OK(rungmq_spb_node_capacity(node, motor, &type, &capacity));
    CHECK(type == TYPE(TEMPLATE) && capacity == 32);
    OK(rungmq_spb_begin_template(&writer, room, sizeof room, "Motor", NULL));
    OK(rungmq_spb_add(&writer, "rpm", TYPE(INT16), &(int16_t){9}, 2));
    OK(rungmq_spb_end(&writer, &value));
    OK(rungmq_spb_node_set_sample(node, motor, &value, RUNGMQ_SPB_QUALITY_BAD, UTC_MS - 5));
    connect_plant();

    rungmq_spb_item item = seen(NULL, "motor");
    CHECK(item.value.bytes.len == value.bytes.len && item.timestamp_ms == UTC_MS - 5);
    CHECK(item.quality == RUNGMQ_SPB_QUALITY_BAD && item.role == RUNGMQ_SPB_ROLE_METRIC);
    OK(rungmq_spb_properties_find(&item.properties, "maker", &value));
    OK(rungmq_spb_host_expect(host, "plant", "edge", &id));
    EQUAL(id, item.parent);

    EQUAL(rungmq_spb_node_find(node, RUNGMQ_SPB_NO_DEVICE, "motor"), motor);
    EQUAL(rungmq_spb_node_find(node, RUNGMQ_SPB_NO_DEVICE, "Motor"), 0);
    EQUAL(rungmq_spb_node_find_device(node, "pump"), plant.pump);
    OK(rungmq_spb_node_remove(node, motor));
    OK(rungmq_spb_node_remove_device(node, plant.pump));
    settle();
    OK(rungmq_spb_host_forget(host, seen("pump", NULL).id));
    OK(rungmq_spb_node_rebirth(node));
    settle();
    OK(rungmq_spb_host_request_rebirth(host, id));
    settle();
    EQUAL(node_status().births, 4);
    for (id = 0; (id = rungmq_spb_host_next(host, id)) != 0;) {
        OK(rungmq_spb_host_item(host, id, &item, sizeof item));
        CHECK(item.is_online && !item.device.len && !holds(item.name.data, item.name.len, "motor"));
    }
}

static void sparkplug_and_a_status_topic_exclude_each_other(void) {
    static uint8_t memory[RUNGMQ_DEFAULT_SPB_NODE_SIZE];
    rungmq_spb_node_config edge;
    OK(rungmq_spb_node_config_init(&edge, sizeof edge, "plant", "edge"));
    make_plant(ON_A_DEVICE);
    for (int number = 0; number < 2; number++)
        REFUSED(rungmq_device_set_status_topic(plant.devices[number], "a", "up", "down"), NOT_NOW);

    make_client(0);
    rungmq_client *client = guests[0].client;
    OK(rungmq_device_set_status_topic(plant.devices[0], "a", "up", "down"));
    REFUSED(rungmq_spb_node_init(&node, memory, sizeof memory, client, &edge, NULL), NOT_NOW);
    OK(rungmq_device_clear_status_topic(plant.devices[0]));
    OK(rungmq_spb_node_init(&node, memory, sizeof memory, client, &edge, NULL));
}

static uint8_t flash[4 * 1024];

static int32_t read_flash(void *context, uint32_t address, uint8_t *buffer, size_t len) {
    return memcpy(buffer, (uint8_t *)context + address, len), 0;
}

static int32_t program_flash(void *context, uint32_t address, const uint8_t *bytes, size_t len) {
    return memcpy((uint8_t *)context + address, bytes, len), 0;
}

static int32_t erase_flash(void *context, uint32_t address) {
    return memset((uint8_t *)context + address, 0xFF, sizeof flash / 4), 0;
}

static void a_history_replays_what_came_before_the_connection(void) {
    static uint8_t memory[RUNGMQ_SPOOL_SIZE(512, 1024)];
    rungmq_medium medium;
    rungmq_spool_config sizes;
    make_plant(BY_CALLBACK);
    memset(flash, 0xFF, sizeof flash);
    OK(rungmq_medium_init(&medium, sizeof medium));
    medium.sectors = 4, medium.sector_bytes = sizeof flash / 4, medium.context = flash;
    medium.read = read_flash, medium.program = program_flash, medium.erase = erase_flash;
    OK(rungmq_spool_config_init(&sizes, sizeof sizes));
    OK(rungmq_spool_init(&spool, memory, sizeof memory, &sizes, &medium, NULL));

    void *block;
    rungmq_spb_history *history, *second;
    rungmq_spb_history_config it;
    rungmq_spb_history_state state;
    FILLS_ONLY_A_SOUND(rungmq_spb_history_config, rungmq_spb_history_config_init(out, size));
    OK(rungmq_spb_history_config_init(&it, sizeof it));
    REFUSED(rungmq_spb_history_init(&history, odd, 0, node, NULL, &it, NULL), BAD_POINTER);
    REFUSED(rungmq_spb_history_init(&history, odd, 0, (void *)host, spool, &it, NULL), BAD_HANDLE);
    MAKE(history, block, RUNGMQ_SPB_HISTORY_SIZE,
         rungmq_spb_history_init(&history, block, size, node, spool, &it, &needed));
    REFUSED(rungmq_spb_history_init(&second, block, 1, node, spool, &it, NULL), NOT_NOW);
    FILLS_ONLY_A_SOUND(rungmq_spb_history_state, rungmq_spb_history_status(history, out, size));

    OK(rungmq_spb_node_set_time(node, UTC_MS - 1000, now_ms));
    for (int16_t speed = 1; speed <= 3; speed++) {
        OK(rungmq_spb_node_set(node, plant.speed, &speed, sizeof speed));
        settle();
    }
    connect_plant();
    OK(rungmq_spb_history_status(history, &state, sizeof state));
    CHECK(state.recorded == 3 && state.replayed == 3 && !state.has_backlog && plant.replayed == 3);
    CHECK(plant.history[0] == 1 && plant.history[1] == 2 && plant.history[2] == 3);
    spool = NULL;
    free(block);
}

static void no_part_is_taken_from(void *bad, rungmq_result error) {
    uint16_t id;
    const rungmq_event event = {0};
    const rungmq_spb_value value = {.is_null = true};
    rungmq_spb_definition it;
    OK(rungmq_spb_definition_init(&it, sizeof it, "a", TYPE(INT16)));
    const rungmq_result results[] = {
        rungmq_spb_node_follow(bad, "a", 1, false),
        rungmq_spb_node_set_time(bad, UTC_MS, 0),
        rungmq_spb_node_take(bad, &event, 0),
        rungmq_spb_node_take_with(bad, &event, 0, obey, NULL),
        rungmq_spb_node_command(bad, 1, 0, &id, sizeof id, NULL, 0),
        rungmq_spb_node_poll(bad, 0),
        rungmq_spb_node_rebirth(bad),
        rungmq_spb_node_finish(bad, 1, 0),
        rungmq_spb_node_status(bad, &(rungmq_spb_node_state){0}, sizeof(rungmq_spb_node_state)),
        rungmq_spb_node_add(bad, &it, &id),
        rungmq_spb_node_add_with(bad, &it, &value.bytes, &id),
        rungmq_spb_node_define(bad, "a", &value),
        rungmq_spb_node_retune(bad, 1, true, NULL, 0, 0),
        rungmq_spb_node_remove(bad, 1),
        rungmq_spb_node_capacity(bad, 1, NULL, NULL),
        rungmq_spb_node_set(bad, 1, &id, sizeof id),
        rungmq_spb_node_set_sample(bad, 1, &value, 0, 0),
        rungmq_spb_node_trigger(bad, 1),
        rungmq_spb_node_add_device(bad, "a", &id),
        rungmq_spb_node_set_online(bad, 1, true),
        rungmq_spb_node_remove_device(bad, 1),
        rungmq_spb_host_set_time(bad, UTC_MS, 0),
        rungmq_spb_host_take(bad, &event, 0),
        rungmq_spb_host_poll(bad, 0),
        rungmq_spb_host_finish(bad, 1, 0),
        rungmq_spb_host_status(bad, &(rungmq_spb_host_state){0}, sizeof(rungmq_spb_host_state)),
        rungmq_spb_host_item(bad, 1, &(rungmq_spb_item){.id = 0}, sizeof(rungmq_spb_item)),
        rungmq_spb_host_expect(bad, "a", "b", NULL),
        rungmq_spb_host_request_rebirth(bad, 1),
        rungmq_spb_host_forget(bad, 1),
        rungmq_spb_host_write(bad, 1, TYPE(INT16), &id, sizeof id, 0, NULL),
        rungmq_spb_host_write_value(bad, 1, &value, 0, NULL),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        EQUAL(results[i], error);
    CHECK(!rungmq_spb_node_find(bad, 0, "a") && !rungmq_spb_node_find_device(bad, "a"));
    CHECK(!rungmq_spb_host_find(bad, "a", "b", NULL, NULL) && !rungmq_spb_host_next(bad, 0));
}

static void each_checks_its_arguments(void) {
    uint16_t id;
    make_plant(ON_A_DEVICE);
    no_part_is_taken_from(NULL, RUNGMQ_ERROR_BAD_POINTER);
    no_part_is_taken_from(odd, RUNGMQ_ERROR_BAD_POINTER);
    no_part_is_taken_from(plant.devices[0], RUNGMQ_ERROR_BAD_HANDLE);
    FILLS_ONLY_A_SOUND(rungmq_spb_node_config, rungmq_spb_node_config_init(out, size, "a", "b"));
    FILLS_ONLY_A_SOUND(rungmq_spb_host_config, rungmq_spb_host_config_init(out, size, "a"));
    FILLS_ONLY_A_SOUND(rungmq_spb_definition, rungmq_spb_definition_init(out, size, "a", 1));
    FILLS_ONLY_A_SOUND(rungmq_spb_node_state, rungmq_spb_node_status(node, out, size));
    FILLS_ONLY_A_SOUND(rungmq_spb_host_state, rungmq_spb_host_status(host, out, size));
    CHECK(strstr(rungmq_spb_node_phase_text(node_status().phase), "wall clock"));
    CHECK(strstr(rungmq_spb_host_phase_text(RUNGMQ_SPB_HOST_PHASE_NO_CLOCK), "wall clock"));

    rungmq_spb_definition it;
    OK(rungmq_spb_definition_init(&it, sizeof it, NULL, 99));
    REFUSED(rungmq_spb_node_add(node, &it, &id), BAD_POINTER);
    it.name = "level";
    REFUSED(rungmq_spb_node_add(node, &it, &id), INVALID_ARGUMENT);
    it.type = TYPE(FLOAT);
    REFUSED(rungmq_spb_node_add(node, &it, NULL), BAD_POINTER);
    REFUSED(rungmq_spb_node_add(node, &it, &id), NAME_TAKEN);
    REFUSED(rungmq_spb_node_add_device(node, "a/b", &id), INVALID_NAME);
    REFUSED(rungmq_spb_node_add_device(node, "\xFF", &id), INVALID_TEXT);
    REFUSED(rungmq_spb_node_set(node, plant.level, &id, sizeof id), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_node_set(node, plant.pump, &id, sizeof id), NOT_FOUND);
    REFUSED(rungmq_spb_node_set_sample(node, plant.level, NULL, 1, 0), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_node_set_time(node, UTC_MS / 1000, 0), INVALID_ARGUMENT);
    REFUSED(rungmq_spb_node_take(node, NULL, 0), BAD_POINTER);
    REFUSED(rungmq_spb_host_take(host, odd, 0), BAD_POINTER);
    REFUSED(rungmq_spb_host_expect(host, "plant", NULL, NULL), BAD_POINTER);

    OK(rungmq_client_destroy(guests[0].client));
    REFUSED(rungmq_spb_node_poll(node, 0), BAD_HANDLE);
}

int main(void) {
    for (enum way way = BY_CALLBACK; way <= ON_A_DEVICE; way++)
        RUN(values_go_up_and_commands_come_down)(way);
    RUN(a_handler_gets_a_command_in_its_order_or_not_at_all)();
    RUN(templates_properties_and_removals_reach_the_host)();
    RUN(sparkplug_and_a_status_topic_exclude_each_other)();
    RUN(a_history_replays_what_came_before_the_connection)();
    RUN(each_checks_its_arguments)();
    free(node_block), free(host_block);
}
