// A program that calls a client, and the parts of Sparkplug that -D names. It is only linked.

#include "rungmq.h"

volatile uint32_t unknown;

int main(void) {
    void *const any = (void *)(uintptr_t)unknown;
    rungmq_transport_init(any, unknown);
    rungmq_config_init(any, unknown, rungmq_mqtt311());
    rungmq_client_init(any, any, unknown, any, any, any);
    rungmq_client_connect(any);
    rungmq_client_subscribe(any, any, unknown, any);
    rungmq_client_publish(any, any, any, unknown, unknown, any);
    rungmq_client_poll(any, unknown);
#ifdef NODE
    rungmq_spb_node_config_init(any, unknown, any, any);
    rungmq_spb_node_init(any, any, unknown, any, any, any);
    rungmq_spb_node_add_device(any, any, any);
    rungmq_spb_definition_init(any, unknown, any, unknown);
    rungmq_spb_node_add(any, any, any);
    rungmq_spb_node_set_time(any, unknown, unknown);
    rungmq_spb_node_set_online(any, unknown, unknown);
    rungmq_spb_node_set(any, unknown, any, unknown);
    rungmq_spb_node_command(any, unknown, unknown, any, unknown, any, unknown);
    rungmq_spb_node_take(any, any, unknown);
    rungmq_spb_node_poll(any, unknown);
#endif
#ifdef DEADBANDS
    rungmq_spb_node_retune(any, unknown, unknown, any, unknown, unknown);
#endif
#ifdef PRIMARY_HOST
    rungmq_spb_node_follow(any, any, unknown, unknown);
#endif
#ifdef FINISHING
    rungmq_spb_node_finish(any, unknown, unknown);
#endif
#ifdef SAMPLES
    rungmq_spb_value_init(any, unknown, any, unknown);
    rungmq_spb_node_set_sample(any, unknown, any, unknown, unknown);
#endif
#ifdef TEMPLATES
    rungmq_spb_node_define(any, any, any);
#endif
#ifdef HISTORY
    rungmq_spool_config_init(any, unknown);
    rungmq_spool_init(any, any, unknown, any, any, any);
    rungmq_spool_service(any, unknown);
    rungmq_spb_history_config_init(any, unknown);
    rungmq_spb_history_init(any, any, unknown, any, any, any, any);
#endif
#ifdef HOST
    rungmq_spb_host_config_init(any, unknown, any);
    rungmq_spb_host_init(any, any, unknown, any, any, any);
    rungmq_spb_host_set_time(any, unknown, unknown);
    rungmq_spb_host_take(any, any, unknown);
    rungmq_spb_host_poll(any, unknown);
    rungmq_spb_host_find(any, any, any, any, any);
    rungmq_spb_host_item(any, unknown, any, unknown);
    rungmq_spb_value_get(any, unknown, any, unknown);
    rungmq_spb_host_write(any, unknown, unknown, any, unknown, unknown, any);
#endif
    return (int)unknown;
}
