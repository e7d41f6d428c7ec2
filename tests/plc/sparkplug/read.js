// Prints what Eclipse Tahu makes of Sparkplug messages, which are given as lines of a topic and hex.

import { readFileSync } from "node:fs";
import tahu from "sparkplug-payload";

const { decodePayload } = tahu.get("spBv1.0");

for (const line of readFileSync(process.argv[2], "utf8").split("\n")) {
    const [topic, hex] = line.split(" ");
    for (const metric of decodePayload(Buffer.from(hex, "hex")).metrics) {
        const unit = metric.properties?.engUnit?.value ?? "";
        console.log(`${topic.split("/")[2]} ${metric.name} ${metric.type} ${metric.value}${unit}`);
    }
}
