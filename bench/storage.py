"""The broker with a data folder: its cost, its disk use, its recovery, and what a kill loses.

The folders are in $TMPDIR, which must be on the disk to be measured, and not in memory.
"""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from broker import MOSQUITTO_SETTINGS, OURS
from markdown import paragraph, table
from programs import HOST, MOSQUITTO, ROOT, InvalidRun, Process, finish, is_listening, run, started

RUNGMQ = ROOT / "build/bin/rungmq"
DURABLE = "build/bin/rungmq broker --listen 127.0.0.1:{port} --data-dir {dir}"
LOAD = "pubs=100 subs=100 window=20 qos=1 persistent=1"
QUEUES = 4
WINDOW = 1000


def show(*command: str, **variables: str) -> None:
    print("```text", flush=True)
    if subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=False).returncode:
        raise InvalidRun(f"{command[0]} failed")
    paragraph("```")


@contextmanager
def broker(folder: str) -> Iterator[tuple[Process, int]]:
    """Run the broker until the block ends in a kill, and give it and its port once it listens."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--listen", f"{HOST}:{port}", "--data-dir", folder, "--log-level", "error"]
    with started(RUNGMQ, "broker", *flags) as process:
        while not is_listening(port):
            if process.poll() is not None:
                raise InvalidRun(f"the broker did not start: {finish(process)}")
            time.sleep(0.002)
        yield process, port


def megabytes_in(folder: str) -> float:
    size = 0
    for file in Path(folder).iterdir():
        with suppress(FileNotFoundError):
            size += file.stat().st_size
    return size / 1e6


def speed() -> None:
    """$PEER adds another broker, as NAME=COMMAND."""
    paragraph("## A stored delivery, beside brokers that keep it in memory")
    with tempfile.TemporaryDirectory() as scratch:
        settings = Path(scratch, "mosquitto.conf")
        settings.write_text(MOSQUITTO_SETTINGS)
        brokers = [f"on-disk={DURABLE}", f"mosquitto={MOSQUITTO} -c {settings} -p {{port}}", OURS]
        brokers += filter(None, [os.environ.get("PEER")])
        show("bench/broker-bench", "--seconds", "4", "--load", LOAD, *brokers)
    disk_use()


def disk_use() -> None:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as folder:
        loader, sizes = Path(scratch, "mqtt-load"), []
        run("cc", "-O2", "-o", loader, "bench/mqtt-load.c")
        with broker(folder) as (process, port):
            words = f"port={port} pid={process.pid} {LOAD} seconds=20".split()
            with started(loader, *words) as load:
                while load.poll() is None:
                    sizes.append(megabytes_in(folder))
                    time.sleep(0.02)
                deliveries = json.loads(finish(load))["per_second"] * 20
    first, second = max(sizes[: len(sizes) // 2]), max(sizes[len(sizes) // 2 :])
    paragraph(
        f"Over {deliveries:,.0f} deliveries in 20 s, the folder held at most {first:.0f} MB "
        f"in the first half and {second:.0f} MB in the second."
    )


def packet(first: int, body: bytes) -> bytes:
    return bytes([first, len(body)]) + body


def text(value: str) -> bytes:
    return len(value).to_bytes(2, "big") + value.encode()


def exchange(port: int, client_id: str, rounds: list[tuple[bytes, int]]) -> None:
    """As a persistent 3.1.1 client, send each round's bytes and read so many in answer."""
    connect = packet(0x10, text("MQTT") + bytes([4, 0, 0, 0]) + text(client_id))
    with socket.create_connection((HOST, port)) as link, link.makefile("rb") as answers:
        for sent, size in [(connect, 4), *rounds]:
            link.sendall(sent)
            if len(answers.read(size)) < size:
                raise InvalidRun("the broker closed the connection")


def recover(count: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        topics = [f"plant/line-{number}/temperature" for number in range(QUEUES)]
        window = b"".join(
            packet(0x32, text(topics[number % QUEUES]) + number.to_bytes(2, "big") + bytes(32))
            for number in range(1, WINDOW + 1)
        )
        with broker(folder) as (_, port):
            for topic in topics:
                exchange(port, topic, [(packet(0x82, b"\0\1" + text(topic) + b"\1"), 5)])
            exchange(port, "sensor", [(window, 4 * WINDOW)] * (count // WINDOW))
        size, start = megabytes_in(folder), time.monotonic()
        with broker(folder) as (process, _):
            seconds = time.monotonic() - start
            cpu = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0])
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        if f"queued: {count}," not in run(RUNGMQ, "store", "check", folder):
            raise InvalidRun("messages were lost")
    figures = [f"{size:.0f}", f"{seconds:.2f}", f"{cpu / count:.0f}", f"{int(peak[0]) / 1000:.0f}"]
    return [f"{count:,}", *figures]


def recovery() -> None:
    paragraph("## From the start after a kill until the broker listens")
    head = ["Queued messages of 32 bytes", "Folder, MB", "Seconds", "CPU ns each", "Peak RSS, MB"]
    table(head, [recover(count) for count in (250_000, 500_000, 1_000_000, 2_000_000)])


def kills() -> None:
    paragraph("## What a kill loses")
    for window in ("1", "10", "200"):
        show("bench/kill-and-count", DURABLE, "--window", window)
    show("make", "-s", "test-storage", "ONLY=kills_under_load --show-output", RUNGMQ_KILLS="200")
