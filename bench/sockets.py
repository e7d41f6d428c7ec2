"""Messages per CPU second over a loopback socket, for rungmq and its peers."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from markdown import paragraph, table, verdict
from programs import BUILT, finish, first_line, mosquitto, run, started

LEAD = 2
ROUNDS = 3
# Paho is so much slower that it gets this fraction of the messages.
PAHO_SHARE = 1 / 5
# Small QoS 0 messages go so fast that with no more of them, connecting would take much of the time.
SMALL_QOS0_FACTOR = 10
# Each column gets the best figure of its programs; socket/load.h explains their options.
Columns = dict[str, list[str]]
DEFAULT = {"C": ["c-rungmq"], "Rust": ["socket-rungmq"]}
ROOMY = {"C, 64 kB": ["c-rungmq --roomy"], "Rust, 64 kB": ["socket-rungmq --roomy"]}
PEERS = {
    "libmosquitto": ["c-mosquitto"],
    "Paho C": ["c-paho-sync", "c-paho-async"],
    "rumqttc": ["socket-rumqttc"],
}
WAKING = DEFAULT | ROOMY | PEERS
# MQTTAsync, Paho's second program, cannot scan.
SCANNING = {name: [f"{programs[0]} --scan"] for name, programs in WAKING.items()}


class Load(NamedTuple):
    """The arguments that follow the port; see socket/load.h."""

    direction: str
    qos: int
    size: int
    messages: int

    def __str__(self) -> str:
        return f"{self.direction}, QoS {self.qos}, {self.size} B"


class Run(NamedTuple):
    """What one run of a program came to."""

    messages_per_second: float
    wake_ups_per_message: float


# Each column's run under each load.
Results = dict[Load, dict[str, Run]]
# Runs a client's program under a load, and returns its output.
Route = Callable[[str, Load], str]


def command(program: str, port: int, load: Load) -> list[object]:
    name, *options = program.split()
    return [BUILT / name, port, *load, *options]


def through_mosquitto(program: str, load: Load) -> str:
    with mosquitto("max_inflight_messages 32", f"max_queued_messages {2 * load.messages}") as port:
        client, far_end = (command(each, port, load) for each in (program, "far-end"))
        publishes = load.direction == "publish"
        with started(*(far_end if publishes else client)) as receiver:
            first_line(receiver)
            sent = run(*(client if publishes else far_end))
            received = finish(receiver)
    return sent if publishes else received


def to_scripted_broker(program: str, load: Load) -> str:
    with started(*command("far-end", 0, load)) as broker:
        output = run(*command(program, int(first_line(broker)), load))
        finish(broker)
    return output


def median_runs(route: Route, load: Load, columns: Columns) -> dict[str, Run]:
    """Return each column's median run. They take turns, so that a busy moment is shared out."""
    runs: dict[str, list[Run]] = {program: [] for each in columns.values() for program in each}
    for _, program in product(range(ROUNDS), runs):
        factor = SMALL_QOS0_FACTOR if (load.qos, load.size) == (0, 32) else 1
        messages = round(load.messages * (PAHO_SHARE if "paho" in program else factor))
        *_, seconds, wake_ups = route(program, load._replace(messages=messages)).split()
        runs[program].append(Run(messages / float(seconds), int(wake_ups) / messages))
    medians = {program: sorted(each)[ROUNDS // 2] for program, each in runs.items()}
    return {name: max(medians[program] for program in each) for name, each in columns.items()}


def measure(route: Route, messages: int, columns: Columns) -> Results:
    paragraph(
        f"The median of {ROUNDS} runs of {messages:,} messages, or {SMALL_QOS0_FACTOR} times as "
        "many small ones at QoS 0. Paho's runs are shorter."
    )
    shapes = product(["publish", "receive"], [0, 1], [32, 1024])
    loads = [Load(*shape, messages) for shape in shapes]
    return {load: median_runs(route, load, columns) for load in loads}


def print_rates(results: Results) -> None:
    rows = []
    misses: dict[str, list[str]] = {"the defaults": [], "64 kB": []}
    for load, runs in results.items():
        rate = {name: each.messages_per_second for name, each in runs.items()}
        best_peer = max(rate[name] for name in PEERS)
        row = [str(load), *(f"{each / 1000:,.0f}" for each in rate.values())]
        for ours, missed in zip((DEFAULT, ROOMY), misses.values(), strict=True):
            lead = min(rate[name] for name in ours) / best_peer
            row.append(f"{lead:.2f}")
            missed += [str(load)] * (lead < LEAD)
        rows.append(row)
    table(["Load", *WAKING, "Lead", "Lead, 64 kB"], rows)
    for sizes, missed in misses.items():
        verdict(f"with {sizes}, a lead of {LEAD} in every row", missed)


def print_wake_ups(results: Results) -> None:
    def cell(each: Run) -> str:
        microseconds = 1e6 / each.messages_per_second
        return f"{each.wake_ups_per_message:.2f}; {microseconds:.1f}"

    paragraph("The same runs at QoS 1, per message: wake-ups; CPU µs.")
    rows = [[str(load), *map(cell, runs.values())] for load, runs in results.items() if load.qos]
    table(["Load", *WAKING], rows)


def report() -> None:
    paragraph("## Thousands of messages per CPU second, over a socket")
    paragraph(
        "User and system time of all the client's threads, in MQTT 3.1.1 with at most 32 messages "
        "in flight. Each message is checked where it arrives. The first four columns are rungmq: "
        "with its defaults, which suit a controller, and with 64 kB for each buffer, the queue and "
        "the budget, as a host program would choose. The peers use the heap freely. A lead is the "
        "slower of C and Rust over the best peer."
    )
    paragraph("### Through mosquitto, waking on the socket")
    waking = measure(through_mosquitto, 10_000, WAKING)
    print_rates(waking)
    print_wake_ups(waking)

    paragraph("### Through mosquitto, from a 1 ms scan")
    paragraph(
        "A client that runs out of work sleeps for 1 ms. Paho's own threads still wake on the "
        "socket. A peer keeps its figure from the table above where that is better."
    )
    scanning = measure(through_mosquitto, 10_000, SCANNING)
    for load, name in product(scanning, PEERS):
        scanning[load][name] = max(scanning[load][name], waking[load][name])
    print_rates(scanning)
    print_wake_ups(scanning)

    paragraph("### Against a scripted broker, which moves many packets in each system call")
    print_rates(measure(to_scripted_broker, 50_000, WAKING))
