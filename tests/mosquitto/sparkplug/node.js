// An edge node with one device, on Eclipse Tahu's sparkplug-client. It prints each command, obeys
// it, and reports the new value. Each line of its input is an order, in JSON.
//
//     node node.js PORT PROTOCOL_LEVEL
import { createInterface } from "node:readline";
import tahu from "sparkplug-client";

const [port, level] = process.argv.slice(2);
const client = tahu.newClient({
    serverUrl: `mqtt://127.0.0.1:${port}`,
    username: "tahu",
    password: "tahu",
    clientId: "tahu",
    groupId: "plant",
    edgeNode: "tahu",
    keepalive: 60,
    publishDeath: true,
    mqttOptions: { protocolVersion: Number(level) },
});

const own = [
    { name: "Node Control/Rebirth", type: "Boolean", value: false },
    { name: "mode", type: "String", value: "auto" },
];
const unit = { engUnit: { type: "String", value: "bar" } };
const pump = [
    { name: "pressure", alias: 1, type: "Float", value: 2.5, properties: unit },
    { name: "strokes", alias: 2, type: "UInt32", value: 4_000_000_000 },
    { name: "trim", alias: 3, type: "Int8", value: -128 },
];

const payload = (metrics) => ({ timestamp: Date.now(), metrics: [...metrics] });

function publishBirths() {
    client.publishNodeBirth(payload(own));
    client.publishDeviceBirth("pump", payload(pump));
}

function report(device, metrics) {
    for (const { name, alias, value } of metrics) {
        const isMeant = (it) => (name ? it.name === name : it.alias === Number(alias));
        (device ? pump : own).find(isMeant).value = value;
    }
    if (device) client.publishDeviceData(device, payload(metrics));
    else client.publishNodeData(payload(metrics));
}

function obey(device, { metrics }) {
    const describe = (it) => [it.name ?? Number(it.alias), it.type, it.value];
    console.log(JSON.stringify([device, ...metrics.map(describe)]));
    if (metrics.some((it) => it.name === own[0].name && it.value === true)) publishBirths();
    else report(device, metrics);
}

client.on("birth", publishBirths);
client.on("ncmd", (command) => obey("", command));
client.on("dcmd", obey);

const orders = {
    report,
    lose: () => client.incrementSeqNum(),
    bury: (device) => client.publishDeviceDeath(device, payload([])),
    stop: () => client.stop(),
};
for await (const line of createInterface({ input: process.stdin })) {
    const [order, ...rest] = JSON.parse(line);
    orders[order](...rest);
}
process.exit();
