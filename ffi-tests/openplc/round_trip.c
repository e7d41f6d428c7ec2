// A v3 program that sends itself a REAL through the broker that the profile `plant` names. It is
// linked with the object or the shared library of any processor.

#include "iec_std_lib.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static STRING text(const char *words) {
    STRING string = {(__strlen_t)strlen(words), {0}};
    memcpy(string.body, words, strlen(words));
    return string;
}

int main(void) {
    static MQTT_CLIENT client;
    static MQTT_PUB_REAL out;
    static MQTT_SUB_REAL in;
    MQTT_CLIENT_init__(&client, 0);
    MQTT_PUB_REAL_init__(&out, 0);
    MQTT_SUB_REAL_init__(&in, 0);
    client.PROFILE.value = text("plant");
    out.TOPIC.value = in.TOPIC.value = text("tank/level");
    out.VALUE.value = -71.3f;
    // Retained, so that it comes whichever the broker sees first.
    out.RETAINED.value = in.ACCEPT_RETAINED.value = 1;
    client.ENABLE.value = out.ENABLE.value = in.ENABLE.value = 1;

    while (!in.VALID.value || !out.SENT.value) {
        MQTT_CLIENT_body__(&client);
        MQTT_PUB_REAL_body__(&out);
        MQTT_SUB_REAL_body__(&in);
        if (client.ERROR.value) {
            fprintf(stderr, "%.*s\n", client.ERROR_TEXT.value.len, client.ERROR_TEXT.value.body);
            return 1;
        }
        usleep(2000);
    }
    printf("%g", in.VALUE.value);
    return 0;
}
