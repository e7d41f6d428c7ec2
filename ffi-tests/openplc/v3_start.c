// Prints what v3's glue asks of the library. It is compiled as C and as C++, into one program,
// which uses blocks only if it has an argument.

#include "iec_std_lib.h"

#include <stdio.h>

static void use_a_block(void) {
    static MQTT_STATUS block;
    MQTT_STATUS_init__(&block, 0);
    MQTT_STATUS_body__(&block);
    block.EN.value = 0;
    MQTT_STATUS_body__(&block);
    printf("ENO %d, ", block.ENO.value);
}

#ifdef __cplusplus

extern "C" void use_a_block_in_cpp(void) { use_a_block(); }

#else

void use_a_block_in_cpp(void);

uint32_t rungmq_openplc_start(void) {
    printf("start, ");
    return 7;
}

uint32_t rungmq_openplc_call(uint32_t signature, rungmq_pin *pins) {
    (void)signature, (void)pins;
    printf("call, ");
    return 0;
}

void rungmq_openplc_stop(uint32_t run) { printf(", stop %u", (unsigned)run); }

int main(int count, char **arguments) {
    (void)arguments;
    if (count > 1) {
        use_a_block();
        use_a_block_in_cpp();
    }
    printf("exit");
    return 0;
}

#endif
