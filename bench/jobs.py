"""The work that interfaces.py gives to each interface, with the checks of what arrives.

A job prepares, yields its number of units, and then does the work that is counted.
"""

import json
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from metrics import floats
from peer import Peer, text
from programs import InvalidRun, free_port
from subjects import Command, Subject

MESSAGES = 20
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


def changes(count: int, together: bool) -> list[list[int]]:
    """The places whose values change in each round."""
    return [list(range(count))] * 2 if together else [[place] for place in scattered(count)]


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
    # A scan concludes only so many, and the rest would pass for the cost of idle scans.
    it.scan(count // 8 + 1)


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
    change(list(range(count)), 0.5)
    rounds = changes(count, together)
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


def report_metrics(it: Subject, count: int, together: bool) -> Work:
    port, metrics = connect(it), names("Tank */Level", count)
    aliases: dict[bytes, str] = {}

    def change(places: list[int], value: float, verb: str) -> None:
        for place in places:
            it.order("sample", place, value)
        arrived = it.caller_at(port).arrived_at_qos_0
        it.until(lambda: arrived)
        expected = [(metrics[place], value) for place in places]
        found = [(topic, floats(body, aliases)) for topic, body in arrived]
        expect(found, [(f"spBv1.0/plant/{verb}/plc", expected)])
        arrived.clear()
        it.settle()

    it.order("node", *metrics)
    change(list(range(count)), 0.5, "NBIRTH")
    rounds = changes(count, together)
    yield sum(map(len, rounds))
    for number, places in enumerate(rounds):
        change(places, number + 0.25, "NDATA")


def forward(it: Subject, backlog: int = 1, rounds: int = MESSAGES, size: int = 24) -> Work:
    """Nothing is forwarded while a backlog is stored, so a large one is read from the medium."""
    port = connect(it)
    it.order("spool")
    broker = subscribed(it, port, 0)
    yield rounds * backlog
    for number in range(rounds):
        messages = [(TOPIC, payload(number * backlog + n, size)) for n in range(backlog)]
        for message in messages:
            it.order("store", *message)
        expect(arrivals(it, broker, backlog), messages)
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
