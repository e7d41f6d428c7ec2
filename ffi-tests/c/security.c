// A mosquitto that wants a password, and over TLS a certificate. Its own is for broker.plant.test.
//
//     security PORT TLS-PORT CA-FILE CERTIFICATE-FILE KEY-FILE

#include "rig.h"

static uint16_t port, tls_port;
static rungmq_tls files;

static void a_refused_password_can_be_replaced(const rungmq_protocol *protocol) {
    struct rig rig;
    rig_prepare(&rig, protocol);
    OK(rungmq_tcp_new_without_lookup(&rig.tcp, &rig.transport));
    rig.config.broker.port = port;
    rig.config.user_name = "plc";
    rig.config.password = "wrong";
    rig_start(&rig);
    OK(rungmq_client_connect(rig.client));
    rungmq_disconnected ended = AWAIT(&rig, DISCONNECTED)->disconnected;
    EQUAL(ended.fault, RUNGMQ_FAULT_REFUSED);
    EQUAL(ended.reason_code, 0x87);
    OK(rungmq_client_set_credentials(rig.client, "plc", "right", 5, NULL));
    AWAIT(&rig, CONNECTED);
    rig_stop(&rig);
}

static void prepare_tls(struct rig *rig, const rungmq_tls *tls) {
    rig_prepare(rig, rungmq_mqtt5());
    OK(rungmq_tcp_new_tls(&rig->tcp, &rig->transport, tls, NULL, 0));
    rig->config.broker.port = tls_port;
    rig->config.user_name = "plc";
    rig->config.password = "right";
}

static rungmq_pem load(rungmq_pem pem) {
    enum { MOST = 8192 };
    FILE *file = fopen(pem.file, "rb");
    uint8_t *text = malloc(MOST);
    size_t len = fread(text, 1, MOST, file);
    fclose(file);
    return (rungmq_pem){.text = {text, len}};
}

static void certificates_in_memory_are_copied(void) {
    rungmq_tls tls = files;
    tls.ca = load(files.ca);
    tls.certificate = load(files.certificate);
    tls.key = load(files.key);
    tls.alpn = "mqtt";
    struct rig rig;
    prepare_tls(&rig, &tls);
    free((void *)tls.ca.text.data);
    free((void *)tls.certificate.text.data);
    free((void *)tls.key.text.data);
    rig_connect(&rig);
    rig_stop(&rig);
}

static void a_certificate_for_another_name_is_explained(void) {
    rungmq_tls tls = files;
    tls.server_name = NULL;
    struct rig rig;
    prepare_tls(&rig, &tls);
    rig_start(&rig);
    char cause[256], cut[8];
    OK(rungmq_tcp_last_error(rig.tcp, cause, sizeof cause));
    EQUAL(cause[0], '\0');
    OK(rungmq_client_connect(rig.client));
    EQUAL(AWAIT(&rig, DISCONNECTED)->disconnected.fault, RUNGMQ_FAULT_CERTIFICATE);
    OK(rungmq_tcp_last_error(rig.tcp, cause, sizeof cause));
    CHECK(strstr(cause, "broker.plant.test"));
    OK(rungmq_tcp_last_error(rig.tcp, cut, sizeof cut));
    EQUAL(strlen(cut), sizeof cut - 1);
    rig_stop(&rig);
}

static void a_missing_file_is_named(void) {
    rungmq_tls tls = files;
    tls.key.file = "missing.key";
    rungmq_tcp *tcp;
    rungmq_transport transport;
    char cause[256];
    REFUSED(rungmq_tcp_new_tls(&tcp, &transport, &tls, cause, sizeof cause), TLS_SETUP);
    CHECK(!tcp && strstr(cause, "missing.key"));
}

int main(int argc, char **argv) {
    EQUAL(argc, 6);
    port = (uint16_t)atoi(argv[1]);
    tls_port = (uint16_t)atoi(argv[2]);
    OK(rungmq_tls_init(&files, sizeof files));
    files.ca.file = argv[3];
    files.certificate.file = argv[4];
    files.key.file = argv[5];
    files.server_name = "broker.plant.test";

    RUN(a_refused_password_can_be_replaced)(rungmq_mqtt311());
    RUN(a_refused_password_can_be_replaced)(rungmq_mqtt5());
    RUN(certificates_in_memory_are_copied)();
    RUN(a_certificate_for_another_name_is_explained)();
    RUN(a_missing_file_is_named)();
}
