"""What `rungmq sub --sparkplug` costs, fed by a scripted broker that is never the bottleneck."""

import os
import socket
import struct
import subprocess

from markdown import paragraph, table
from peer import varint
from programs import ROOT, InvalidRun

RUNS = 5
TIME = 1_800_000_000_000


def field(tag: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(tag << 3) + varint(value)
    return varint(tag << 3 | 2) + varint(len(value)) + value


def message(verb: str, count: int) -> bytes:
    """A PUBLISH of Floats, each with its alias and its time. Only a birth has names and types."""
    topic = f"spBv1.0/plant/{verb}/line".encode()
    parts = [struct.pack(">H", len(topic)), topic, field(1, TIME), field(3, 0)]
    for alias in range(count):
        name = field(1, f"station {alias}/temperature".encode()) + field(4, 9)
        value = field(2, alias) + field(3, TIME) + b"\x65" + struct.pack("<f", 20 + alias / 7)
        parts.append(field(2, name + value if verb == "NBIRTH" else value))
    body = b"".join(parts)
    return b"\x30" + varint(len(body)) + body


def cpu_seconds(stream: bytes, count: int) -> float:
    with socket.create_server(("127.0.0.1", 0)) as server:
        flags = f"--sparkplug -W 120 -C {count} -h 127.0.0.1 -p {server.getsockname()[1]}"
        command = [str(ROOT / "build/bin/rungmq"), "sub", *flags.split()]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        server.settimeout(60)
        with server.accept()[0] as link:
            link.recv(1024)
            link.sendall(b"\x20\x02\0\0")
            link.sendall(b"\x90\x03" + link.recv(1024)[2:4] + b"\0")
            link.sendall(stream)
            link.recv(1024)
    _, status, usage = os.wait4(process.pid, 0)
    if (errors := process.communicate()[1]) or status:
        raise InvalidRun(f"rungmq sub ended with {status}: {errors.decode()}")
    return usage.ru_utime + usage.ru_stime


def report() -> None:
    paragraph(f"The CPU time of `rungmq sub --sparkplug`, in the best of {RUNS} runs.")
    rows = []
    for name, verb, metrics, count in [
        ("A birth of 100 metrics", "NBIRTH", 100, 5000),
        ("A birth of 10,000 metrics", "NBIRTH", 10_000, 50),
        ("Data with 3 metrics, by alias", "NDATA", 3, 300_000),
    ]:
        stream = message("NBIRTH", 100) + message(verb, metrics) * count
        each = min(cpu_seconds(stream, count + 1) for _ in range(RUNS)) / count
        rows.append([name, f"{each * 1e6:,.1f}", f"{each * 1e9 / metrics:.0f}"])
    table(["Message", "µs a message", "ns a metric"], rows)
