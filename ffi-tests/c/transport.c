// The caller's own transport: the order of its calls, its errors, and results that make no sense.

#include "rig.h"

enum function { OPEN, POLL_OPEN, READ, WRITE, POLL_SHUTDOWN, FUNCTIONS };

// A link to a 3.1.1 broker that accepts the connection, and moves one byte at a time.
struct link {
    // A result to give in place of the true one, if it is not 0.
    int32_t forced[FUNCTIONS];
    // Whether to claim one byte more than there was room for.
    bool exaggerates[FUNCTIONS];
    bool is_open, is_flushed;
    unsigned opens;
    size_t given, taken;
    char host[32];
    uint16_t port;
};

static int32_t link_open(void *context, const char *host, uint16_t port) {
    struct link *link = context;
    CHECK(!link->is_open);
    link->is_open = true;
    link->opens++;
    link->given = link->taken = 0;
    snprintf(link->host, sizeof link->host, "%s", host);
    link->port = port;
    return link->forced[OPEN];
}

static int32_t link_poll_open(void *context) {
    struct link *link = context;
    CHECK(link->is_open);
    return link->forced[POLL_OPEN];
}

static ptrdiff_t link_read(void *context, uint8_t *buffer, size_t capacity) {
    static const uint8_t connack[] = {0x20, 2, 0, 0};
    struct link *link = context;
    // To `recv`, a capacity of 0 would look like the end of the stream.
    CHECK(capacity > 0);
    memset(buffer, 0, capacity);
    if (link->exaggerates[READ])
        return (int32_t)capacity + 1;
    if (link->forced[READ] || link->taken == 0 || link->given == sizeof connack)
        return link->forced[READ];
    buffer[0] = connack[link->given++];
    return 1;
}

static ptrdiff_t link_write(void *context, const uint8_t *bytes, size_t len) {
    struct link *link = context;
    CHECK(bytes && len > 0);
    if (link->exaggerates[WRITE])
        return (ptrdiff_t)len + 1;
    link->taken++;
    return link->forced[WRITE] ? link->forced[WRITE] : 1;
}

static int32_t link_poll_shutdown(void *context) { return ((struct link *)context)->is_flushed; }

static void link_close(void *context) {
    struct link *link = context;
    CHECK(link->is_open);
    link->is_open = false;
}

static void prepare(struct rig *rig, struct link *link) {
    rig_prepare(rig, rungmq_mqtt311());
    OK(rungmq_transport_init(&rig->transport, sizeof rig->transport));
    rig->transport.context = link;
    rig->transport.open = link_open;
    rig->transport.poll_open = link_poll_open;
    rig->transport.read = link_read;
    rig->transport.write = link_write;
    rig->transport.poll_shutdown = link_poll_shutdown;
    rig->transport.close = link_close;
}

// The fault with which a link ends. The client must then get through on a sound one.
static rungmq_fault fault_of(struct link link) {
    struct rig rig;
    prepare(&rig, &link);
    rig_start(&rig);
    OK(rungmq_client_connect(rig.client));
    rungmq_fault fault = AWAIT(&rig, DISCONNECTED)->disconnected.fault;
    link = (struct link){.is_open = link.is_open};
    UNTIL(&rig, rungmq_client_is_connected(rig.client));
    rig_stop(&rig);
    CHECK(!link.is_open);
    return fault;
}

static rungmq_fault fault_after(enum function function, int32_t result) {
    struct link link = {0};
    link.forced[function] = result;
    return fault_of(link);
}

static void each_link_error_becomes_its_fault(void) {
    for (enum function f = OPEN; f <= WRITE; f++) {
        EQUAL(fault_after(f, RUNGMQ_LINK_ERROR_CLOSED), RUNGMQ_FAULT_LINK_CLOSED);
        EQUAL(fault_after(f, RUNGMQ_LINK_ERROR_REFUSED), RUNGMQ_FAULT_LINK_REFUSED);
        EQUAL(fault_after(f, RUNGMQ_LINK_ERROR_UNREACHABLE), RUNGMQ_FAULT_UNREACHABLE);
        EQUAL(fault_after(f, RUNGMQ_LINK_ERROR_NAME_NOT_FOUND), RUNGMQ_FAULT_NAME_NOT_FOUND);
        EQUAL(fault_after(f, RUNGMQ_LINK_ERROR_CERTIFICATE), RUNGMQ_FAULT_CERTIFICATE);
        EQUAL(fault_after(f, RUNGMQ_LINK_ERROR_TLS), RUNGMQ_FAULT_TLS);
        EQUAL(fault_after(f, RUNGMQ_LINK_ERROR_FAILED), RUNGMQ_FAULT_LINK_FAILED);
        EQUAL(fault_after(f, INT32_MIN), RUNGMQ_FAULT_LINK_FAILED);
    }
}

static void a_timeout_names_its_stage(void) {
    EQUAL(fault_after(POLL_OPEN, RUNGMQ_STAGE_LOOKING_UP), RUNGMQ_FAULT_LOOKUP_TIMEOUT);
    EQUAL(fault_after(POLL_OPEN, RUNGMQ_STAGE_CONNECTING), RUNGMQ_FAULT_CONNECT_TIMEOUT);
    EQUAL(fault_after(POLL_OPEN, RUNGMQ_STAGE_SECURING), RUNGMQ_FAULT_TLS_TIMEOUT);
    EQUAL(fault_after(POLL_OPEN, INT32_MAX), RUNGMQ_FAULT_CONNECT_TIMEOUT);
}

static void an_impossible_count_fails_the_link(void) {
    for (enum function f = READ; f <= WRITE; f++) {
        struct link link = {0};
        link.exaggerates[f] = true;
        EQUAL(fault_of(link), RUNGMQ_FAULT_LINK_FAILED);
        EQUAL(fault_after(f, INT32_MAX), RUNGMQ_FAULT_LINK_FAILED);
    }
}

static void read_and_write_are_enough(void) {
    struct rig rig;
    struct link link = {0};
    prepare(&rig, &link);
    rig.transport.open = NULL;
    rig.transport.poll_open = rig.transport.poll_shutdown = NULL;
    rig.transport.close = NULL;
    rig_connect(&rig);
    OK(rungmq_client_finish(rig.client, 1000));
    EQUAL(AWAIT(&rig, DISCONNECTED)->disconnected.fault, RUNGMQ_FAULT_NONE);
    rig_stop(&rig);
}

static void a_finish_waits_until_the_bytes_have_left(void) {
    struct rig rig;
    struct link link = {0};
    prepare(&rig, &link);
    rig_connect(&rig);
    OK(rungmq_client_finish(rig.client, 1000));
    for (int i = 0; i < 100; i++)
        rig_poll(&rig);
    CHECK(link.is_open && SEEN(&rig, FINISHED) == 0);
    link.is_flushed = true;
    AWAIT(&rig, FINISHED);
    CHECK(!link.is_open);
    rig_stop(&rig);
}

static void backups_are_opened_in_turn(void) {
    struct rig rig;
    struct link link = {.forced[OPEN] = RUNGMQ_LINK_ERROR_REFUSED};
    prepare(&rig, &link);
    char host[] = "spare";
    rig.config.backups = &(rungmq_address){host, 1884};
    rig.config.backup_count = 1;
    rig_start(&rig);
    memset(host, '#', sizeof host);
    OK(rungmq_client_connect(rig.client));
    UNTIL(&rig, link.opens == 1);
    CHECK(strcmp(link.host, "127.0.0.1") == 0 && link.port == 1883);
    UNTIL(&rig, link.opens == 2);
    CHECK(strcmp(link.host, "spare") == 0 && link.port == 1884);
    EQUAL(AWAIT(&rig, BEFORE_CONNECT)->broker, 1);
    rig_stop(&rig);
}

int main(void) {
    RUN(each_link_error_becomes_its_fault)();
    RUN(a_timeout_names_its_stage)();
    RUN(an_impossible_count_fails_the_link)();
    RUN(read_and_write_are_enough)();
    RUN(a_finish_waits_until_the_bytes_have_left)();
    RUN(backups_are_opened_in_turn)();
}
