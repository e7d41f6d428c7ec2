// Checks that sparkplug-payload finds the given metrics in our retained NBIRTH, and then publishes
// its own encoding of them. They are in the form that `rungmq sub --sparkplug` prints.
//
//     node types.js PORT PROTOCOL_LEVEL METRICS
import assert from "node:assert/strict";
import { once } from "node:events";
import mqtt from "mqtt";
import tahu from "sparkplug-payload/lib/sparkplugbpayload.js";
import schema from "sparkplug-payload/lib/sparkplugPayloadProto.js";

const { Payload, DataType } = schema.org.eclipse.tahu.protobuf;
const [port, level, json] = process.argv.slice(2);
// A double would round the longest integers. The protobuf layer takes them as text.
const cases = JSON.parse(json.replace(/(?<=[:,[])-?\d{16,}(?=[,\]}])/g, '"$&"'));

// What the top layer cannot read, even if it wrote it. Only the protobuf layer judges these.
const FAULTS = new Set([
    "table of limits", // A cell of most integer types throws.
    "table of nulls", // A null cell comes out as 0 or "".
    "parameters at limits", // A parameter of most integer types throws.
    "null DataSet", // It throws.
    "null Template", // It throws.
]);

function valueFor(type, value) {
    if (value === null) return null;
    switch (type) {
        case "Float":
            return Math.fround(Number(value));
        case "Double":
            return Number(value);
        case "Bytes":
        case "File":
            return Buffer.from(value, "base64");
        case "PropertySet":
            return Object.fromEntries(value.map(({ name, ...rest }) => [name, typed(rest)]));
        case "PropertySetList":
            return value.map((set) => valueFor("PropertySet", set));
        case "DataSet": {
            const types = value.columns.map((column) => column.type);
            const rows = value.rows.map((row) => row.map((cell, at) => valueFor(types[at], cell)));
            const columns = value.columns.map((column) => column.name);
            return { numOfColumns: types.length, columns, types, rows };
        }
        case "Template":
            return {
                isDefinition: value.is_definition,
                templateRef: value.definition,
                version: value.version,
                parameters: value.parameters.map(typed),
                metrics: value.metrics.map(metric),
            };
        default:
            return value;
    }
}

function typed({ name, type, value }) {
    return { name, type, value: valueFor(type, value) };
}

function metric(it) {
    const { multi_part, content_type, file_name, file_type, ...rest } = it.metadata ?? {};
    const renamed = { contentType: content_type, fileName: file_name, fileType: file_type };
    return {
        ...typed(it),
        alias: it.alias,
        timestamp: it.timestamp,
        isHistorical: it.historical,
        isTransient: it.transient,
        properties: it.properties && valueFor("PropertySet", it.properties),
        metadata: it.metadata && { isMultiPart: multi_part, ...renamed, ...rest },
    };
}

// A metric as Tahu encodes it, at the protobuf layer. The top layer cannot write a null structure.
function encoded(it) {
    const isNullStructure = it.value === null && ["DataSet", "Template"].includes(it.type);
    const written = metric(isNullStructure ? { ...it, type: "Int8" } : it);
    const [message] = Payload.decode(tahu.encodePayload({ metrics: [written] })).metrics;
    if (isNullStructure) message.datatype = DataType[it.type];
    return message;
}

// The same, with each number as text whatever held it, and without Tahu's "" for an absent name.
function plain(it) {
    if (typeof it === "number" || it?.__isLong__) return it.toString();
    if (it instanceof Uint8Array) return [...it];
    if (Array.isArray(it)) return it.map(plain);
    if (it === null || typeof it !== "object") return it;
    const isAbsent = ([key, value]) => value === undefined || (key === "templateRef" && !value);
    const entries = Object.entries(it).filter((entry) => !isAbsent(entry));
    const fields = Object.fromEntries(entries.map(([key, value]) => [key, plain(value)]));
    if (fields.version === "") delete fields.version;
    // We write a UInt32 in both fields, and Tahu only in the wide one.
    if ("longValue" in fields && fields.intValue === fields.longValue) delete fields.intValue;
    return fields;
}

const client = mqtt.connect(`mqtt://127.0.0.1:${port}`, {
    protocolVersion: Number(level),
    reconnectPeriod: 0,
});
client.subscribe("spBv1.0/g/NBIRTH/ours");
const [, bytes] = await once(client, "message", { signal: AbortSignal.timeout(60_000) });

const theirs = Payload.create({
    timestamp: 1_800_000_000_000,
    seq: 255,
    uuid: "schema",
    body: Buffer.from([0, 255]),
    metrics: cases.map(encoded),
});
const ours = Payload.decode(bytes);
assert.deepEqual(plain(ours), plain(theirs));

for (const [at, it] of cases.entries()) {
    const check = (payload) => () => {
        const alone = Payload.encode({ metrics: [payload.metrics[at]] }).finish();
        assert.deepEqual(plain(tahu.decodePayload(alone).metrics), [plain(metric(it))]);
    };
    if (FAULTS.has(it.name)) assert.throws(check(theirs), `Tahu now reads "${it.name}"`);
    else check(ours)();
}

const reply = Buffer.from(Payload.encode(theirs).finish());
await client.publishAsync("spBv1.0/g/NBIRTH/tahu", reply, { qos: 1, retain: true });
await client.endAsync();
console.log(`${cases.length} metrics agree`);
