// A program that calls a broker as a panel would, or with -DWITHOUT does not. It is only linked.

#include "rungmq.h"

volatile uint32_t unknown;

int main(void) {
#ifndef WITHOUT
    void *const any = (void *)(uintptr_t)unknown;
    rungmq_broker_config_init(any, unknown);
    rungmq_listener_init(any, unknown);
    rungmq_broker_init(any, any, unknown, any, any, any);
    rungmq_broker_login_is(any, any, any);
    rungmq_broker_subscribe(any, any, unknown);
    rungmq_broker_publish(any, any, any, unknown, unknown);
    rungmq_broker_poll(any, unknown);
    rungmq_broker_status(any, any, unknown);
#endif
    return (int)unknown;
}
