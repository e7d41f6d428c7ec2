// MQTT.js at each URL. `leave` exchanges messages at each QoS, and leaves a retained message and a
// session with a queue. `return` finds them.
//
//     node mqttjs.js leave|return CA_FILE URL...
import assert from "node:assert/strict";
import { on, once } from "node:events";
import { readFileSync } from "node:fs";
import mqtt from "mqtt";

const [step, caFile, ...urls] = process.argv.slice(2);
const large = "0123456789".repeat(10_000);

async function connect(url, options) {
    const client = mqtt.connect(url, { ca: readFileSync(caFile), reconnectPeriod: 0, ...options });
    const messages = on(client, "message");
    const [{ sessionPresent }] = await once(client, "connect");
    const next = async () => {
        const [, payload, { qos, retain }] = (await messages.next()).value;
        return [payload.toString(), qos, retain];
    };
    return { client, sessionPresent, next };
}

async function leave(url, name) {
    const away = await connect(url, { clientId: name, clean: false });
    await away.client.subscribeAsync(`${name}/queued`, { qos: 2 });
    await away.client.endAsync();

    const { client, next } = await connect(url, { protocolVersion: 5 });
    await client.subscribeAsync(`${name}/live`, { qos: 2 });
    for (const qos of [0, 1, 2]) {
        await client.publishAsync(`${name}/live`, large, { qos });
        assert.deepEqual(await next(), [large, qos, false]);
    }
    await client.publishAsync(`${name}/kept`, "kept", { qos: 1, retain: true });
    await client.publishAsync(`${name}/queued`, "one", { qos: 1 });
    await client.publishAsync(`${name}/queued`, "two", { qos: 2 });
    await client.endAsync();
}

async function comeBack(url, name) {
    const { client, sessionPresent, next } = await connect(url, { clientId: name, clean: false });
    assert(sessionPresent);
    assert.deepEqual(await next(), ["one", 1, false]);
    assert.deepEqual(await next(), ["two", 2, false]);
    await client.subscribeAsync(`${name}/kept`, { qos: 1 });
    assert.deepEqual(await next(), ["kept", 1, true]);
    await client.endAsync();
}

setTimeout(() => assert.fail("the broker stopped answering"), 120_000).unref();
await Promise.all(urls.map((url) => (step === "leave" ? leave : comeBack)(url, url.split(":")[0])));
