"""Each feature through each interface, at the usual size and at ten times that.

A job prepares, yields its number of units, and then does the work that is counted.
"""

import json
import os
import ssl
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faults import make_certificate
from markdown import paragraph, table, verdict
from peer import Peer, text
from programs import InvalidRun, free_port
from subjects import Command, Subject

PROGRAMS = {
    "Rust": "rust",
    "C": "c",
    "Arduino": "arduino",
    "Blocks": "blocks",
    "Command": "command",
}
MESSAGES = 20
# How much more a unit may cost at ten times the size.
LEVEL = 1.25
TOPIC = "plant/line07/temperature"
NO_SUBSCRIBERS = 0x10

Work = Iterator[int]


def expect(actual: object, expected: object) -> None:
    if actual != expected:
        raise InvalidRun(f"{actual!r} arrived in place of {expected!r}")


def payload(number: int, size: int = 24) -> str:
    return f"{number:0{size}}"


def names(pattern: str, count: int) -> list[str]:
    return [pattern.replace("*", f"{number:04}") for number in range(count)]


def scattered(size: int) -> list[int]:
    return [number * 7919 % size for number in range(MESSAGES)]


def connect(it: Subject, link: str = "") -> int:
    """Have it call a broker over TCP, "tls" or "ws", and give the port."""
    ca, path, tls, profile = "", "/mqtt" * (link == "ws"), None, it.folder / "profile.toml"
    if link == "tls":
        ca, tls = str(it.folder.parent / "certificate.pem"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(ca, it.folder.parent / "key.pem")
    profile.write_text(f'ca = "{ca}"' if ca else f'websocket_path = "{path}"')
    port = it.listen(tls, has_frames=bool(path))
    it.order("connect", port, ca, path, profile if link else "")
    return port


def subscribed(it: Subject, port: int, count: int) -> Peer:
    broker = it.caller_at(port)
    it.until(lambda: len(broker.filters) >= count)
    # A scan takes only so many answers.
    it.scan(count // 8 + 1)
    it.settle()
    return broker


def arrivals(it: Subject, peer: Peer, count: int) -> list[tuple[str, str]]:
    it.until(lambda: len(peer.arrived) >= count)
    arrived, peer.arrived = peer.arrived, []
    expect(len(arrived), count)
    return arrived


def send(it: Subject, peer: Peer, topic: str, words: str, properties: bytes = b"") -> int:
    """Publish to it, and give its reason code."""
    peer.publish(topic, words, properties)
    it.until(lambda: peer.answers)
    return peer.answers.pop()


@dataclass
class Message:
    topic: str = TOPIC
    size: int = 24
    properties: int = 0
    link: str = ""

    def publish(self, it: Subject, burst: int = 1, rounds: int = MESSAGES) -> Work:
        port = connect(it, self.link)
        for number in range(rounds + 1):
            if number == 1:
                yield rounds * burst
            payloads = [payload(number * burst + n, self.size) for n in range(burst)]
            for each in payloads:
                it.order("publish", self.topic, each, self.properties)
            expect(arrivals(it, it.caller_at(port), burst), [(self.topic, p) for p in payloads])
            it.settle()

    def receive(self, it: Subject, pattern: str = "", count: int = 1) -> Work:
        port, filters = connect(it, self.link), names(pattern or self.topic, count)
        for topic_filter in filters:
            it.order("subscribe", topic_filter)
        broker = subscribed(it, port, count)
        properties = (b"\x26" + text("unit") + text("°C")) * self.properties
        yield MESSAGES
        for number, place in enumerate(scattered(count)):
            topic = filters[place].removeprefix("$share/crew/").replace("+", "line07")
            words = payload(number, self.size)
            send(it, broker, topic, words, broker.filters[filters[place]] + properties)
        it.until(lambda: it.heard == MESSAGES * self.size)


def among(pattern: str) -> Callable[[Subject, int], Work]:
    return lambda it, count: Message().receive(it, pattern, count)


def subscribe(it: Subject, count: int) -> Work:
    port, (first, *filters) = connect(it), names("plant/+/sensor*", count + 1)
    it.order("subscribe", first)
    if not isinstance(it, Command):
        subscribed(it, port, 1)
    yield count
    for topic_filter in filters:
        it.order("subscribe", topic_filter)
    subscribed(it, port, count + 1)


def cancel(it: Subject, count: int) -> Work:
    subscribed(it, connect(it), 0)
    for number in range(count):
        it.order("publish", TOPIC, payload(number), 0)
    yield count
    for number in reversed(range(count)):
        it.order("cancel", number)


def take_values(it: Subject, count: int) -> Work:
    port, topics = connect(it), names("plant/unit*/setpoint", count)
    for topic in topics:
        it.order("bind", topic, "")
    broker = subscribed(it, port, count)
    yield MESSAGES
    for number, place in enumerate(scattered(count)):
        send(it, broker, topics[place], f"{number}.25", broker.filters[topics[place]])
        expect(it.ask("read", place), number + 0.25)


def take_json(it: Subject, count: int) -> Work:
    port, keys = connect(it), names("level*", count)
    for key in keys:
        it.order("bind", TOPIC, f"tank.{key}")
    broker = subscribed(it, port, 1)
    yield 4 * count
    for number in range(4):
        tank = {key: number + place / 4 for place, key in enumerate(keys)}
        send(it, broker, TOPIC, json.dumps({"tank": tank}), broker.filters[TOPIC])
        for place in range(count):
            it.order("read", place)
        expect([it.answer() for _ in keys], list(tank.values()))


def give_values(it: Subject, count: int, together: bool) -> Work:
    broker, topics = subscribed(it, connect(it), 0), names("plant/unit*/level", count)

    def change(places: list[int], value: float) -> None:
        for place in places:
            it.order("set", place, value)
        expected = [(topics[place], str(value)) for place in places]
        expect(sorted(arrivals(it, broker, len(places))), expected)
        it.settle()

    for topic in topics:
        it.order("output", topic, "")
    change(everyone := list(range(count)), 0.5)
    rounds = [everyone] * 2 if together else [[place] for place in scattered(count)]
    yield sum(map(len, rounds))
    for number, places in enumerate(rounds):
        change(places, number + 0.25)


def add_outputs(it: Subject, count: int) -> Work:
    broker, topics = subscribed(it, connect(it), 0), names("plant/unit*/state", count + 1)
    it.order("output", topics[0], "tank.level")
    yield count
    for topic in topics[1:]:
        it.order("output", topic, "tank.level")
    it.order("set", count, 0.5)
    expect(arrivals(it, broker, 1), [(topics[-1], '{"tank":{"level":0.5}}')])


def give_json(it: Subject, count: int) -> Work:
    broker, keys = subscribed(it, connect(it), 0), names("level*", count)
    for number in range(3):
        if number == 1:
            yield 2 * count
        it.order("json", TOPIC, number + 0.25, *keys)
        expect(json.loads(arrivals(it, broker, 1)[0][1]), dict.fromkeys(keys, number + 0.25))
        it.settle()


def cross_bridge(it: Subject, count: int) -> Work:
    local, upstream = free_port() if it.has_local_broker else it.listen(), it.listen()
    filters = names("plant/unit*/#", count)
    it.order("bridge", local, upstream, *filters)
    office = it.caller_at(upstream)
    plant = it.call(local) if it.has_local_broker else subscribed(it, local, count)
    for number, place in enumerate([count - 1, *scattered(count)]):
        if number == 1:
            it.settle()
            yield MESSAGES
        message = (filters[place].replace("#", "level"), payload(number))
        # A bridge inside the broker may not have subscribed yet.
        while send(it, plant, *message, plant.filters.get(filters[place], b"")) == NO_SUBSCRIBERS:
            pass
        expect(arrivals(it, office, 1), [message])


def deliver(it: Subject, receivers: int, filters: list[str], copies: int = 1) -> Work:
    it.order("serve", port := free_port())
    sender, *clients = (it.call(port) for _ in range(receivers + 1))
    for client in clients:
        for topic_filter in filters:
            client.subscribe(topic_filter)
    it.until(lambda: all(client.answers == [1] * len(filters) for client in clients))
    it.settle()
    yield MESSAGES * copies
    for number, place in enumerate(scattered(len(filters))):
        topic = filters[place].removeprefix("$share/crew/").replace("+", "line07")
        expect(send(it, sender, topic, payload(number)), 0)
        it.until(lambda: sum(len(client.arrived) for client in clients) >= copies)
        arrived = [client.arrived.pop() for client in clients if client.arrived]
        expect(arrived, [(topic, payload(number))] * copies)


@dataclass
class Row:
    """`title` has a place for the two sizes. `lacking` are the interfaces without the feature."""

    title: str
    size: int
    job: Callable[[Subject, int], Work]
    lacking: str = ""
    # Whether the unit itself is ten times as large, and so may cost ten times as much.
    unit_grows: bool = False

    def excuse(self, column: str) -> str | None:
        # Those threads also work by the clock, so their counts would depend on the machine's load.
        if column == "Blocks" and self.title.startswith(("Bridge", "Broker")):
            return "not counted"
        return "not offered" if column in self.lacking.split() else None


def both_ways(
    title: str, size: int, make: Callable[[int], Message], lacking: str = ""
) -> list[Row]:
    # Such an interface still receives properties.
    deaf = lacking * ("Properties" not in title)
    return [
        Row(f"Publish, {title}", size, lambda it, n: make(n).publish(it), lacking, True),
        Row(f"Receive, {title}", size, lambda it, n: make(n).receive(it), deaf, True),
    ]


ROWS = [
    *both_ways("a payload of {} bytes", 24, lambda n: Message(size=n)),
    *both_ways("a topic of {} bytes", 24, lambda n: Message(topic="plant/line07" * (n // 12))),
    *both_ways("the same, not ASCII", 24, lambda n: Message(topic="温度/tür/" * (n // 12))),
    *both_ways("{} User Properties", 2, lambda n: Message(properties=n), "Arduino Blocks"),
    *both_ways("{} bytes over TLS", 24, lambda n: Message(size=n, link="tls"), "Arduino"),
    *both_ways("{} bytes over WebSocket", 24, lambda n: Message(size=n, link="ws"), "Arduino"),
    Row("Publish, in a queue of {}", 100, lambda it, n: Message().publish(it, n, rounds=1)),
    Row("Cancel, newest of {} first", 100, cancel, "Arduino Blocks Command"),
    Row("Subscribe, per filter of {}", 100, subscribe),
    Row("Receive, among {} topics", 20, among("plant/line07/sensor*")),
    Row("Receive, among {} wildcards", 20, among("plant/+/sensor*")),
    Row("Receive, among {} shared subscriptions", 20, among("$share/crew/plant/sensor*")),
    Row("A float in, among {}", 20, take_values, "Command"),
    Row("A float out, one of {} changing", 20, partial(give_values, together=False), "Command"),
    Row("A float out, all {} changing", 20, partial(give_values, together=True), "Command"),
    Row("Add an output with a path, of {}", 100, add_outputs, "Blocks Command"),
    Row("JSON in, per value of {}", 10, take_json, "Command"),
    Row("JSON out, per value of {}", 10, give_json, "Command"),
    Row("Bridge, among {} mappings", 6, cross_bridge),
    Row("Broker, per delivery to {} clients", 3, lambda it, n: deliver(it, n, [TOPIC], n)),
    Row("Broker, to a share of {}", 3, lambda it, n: deliver(it, n, [f"$share/crew/{TOPIC}"])),
    Row("Broker, among {} wildcards", 20, lambda it, n: deliver(it, 1, names("plant/+/s*", n))),
]


def measure(scratch: str, row: Row, program: str, size: int) -> float:
    def run(kind: type[Subject], count: Callable[[Subject, Work], float]) -> float:
        with ExitStack() as stack:
            it = kind(program, Path(tempfile.mkdtemp(dir=scratch)), stack)
            try:
                return count(it, row.job(it, size))
            except InvalidRun as error:
                raise InvalidRun(f"{row.title.format(size)}: {error}") from None

    def whole(it: Subject, job: Work, works: bool) -> float:
        assert isinstance(it, Command)
        units = next(job)
        if works:
            next(job, None)
        return it.whole_run() / units

    if program != "command":
        return run(Subject, Subject.measure)
    # The command has no marks, so a run without the work is taken off.
    return run(Command, partial(whole, works=True)) - run(Command, partial(whole, works=False))


def report() -> None:
    paragraph("## Every interface")
    paragraph(
        "Instructions per message unless the row says otherwise, in 5.0 at QoS 1, at the usual size "
        "and at ten times that. They are those of all threads, less those of as many idle scans."
    )
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        make_certificate(Path(scratch))
        runs = {
            (row.title, column): [
                pool.submit(measure, scratch, row, program, row.size * times) for times in (1, 10)
            ]
            for row in ROWS
            for column, program in PROGRAMS.items()
            if not row.excuse(column)
        }
        try:
            costs = {cell: [run.result() for run in pair] for cell, pair in runs.items()}
        finally:
            pool.shutdown(cancel_futures=True)
    judge(costs)


def judge(costs: dict[tuple[str, str], list[float]]) -> None:
    lines, steep = [], []
    for row in ROWS:
        lines.append([title := row.title.format(f"{row.size:,} → {10 * row.size:,}")])
        for column in PROGRAMS:
            if not (cell := row.excuse(column)):
                usual, large = costs[row.title, column]
                cell = f"{usual:,.0f} → {large:,.0f}"
                if large > usual * LEVEL * (10 if row.unit_grows else 1):
                    steep.append(f"{title}, {column}, {large / usual:.2f} times")
                    cell = f"**{cell}**"
            lines[-1].append(cell)
    table(["Work", *PROGRAMS], lines)
    verdict(f"at ten times the size, no unit of work costs over {LEVEL} times as much", steep)
