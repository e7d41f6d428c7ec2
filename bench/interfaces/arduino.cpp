// The orders, through the Arduino library's classes. Its network is the C interface's TCP.

#include "orders.h"
#include "ram.h"

#include <RungMQBroker.h>
#include <RungMQSparkplug.h>
#include <deque>

using namespace rungmq;

class Socket : public Transport {
  public:
    Socket() { require(rungmq_tcp_new_without_lookup(&tcp_, &c_) == RUNGMQ_OK, "no socket"); }

    int32_t open(const char *host, uint16_t port) override {
        return c_.open(c_.context, host, port);
    }
    int32_t pollOpen() override { return c_.poll_open(c_.context); }
    ptrdiff_t receive(uint8_t *to, size_t size) override { return c_.read(c_.context, to, size); }
    ptrdiff_t transmit(const uint8_t *from, size_t size) override {
        return c_.write(c_.context, from, size);
    }
    int32_t pollShutdown() override { return c_.poll_shutdown(c_.context); }
    void close() override { c_.close(c_.context); }

  private:
    rungmq_tcp *tcp_;
    rungmq_transport c_;
};

constexpr uint32_t Most = 1024, Clients = 32;

class Port : public Listener {
  public:
    void listen(uint16_t port) {
        rungmq_broker_limits limits;
        rungmq_broker_limits_init(&limits, sizeof limits);
        limits.clients = Clients;
        require(!rungmq_tcp_listener_new(&tcp_, &c_, nullptr, port, &limits, nullptr, 0),
                "no port");
    }

    int32_t accept() override { return c_.accept(c_.context); }
    size_t peerName(uint32_t link, char *name, size_t size) override {
        return c_.peer_name(c_.context, link, name, size);
    }
    ptrdiff_t receive(uint32_t link, uint8_t *to, size_t size) override {
        return c_.read(c_.context, link, to, size);
    }
    ptrdiff_t transmit(uint32_t link, const uint8_t *from, size_t size) override {
        return c_.write(c_.context, link, from, size);
    }
    void close(uint32_t link) override { c_.close(c_.context, link); }

  private:
    rungmq_tcp_listener *tcp_;
    rungmq_listener c_;
};

static Socket local, upstream;
static Port port;
static Device<4096, Most, Most, 128 * Most> device;
static Bindings<Most> bindings(device);
static Poller<Most> poller(device);
static SparkplugNode<Most> node(device);
static Ram ram;
static BlockDeviceMedium<Ram> medium(ram);
static Spool<> spool;
// The window that Rust and C have by default.
static Forwarder<8> outbox(device, spool);
static Bridge<4096, 16, 64> bridge;
static Broker<Clients, 512, Most> broker;
static std::deque<Input<float>> inputs;
static std::deque<Output<float>> outputs;
static std::deque<Metric<float>> metrics;
static void (*loop)();
static size_t heard;

static void ok(Result result) { require(bool(result), "a call was refused"); }

// A sketch has a fixed number of mappings.
template <size_t Count> static void startBridge(const Order &order) {
    std::vector<Mapping> mappings;
    for (size_t i = 0; i < Count; i++)
        mappings.emplace_back(order.text(3 + i), Direction::Out, Retained::Keep);
    ok(bridge.begin(
        local, "127.0.0.1", upstream, "127.0.0.1", "site",
        *reinterpret_cast<Mapping(*)[Count]>(mappings.data()),
        BridgeConfig().port(Side::Local, order.number(1)).port(Side::Upstream, order.number(2))));
}

static void publishJson(const Order &order) {
    const float value = order.number(2);
    count([&] {
        Json<4096> json;
        for (size_t key = 3; key < order.words.size(); key++)
            json.add(order.text(key), value);
        ok(device.publish(order.text(1), json, Qos1));
    });
}

static void hear(const Message &message) { heard += message.size(); }

bool obey(const Order &order) {
    if (order.is("connect")) {
        ok(device.begin(upstream, "127.0.0.1", "load", Config().port(order.number(1))));
        loop = [] { device.loop(); };
    } else if (order.is("scan")) {
        count([] { loop(); });
        answer(heard);
    } else if (order.is("subscribe")) {
        count([&] { ok(device.on(order.text(1), hear)); });
    } else if (order.is("publish")) {
        count([&] { ok(device.publish(order.text(1), order.text(2), Qos1)); });
    } else if (order.is("json")) {
        publishJson(order);
    } else if (order.is("bind")) {
        Input<float> &input = inputs.emplace_back();
        count([&] { ok(bindings.add(input.from(order.text(1)).at(order.text(2)))); });
    } else if (order.is("read")) {
        Input<float> &input = inputs.at(order.number(1));
        float value = 0;
        count([&] { input.read(value); });
        answer(value);
    } else if (order.is("output")) {
        Output<float> &output = outputs.emplace_back();
        count([&] { ok(poller.add(output.to(order.text(1)).at(order.text(2)))); });
    } else if (order.is("set")) {
        Output<float> &output = outputs.at(order.number(1));
        const float value = order.number(2);
        count([&] { ok(output.set(value)); });
    } else if (order.is("node")) {
        ok(node.begin("plant", "plc")), ok(node.setTime(UtcMs));
        for (size_t name = 1; name < order.words.size(); name++)
            ok(node.add(metrics.emplace_back().named(order.text(name))));
    } else if (order.is("sample")) {
        Metric<float> &metric = metrics.at(order.number(1));
        const float value = order.number(2);
        count([&] { ok(metric.set(value)); });
    } else if (order.is("spool")) {
        ok(spool.begin(medium)), ok(outbox.perSecond(0).begin());
        loop = [] { device.loop(), spool.service(); };
    } else if (order.is("store")) {
        count([&] { ok(outbox.publish(order.text(1), order.text(2))), spool.service(); });
    } else if (order.is("bridge")) {
        order.words.size() == 3 + 6 ? startBridge<6>(order) : startBridge<60>(order);
        loop = [] { bridge.loop(); };
    } else if (order.is("serve")) {
        port.listen(order.number(1));
        require(bool(broker.begin(port, BrokerConfig().allowAnonymous())), "no broker");
        loop = [] { broker.loop(); };
    } else {
        return false;
    }
    return true;
}
