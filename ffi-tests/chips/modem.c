#include "modem.h"

#include "board.h"
#include "check.h"

// A signal follows an ESCAPE, and an ESCAPE in the data is doubled.
enum { ESCAPE = 0xDB, OPEN = 'O', CLOSE = 'C', MUTE = 'M' };

uint32_t modem_written, modem_read;
static uint32_t until_cut;
static rungmq_stage stage;
static bool is_closed;

static void send_signal(uint8_t signal) {
    uart_put(ESCAPE);
    uart_put(signal);
}

// Whether a byte of data came. Signals are noted on the way.
static bool receive(uint8_t *byte) {
    static bool is_escaped;
    while (uart_get(byte)) {
        bool was_escaped = is_escaped;
        is_escaped = !was_escaped && *byte == ESCAPE;
        if (is_escaped)
            continue;
        if (!was_escaped || *byte == ESCAPE)
            return true;
        is_closed = *byte == CLOSE;
        if (*byte == OPEN)
            stage = RUNGMQ_STAGE_OPEN;
        break;
    }
    return false;
}

static int32_t link_open(void *context, const char *host, uint16_t port) {
    (void)context;
    CHECK(__builtin_memcmp(host, "broker", sizeof "broker") == 0 && port == 1883);
    stage = RUNGMQ_STAGE_CONNECTING;
    send_signal(OPEN);
    return 0;
}

static int32_t link_poll_open(void *context) {
    (void)context;
    uint8_t left_from_the_last_link;
    receive(&left_from_the_last_link);
    return stage;
}

static ptrdiff_t link_read(void *context, uint8_t *buffer, size_t capacity) {
    (void)context;
    size_t len = 0;
    while (len < capacity && !is_closed && receive(&buffer[len]))
        len++;
    modem_read += len;
    return len == 0 && is_closed ? RUNGMQ_LINK_ERROR_CLOSED : (ptrdiff_t)len;
}

// Takes no more than a UART's FIFO would, so that packets leave in parts.
static ptrdiff_t link_write(void *context, const uint8_t *bytes, size_t len) {
    (void)context;
    size_t taken = len < 16 ? len : 16;
    for (size_t i = 0; i < taken; i++) {
        if (bytes[i] == ESCAPE)
            uart_put(ESCAPE);
        uart_put(bytes[i]);
        if (until_cut && --until_cut == 0)
            send_signal(CLOSE);
    }
    modem_written += taken;
    return (ptrdiff_t)taken;
}

static void link_close(void *context) {
    (void)context;
    send_signal(CLOSE);
}

void modem_transport(rungmq_transport *transport) {
    OK(rungmq_transport_init(transport, sizeof *transport));
    transport->open = link_open;
    transport->poll_open = link_poll_open;
    transport->read = link_read;
    transport->write = link_write;
    transport->close = link_close;
}

void modem_cut_after(uint32_t bytes) { until_cut = bytes; }

void modem_mute(void) { send_signal(MUTE); }
