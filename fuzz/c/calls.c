// Any one call, with any arguments that keep the header's contract.
#include <assert.h>
#include <string.h>

#include "arguments.h"
#include "plant.h"

static rungmq_result publish(void) {
    rungmq_publication message;
    rungmq_publication_init(&message, sizeof message);
    uint8_t choices = any_byte();
    rungmq_bytes payload = any_bytes();
    rungmq_ticket ticket, *wanted = choices & 1 ? NULL : &ticket;
    message.flags = any_flags();
    rungmq_result result;
    if (choices & 2) {
        message.topic = any_text();
        message.topic_len = message.topic ? strlen(message.topic) : 0;
        message.payload = payload.data;
        message.payload_len = payload.len;
        message.stream_len = choices & 4 ? any_number() : 0;
        message.properties = any_properties();
        result = rungmq_client_publish_with(plant.client, &message, wanted);
    } else if (choices & 4) {
        result = rungmq_client_publish_to(plant.client, any_number(), payload.data, payload.len,
                                          message.flags, wanted);
    } else {
        result = rungmq_client_publish(plant.client, any_text(), payload.data, payload.len,
                                       message.flags, wanted);
    }
    if (result == RUNGMQ_OK && wanted)
        expect_conclusion(ticket);
    return result;
}

static rungmq_result look_at_client(void) {
    rungmq_unconfirmed left;
    uint16_t cursor = 0;
    while (rungmq_client_next_unconfirmed(plant.client, &cursor, &left, sizeof left) > 0) {
        touch(left.publication.topic, left.publication.topic_len);
        touch(left.publication.payload, left.publication.payload_len);
        touch_properties(left.publication.properties);
    }
    rungmq_subscription subscription;
    if (!rungmq_client_subscription(plant.client, any_number(), &subscription, sizeof subscription))
        touch(subscription.filter, subscription.filter_len);
    rungmq_topic_state topic;
    if (rungmq_client_topic(plant.client, any_number(), &topic, sizeof topic) == RUNGMQ_OK)
        touch(topic.value, topic.value_len);
    const char *reason = rungmq_client_reason_text(plant.client);
    touch(reason, strlen(reason));
    uint8_t size = any_byte();
    return rungmq_client_capabilities(plant.client, scratch(size), size);
}

static rungmq_result call_client(rungmq_client *client) {
    uint8_t call = any_byte() % 18;
    rungmq_bytes bytes = call < 2 ? any_bytes() : (rungmq_bytes){0};
    rungmq_bytes list = call >= 1 && call < 5 ? any_properties() : bytes;
    uint16_t id;
    switch (call) {
    case 0:
        return any_byte() & 1
                   ? rungmq_client_authenticate(client, bytes.data, bytes.len)
                   : rungmq_client_set_credentials(client, any_text(), bytes.data, bytes.len, NULL);
    case 1:
        return rungmq_client_set_will(
            client, &(rungmq_will){any_text(), bytes.data, bytes.len, list, any_flags()});
    case 2:
        return rungmq_client_set_farewell(client, any_byte(), &list);
    case 3:
        return rungmq_client_subscribe_with(client, any_text(), any_flags(), &list, &id);
    case 4:
        return rungmq_client_unsubscribe(client, any_text(), &list, NULL);
    case 5:
        return rungmq_client_subscribe(client, any_text(), any_flags(), NULL);
    case 6:
        return rungmq_client_resubscribe(client, any_number());
    case 7:
        return rungmq_client_register(client, any_text(), any_number(), &id);
    case 8:
        return rungmq_client_unregister(client, any_number());
    case 9:
        return rungmq_client_cancel(client, any_ticket());
    case 10:
        return rungmq_client_cancel_all(client);
    case 11:
        return rungmq_client_finish(client, any_number());
    case 12:
        return rungmq_client_disconnect(client);
    case 13:
        return rungmq_client_reconnect(client);
    case 14:
        return rungmq_client_postpone(client, any_number());
    case 15:
        return look_at_client();
    default:
        return rungmq_client_connect(client);
    }
}

static rungmq_result call_device(rungmq_device *device) {
    uint8_t call = any_byte() % 10;
    rungmq_bytes bytes = call < 2 ? any_bytes() : (rungmq_bytes){0};
    switch (call) {
    case 0:
        return rungmq_device_publish_and_confirm(device, any_text(), bytes.data, bytes.len,
                                                 any_flags(), on_notice, NULL, NULL);
    case 1:
        return rungmq_device_request(device, any_text(), bytes.data, bytes.len, any_flags(),
                                     any_number(), on_notice, NULL, NULL);
    case 2:
        return rungmq_device_on(device, any_text(), any_flags(), on_notice, NULL);
    case 3:
        return rungmq_device_off(device, any_text());
    case 4:
        return rungmq_device_is_fresh(device, any_text(), any_number());
    case 5:
        return rungmq_device_set_status_topic(device, any_text(), any_text(), any_text());
    case 6:
        return rungmq_device_clear_status_topic(device);
    case 7:
        return rungmq_device_set_response_topic(device, any_text());
    case 8:
        return rungmq_device_finish(device, any_number());
    default:
        return rungmq_device_connect(device);
    }
}

// A default that is passed without its size must have the size of its kind.
static const void *if_whole(variable value) {
    return rungmq_value_print(scratch(256), 256, value.kind, value.at, value.size) == RUNGMQ_OK &&
                   value.size
               ? value.at
               : NULL;
}

static rungmq_result call_bindings(rungmq_bindings *bindings) {
    uint8_t call = any_byte() % 3;
    uint16_t id = any_number();
    variable value = any_variable();
    rungmq_binding binding;
    rungmq_binding_state state;
    switch (call) {
    case 0:
        if (rungmq_binding_init(&binding, sizeof binding, any_text(), value.kind) < 0)
            return RUNGMQ_OK;
        binding.path = any_text();
        binding.fallback = if_whole(value);
        binding.text_capacity = any_number();
        binding.max_age_ms = any_number();
        binding.accepts_retained = id & 1;
        return rungmq_bindings_bind(bindings, plant.client, &binding, &id);
    case 1:
        return rungmq_bindings_withdraw(bindings, plant.client, id);
    default:
        return rungmq_bindings_read(bindings, id, plant.now, value.at, value.size, &state,
                                    sizeof state);
    }
}

static rungmq_result call_poller(rungmq_poller *poller) {
    uint8_t call = any_byte() % 8;
    uint16_t id = any_number();
    variable value = any_variable();
    rungmq_output output;
    if (call < 2) {
        if (rungmq_output_init(&output, sizeof output, any_text(), value.kind) < 0)
            return RUNGMQ_OK;
        output.path = any_text();
        output.deadband = id & 1 ? if_whole(value) : NULL;
        output.text_capacity = any_number();
        output.period_ms = any_number();
        output.min_gap_ms = any_number();
    }
    switch (call) {
    case 0:
        return rungmq_poller_add(poller, &output, &id);
    case 1:
        return rungmq_poller_retune(poller, id, &output);
    case 2:
        return rungmq_poller_clear(poller, id);
    case 3:
        return rungmq_poller_remove(poller, id);
    case 4:
        return rungmq_poller_trigger(poller, id);
    case 5:
        return rungmq_poller_flush(poller, plant.client, plant.now);
    default:
        return rungmq_poller_set(poller, id, value.at, value.size);
    }
}

// What is printed reads back the same, and an object ends in NUL after any call.
static rungmq_result convert(void) {
    variable value = any_variable();
    size_t size = 3 + any_byte() % 48;
    char *text = scratch(size), *again = scratch(size);
    if (value.kind != RUNGMQ_KIND_TEXT &&
        rungmq_value_print(text, size, value.kind, value.at, value.size) == RUNGMQ_OK) {
        assert(!rungmq_value_parse(text, strlen(text), NULL, 0, value.kind, value.at, value.size));
        assert(!rungmq_value_print(again, size, value.kind, value.at, value.size));
        assert(!strcmp(text, again));
    }
    strcpy(text, "{}");
    for (int count = 0; count < 2; count++)
        rungmq_json_add(text, size, any_text(), value.kind, value.at, value.size);
    assert(text[strlen(text) - 1] == '}');
    return rungmq_value_parse(text, strlen(text), any_text(), 0, value.kind, value.at, value.size);
}

static rungmq_result call_broker(rungmq_broker *broker) {
    uint8_t call = any_byte() % 10;
    rungmq_bytes bytes = call < 3 ? any_bytes() : (rungmq_bytes){0};
    rungmq_bytes list = call == 0 ? any_properties() : bytes;
    rungmq_broker_session session;
    rungmq_message message;
    switch (call) {
    case 0:
        return rungmq_broker_publish_with(broker, any_text(), bytes.data, bytes.len, any_flags(),
                                          &list);
    case 1:
        return rungmq_broker_answer(
            broker, &plant.last_link,
            &(rungmq_broker_verdict){any_byte(), any_byte(), any_text(), bytes});
    case 2:
        return rungmq_bridge_publish(plant.bridge, any_byte(), any_text(), bytes.data, bytes.len,
                                     any_flags());
    case 3:
        return rungmq_broker_subscribe(broker, any_text(), any_flags());
    case 4:
        return rungmq_broker_unsubscribe(broker, any_text());
    case 5:
        return rungmq_broker_disconnect(broker, &plant.last_link, any_byte());
    case 6:
        return rungmq_broker_end_session(broker, any_byte() & 1 ? "c" : any_text());
    case 7:
        return any_byte() & 1 ? rungmq_bridge_connect(plant.bridge)
                              : rungmq_bridge_finish(plant.bridge, any_number());
    case 8:
        if (rungmq_broker_session_at(broker, any_number(), &session, sizeof session) == RUNGMQ_OK)
            touch(session.who.client_id, session.who.client_id_len);
        return RUNGMQ_OK;
    default:
        if (rungmq_broker_next_message(broker, &message) > 0)
            touch_message(&message);
        return RUNGMQ_OK;
    }
}

static rungmq_result choose_call(void) {
    switch (any_byte() % 16) {
    case 0:
        return publish();
    case 1:
        return call_client(plant.client);
    case 2:
        return call_device(plant.device);
    case 3:
        return call_bindings(plant.bindings);
    case 4:
        return call_poller(plant.poller);
    case 5:
        return convert();
    case 6:
        return call_broker(plant.broker);
    case 7:
        plant.now += any_number() % 70000;
        return RUNGMQ_OK;
    case 12:
    case 13:
        return call_sparkplug();
    case 14:
    case 15:
        return call_spool();
    default:
        scan();
        scan();
        return RUNGMQ_OK;
    }
}

// Every refusal has words of its own.
void any_call(void) {
    size_t kept = scratch_count();
    rungmq_result result = choose_call();
    assert(result >= 0 ||
           strcmp(rungmq_broker_result_text(result), rungmq_broker_result_text(INT32_MIN)));
    free_scratch(kept);
}
