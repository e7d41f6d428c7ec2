"""What the OpenPLC blocks add to a scan, through v4's glue and the shared library."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from faults import make_certificate, spare_core
from instructions import PLAIN_COPIES
from markdown import paragraph, table, verdict
from programs import BUILT, InvalidRun, run

FOLDER = BUILT / "plc"
LIBRARY = ["env", f"RUNGMQ_LIBRARY={FOLDER / 'librungmq_openplc.so'}"]
SCANS, COUNTED_SCANS = 1000, 20
SIZES = (10, 100, 1000)
KINDS = {"pub": "MQTT_PUB_REAL", "sub": "MQTT_SUB_REAL", "mix": "mixed"}
NAMES = {**KINDS, "spb": "SPB_METRIC_REAL"}
FAULTS = {"down": "broker down", "handshake": "in a TLS handshake"}
LOADS = {"idle": "idle", "changing": "all changing", **FAULTS}
LIMITS_US = {"idle": 5, "changing": 50}
# How much more a block may cost among 1,000 than among 100.
LINEAR = 1.15
# A connection moves no more than this in one scan.
MOST_MESSAGES = 256


@dataclass
class Result:
    """Each list is the median, the 99th percentile and the worst, in microseconds."""

    own: list[float]
    warm: list[float]
    socket: list[float]
    cpu: list[float]
    calls: float
    messages: float
    preempted: int
    switches: int
    instructions: float


Case = tuple[str, int, str]


def title(case: Case) -> str:
    kind, blocks, load = case
    return f"{blocks:,} {NAMES[kind]}, {LOADS[load]}"


def count(function: str, name: str, *arguments: object) -> tuple[str, int]:
    """What the program prints, and the instructions of the scan's thread within a function."""
    # Kept, since `callgrind_annotate` shows from it where the time goes.
    counts = FOLDER / f"{name}.callgrind"
    callgrind = ["valgrind", "--tool=callgrind", f"--toggle-collect={function}"]
    callgrind += ["--fair-sched=yes", f"--callgrind-out-file={counts}"]
    printed = run(*LIBRARY, PLAIN_COPIES, *callgrind, FOLDER / "scan", *arguments)
    return printed, int(re.findall(r"^totals: (\d+)", counts.read_text(), re.MULTILINE)[0])


def measure(case: Case, profile: Path) -> Result:
    with spare_core() as core:
        timed = json.loads(run(*LIBRARY, FOLDER / "scan", *case, SCANS, profile, core))
    _, total = count("counted_scan", "-".join(map(str, case)), *case, COUNTED_SCANS, profile, core)
    if not total or not timed["own"]:
        raise InvalidRun(f"{title(case)}: no scan was counted, or each lost its core")
    return Result(**timed, instructions=total / COUNTED_SCANS)


def report_services() -> None:
    paragraph(
        "MQTT_BROKER, MQTT_BROKER_USER, MQTT_BRIDGE and MQTT_BRIDGE_MAP together, in one scan, "
        "while 100 values pass through the broker and the bridge."
    )
    rows = []
    for load in LIMITS_US:
        printed, total = count("counted_services", f"services-{load}", "services", load, SCANS // 5)
        sums = [total, *(json.loads(printed)[it] for it in ("calls", "messages"))]
        rows.append([LOADS[load], *(f"{it / (SCANS // 5):,.0f}" for it in sums)])
    table(["Values", "Instructions", "Socket calls", "Messages forwarded"], rows)


def row(case: Case, result: Result) -> list[str]:
    times = [*result.own, result.warm[0], result.socket[0], result.calls]
    times += [result.cpu[0], result.cpu[-1]]
    counts = [result.instructions, result.messages, result.preempted]
    return [title(case), *(f"{it:,.1f}" for it in times), *(f"{it:,.0f}" for it in counts)]


def judge(results: dict[Case, Result]) -> None:
    slow, short, steep, longer = [], [], [], []
    for case, result in results.items():
        kind, blocks, load = case
        if blocks == 100 and load in LIMITS_US and result.own[0] >= LIMITS_US[load]:
            slow.append(title(case))
        # A node reports all the changes of a scan in one message.
        due = 1 if kind == "spb" else min(blocks, MOST_MESSAGES)
        if load == "changing" and result.messages < 0.99 * due:
            short.append(title(case))
        if (
            blocks == 1000
            and result.instructions > 10 * LINEAR * results[kind, 100, load].instructions
        ):
            steep.append(title(case))
        if load in FAULTS and result.instructions > results[kind, blocks, "changing"].instructions:
            longer.append(title(case))
    verdict(
        "100 blocks add under {idle} µs idle, and under {changing} µs all changing".format(
            **LIMITS_US
        ),
        slow,
    )
    verdict(f"every change is a message, up to {MOST_MESSAGES} in a scan", short)
    verdict("the instructions grow linearly", steep)
    verdict("no more instructions with the broker down, or in a handshake", longer)
    verdict(
        "no voluntary context switch", [title(case) for case, it in results.items() if it.switches]
    )


def report() -> None:
    paragraph("## What the PLC blocks add to a scan")
    paragraph(
        f"One MQTT_CLIENT and the value blocks, at their defaults, in {SCANS:,} scans 1 ms apart. "
        "Times are in µs. The first three leave out the socket's calls, and any scan that was "
        "preempted; the thread's CPU time leaves out neither. With the broker down and in the "
        "handshake, all outputs are changing. Warm is the median of scans with no pause between."
    )
    cases = [(kind, blocks, load) for kind in KINDS for load in LIMITS_US for blocks in SIZES]
    cases += [("spb", 100, load) for load in LIMITS_US]
    cases += [("mix", blocks, load) for load in FAULTS for blocks in SIZES]
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch, "profile.toml")
        profile.write_text(f'ca = "{make_certificate(Path(scratch))[0].name}"\n')
        results = {case: measure(case, profile) for case in cases}
    head = ["Blocks", "Median", "p99", "Worst", "Warm", "Socket", "Its calls", "CPU", "Worst CPU"]
    table(
        [*head, "Instructions", "Messages", "Preempted"], [row(*each) for each in results.items()]
    )
    judge(results)
    report_services()
