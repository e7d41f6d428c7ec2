// TLS, through the ESP32 core's own WiFiClientSecure. Any other Client is used in the same way.
//
// Its connect() holds up loop() for the look-up and the handshake. The transport spaces the
// attempts out, so that loop() keeps nine tenths of the time during an outage, and counts what is
// lost.

#include <RungMQ.h>
#include <WiFi.h>
#include <WiFiClientSecure.h>

const char authority[] = R"(-----BEGIN CERTIFICATE-----
Paste here the certificate of the authority that signed the broker's.
-----END CERTIFICATE-----
)";

WiFiClientSecure tls;
rungmq::ClientTransport network(tls);
rungmq::Device<> mqtt;

void onEvent(const rungmq_event &event) {
    if (event.kind == RUNGMQ_EVENT_CONNECTED || event.kind == RUNGMQ_EVENT_DISCONNECTED) {
        mqtt.printStatus(Serial);
        Serial.print("  Milliseconds lost to the Client: ");
        Serial.println(network.blockedMs());
    }
}

void setup() {
    Serial.begin(115200);
    WiFi.begin("my network", "my password");
    tls.setCACert(authority);
    tls.setHandshakeTimeout(10); // In seconds. The default is two minutes.

    mqtt.begin(network, "broker.example", "pump7", rungmq::Config().port(8883));
    mqtt.setCredentials("pump7", "my secret");
    mqtt.setStatusTopic("pump7/status");
    mqtt.onEvent(onEvent);
}

void loop() { mqtt.loop(); }
