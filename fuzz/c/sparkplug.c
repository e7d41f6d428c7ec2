// A Sparkplug node and a host that share the plant's client, and any one call on them.
#include <assert.h>

#include "arguments.h"
#include "plant.h"

static void touch_value(const rungmq_spb_value *value);
static void touch_list(rungmq_spb_cursor *cursor);

static void touch_metric(const rungmq_spb_metric *metric) {
    rungmq_spb_cursor entries;
    rungmq_spb_metadata metadata;
    touch(metric->name.data, metric->name.len);
    touch_value(&metric->value);
    assert(rungmq_spb_metadata_read(&metadata, &metric->metadata) == RUNGMQ_OK);
    assert(rungmq_spb_properties_read(&metric->properties, &entries) == RUNGMQ_OK);
    touch_list(&entries);
}

// A list that could be opened is sound to its end.
static void touch_list(rungmq_spb_cursor *cursor) {
    rungmq_spb_metric metric;
    int32_t result;
    while ((result = rungmq_spb_next(cursor, &metric)) > 0)
        touch_metric(&metric);
    assert(result == 0);
}

static void touch_value(const rungmq_spb_value *value) {
    rungmq_spb_cursor one, other;
    touch(value->bytes.data, value->bytes.len);
    if (!rungmq_spb_array_read(value, &one) || !rungmq_spb_property_sets_read(value, &one))
        touch_list(&one);
    if (!rungmq_spb_data_set_read(value, &one, &other) ||
        !rungmq_spb_template_read(value, NULL, &one, &other)) {
        touch_list(&one);
        touch_list(&other);
    }
}

// Of any type, with the size of a number if its type is one.
static variable any_raw(void) {
    static const uint8_t widths[] = {0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1, 0, 8};
    uint8_t byte = any_byte(), type = byte % 36;
    size_t size =
        byte < 0xF0 && type < sizeof widths && widths[type] ? widths[type] : any_byte() % 48;
    uint8_t *bytes = scratch(size);
    for (size_t at = 0; at < size; at++)
        bytes[at] = any_byte();
    return (variable){type, byte == 0xFF ? NULL : bytes, size};
}

// Any begin, any additions and an end. What is written can be read.
static rungmq_result write_value(rungmq_spb_value *value) {
    uint8_t kind = any_byte(), size = 255 - any_byte();
    rungmq_spb_column *column = scratch(sizeof *column);
    rungmq_spb_writer writer = {0};
    if (kind % 4 == 0)
        rungmq_spb_begin_payload(&writer, scratch(size), size, NULL);
    if (kind % 4 == 1)
        rungmq_spb_begin_list(&writer, scratch(size), size, any_byte());
    if (kind % 4 == 2)
        rungmq_spb_begin_template(&writer, scratch(size), size, any_text(), any_text());
    if (kind % 4 == 3) {
        *column = (rungmq_spb_column){any_text(), any_byte()};
        rungmq_spb_begin_data_set(&writer, scratch(size), size, column, 1);
    }
    for (int count = kind / 4 % 4; count > 0; count--) {
        size_t kept = scratch_count();
        variable raw = any_raw();
        uint8_t how = any_byte() % 4;
        if (how == 3 && !rungmq_spb_value_init(value, raw.kind, raw.at, raw.size))
            rungmq_spb_add_row(&writer, value, 1);
        else if (how == 2)
            rungmq_spb_add_parameter(&writer, any_text(), raw.kind, raw.at, raw.size);
        else
            rungmq_spb_add(&writer, any_text(), raw.kind, raw.at, raw.size);
        free_scratch(kept);
    }
    rungmq_result result = rungmq_spb_end(&writer, value);
    rungmq_spb_cursor metrics;
    if (result == RUNGMQ_OK && kind % 4 == 0) {
        assert(!rungmq_spb_payload_read(value->bytes.data, value->bytes.len, NULL, &metrics));
        touch_list(&metrics);
    }
    return result;
}

static rungmq_result any_value(rungmq_spb_value *value) {
    if (any_byte() & 1)
        return write_value(value);
    variable raw = any_raw();
    return rungmq_spb_value_init(value, raw.kind, raw.at, raw.size);
}

static void on_command(void *context, rungmq_spb_node *node, uint16_t id,
                       const rungmq_spb_value *value) {
    (void)context;
    maybe_call();
    touch_value(value);
    rungmq_spb_node_set_sample(node, id, value, 192, 0);
}

static void on_host_notice(void *context, const rungmq_spb_notice *notice) {
    (void)context;
    assert(rungmq_spb_host_forget(plant.host, 1) == RUNGMQ_ERROR_NESTED);
    maybe_call();
    touch(notice->topic.data, notice->topic.len);
    if (notice->item)
        touch(notice->item->name.data, notice->item->name.len);
    if (notice->metric)
        touch_metric(notice->metric);
}

// Either is refused unless the client has clean sessions, and room.
void make_sparkplug(void) {
    rungmq_spb_node_config node;
    rungmq_spb_node_config_init(&node, sizeof node, "g", "n");
    node.limits = (rungmq_spb_node_limits){256, 480, .metrics = 4, .per_poll = 2};
    size_t size = RUNGMQ_SPB_NODE_SIZE(256, 480, 4);
    rungmq_spb_node_init(&plant.node, any_aligned(size), size, plant.client, &node, NULL);
    rungmq_spb_node_set_time(plant.node, 1ull << 41, plant.now);

    rungmq_spb_host_config host;
    rungmq_spb_host_config_init(&host, sizeof host, "h");
    host.limits = (rungmq_spb_host_limits){.bytes = 256, .payload_bytes = 96, .items = 8};
    host.on_notice = on_host_notice;
    size = RUNGMQ_SPB_HOST_SIZE(256, 96, 8);
    rungmq_spb_host_init(&plant.host, any_aligned(size), size, plant.client, &host, NULL);
    rungmq_spb_host_set_time(plant.host, 1ull << 41, plant.now);
}

void show_sparkplug(const rungmq_event *event) {
    rungmq_spb_node_take_with(plant.node, event, plant.now, on_command, NULL);
    rungmq_spb_host_take(plant.host, event, plant.now);
}

static rungmq_result call_with_value(uint8_t call, uint16_t id) {
    rungmq_spb_value value;
    rungmq_result result = any_value(&value);
    if (result < 0)
        return result;
    touch_value(&value);
    uint8_t size = any_byte() % 48;
    switch (call) {
    case 0:
        return rungmq_spb_node_set_sample(plant.node, id, &value, size ? size : 192, 0);
    case 1:
        return rungmq_spb_node_define(plant.node, any_text(), &value);
    case 2:
        return rungmq_spb_host_write_value(plant.host, id, &value, plant.now, NULL);
    default:
        return rungmq_spb_value_get(&value, any_byte(), scratch(size), size);
    }
}

static rungmq_result look_at_host(void) {
    rungmq_spb_item item;
    for (uint16_t id = 0; (id = rungmq_spb_host_next(plant.host, id));) {
        assert(rungmq_spb_host_item(plant.host, id, &item, sizeof item) == RUNGMQ_OK);
        touch(item.name.data, item.name.len);
        touch(item.unit.data, item.unit.len);
        touch_value(&item.value);
    }
    return rungmq_spb_host_find(plant.host, "g", "n", any_text(), any_text());
}

rungmq_result call_sparkplug(void) {
    uint8_t call = any_byte() % 20;
    uint16_t id = any_byte() % 10;
    variable raw = call == 4 || call == 5 ? any_raw() : (variable){0};
    rungmq_spb_node *node = plant.node;
    rungmq_spb_definition definition;
    rungmq_spb_cursor metrics;
    rungmq_bytes bytes = call == 6 || call == 7 ? any_bytes() : (rungmq_bytes){0};
    switch (call) {
    case 4:
        return rungmq_spb_node_set(node, id, raw.at, raw.size);
    case 5:
        return rungmq_spb_node_command(node, id, plant.now, raw.at, raw.size, NULL, 0);
    case 6:
        if (rungmq_spb_definition_init(&definition, sizeof definition, any_text(), any_byte()) < 0)
            return RUNGMQ_OK;
        definition.unit = any_text();
        definition.capacity = any_number();
        definition.device = id;
        definition.is_writable = true;
        return rungmq_spb_node_add_with(node, &definition, &bytes, &id);
    case 7:
        if (rungmq_spb_payload_read(bytes.data, bytes.len, NULL, &metrics) == RUNGMQ_OK)
            touch_list(&metrics);
        return RUNGMQ_OK;
    case 8:
        return rungmq_spb_node_retune(node, id, any_byte() & 1, NULL, any_number(), any_number());
    case 9:
        return rungmq_spb_node_remove(node, id);
    case 10:
        return rungmq_spb_node_add_device(node, any_text(), &id);
    case 11:
        return rungmq_spb_node_set_online(node, id, any_byte() & 1);
    case 12:
        return rungmq_spb_node_remove_device(node, id);
    case 13:
        return rungmq_spb_node_follow(node, "h", any_number(), id & 1);
    case 14:
        return rungmq_spb_node_finish(node, any_number(), plant.now);
    case 15:
        return rungmq_spb_host_expect(plant.host, any_text(), any_text(), NULL);
    case 16:
        return rungmq_spb_host_request_rebirth(plant.host, id);
    case 17:
        return rungmq_spb_host_forget(plant.host, id);
    case 18:
        return rungmq_spb_host_finish(plant.host, any_number(), plant.now);
    case 19:
        return look_at_host();
    default:
        return call_with_value(call, id);
    }
}
