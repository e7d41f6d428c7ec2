// A spool on flash in RAM, whose forwarder sends to the broker behind the UART.

#include "check.h"
#include "modem.h"

enum { SECTORS = 3, SECTOR_BYTES = 256, FRAME_BYTES = 96, MESSAGES = 30 };

static uint8_t flash[SECTORS * SECTOR_BYTES];
static rungmq_spool *spool;
static rungmq_spool_state state;
static rungmq_forwarder *forwarder;
static rungmq_client *client;
static uint32_t now_ms = UINT32_MAX - 1500;
static uint8_t sent, heard;
static bool is_granted;

static int32_t read_flash(void *context, uint32_t address, uint8_t *buffer, size_t len) {
    __builtin_memcpy(buffer, (uint8_t *)context + address, len);
    return 0;
}

static int32_t program_flash(void *context, uint32_t address, const uint8_t *bytes, size_t len) {
    for (uint8_t *at = (uint8_t *)context + address; len > 0; len--) {
        EQUAL(*at, 0xFF);
        *at++ = *bytes++;
    }
    return 0;
}

static int32_t erase_flash(void *context, uint32_t address) {
    __builtin_memset((uint8_t *)context + address, 0xFF, SECTOR_BYTES);
    return 0;
}

static void service(void) {
    CHECK(rungmq_spool_service(spool, now_ms) >= 0);
    OK(rungmq_spool_status(spool, &state, sizeof state));
    EQUAL(state.fault, RUNGMQ_SPOOL_FAULT_NONE);
}

static void reset(void) {
    // The blocks start at odd addresses: a Cortex-M0 faults on any unaligned access.
    static uint32_t spool_block[RUNGMQ_SPOOL_SIZE(FRAME_BYTES, FRAME_BYTES) / 4 + 1];
    static uint32_t forwarder_block[RUNGMQ_FORWARDER_SIZE(FRAME_BYTES, 2) / 4 + 1];
    static const rungmq_medium medium = {sizeof medium, SECTORS,       SECTOR_BYTES, 4,   flash,
                                         read_flash,    program_flash, erase_flash,  NULL};
    rungmq_spool_config config;
    rungmq_forwarder_config pace;
    OK(rungmq_spool_config_init(&config, sizeof config));
    config.frame_bytes = config.stage_bytes = FRAME_BYTES;
    OK(rungmq_spool_init(&spool, (uint8_t *)spool_block + 1, sizeof spool_block - 1, &config,
                         &medium, NULL));
    OK(rungmq_spool_open(spool, now_ms));
    OK(rungmq_forwarder_config_init(&pace, sizeof pace));
    pace.window = 2, pace.per_second = 0;
    OK(rungmq_forwarder_init(&forwarder, (uint8_t *)forwarder_block + 1, sizeof forwarder_block - 1,
                             &pace, spool, NULL));
}

static void on_event(void *context, rungmq_client *from, const rungmq_event *event) {
    CHECK(!context && rungmq_forwarder_take(forwarder, from, event) >= 0);
    is_granted |= event->kind == RUNGMQ_EVENT_SUBSCRIPTION;
    if (event->kind == RUNGMQ_EVENT_MESSAGE)
        EQUAL(event->as.message.payload[0], heard++);
}

static void subscribe(void) {
    static uint8_t block[RUNGMQ_CLIENT_SIZE(6 * 64, 4, 1, 0, 1, 0)];
    static const rungmq_limits limits = {.size = sizeof limits,
                                         .receive_buffer = 64,
                                         .send_buffer = 128,
                                         .queue_bytes = 64,
                                         .subscription_bytes = 64,
                                         .login_bytes = 64,
                                         .queue_slots = 4,
                                         .subscriptions = 1,
                                         .inbound_qos2 = 1};
    static rungmq_config config;
    static rungmq_transport transport;
    OK(rungmq_config_init(&config, sizeof config, rungmq_mqtt311()));
    config.limits = &limits;
    config.broker.host = "broker";
    config.client_id = "spool";
    config.on_event = on_event;
    modem_transport(&transport);
    OK(rungmq_client_init(&client, block, sizeof block, &config, &transport, NULL));
    OK(rungmq_client_subscribe(client, "t", RUNGMQ_QOS_AT_LEAST_ONCE, NULL));
    OK(rungmq_client_connect(client));
    while (!is_granted)
        CHECK(rungmq_client_poll(client, now_ms) >= 0);
}

// The checksum of the first header, as zlib works it out.
static void the_format_is_that_of_every_other_machine(void) {
    __builtin_memset(flash, 0xFF, sizeof flash);
    reset();
    EQUAL(flash[12] | (uint32_t)flash[13] << 8 | (uint32_t)flash[14] << 16 |
              (uint32_t)flash[15] << 24,
          0x6C66F663);
}

static void messages_outlive_a_reset_and_arrive_in_order(void) {
    for (uint8_t count = 0; count < MESSAGES; count++, sent++, now_ms += 100) {
        OK(rungmq_forwarder_publish(forwarder, "t", &sent, 1, RUNGMQ_QOS_AT_LEAST_ONCE, NULL));
        while (rungmq_spool_service(spool, now_ms) == 0) {
        }
    }
    OK(rungmq_spool_flush(spool));
    while (service(), state.stored < sent) {
    }
    reset();
    while (service(), heard < sent || state.waiting > 0) {
        CHECK(rungmq_client_poll(client, now_ms) >= 0);
        CHECK(rungmq_forwarder_poll(forwarder, client, now_ms) >= 0);
    }
}

void check_behaviours(void) {
    RUN(the_format_is_that_of_every_other_machine)();
    subscribe();
    while (state.laps < 2)
        RUN(messages_outlive_a_reset_and_arrive_in_order)();
}
