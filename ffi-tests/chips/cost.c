// Counts the instructions of each call, and prints lines of the form `table|column|row|count`.
// Each count is the mean of ROUNDS calls, a millisecond apart, and each call's effect is checked.

#include "check.h"
#include "puppet.h"
#include "rungmq.h"
#include "stopwatch.h"

enum { ROUNDS = 200, MOST = 200, ROW_BYTES = 48 };

static const char payload[] = "a payload of thirty-two bytes...";
static char topic[] = "plant/line-1/sensors/000";

static const char *heading;
static uint32_t now_ms, messages;
static rungmq_client *client;
static rungmq_device *device;
static rungmq_bindings *bindings;
static rungmq_poller *poller;

static void report(const char *row, uint32_t total) {
    print(heading);
    print(row);
    print_number("|", (int32_t)((total + ROUNDS / 2) / ROUNDS));
    print("\n");
}

static const char *topic_number(unsigned number) {
    for (char *digit = &topic[sizeof topic - 2]; *digit != '/'; digit--, number /= 10)
        *digit = (char)('0' + number % 10);
    return topic;
}

static rungmq_status status(void) {
    rungmq_status status;
    OK(rungmq_client_status(client, &status, sizeof status));
    return status;
}

static int32_t counted_poll(uint32_t *total) {
    return device ? COUNTED(*total, rungmq_device_poll)(device, now_ms)
                  : COUNTED(*total, rungmq_client_poll)(client, now_ms);
}

static int32_t poll(void) { return counted_poll(&(uint32_t){0}); }

static void settle(void) {
    for (int i = 0; i < 100; i++, now_ms++) {
        poll();
        puppet_answer();
    }
    CHECK(poll() > 0 && status().connected && status().pending == 0);
}

static void count_idle_polls(void) {
    uint32_t total = 0;
    for (int i = 0; i < ROUNDS; i++, now_ms++)
        counted_poll(&total);
    report("Poll, idle", total);
}

static void count_message(void *context, rungmq_client *from, const rungmq_event *event) {
    (void)context, (void)from;
    messages += event->kind == RUNGMQ_EVENT_MESSAGE;
}

static void count_receiving(rungmq_qos qos) {
    uint32_t total = messages = 0;
    for (int i = 0; i < ROUNDS; i++, now_ms++) {
        puppet_publish(topic, payload, qos);
        counted_poll(&total);
        puppet_answer();
    }
    EQUAL(messages, ROUNDS);
    report(qos ? "Poll that receives at QoS 1" : "Poll that receives at QoS 0", total);
}

static void count_publishing(rungmq_qos qos) {
    uint32_t publish = 0, send = 0, conclude = 0, published = status().published;
    for (int i = 0; i < ROUNDS; i++, now_ms++) {
        OK(COUNTED(publish, rungmq_client_publish)(client, topic, payload, sizeof payload - 1, qos,
                                                   NULL));
        counted_poll(&send);
        EQUAL(puppet_answer(), 1);
        if (qos)
            counted_poll(&conclude);
        EQUAL(status().published, ++published);
    }
    report(qos ? "Publish at QoS 1" : "Publish at QoS 0", publish);
    report(qos ? "Poll that sends at QoS 1" : "Poll that sends at QoS 0", send);
    if (qos)
        report("Poll that takes the acknowledgement", conclude);
}

static void count_a_client(uint8_t version) {
    static uint8_t memory[RUNGMQ_DEFAULT_CLIENT_SIZE];
    rungmq_config config;
    rungmq_transport transport;
    puppet_transport(&transport, version);
    OK(rungmq_config_init(&config, sizeof config,
                          version == 5 ? rungmq_mqtt5() : rungmq_mqtt311()));
    config.broker.host = "broker";
    config.client_id = "cost";
    config.on_event = count_message;
    OK(rungmq_client_init(&client, memory, sizeof memory, &config, &transport, NULL));
    OK(rungmq_client_subscribe(client, "plant/#", RUNGMQ_QOS_AT_LEAST_ONCE, NULL));
    OK(rungmq_client_connect(client));
    settle();

    heading = version == 5 ? "Client|5.0|" : "Client|3.1.1|";
    count_idle_polls();
    for (rungmq_qos qos = 0; qos <= 1; qos++)
        count_receiving(qos);
    for (rungmq_qos qos = 0; qos <= 1; qos++)
        count_publishing(qos);
}

static void feed_bindings(void *context, rungmq_client *from, const rungmq_event *event) {
    (void)context, (void)from;
    rungmq_bindings_take(bindings, event, now_ms);
}

// The same memory and limits, whatever the number of bindings.
static void make_device(void) {
    static uint8_t for_device[2 * RUNGMQ_DEFAULT_DEVICE_SIZE],
        for_bindings[RUNGMQ_BINDINGS_SIZE(MOST, MOST * ROW_BYTES)],
        for_poller[RUNGMQ_POLLER_SIZE(MOST * ROW_BYTES, 32, MOST)];
    const rungmq_poller_limits outputs = {MOST * ROW_BYTES, 32, MOST, .per_poll = 1};
    rungmq_limits limits;
    rungmq_config config;
    rungmq_transport transport;
    puppet_transport(&transport, 5);
    OK(rungmq_limits_init(&limits, sizeof limits));
    limits.subscriptions = MOST;
    limits.subscription_bytes = MOST * ROW_BYTES;
    OK(rungmq_device_config_init(&config, sizeof config));
    config.limits = &limits;
    config.broker.host = "broker";
    config.client_id = "cost";
    config.on_event = feed_bindings;
    OK(rungmq_device_init(&device, for_device, sizeof for_device, &config, &transport, NULL, NULL));
    OK(rungmq_bindings_init(&bindings, for_bindings, sizeof for_bindings, MOST, MOST * ROW_BYTES,
                            NULL));
    OK(rungmq_poller_init(&poller, for_poller, sizeof for_poller, &outputs, NULL));
    client = rungmq_device_client(device);
    OK(rungmq_device_connect(device));
}

static void count_bindings(unsigned count) {
    uint16_t ids[MOST];
    for (unsigned i = 0; i < count; i++) {
        rungmq_binding binding;
        OK(rungmq_binding_init(&binding, sizeof binding, topic_number(i), RUNGMQ_KIND_I32));
        binding.max_age_ms = 50;
        OK(rungmq_bindings_bind(bindings, client, &binding, &ids[i]));
    }
    settle();

    uint32_t arrive = 0, read = 0;
    for (unsigned i = 0; i < ROUNDS; i++, now_ms++) {
        int32_t value = 0;
        rungmq_binding_state state;
        uint16_t id = ids[i % count];
        puppet_publish(topic_number(i % count), "1234", RUNGMQ_QOS_AT_MOST_ONCE);
        counted_poll(&arrive);
        OK(COUNTED(read, rungmq_bindings_read)(bindings, id, now_ms, &value, sizeof value, &state,
                                               sizeof state));
        CHECK(value == 1234 && state.is_new);
    }
    // The values go stale meanwhile, which must cost nothing either.
    count_idle_polls();
    report("Poll that receives a value", arrive);
    report("Read of one binding", read);
}

// Polls until the poller has no more to do, and says how many messages the broker then got.
static uint32_t drain_poller(uint32_t *total) {
    uint32_t sent = 0;
    for (int32_t wait_ms = 0; wait_ms == 0; poll()) {
        wait_ms = COUNTED(*total, rungmq_poller_poll)(poller, client, now_ms);
        poll();
        sent += puppet_answer();
    }
    return sent;
}

static void count_outputs(unsigned count) {
    uint16_t ids[MOST];
    uint32_t first = 0, idle = 0, set = 0, publish = 0;
    int32_t value = 1000;
    for (unsigned i = 0; i < count; i++) {
        rungmq_output output;
        OK(rungmq_output_init(&output, sizeof output, topic_number(i), RUNGMQ_KIND_I32));
        OK(rungmq_poller_add(poller, &output, &ids[i]));
        OK(rungmq_poller_set(poller, ids[i], &value, sizeof value));
    }
    EQUAL(drain_poller(&first), count);

    for (unsigned i = 0; i < ROUNDS; i++, now_ms++) {
        uint16_t id = ids[i % count];
        EQUAL(drain_poller(&idle), 0);
        value++;
        OK(COUNTED(set, rungmq_poller_set)(poller, id, &value, sizeof value));
        EQUAL(drain_poller(&publish), 1);
    }
    report("Poller's poll, idle", idle);
    report("Set of one output", set);
    report("Poller's polls after one change", publish);
}

void check_behaviours(void) {
    stopwatch_check();
    count_a_client(4);
    count_a_client(5);
    for (unsigned count = 10; count <= MOST; count += MOST - 10) {
        heading = count == MOST ? "Device|200|" : "Device|10|";
        make_device();
        count_bindings(count);
        count_outputs(count);
    }
}
