"""Instruction counts, from callgrind and QEMU. They repeat exactly, however busy the machine is."""

import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import headline
from markdown import paragraph, table, verdict
from programs import BUILT, ROOT, InvalidRun, run

LEAD = 2
# See rust/src/rig.rs.
CALLGRIND = [
    "--tool=callgrind",
    "--toggle-collect=rungmq_bench::rig::counted*",
    "--toggle-collect=*::uncounted_*",
    "--zero-before=rungmq_bench::rig::start_count",
    "--dump-before=rungmq_bench::rig::take_count",
    "--combine-dumps=yes",
]
# Callgrind counts `rep movsb` and `rep stosb` once for each byte, so the C library must avoid them.
PLAIN_COPIES = "GLIBC_TUNABLES=" + ":".join(
    f"glibc.cpu.x86_rep_{it}_threshold=0x1000000" for it in ("movsb", "stosb")
)
# See ffi-tests/chips/broker_cost.c.
CALLGRIND_ON_C = [
    "--tool=callgrind",
    "--toggle-collect=rungmq_broker_poll",
    "--zero-before=start_count",
    "--dump-before=take_count",
    "--combine-dumps=yes",
]


def counts(program: str, options: Sequence[str] = CALLGRIND) -> list[tuple[str, float]]:
    """Return the name of each count that a program takes, and its instructions per unit."""
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch, "profile")
        command = ["valgrind", *options, f"--callgrind-out-file={profile}", BUILT / program]
        cases = [line.split(" ", 1) for line in run("env", PLAIN_COPIES, *command).splitlines()]
        # The last dump is callgrind's own, at the exit.
        totals = re.findall(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)[:-1]
    if len(totals) != len(cases) or "0" in totals:
        raise InvalidRun(f"callgrind did not find the marks of each count in {program}")
    return [(name, int(total) / int(units)) for (units, name), total in zip(cases, totals)]


def against_peers() -> None:
    paragraph("## Instructions per message, from C")
    paragraph("Over a link in memory. The lead is the best embedded client's count over rungmq's.")
    sources = ["bench/client-adapter.c", "-Iinclude", "build/lib/librungmq.a"]
    _, *lines, summary = run("bench/client-bench", "--", *sources).splitlines()
    rows = [[f"{row[0]} {row[1]}", *row[2:]] for row in (line.split(None, 6) for line in lines)]
    table(["Load", "rungmq", "Link calls", "Best peer", "Lead", "Peer"], rows)
    mean, worst = map(float, re.findall(r"([\d.]+)x", summary))
    paragraph(f"The lead is {mean:.2f} in the geometric mean, and {worst:.2f} at worst.")
    ours, theirs = (statistics.geometric_mean(float(row[it]) for row in rows) for it in (1, 3))
    detail = f"The geometric mean of {len(rows)} loads, beside coreMQTT, MQTT-C and lwmqtt"
    title = "The client: instructions per message"
    headline.noted["peers"] = [headline.Contest(title, detail, ours, "the best of three", theirs)]
    misses = ["the mean"] * (mean < LEAD) + [row[0] for row in rows if float(row[4]) < 1]
    verdict(f"a mean lead of {LEAD}, and no row below 1", misses)


def by_shape() -> None:
    grids: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for name, instructions in counts("shapes"):
        grid, row, column = name.split("|")
        grids[grid][row][column] = f"{instructions:,.0f}"

    paragraph("## Instructions per message, from Rust")
    paragraph("MQTT 5.0, one message in each scan. Each row changes one thing from the first.")
    print_grid("Shape", grids["shape"])
    paragraph("Per call, by how many messages or filters there are. Level is good.")
    print_grid("Job", grids["size"])


def grid_of(cells: list[tuple[str, float]]) -> dict[str, dict[str, str]]:
    grid: dict[str, dict[str, str]] = defaultdict(dict)
    for name, instructions in cells:
        row, column = name.split("|")
        grid[row][column] = f"{instructions:,.0f}"
    return grid


def across_bridge() -> None:
    paragraph("## Instructions per message, across a bridge")
    paragraph("MQTT 5.0 on both sides, with a prefix added, at the default limits.")
    print_grid("Load", grid_of(counts("bridge")))


def through_spool() -> None:
    paragraph("## Instructions per record, through a spool")
    paragraph("On a medium in RAM, with a call of service after each push.")
    print_grid("Record", grid_of(counts("spool")))


def through_broker() -> None:
    paragraph("## Instructions per delivery, through a broker in C")
    paragraph("MQTT 5.0, with eight clients connected over links in memory.")
    print_grid("Load", grid_of(counts("broker-cost", CALLGRIND_ON_C)))


def print_grid(corner: str, grid: dict[str, dict[str, str]]) -> None:
    columns = list(next(iter(grid.values())))
    rows = [[name, *(cells.get(column, "") for column in columns)] for name, cells in grid.items()]
    table([corner, *columns], rows)


def on_cortex_m4() -> None:
    paragraph("## Instructions on a Cortex-M4")
    paragraph("Per call, in QEMU. The device's columns are its number of bindings and of outputs.")
    if subprocess.run([ROOT / "bench/on-chip", "cost"], check=False).returncode:
        raise InvalidRun("the firmware that counts did not pass its tests")


def worst_poll() -> None:
    polls: dict[str, list[float]] = defaultdict(list)
    for name, instructions in counts("worst-poll"):
        polls[name].append(instructions)

    paragraph("## The worst single poll")
    paragraph("Instructions at the default budget and limits, less the link's and the handler's.")
    rows = [[name, str(len(each)), f"{max(each):,.0f}"] for name, each in polls.items()]
    table(["Input", "Polls", "Worst poll"], rows)
    paragraph(f"The worst of all takes **{max(map(max, polls.values())):,.0f}** instructions.")
