// What MQTT_BROKER shows on a board. This is compiled as if not for Linux.

#include "iec_std_lib.h"

#include "rungmq_glue.h"

#include <stdio.h>

uint32_t rungmq_board_call(uint32_t signature, void *pins) {
    (void)signature, (void)pins;
    printf("the firmware was called, ");
    return 0;
}

int main(void) {
    MQTT_BROKER broker;
    MQTT_BROKER_init__(&broker, 0);
    broker.ENABLE.value = 1;
    MQTT_BROKER_body__(&broker);
    printf("%d %d %.*s", broker.ERROR.value, broker.ERROR_ID.value, broker.ERROR_TEXT.value.len,
           (const char *)broker.ERROR_TEXT.value.body);
    return 0;
}
