"""Messages per CPU second over a loopback socket, for rungmq and its peers."""

from collections.abc import Callable
from itertools import product
from statistics import median
from typing import NamedTuple

from markdown import paragraph, table, verdict
from programs import BUILT, finish, first_line, mosquitto, run, started

LEAD = 2
ROUNDS = 3
# Paho is so much slower that it gets this fraction of the messages.
PAHO_SHARE = 1 / 5
OURS = {"rungmq, C": ["c-rungmq"], "rungmq, Rust": ["socket-rungmq"]}
# A peer with several interfaces gets the best figure of them.
PEERS = {
    "libmosquitto": ["c-mosquitto"],
    "Paho C": ["c-paho-sync", "c-paho-async"],
    "rumqttc": ["socket-rumqttc"],
}


class Load(NamedTuple):
    """The arguments that follow the port; see socket/load.h."""

    direction: str
    qos: int
    size: int
    messages: int

    def __str__(self) -> str:
        return f"{self.direction}, QoS {self.qos}, {self.size} B"


# Runs a client's program under a load, and returns its output.
Route = Callable[[str, Load], str]


def through_mosquitto(program: str, load: Load) -> str:
    with mosquitto("max_inflight_messages 32", f"max_queued_messages {2 * load.messages}") as port:
        client, far_end = ([BUILT / name, port, *load] for name in (program, "far-end"))
        publishes = load.direction == "publish"
        with started(*(far_end if publishes else client)) as receiver:
            first_line(receiver)
            sent = run(*(client if publishes else far_end))
            received = finish(receiver)
    return sent if publishes else received


def to_scripted_broker(program: str, load: Load) -> str:
    with started(BUILT / "far-end", 0, *load) as broker:
        output = run(BUILT / program, int(first_line(broker)), *load)
        finish(broker)
    return output


def rates(route: Route, load: Load) -> dict[str, float]:
    """Return each client's rate. They take turns, so that a busy moment is shared out."""
    clients = OURS | PEERS
    runs: dict[str, list[float]] = {program: [] for each in clients.values() for program in each}
    for _, program in product(range(ROUNDS), runs):
        messages = round(load.messages * (PAHO_SHARE if program in PEERS["Paho C"] else 1))
        seconds = float(route(program, load._replace(messages=messages)).split()[-1])
        runs[program].append(messages / seconds)
    return {name: max(median(runs[program]) for program in each) for name, each in clients.items()}


def compare(route: Route, messages: int) -> None:
    paragraph(f"The median of {ROUNDS} runs of {messages:,} messages; Paho's are shorter.")
    rows, misses = [], []
    for direction, qos, size in product(["publish", "receive"], [0, 1], [32, 1024]):
        load = Load(direction, qos, size, messages)
        rate = rates(route, load)
        lead = min(rate[name] for name in OURS) / max(rate[name] for name in PEERS)
        rows.append([str(load), *(f"{each / 1000:,.0f}" for each in rate.values()), f"{lead:.2f}"])
        misses += [str(load)] * (lead < LEAD)
    table(["Load", *OURS, *PEERS, "Lead"], rows)
    verdict(f"a lead of {LEAD} in every row", misses)


def report() -> None:
    paragraph("## Thousands of messages per CPU second, over a socket")
    paragraph(
        "User and system time of all the client's threads, in MQTT 3.1.1 with at most 32 messages "
        "in flight. Each message is checked where it arrives. rungmq has its default limits and "
        "budget. The lead is the slower rungmq figure over the best peer's."
    )
    paragraph("### Through mosquitto")
    compare(through_mosquitto, 10_000)
    paragraph("### Against a scripted broker, which moves many packets in each system call")
    compare(to_scripted_broker, 50_000)
