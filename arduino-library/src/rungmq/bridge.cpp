#include "bridge.h"

namespace rungmq {

static_assert(sizeof(Mapping) == sizeof(rungmq_bridge_mapping), "An array of one is one of both.");

Result BridgeBase::start(void *memory, size_t size, End local, End upstream, Text clientId,
                         const Mapping *mappings, size_t count, rungmq_bridge_config &config) {
    if (bridge_)
        return RUNGMQ_ERROR_NOT_NOW;
    auto prepare = [&](rungmq_config &side, End &end) {
        side.broker.host = end.host.data();
        side.client_id = clientId.data();
        side.seed ^= micros();
        return end.host.size() <= end.transport.longestHost();
    };
    auto make = [&]() -> rungmq_result {
        if (!prepare(config.local, local) || !prepare(config.upstream, upstream))
            return RUNGMQ_ERROR_TOO_LARGE;
        config.mappings = &mappings->c_, config.mapping_count = count;
        config.on_event = dispatch, config.context = this;
        const rungmq_transport links[] = {local.transport.functions(),
                                          upstream.transport.functions()};
        return rungmq_bridge_init(&bridge_, memory, size, &config, links, links + 1, nullptr);
    };
    transports_[0] = &local.transport, transports_[1] = &upstream.transport;
    const Result result = inRam(make, local.host, upstream.host, clientId);
    return result ? connect() : result;
}

void BridgeBase::dispatch(void *context, rungmq_bridge *handle, const rungmq_bridge_event *event) {
    BridgeBase &bridge = *static_cast<BridgeBase *>(context);
    if (event->kind == RUNGMQ_BRIDGE_EVENT_CLIENT &&
        event->as.client.kind == RUNGMQ_EVENT_BEFORE_CONNECT) {
        // The event comes again after the rest, and the sketch hears of it then.
        if (const uint32_t rest = bridge.transports_[event->side]->restMs())
            return void(rungmq_bridge_postpone(handle, event->side, rest));
    }
    if (bridge.eventHandler_)
        bridge.eventHandler_(*event);
}

Result BridgeBase::setCredentials(Side side, Text user, Text password) {
    auto set = [&] {
        return rungmq_bridge_set_credentials(bridge_, uint8_t(side), user.data(), password.data(),
                                             password.size(), nullptr);
    };
    return bridge_ ? inRam(set, user, password) : NotBegun;
}

Result BridgeBase::loop() {
    const int32_t wait = bridge_ ? rungmq_bridge_poll(bridge_, millis()) : NotBegun;
    return wait < 0 ? wait : RUNGMQ_OK;
}

Result BridgeBase::finish(uint32_t timeoutMs) {
    return bridge_ ? rungmq_bridge_finish(bridge_, timeoutMs) : NotBegun;
}

Result BridgeBase::connect() { return bridge_ ? rungmq_bridge_connect(bridge_) : NotBegun; }

Result BridgeBase::end() {
    const Result result = bridge_ ? rungmq_bridge_destroy(bridge_) : NotBegun;
    if (result)
        bridge_ = nullptr;
    return result;
}

bool BridgeBase::isConnected(Side side) const {
    const rungmq_bridge_state now = status();
    return (side == Side::Local ? now.local : now.upstream).connected;
}

rungmq_bridge_state BridgeBase::status() const {
    rungmq_bridge_state now = {};
    rungmq_bridge_status(bridge_, &now, sizeof now);
    return now;
}

} // namespace rungmq
