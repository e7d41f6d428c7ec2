#pragma once

// Runs MQTT_BROKER, a user, MQTT_BRIDGE and a mapping, and prints JSON. If `isBusy`, 100 values
// change in each scan, and pass through the broker and the bridge.
void measureServices(bool isBusy, int scans);
