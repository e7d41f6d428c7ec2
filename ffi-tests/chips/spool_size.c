// A program with a client, and with -DWITH=1 a spool or with 2 a forwarder too. It is only linked.

#include "rungmq.h"

volatile uint32_t unknown;

int main(void) {
    void *const any = (void *)(uintptr_t)unknown;
    rungmq_config_init(any, unknown, rungmq_mqtt311());
    rungmq_client_init(any, any, unknown, any, any, any);
    rungmq_client_publish(any, any, any, unknown, unknown, any);
    rungmq_client_poll(any, unknown);
    rungmq_client_status(any, any, unknown);
#if WITH >= 1
    rungmq_spool_init(any, any, unknown, any, any, any);
    rungmq_spool_service(any, unknown);
    rungmq_spool_status(any, any, unknown);
#endif
#if WITH == 1
    rungmq_spool_push(any, any, unknown, any);
    rungmq_spool_next(any, any, any);
    rungmq_spool_release(any, unknown);
#elif WITH == 2
    rungmq_forwarder_init(any, any, unknown, any, any, any);
    rungmq_forwarder_publish(any, any, any, unknown, unknown, any);
    rungmq_forwarder_take(any, any, any);
    rungmq_forwarder_poll(any, any, unknown);
#endif
    return (int)unknown;
}
