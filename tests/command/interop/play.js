// Plays the scenarios with MQTT.js, and prints what its clients saw.
//
//     node play.js LEVEL PORT|aedes
//
// LEVEL is 4 for 3.1.1, or 5. The broker is on 127.0.0.1, or is an Aedes in this process.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import mqtt from "mqtt";
import { common, version5 } from "./scenarios.js";

const PATIENCE_MS = 60_000;

async function startAedes() {
    const { Aedes } = await import("aedes");
    const server = createServer((await Aedes.createBroker()).handle).listen(0, "127.0.0.1");
    await once(server, "listening");
    return server.address().port;
}

const protocolVersion = Number(process.argv[2]);
const port = process.argv[3] === "aedes" ? await startAedes() : Number(process.argv[3]);

// Packet Identifiers and the order of properties are a broker's to choose, and are left out.
function describe({ topic, payload, qos, retain, dup, properties = {} }) {
    const text = payload.length > 99 ? `${payload.length} of ${[...new Set(payload)]}` : payload;
    const listed = Object.entries(properties).map(
        ([name, value]) => `${name}:${JSON.stringify(Buffer.isBuffer(value) ? `${value}` : value)}`,
    );
    const words = [`${topic}=${text}`, `q${qos}`, retain && "retained", dup && "dup"];
    return [...words.filter(Boolean), ...listed.sort()].join(" ");
}

// A scenario's clients. Their identifiers and topics are its own, so that all can run at once.
class Stage {
    lines = [];

    constructor(name) {
        this.name = name;
    }

    topic(path) {
        return `${this.name}/${path}`;
    }

    note(text) {
        this.lines.push(`${this.name}: ${text.replaceAll(`${this.name}/`, "")}`);
    }

    async connect(id, options = {}) {
        const client = new Client(this, id, options);
        [client.connack] = await once(client.mqtt, "connect");
        return client;
    }
}

class Client {
    heard = [];

    constructor(stage, id, { isKept = false, will, properties, ...options }) {
        this.stage = stage;
        this.mqtt = mqtt.connect({
            host: "127.0.0.1",
            port,
            protocolVersion,
            clientId: id && `${stage.name}-${id}`,
            clean: !isKept,
            reconnectPeriod: 0,
            connectTimeout: PATIENCE_MS,
            will: will && { ...will, topic: stage.topic(will.topic) },
            properties: { ...(isKept && { sessionExpiryInterval: 600 }), ...properties },
            ...options,
        });
        this.mqtt.stream.setNoDelay(true);
        this.mqtt.on("packetreceive", (packet) => {
            if (packet.cmd === "publish") this.heard.push(describe(packet));
            if (packet.cmd === "disconnect") this.heard.push(`DISCONNECT ${packet.reasonCode}`);
        });
        this.mqtt.on("error", (error) => this.heard.push(error.message));
        this.closed = new Promise((resolve) => this.mqtt.once("close", resolve));
    }

    publish(path, payload, qos = 1, options = {}) {
        return this.mqtt.publishAsync(this.stage.topic(path), payload, { qos, ...options });
    }

    subscribe(path, qos, { share = "", ...options } = {}) {
        return this.mqtt.subscribeAsync(share + this.stage.topic(path), { qos, ...options });
    }

    unsubscribe(path) {
        return this.mqtt.unsubscribeAsync(this.stage.topic(path));
    }

    async until(isSo) {
        while (!isSo()) await once(this.mqtt, "packetreceive");
    }

    // Waits for so many messages, and then for one of its own, so as to catch any too many.
    async take(count) {
        await this.until(() => this.heard.length >= count);
        const fence = `fence/${randomUUID()}`;
        await this.mqtt.subscribeAsync(fence, { qos: 1 });
        await this.mqtt.publishAsync(fence, "", { qos: 1 });
        await this.until(() => this.heard.some((line) => line.startsWith(fence)));
        return this.heard.splice(0).filter((line) => !line.startsWith(fence));
    }

    async report(count, { isOrdered = true } = {}) {
        const lines = await this.take(count);
        this.stage.note((isOrdered ? lines : lines.sort()).join(", ") || "nothing");
    }

    // Sends DISCONNECT, and waits until the broker has closed the link in answer.
    async leave() {
        this.mqtt.stream.write(Buffer.from([0xe0, 0]));
        await this.closed;
    }

    cut() {
        this.mqtt.stream.destroy();
    }
}

const scenarios = Object.entries({ ...common, ...(protocolVersion === 5 && version5) });
const stages = scenarios.map(([name]) => new Stage(name));
const transcript = () => stages.flatMap((stage) => stage.lines).join("\n");
setTimeout(() => {
    console.error(`gave up after:\n${transcript()}`);
    process.exit(1);
}, PATIENCE_MS);
await Promise.all(scenarios.map(([, play], place) => play(stages[place])));
process.stdout.write(`${transcript()}\n`, () => process.exit(0));
