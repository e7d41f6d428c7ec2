// As matiec would write it: twice the setpoint is published as the level.

#include "iec_std_lib.h"

#include <avr/pgmspace.h>

#define SET_TEXT(pin, words)                                                                       \
    (memcpy_P(pin.value.body, PSTR(words), sizeof words - 1), pin.value.len = sizeof words - 1)

static MQTT_CLIENT client;
static MQTT_SUB_REAL setpoint;
static MQTT_PUB_REAL level;

void program_init(void) {
    MQTT_CLIENT_init__(&client, 0);
    MQTT_SUB_REAL_init__(&setpoint, 0);
    MQTT_PUB_REAL_init__(&level, 0);
    SET_TEXT(client.PROFILE, "plant");
    SET_TEXT(setpoint.TOPIC, "tank/setpoint");
    SET_TEXT(level.TOPIC, "tank/level");
    setpoint.FALLBACK.value = 1.25f;
    client.ENABLE.value = setpoint.ENABLE.value = level.ENABLE.value = 1;
    setpoint.ACCEPT_RETAINED.value = 1;
}

void program_run(void) {
    MQTT_CLIENT_body__(&client);
    MQTT_SUB_REAL_body__(&setpoint);
    level.VALUE.value = 2 * setpoint.VALUE.value;
    MQTT_PUB_REAL_body__(&level);
}
