#include "upload.h"

#include "config.h"

namespace rungmq {

rungmq_result Upload::reset() {
    ticket_ = 0;
    return RUNGMQ_OK;
}

Result Upload::start(Text topic, uint32_t size, Source source, Flags flags) {
    const Result joined = join();
    if (!joined)
        return joined;
    if (isBusy() || !source)
        return note(source ? RUNGMQ_ERROR_NOT_NOW : RUNGMQ_ERROR_BAD_POINTER);
    auto publish = [&] {
        rungmq_publication publication;
        rungmq_publication_init(&publication, sizeof publication);
        publication.topic = topic.data();
        publication.flags = uint32_t(flags);
        publication.stream_len = size;
        return rungmq_client_publish_with(client(), &publication, &ticket_);
    };
    const Result result = note(inRam(publish, topic));
    if (result)
        source_ = source, hasSucceeded_ = false;
    return result;
}

Result Upload::cancel() {
    return note(isBusy() ? rungmq_client_cancel(client(), ticket_) : RUNGMQ_ERROR_NOT_NOW);
}

void Upload::take(const rungmq_event &event) {
    if (event.kind == RUNGMQ_EVENT_PAYLOAD_WANTED && event.as.wanted.ticket == ticket_) {
        supply(event.as.wanted);
    } else if (event.kind == RUNGMQ_EVENT_CONCLUDED && event.as.conclusion.ticket == ticket_) {
        ticket_ = 0;
        outcome_ = event.as.conclusion.outcome;
        hasSucceeded_ = event.as.conclusion.succeeded;
    }
}

void Upload::supply(const rungmq_wanted &wanted) {
    uint8_t piece[megaOr(64, 512)];
    const size_t room = wanted.len < sizeof piece ? wanted.len : sizeof piece;
    const size_t count = source_(wanted.offset, piece, room);
    // A source that passes on the -1 of a failed read has given nothing that can be trusted.
    if (count > room)
        cancel();
    else if (count > 0)
        note(rungmq_client_supply(client(), piece, count));
}

} // namespace rungmq
