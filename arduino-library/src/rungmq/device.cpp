#include "device.h"

namespace rungmq {

namespace {

// A sketch's handler travels as the context of one of these.

void onMessage(void *handler, rungmq_device *, const rungmq_notice *notice) {
    // One that was too large has an empty payload, which a handler could take for a zero.
    if (handler && notice->kind == RUNGMQ_NOTICE_MESSAGE)
        reinterpret_cast<DeviceBase::MessageHandler>(handler)(Message(*notice));
}

void onResponse(void *handler, rungmq_device *, const rungmq_notice *notice) {
    if (handler)
        reinterpret_cast<DeviceBase::ResponseHandler>(handler)(Response(*notice));
}

void onConclusion(void *handler, rungmq_device *, const rungmq_notice *notice) {
    if (handler)
        reinterpret_cast<DeviceBase::ConclusionHandler>(handler)(*notice->conclusion);
}

template <typename Handler> void *context(Handler handler) {
    return reinterpret_cast<void *>(handler);
}

} // namespace

Result DeviceBase::note(Result result) {
    // After a refused begin(), that is the cause of every other refusal.
    if (!result && (result.code() != NotBegun || lastRefusal_))
        lastRefusal_ = result;
    return result;
}

Result DeviceBase::start(const Room &room, Transport &transport, Text host, Text clientId,
                         Config &config) {
    if (device_)
        return note(RUNGMQ_ERROR_NOT_NOW);
    auto make = [&]() -> rungmq_result {
        if (host.size() > transport.longestHost())
            return RUNGMQ_ERROR_TOO_LARGE;
        return config.make(device_, room, transport.functions(), host.data(), clientId.data(),
                           dispatch, this, micros());
    };
    const Result result = note(inRam(make, host, clientId));
    transport_ = &transport;
    course_ = result ? Course::OwesConnect : Course::Staying;
    return result;
}

Result DeviceBase::end() {
    const Result result = note(device_ ? rungmq_client_destroy(client()) : NotBegun);
    if (result) {
        for (; parts_; parts_ = parts_->next_)
            parts_->hasJoined_ = false;
        device_ = nullptr;
        will_ = Will::None;
        course_ = Course::Staying;
    }
    return result;
}

Result DeviceBase::loop() {
    if (!device_)
        return note(NotBegun);
    const uint32_t start = micros();
    if (course_ == Course::OwesConnect)
        connect();
    if (course_ == Course::OwesFinish)
        note(tryFinish());
    else if (course_ == Course::Finishing)
        isLeftToAPart(0);
    for (Part *part = parts_; part && course_ == Course::Staying; part = part->next_)
        part->beforePoll();
    const int32_t wait = rungmq_device_poll(device_, millis());
    if (wait < 0)
        return note(wait);
    return rungmq_client_note_poll_time(client(), uint32_t(micros()) - start);
}

void DeviceBase::dispatch(void *context, rungmq_client *client, const rungmq_event *event) {
    DeviceBase &device = *static_cast<DeviceBase *>(context);
    if (event->kind == RUNGMQ_EVENT_FINISHED && device.course_ == Course::Finishing)
        device.course_ = Course::Staying;
    if (event->kind == RUNGMQ_EVENT_BEFORE_CONNECT) {
        // The event comes again after the rest, and the sketch hears of it then.
        if (const uint32_t rest = device.transport_->restMs())
            return void(rungmq_client_postpone(client, rest));
    }
    for (Part *part = device.parts_; part; part = part->next_)
        part->take(*event);
    if (device.eventHandler_)
        device.eventHandler_(*event);
}

Result DeviceBase::connect() {
    course_ = Course::Staying;
    return note(device_ ? rungmq_device_connect(device_) : NotBegun);
}

Result DeviceBase::finish(uint32_t timeoutMs) {
    if (!device_)
        return note(NotBegun);
    if (course_ == Course::OwesConnect)
        connect();
    // Asking again does not put the deadline off.
    if (course_ != Course::Staying)
        return Result();
    finishFrom_ = millis(), finishMs_ = timeoutMs;
    return note(tryFinish());
}

// The queue is full just when the broker is away, and the sketch must get to sleep then too.
rungmq_result DeviceBase::tryFinish() {
    const uint32_t spent = uint32_t(millis()) - finishFrom_;
    const uint32_t left = spent < finishMs_ ? finishMs_ - spent : 0;
    rungmq_result result = RUNGMQ_OK;
    for (Part *part = parts_; part && result == RUNGMQ_OK; part = part->next_)
        result = part->flush();
    const bool mayWait = result == RUNGMQ_ERROR_QUEUE_FULL && left > 0;
    const bool isOurs = !mayWait && !isLeftToAPart(left);
    if (isOurs && result == RUNGMQ_OK)
        result = rungmq_device_finish(device_, left);
    const bool isFull = result == RUNGMQ_ERROR_QUEUE_FULL;
    course_ = isFull && left > 0 ? Course::OwesFinish : Course::Finishing;
    // With messages left over, the broker publishes the Will in place of the offline status.
    if (isOurs && result != RUNGMQ_OK && course_ == Course::Finishing)
        rungmq_client_finish(client(), left);
    return isFull ? RUNGMQ_OK : result;
}

bool DeviceBase::isLeftToAPart(uint32_t timeoutMs) {
    Part *part = parts_;
    while (part && !part->leave(timeoutMs))
        part = part->next_;
    return part != nullptr;
}

Result DeviceBase::setCredentials(Text user, Text password) {
    auto call = [&] {
        return rungmq_client_set_credentials(client(), user.data(), password.data(),
                                             password.size(), nullptr);
    };
    return run(call, user, password);
}

Result DeviceBase::noteWill(Will will, Result result) {
    if (result)
        will_ = will;
    return note(result);
}

Result DeviceBase::setStatusTopic(Text topic, Text online, Text offline) {
    auto call = [&] {
        return rungmq_device_set_status_topic(device_, topic.data(), online.data(), offline.data());
    };
    return noteWill(Will::OfTheStatus, mayHave(Will::OfTheStatus)
                                           ? run(call, topic, online, offline)
                                           : RUNGMQ_ERROR_NOT_NOW);
}

Result DeviceBase::setWill(Text topic, Payload payload, Flags flags) {
    auto call = [&] {
        const rungmq_will will = {
            topic.data(), payload.data(), payload.size(), {nullptr, 0}, uint32_t(flags)};
        return rungmq_client_set_will(client(), &will);
    };
    return noteWill(Will::OfTheSketch,
                    mayHave(Will::OfTheSketch) ? send(payload, call, topic) : RUNGMQ_ERROR_NOT_NOW);
}

Result DeviceBase::publish(Text topic, Payload payload, Flags flags) {
    auto call = [&] {
        return rungmq_client_publish(client(), topic.data(), payload.data(), payload.size(),
                                     uint32_t(flags), nullptr);
    };
    return send(payload, call, topic);
}

Result DeviceBase::publishAndConfirm(Text topic, Payload payload, Flags flags,
                                     ConclusionHandler handler) {
    auto call = [&] {
        return rungmq_device_publish_and_confirm(device_, topic.data(), payload.data(),
                                                 payload.size(), uint32_t(flags), onConclusion,
                                                 context(handler), nullptr);
    };
    return send(payload, call, topic);
}

Result DeviceBase::on(Text filter, MessageHandler handler, Flags flags) {
    auto call = [&] {
        return rungmq_device_on(device_, filter.data(), uint32_t(flags), onMessage,
                                context(handler));
    };
    return run(call, filter);
}

Result DeviceBase::unsubscribe(Text filter) {
    return run([&] { return rungmq_device_off(device_, filter.data()); }, filter);
}

bool DeviceBase::isFresh(Text filter, uint32_t maxAgeMs) const {
    auto call = [&] { return rungmq_device_is_fresh(device_, filter.data(), maxAgeMs); };
    return inRam(call, filter) == 1;
}

Result DeviceBase::setResponseTopic(Text topic) {
    return run([&] { return rungmq_device_set_response_topic(device_, topic.data()); }, topic);
}

Result DeviceBase::request(Text topic, Payload payload, uint32_t timeoutMs, ResponseHandler handler,
                           Flags flags) {
    auto call = [&] {
        return rungmq_device_request(device_, topic.data(), payload.data(), payload.size(),
                                     uint32_t(flags), timeoutMs, onResponse, context(handler),
                                     nullptr);
    };
    return send(payload, call, topic);
}

Result DeviceBase::respond(const Message &request, Payload payload) {
    auto call = [&] {
        return rungmq_device_respond(device_, request.notice().message, payload.data(),
                                     payload.size(), nullptr);
    };
    return send(payload, call);
}

rungmq_status DeviceBase::status() const {
    rungmq_status status = {};
    rungmq_client_status(client(), &status, sizeof status);
    return status;
}

bool DeviceBase::isIdle() const {
    return course_ != Course::OwesConnect && status().state == RUNGMQ_STATE_IDLE;
}

bool DeviceBase::isSafeToSleep() const {
    for (const Part *part = parts_; part; part = part->next_) {
        if (!part->isSafeToSleep())
            return false;
    }
    return isIdle() && status().safe_to_sleep;
}

bool DeviceBase::nextUnconfirmed(uint16_t &cursor, rungmq_unconfirmed &message) const {
    return rungmq_client_next_unconfirmed(client(), &cursor, &message, sizeof message) > 0;
}

} // namespace rungmq
