// The orders, through the OpenPLC blocks and v4's glue. Most wire a pin for the next scan.

#include "glue.h"
#include "orders.h"

#include <deque>

using namespace strucpp;

static MQTT_CLIENT client;
static MQTT_PUB_BUFFER sender;
static std::deque<MQTT_PUBLISH> publishers;
static std::deque<MQTT_MESSAGE> receivers;
static std::deque<MQTT_SUB_REAL> inputs;
static std::deque<MQTT_PUB_REAL> outputs;
static std::deque<MQTT_JSON_REAL> members;
static std::deque<SPB_NODE> nodes;
static std::deque<SPB_METRIC_REAL> metrics;
static size_t heard;

static void wire(IEC_STRING &pin, const std::string &text) { pin.set({text.data(), text.size()}); }

template <typename Block> static Block &enabled(std::deque<Block> &blocks) {
    blocks.emplace_back().ENABLE.set(true);
    return blocks.back();
}

template <typename Block> static void call(Block &block) {
    block();
    if (block.ERROR.get())
        require(false, ("ERROR_ID " + std::to_string(block.ERROR_ID.get())).c_str());
}

template <typename... Blocks> static void callAll(Blocks &...banks) {
    const auto callEach = [](auto &bank) {
        for (auto &block : bank)
            call(block);
    };
    (callEach(banks), ...);
}

static void scan() {
    count([] {
        call(client);
        callAll(publishers, receivers, inputs, outputs, nodes, metrics);
        if (!members.empty())
            call(sender);
    });
    for (MQTT_MESSAGE &block : receivers)
        heard += block.NEW_MESSAGE.get() ? block.LENGTH.get() : 0;
    for (MQTT_PUBLISH &block : publishers)
        block.EXECUTE.set(false);
    sender.EXECUTE.set(false);
}

// By a block that is at rest, or else by a new one.
static void publish(const Order &order) {
    auto block = publishers.begin();
    while (block != publishers.end() && (block->EXECUTE.get() || block->BUSY.get()))
        ++block;
    MQTT_PUBLISH &it = block == publishers.end() ? publishers.emplace_back() : *block;
    wire(it.TOPIC, order.text(1)), wire(it.PAYLOAD, order.text(2)), it.EXECUTE.set(true);
}

static void publishJson(const Order &order) {
    for (size_t key = 3 + members.size(); key < order.words.size(); key++)
        wire(enabled(members).KEY, order.text(key));
    members.front().CLEAR.set(true);
    for (MQTT_JSON_REAL &member : members)
        member.VALUE.set(order.number(2));
    count([] { callAll(members); });
    wire(sender.TOPIC, order.text(1)), sender.EXECUTE.set(true);
}

bool obey(const Order &order) {
    if (order.is("connect")) {
        client.ENABLE.set(true), client.PORT.set(order.number(1));
        wire(client.HOST, "127.0.0.1"), wire(client.PROFILE, order.text(4));
    } else if (order.is("scan")) {
        scan(), answer(heard);
    } else if (order.is("subscribe")) {
        wire(enabled(receivers).FILTER, order.text(1));
    } else if (order.is("publish")) {
        publish(order);
    } else if (order.is("json")) {
        publishJson(order);
    } else if (order.is("bind")) {
        wire(enabled(inputs).TOPIC, order.text(1)), wire(inputs.back().JSON_KEY, order.text(2));
    } else if (order.is("read")) {
        answer(inputs.at(order.number(1)).VALUE.get());
    } else if (order.is("output")) {
        wire(outputs.emplace_back().TOPIC, order.text(1));
    } else if (order.is("set")) {
        MQTT_PUB_REAL &output = outputs.at(order.number(1));
        output.ENABLE.set(true), output.VALUE.set(order.number(2));
    } else if (order.is("node")) {
        wire(enabled(nodes).GROUP, "plant"), wire(nodes.back().NODE, "plc");
        for (size_t name = 1; name < order.words.size(); name++)
            wire(enabled(metrics).NAME, order.text(name));
    } else if (order.is("sample")) {
        metrics.at(order.number(1)).VALUE.set(order.number(2));
    } else {
        return false;
    }
    return true;
}
