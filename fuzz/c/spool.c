// A spool on a small flash that may fail, with or without a forwarder, and any call on them.
#include <assert.h>
#include <string.h>

#include "arguments.h"
#include "plant.h"

enum { SECTORS = 3, SECTOR_BYTES = 256, WORD_BYTES = 4, ERASED = 0xFF };

static uint8_t flash[SECTORS * SECTOR_BYTES];
static uint8_t failures_to_come;

static int32_t verdict(void) {
    if (!failures_to_come)
        return 0;
    failures_to_come--;
    return -1;
}

static uint8_t *words(uint32_t address, size_t len) {
    assert(address % WORD_BYTES == 0 && len % WORD_BYTES == 0 && address + len <= sizeof flash);
    return flash + address;
}

static int32_t read_flash(void *context, uint32_t address, uint8_t *buffer, size_t len) {
    (void)context;
    memcpy(buffer, words(address, len), len);
    return verdict();
}

static int32_t program_flash(void *context, uint32_t address, const uint8_t *bytes, size_t len) {
    (void)context;
    for (uint8_t *at = words(address, len); len--; *at++ = *bytes++)
        assert(*at == ERASED);
    return verdict();
}

static int32_t erase_flash(void *context, uint32_t address) {
    (void)context;
    assert(address % SECTOR_BYTES == 0);
    memset(words(address, SECTOR_BYTES), ERASED, SECTOR_BYTES);
    return verdict();
}

static int32_t sync_flash(void *context) {
    (void)context;
    return verdict();
}

void make_spool(void) {
    memset(flash, ERASED, sizeof flash);
    failures_to_come = 0;
    rungmq_medium medium;
    rungmq_medium_init(&medium, sizeof medium);
    medium.sectors = SECTORS;
    medium.sector_bytes = SECTOR_BYTES;
    medium.word_bytes = WORD_BYTES;
    medium.read = read_flash;
    medium.program = program_flash;
    medium.erase = erase_flash;
    medium.sync = sync_flash;

    uint8_t choices = any_byte();
    rungmq_spool_config config;
    rungmq_spool_config_init(&config, sizeof config);
    config.frame_bytes = choices & 1 ? 64 : 128;
    config.stage_bytes = config.frame_bytes + any_byte();
    config.drop_oldest = choices & 2;
    size_t size = RUNGMQ_SPOOL_SIZE(config.frame_bytes, config.stage_bytes);
    assert(!rungmq_spool_init(&plant.spool, any_aligned(size), size, &config, &medium, NULL));
    if (choices & 4)
        return;

    rungmq_forwarder_config terms;
    rungmq_forwarder_config_init(&terms, sizeof terms);
    terms.retry_ms = 2000;
    terms.window = 2;
    terms.discard_refused = choices & 8;
    size = RUNGMQ_FORWARDER_SIZE(config.frame_bytes, terms.window);
    assert(!rungmq_forwarder_init(&plant.forwarder, any_aligned(size), size, &terms, plant.spool,
                                  NULL));
}

static rungmq_result forward(rungmq_forwarder *forwarder, rungmq_bytes payload) {
    rungmq_publication message;
    rungmq_publication_init(&message, sizeof message);
    message.topic = any_text();
    message.flags = any_flags();
    if (any_byte() & 1)
        return rungmq_forwarder_publish(forwarder, message.topic, payload.data, payload.len,
                                        message.flags, NULL);
    message.topic_len = message.topic ? strlen(message.topic) : 0;
    message.payload = payload.data;
    message.payload_len = payload.len;
    message.properties = any_properties();
    return rungmq_forwarder_publish_with(forwarder, &message, plant.now, NULL);
}

static rungmq_result look(rungmq_spool *spool, rungmq_forwarder *forwarder) {
    rungmq_spool_state state;
    if (rungmq_spool_status(spool, &state, sizeof state) == RUNGMQ_OK)
        assert(state.oldest <= state.next && state.stored <= state.next);
    rungmq_forwarder_failure failure;
    if (rungmq_forwarder_undelivered(forwarder, &failure, sizeof failure) > 0) {
        touch(failure.publication.topic, failure.publication.topic_len);
        touch(failure.publication.payload, failure.publication.payload_len);
        touch_properties(failure.publication.properties);
    }
    uint8_t size = any_byte();
    return rungmq_forwarder_status(forwarder, scratch(size), size);
}

rungmq_result call_spool(void) {
    uint8_t call = any_byte() % 12;
    rungmq_bytes bytes = call < 3 ? any_bytes() : (rungmq_bytes){0};
    switch (call) {
    case 0:
    case 1:
        return forward(plant.forwarder, bytes);
    case 2:
        return rungmq_spool_push(plant.spool, bytes.data, bytes.len, NULL);
    case 3:
        if (rungmq_spool_next(plant.spool, &bytes, NULL) > 0)
            touch(bytes.data, bytes.len);
        return RUNGMQ_OK;
    case 4:
        return rungmq_spool_release(plant.spool, any_number());
    case 5:
        return rungmq_spool_rewind(plant.spool);
    case 6:
        return rungmq_spool_flush(plant.spool);
    case 7:
        return rungmq_spool_wipe(plant.spool);
    case 8:
        return rungmq_forwarder_set_time(plant.forwarder, any_number(), plant.now);
    case 9:
        failures_to_come = any_byte() % 4;
        return RUNGMQ_OK;
    case 10:
        return look(plant.spool, plant.forwarder);
    default:
        return rungmq_spool_open(plant.spool, plant.now);
    }
}
