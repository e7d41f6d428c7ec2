// Serves a page to a headless browser. The page tries each URL with MQTT.js, and this prints how
// that went.
//
//     node browser.js CHROMIUM PROFILE_FOLDER PORT URL...
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const [chromium, profile, port, ...urls] = process.argv.slice(2);
const library = readFileSync(new URL("../node_modules/mqtt/dist/mqtt.min.js", import.meta.url));

// This runs in the page.
async function visit(urls) {
    const attempt = (url) =>
        new Promise((resolve) => {
            const client = mqtt.connect(url, { reconnectPeriod: 0, connectTimeout: 120_000 });
            // Large enough for the browser to send it in fragments.
            const sent = "0123456789".repeat(20_000);
            client.on("error", () => {});
            client.on("close", () => resolve("refused"));
            client.on("connect", async () => {
                await client.subscribeAsync("echo", { qos: 2 });
                client.publish("echo", sent, { qos: 2 });
            });
            client.on("message", (_, payload, { qos }) => {
                const what = payload.toString() === sent ? sent.length : "other";
                resolve(`${what} bytes came back at QoS ${qos}`);
            });
        });
    const results = await Promise.all(urls.map(attempt));
    await fetch("/", { method: "POST", body: results.join("; ") });
}

const news = new EventEmitter();
const told = once(news, "told");
const fail = (why) => news.emit("error", new Error(why));
const server = createServer(async (request, response) => {
    if (request.method === "POST") news.emit("told", await text(request));
    const page = `<script src="/mqtt.js"></script><script>(${visit})(${JSON.stringify(urls)})</script>`;
    const isLibrary = request.url === "/mqtt.js";
    response.setHeader("Content-Type", `text/${isLibrary ? "javascript" : "html"}; charset=utf-8`);
    response.end(isLibrary ? library : page);
});
await once(server.listen(Number(port), "127.0.0.1"), "listening");

const flags = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    `--user-data-dir=${profile}`,
    // It will not start as root with its sandbox.
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];
// In a process group of its own, so that all of it can be ended.
const options = { detached: true, stdio: ["ignore", "ignore", "inherit"] };
const browser = spawn(chromium, [...flags, `http://127.0.0.1:${port}/`], options);
browser.on("exit", (code) => fail(`the browser ended with ${code}`));
setTimeout(() => fail("the page never reported"), 180_000);
try {
    console.log(...(await told));
} finally {
    if (browser.exitCode === null) process.kill(-browser.pid, "SIGKILL");
}
process.exit();
