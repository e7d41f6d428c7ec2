// What every broker should do alike. common.txt and version_5.txt have the transcripts.

export const common = {
    async qos(stage) {
        const sensor = await stage.connect("sensor");
        for (const granted of [0, 1, 2]) {
            const panel = await stage.connect(`panel${granted}`);
            await panel.subscribe(`${granted}`, granted);
            for (const qos of [0, 1, 2]) await sensor.publish(`${granted}`, `${qos}`, qos);
            await panel.report(3, { isOrdered: false });
        }
    },

    async order(stage) {
        const [panel, sensor] = [await stage.connect("panel"), await stage.connect("sensor")];
        await panel.subscribe("a", 1);
        await Promise.all([..."0123456789"].map((digit) => sensor.publish("a", digit)));
        stage.note((await panel.take(10)).map((line) => line.split(/[= ]/)[1]).join(""));
    },

    async large(stage) {
        const panel = await stage.connect("panel");
        await panel.subscribe("a", 2);
        await panel.publish("a", Buffer.alloc(1_000_000, "ab"), 2);
        await panel.report(1);
    },

    async wildcards(stage) {
        const sensor = await stage.connect("sensor");
        for (const [filter, count] of Object.entries({ "a/+": 2, "a/#": 4, "+/b": 2 })) {
            const panel = await stage.connect(
                `panel${filter}`.replace(/\W/g, (it) => it.charCodeAt()),
            );
            await panel.subscribe(filter, 1);
            for (const topic of ["a", "a/", "a/b", "a/b/c", "A/b"])
                await sensor.publish(topic, "x");
            await panel.report(count, { isOrdered: false });
        }
    },

    async overlap(stage) {
        const panel = await stage.connect("panel");
        await panel.subscribe("a/b", 0);
        await panel.subscribe("a/+", 1);
        await panel.publish("a/b", "x");
        await panel.report(1);
    },

    async unsubscribe(stage) {
        const panel = await stage.connect("panel");
        for (const topic of ["a", "b"]) await panel.subscribe(topic, 1);
        await panel.unsubscribe("a");
        for (const topic of ["a", "b"]) await panel.publish(topic, "x");
        await panel.report(1);
    },

    async retained(stage) {
        const early = await stage.connect("early");
        await early.subscribe("#", 1);
        for (const [topic, payload] of ["a1", "a2", "b3", "b", "c4"]) {
            await early.publish(topic, payload ?? "", 1, { retain: true });
        }
        await early.report(5);
        const late = await stage.connect("late");
        await late.subscribe("+", 2);
        await late.report(2, { isOrdered: false });
    },

    async will(stage) {
        const panel = await stage.connect("panel");
        await panel.subscribe("gone", 2);
        const sensor = (payload, qos, retain) =>
            stage.connect(payload, { will: { topic: "gone", payload, qos, retain } });
        await (await sensor("left", 1, false)).leave();
        for (const qos of [0, 1, 2]) {
            (await sensor(`cut${qos}`, qos, qos === 1)).cut();
            await panel.report(1);
        }
        await panel.subscribe("+", 1);
        await panel.report(1);
    },

    async session(stage) {
        const sensor = await stage.connect("sensor");
        const connect = async (isKept) => {
            const panel = await stage.connect("panel", { isKept });
            stage.note(`present ${panel.connack.sessionPresent}`);
            return panel;
        };
        const first = await connect(true);
        await first.subscribe("a", 2);
        await first.leave();
        for (const qos of [1, 0, 2]) await sensor.publish("a", `${qos}`, qos);
        const second = await connect(true);
        await second.report(2);
        await second.leave();
        await sensor.publish("a", "discarded");
        await (await connect(false)).report(0);
    },

    async unacknowledged(stage) {
        const first = await stage.connect("panel", { isKept: true });
        await first.subscribe("a", 1);
        // MQTT.js acknowledges a message when this calls back.
        first.mqtt.handleMessage = () => {};
        await (await stage.connect("sensor")).publish("a", "x");
        await first.until(() => first.heard.length > 0);
        first.cut();
        await (await stage.connect("panel", { isKept: true })).report(1);
    },

    async takeover(stage) {
        const panel = await stage.connect("panel");
        await panel.subscribe("gone", 1);
        const old = await stage.connect("sensor", {
            will: { topic: "gone", payload: "x", qos: 1 },
        });
        await stage.connect("sensor");
        await old.closed;
        stage.note([...old.heard, "closed"].join(", "));
        await panel.report(1);
    },

    async anonymous(stage) {
        const both = [await stage.connect(""), await stage.connect("")];
        for (const panel of both) await panel.subscribe("a", 1);
        await both[0].publish("a", "x");
        for (const panel of both) await panel.report(1);
    },
};

export const version5 = {
    async properties(stage) {
        const panel = await stage.connect("panel");
        await panel.subscribe("a", 1, { properties: { subscriptionIdentifier: 300 } });
        const properties = {
            payloadFormatIndicator: true,
            contentType: "text/plain",
            responseTopic: "reply",
            correlationData: Buffer.from("42"),
            userProperties: { unit: ["bar", "psi"] },
        };
        await panel.publish("a", "x", 1, { properties });
        await panel.report(1);
    },

    async options(stage) {
        const [panel, sensor] = [await stage.connect("panel"), await stage.connect("sensor")];
        await sensor.publish("a", "old", 1, { retain: true });
        await panel.subscribe("a", 1, { nl: true, rap: true, rh: 2 });
        await panel.publish("a", "own");
        await sensor.publish("a", "new", 1, { retain: true });
        await panel.report(1);
    },

    async aliases(stage) {
        const panel = await stage.connect("panel");
        const sensor = await stage.connect("sensor", { autoAssignTopicAlias: true });
        await panel.subscribe("+", 1);
        for (const topic of "abab") await sensor.publish(topic, "x");
        await panel.report(4);
    },

    async shared(stage) {
        const members = [await stage.connect("one"), await stage.connect("two")];
        for (const member of members) await member.subscribe("a", 1, { share: "$share/g/" });
        for (const digit of "0123") await members[0].publish("a", digit);
        const turns = await Promise.all(members.map((member) => member.take(2)));
        for (const turn of turns.sort()) stage.note(turn.join(", "));
    },

    async small(stage) {
        const panel = await stage.connect("panel", { properties: { maximumPacketSize: 90 } });
        await panel.subscribe("a", 1);
        for (const payload of ["x".repeat(90), "fits"]) await panel.publish("a", payload);
        await panel.report(1);
    },
};
