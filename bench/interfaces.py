"""Each feature through each interface, at the usual size and at ten times that."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faults import make_certificate
from jobs import (
    TOPIC,
    Message,
    Work,
    add_outputs,
    among,
    cancel,
    cross_bridge,
    deliver,
    forward,
    give_json,
    give_values,
    names,
    report_metrics,
    subscribe,
    take_json,
    take_values,
)
from markdown import paragraph, table, verdict
from programs import InvalidRun
from subjects import Command, Subject

PROGRAMS = {
    "Rust": "rust",
    "C": "c",
    "Arduino": "arduino",
    "Blocks": "blocks",
    "Command": "command",
}
# How much more a unit may cost at ten times the size.
LEVEL = 1.25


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
        # These have threads and work by the clock, so counts would depend on the machine's load.
        if column == "Blocks" and self.title.startswith(("Spool", "Bridge", "Broker")):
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
    Row("Spool, {} bytes, no backlog", 24, lambda it, n: forward(it, size=n), "Command", True),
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
    Row("Sparkplug, one of {} changing", 20, partial(report_metrics, together=False), "Command"),
    Row("Sparkplug, per metric of all {}", 20, partial(report_metrics, together=True), "Command"),
    Row("Spool, in a backlog of {}", 100, lambda it, n: forward(it, n, rounds=1), "Command"),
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
        "and at ten times that. They are those of all threads, less those of as many idle scans. "
        "Sparkplug's data has QoS 0, and a spool is in RAM."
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
