// The spool, its media and its forwarder. For the rest of their behaviour, see tests/spool.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "misuse.h"
#include "peer.h"

enum { SECTORS = 4, SECTOR_BYTES = 1024 };

static uint8_t flash[SECTORS * SECTOR_BYTES];
static rungmq_spool_config config;
static rungmq_medium medium;
static rungmq_spool *spool;
static rungmq_forwarder *forwarder;
static void *spool_block, *forwarder_block;

// Every other call finds the flash busy.
static bool is_busy(void *context) {
    static unsigned calls;
    CHECK(context == flash);
    REFUSED(rungmq_spool_flush(spool), NESTED);
    return ++calls % 2;
}

static int32_t read_flash(void *context, uint32_t address, uint8_t *buffer, size_t len) {
    return is_busy(context) ? RUNGMQ_MEDIUM_BUSY : (memcpy(buffer, flash + address, len), 0);
}

static int32_t program_flash(void *context, uint32_t address, const uint8_t *bytes, size_t len) {
    CHECK(address % 8 == 0 && len % 8 == 0 && (uintptr_t)bytes % 4 == 0 && flash[address] == 0xFF);
    return is_busy(context) ? RUNGMQ_MEDIUM_BUSY : (memcpy(flash + address, bytes, len), 0);
}

static int32_t erase_flash(void *context, uint32_t address) {
    return is_busy(context) ? RUNGMQ_MEDIUM_BUSY : (memset(flash + address, 0xFF, SECTOR_BYTES), 0);
}

static int32_t fail(void *context) { return context ? 0x105 : 0; }

// Makes the spool in a heap block of just the size that a refusal asks for.
static void reset(void) {
    size_t needed;
    free(spool_block);
    REFUSED(rungmq_spool_init(&spool, odd, 1, &config, &medium, &needed), MEMORY_TOO_SMALL);
    CHECK(spool == NULL && needed <= RUNGMQ_SPOOL_SIZE(config.frame_bytes, config.stage_bytes));
    OK(rungmq_spool_init(&spool, spool_block = malloc(needed), needed, &config, &medium, NULL));
}

static rungmq_spool_state status(void) {
    rungmq_spool_state state;
    OK(rungmq_spool_status(spool, &state, sizeof state));
    return state;
}

static void service(void) {
    if (rungmq_spool_service(spool, 0) > 0)
        nanosleep(&(struct timespec){0, 100000}, NULL);
}

static void store(void) {
    OK(rungmq_spool_flush(spool));
    while (status().stored < status().next)
        service();
}

static void the_next_is(const char *text, rungmq_serial expected) {
    rungmq_bytes record;
    rungmq_serial serial;
    while (rungmq_spool_next(spool, &record, &serial) == 0)
        service();
    HOLDS(record.data, record.len, text);
    EQUAL(serial, expected);
}

static void a_spool_checks_its_arguments(void) {
    static uint8_t memory[RUNGMQ_SPOOL_SIZE(512, 1024)];
    FILLS_ONLY_A_SOUND(rungmq_spool_config, rungmq_spool_config_init(out, size));
    FILLS_ONLY_A_SOUND(rungmq_medium, rungmq_medium_init(out, size));
    OK(rungmq_spool_config_init(&config, sizeof config));
    OK(rungmq_medium_init(&medium, sizeof medium));
    medium.sectors = SECTORS, medium.sector_bytes = SECTOR_BYTES, medium.word_bytes = 8;
    medium.context = flash, medium.read = read_flash, medium.program = program_flash;
    REFUSED(rungmq_spool_init(&spool, memory, sizeof memory, &config, &medium, NULL), BAD_POINTER);
    medium.erase = erase_flash;
    REFUSED(rungmq_spool_init(&spool, memory, sizeof memory, NULL, &medium, NULL), BAD_POINTER);
    REFUSED(rungmq_spool_init(&spool, memory, sizeof memory, &config, odd, NULL), BAD_POINTER);
    REFUSED(rungmq_spool_init(NULL, memory, sizeof memory, &config, &medium, NULL), BAD_POINTER);
    config.stage_bytes = 511;
    REFUSED(rungmq_spool_init(&spool, memory, sizeof memory, &config, &medium, NULL),
            INVALID_ARGUMENT);
    config.stage_bytes = 1024;
    reset();
    FILLS_ONLY_A_SOUND(rungmq_spool_state, rungmq_spool_status(spool, out, size));
    REFUSED(rungmq_spool_push(spool, NULL, 1, NULL), BAD_POINTER);
    REFUSED(rungmq_spool_push(spool, "a", NEGATIVE, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_spool_push(spool, "a", 1, odd), BAD_POINTER);
    REFUSED(rungmq_spool_next(spool, NULL, NULL), BAD_POINTER);
    for (int fault = 0; fault <= UINT8_MAX; fault++)
        EQUAL(!strstr(rungmq_spool_fault_text(fault), "no meaning"),
              fault <= RUNGMQ_SPOOL_FAULT_BAD_GEOMETRY);
}

static void no_part_is_taken_from(void *bad, rungmq_client *client, rungmq_result error) {
    rungmq_bytes record;
    rungmq_event event = {0};
    rungmq_spool_state state;
    rungmq_forwarder_state counts;
    rungmq_forwarder_failure failure;
    const rungmq_result results[] = {
        rungmq_spool_service(bad, 0),
        rungmq_spool_open(bad, 0),
        rungmq_spool_flush(bad),
        rungmq_spool_wipe(bad),
        rungmq_spool_status(bad, &state, sizeof state),
        rungmq_spool_push(bad, "a", 1, NULL),
        rungmq_spool_next(bad, &record, NULL),
        rungmq_spool_rewind(bad),
        rungmq_spool_release(bad, 1),
        rungmq_forwarder_publish(bad, "a", "1", 1, 1, NULL),
        rungmq_forwarder_take(bad, client, &event),
        rungmq_forwarder_poll(bad, client, 0),
        rungmq_forwarder_set_time(bad, 1, 0),
        rungmq_forwarder_undelivered(bad, &failure, sizeof failure),
        rungmq_forwarder_status(bad, &counts, sizeof counts),
    };
    for (size_t index = 0; index < sizeof results / sizeof *results; index++)
        EQUAL(results[index], error);
}

static void foreign_bytes_stay_until_a_wipe(void) {
    memset(flash, 'x', sizeof flash);
    EQUAL(rungmq_spool_open(spool, 0), RUNGMQ_SPOOL_FAULT_FOREIGN);
    REFUSED(rungmq_spool_push(spool, "a", 1, NULL), NOT_NOW);
    EQUAL(flash[0], 'x');
    OK(rungmq_spool_wipe(spool));
    OK(rungmq_spool_open(spool, 0));
}

static void records_outlive_a_reset(void) {
    rungmq_serial serial;
    OK(rungmq_spool_push(spool, "one", 3, NULL));
    OK(rungmq_spool_push(spool, "two", 3, NULL));
    OK(rungmq_spool_release(spool, 1));
    OK(rungmq_spool_push(spool, "three", 5, &serial));
    EQUAL(serial, 2);
    store();
    reset();
    the_next_is("two", 1);
    the_next_is("three", 2);
    OK(rungmq_spool_rewind(spool));
    the_next_is("two", 1);
}

static void a_failing_function_is_a_fault(void) {
    medium.sync = fail;
    reset();
    OK(rungmq_spool_wipe(spool));
    EQUAL(rungmq_spool_open(spool, 0), RUNGMQ_SPOOL_FAULT_MEDIUM_FAILED);
    medium.sync = NULL;
    reset();
    OK(rungmq_spool_open(spool, 0));
}

static void take(struct rig *rig, const rungmq_event *event) {
    EQUAL(rungmq_forwarder_take(forwarder, rig->client, event),
          event->kind == RUNGMQ_EVENT_CONCLUDED);
}

static rungmq_forwarder_state counts(void) {
    rungmq_forwarder_state state;
    OK(rungmq_forwarder_status(forwarder, &state, sizeof state));
    return state;
}

static void make_forwarder(void) {
    size_t needed;
    rungmq_forwarder_config pace;
    FILLS_ONLY_A_SOUND(rungmq_forwarder_config, rungmq_forwarder_config_init(out, size));
    OK(rungmq_forwarder_config_init(&pace, sizeof pace));
    pace.window = 1, pace.discard_refused = true;
    REFUSED(rungmq_forwarder_init(&forwarder, odd, 1, &pace, NULL, NULL), BAD_POINTER);
    REFUSED(rungmq_forwarder_init(&forwarder, odd, 1, &pace, spool, &needed), MEMORY_TOO_SMALL);
    CHECK(needed <= RUNGMQ_FORWARDER_SIZE(config.frame_bytes, 1));
    free(forwarder_block);
    OK(rungmq_forwarder_init(&forwarder, forwarder_block = malloc(needed), needed, &pace, spool,
                             NULL));
    FILLS_ONLY_A_SOUND(rungmq_forwarder_state, rungmq_forwarder_status(forwarder, out, size));
    FILLS_ONLY_A_SOUND(rungmq_forwarder_failure,
                       rungmq_forwarder_undelivered(forwarder, out, size));
}

// Answers the next message, whose topic has one letter, and returns it.
static struct packet answer(struct rig *rig, uint8_t first, uint8_t reason_code) {
    UNTIL(rig, (service(), rungmq_forwarder_poll(forwarder, rig->client, rig->now_ms),
                counts().in_flight == 1));
    const struct packet packet = peer_hears(rig, first);
    PEER_SAYS(rig, PUBACK, packet.body[3], packet.body[4], reason_code);
    AWAIT(rig, CONCLUDED);
    return packet;
}

static void a_forwarder_sends_what_was_stored_before_a_reset(struct rig *rig) {
    rungmq_publication message;
    OK(rungmq_publication_init(&message, sizeof message));
    message.topic = "b", message.flags = 1 | RUNGMQ_RETAIN;
    message.properties = (rungmq_bytes){(const uint8_t[]){0x02, 0, 0, 0, 100}, 5};
    make_forwarder();
    OK(rungmq_forwarder_set_time(forwarder, 1000, rig->now_ms));
    OK(rungmq_forwarder_publish(forwarder, "a", "first", 5, 1, NULL));
    OK(rungmq_forwarder_publish_with(forwarder, &message, rig->now_ms, NULL));
    message.properties.len = 4;
    REFUSED(rungmq_forwarder_publish_with(forwarder, &message, 0, NULL), INVALID_PROPERTY);
    REFUSED(rungmq_forwarder_publish_with(forwarder, NULL, 0, NULL), BAD_POINTER);
    REFUSED(rungmq_forwarder_publish(forwarder, "a/#", "", 0, 1, NULL), INVALID_TOPIC);
    REFUSED(rungmq_forwarder_publish(forwarder, "a", "", 0, 3, NULL), INVALID_ARGUMENT);
    REFUSED(rungmq_forwarder_take(forwarder, rig->client, NULL), BAD_POINTER);
    store();

    reset();
    make_forwarder();
    OK(rungmq_forwarder_set_time(forwarder, 1040, rig->now_ms));
    rig->hook = take;
    CHECK(packet_has(answer(rig, PUBLISH_QOS_1, 0), "first"));
    EQUAL(answer(rig, PUBLISH_QOS_1 | 1, 0x87).body[10], 60);

    rungmq_forwarder_failure failure;
    UNTIL(rig, (service(), rungmq_forwarder_poll(forwarder, rig->client, rig->now_ms),
                rungmq_forwarder_undelivered(forwarder, &failure, sizeof failure) == 1));
    HOLDS(failure.publication.topic, failure.publication.topic_len, "b");
    CHECK(failure.obstacle == RUNGMQ_BRIDGE_OBSTACLE_REFUSED && failure.reason_code == 0x87);
    CHECK(!failure.is_kept && counts().forwarded == 1 && counts().discarded == 1);
}

static void a_file_is_a_medium(void) {
    char error[100];
    rungmq_medium other;
    rungmq_spool_file *file, *second;
    REFUSED(rungmq_spool_file_new(&file, &medium, NULL, 65536, &config, NULL, 0), BAD_POINTER);
    REFUSED(rungmq_spool_file_new(&file, &medium, "spool", 100, &config, error, sizeof error),
            INVALID_ARGUMENT);
    CHECK(file == NULL && strstr(error, "spool: ") && strstr(error, "16 KiB"));
    OK(rungmq_spool_file_new(&file, &medium, "spool", 65536, &config, error, sizeof error));
    REFUSED(rungmq_spool_file_new(&second, &other, "spool", 65536, &config, error, sizeof error),
            SYSTEM);
    CHECK(strstr(error, "another spool"));
    reset();
    while (!status().is_open)
        service();
    OK(rungmq_spool_push(spool, "kept", 4, NULL));
    store();
    rungmq_spool_file_free(file);
    OK(rungmq_spool_file_new(&file, &medium, "spool", 65536, &config, NULL, 0));
    reset();
    the_next_is("kept", 0);
    rungmq_spool_file_free(file);
    rungmq_spool_file_free(NULL);
}

int main(void) {
    struct rig rig;
    rig_for_peer(&rig, rungmq_mqtt5());
    peer_welcomes(&rig);
    RUN(a_spool_checks_its_arguments)();
    RUN(no_part_is_taken_from)(NULL, rig.client, RUNGMQ_ERROR_BAD_POINTER);
    RUN(no_part_is_taken_from)(odd, rig.client, RUNGMQ_ERROR_BAD_POINTER);
    RUN(no_part_is_taken_from)(rig.client, rig.client, RUNGMQ_ERROR_BAD_HANDLE);
    RUN(foreign_bytes_stay_until_a_wipe)();
    RUN(records_outlive_a_reset)();
    RUN(a_failing_function_is_a_fault)();
    RUN(a_forwarder_sends_what_was_stored_before_a_reset)(&rig);
    RUN(a_file_is_a_medium)();
    rig.hook = NULL;
    rig_stop(&rig);
    free(forwarder_block);
    free(spool_block);
}
