"""The broker beside mosquitto on sockets, and alone at sizes that only links in memory allow."""

import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import headline
from instructions import print_grid
from markdown import paragraph
from programs import BUILT, MOSQUITTO, ROOT, InvalidRun, run

OURS = "rungmq=build/bin/rungmq broker --listen 127.0.0.1:{port}"
# mosquitto at its best: no log, no Nagle, and no limit on its queues.
MOSQUITTO_SETTINGS = """allow_anonymous true
log_dest none
set_tcp_nodelay true
max_queued_messages 0
max_inflight_messages 1024
"""


def against_mosquitto() -> None:
    paragraph("## The broker's CPU per delivery, over sockets")
    with tempfile.TemporaryDirectory() as scratch:
        settings = Path(scratch, "mosquitto.conf")
        settings.write_text(MOSQUITTO_SETTINGS)
        # With no listener in its file, mosquitto listens on loopback alone.
        theirs = f"mosquitto={MOSQUITTO} -c {settings} -p {{port}}"
        print("```text", flush=True)
        printed = compare(OURS, theirs)
        compare("--more", OURS, theirs)
        paragraph("```")
    costs = [
        re.findall(rf"^\S+ +{it} +(\d+) ", printed, re.MULTILINE) for it in ("rungmq", "mosquitto")
    ]
    if "failed" in printed:
        raise InvalidRun("a broker failed under one of the loads")
    ours, other = (statistics.geometric_mean(map(float, each)) for each in costs)
    title = "The broker: CPU nanoseconds per delivery"
    detail = f"The geometric mean of {len(costs[0])} loads over sockets"
    headline.noted["broker"] = [headline.Contest(title, detail, ours, "mosquitto", other)]


def compare(*words: str) -> str:
    command = ["bench/broker-bench", "--rounds", "1", *words]
    done = subprocess.run(command, cwd=ROOT, check=False, stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="", flush=True)
    if done.returncode:
        raise InvalidRun("bench/broker-bench failed")
    return done.stdout


def at_scale() -> None:
    grids: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for line in run(BUILT / "crowd").splitlines():
        grid, row, column, figure = line.split("|")
        grids[grid][row][column] = figure

    paragraph("## The broker at scale, on links in memory")
    paragraph("Resident memory, and nanoseconds per delivery.")
    print_grid("Connections and subscriptions", grids["connections"])
    paragraph("Replays from a million retained messages. Another client is served in each turn.")
    print_grid("Filter", grids["retained"])
