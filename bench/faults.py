"""The longest single call under each fault. This file plays the broker for faults/scan.c."""

import json
import os
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from markdown import paragraph, table, verdict
from programs import BUILT, HOST, mosquitto, run

LIMIT_US = 100
SECONDS = 4
CONNACK = b"\x20\x02\x00\x00"
PUBLISH = b"\x30\x2d\x00\x0bplant/level" + bytes(32)


@contextmanager
def black_hole() -> Iterator[int]:
    """A listener whose backlog is full, so that the kernel drops every further SYN."""
    listener = socket.create_server((HOST, 0), backlog=0)
    with listener, socket.create_connection(listener.getsockname()):
        yield listener.getsockname()[1]


@contextmanager
def scripted(serve: Callable[[socket.socket], None]) -> Iterator[int]:
    """A listener that serves one link at a time, and keeps each open until the next comes."""

    def accept_all() -> None:
        with suppress(OSError), ExitStack() as last_link:
            while True:
                link = listener.accept()[0]
                last_link.close()
                with suppress(OSError):
                    serve(last_link.enter_context(link))

    with socket.create_server((HOST, 0)) as listener:
        thread = threading.Thread(target=accept_all)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def stay_silent(link: socket.socket) -> None:
    link.recv(1024)


def stop_reading(link: socket.socket) -> None:
    link.recv(1024)
    link.sendall(CONNACK)


def flood(link: socket.socket) -> None:
    stop_reading(link)
    subscribe = link.recv(1024)
    link.sendall(b"\x90\x03" + subscribe[2:4] + b"\x00")
    burst = PUBLISH * 1000
    while True:
        link.sendall(burst)


@contextmanager
def spare_core() -> Iterator[int]:
    """Keep all that we start off one core, or a broker that the scan wakes would preempt it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores - {max(cores)} or cores)
    try:
        yield max(cores)
    finally:
        os.sched_setaffinity(0, cores)


def make_certificate(folder: Path) -> tuple[Path, Path]:
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    run(
        *["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=broker"],
        *["-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:FALSE"],
        *["-out", certificate, "-keyout", key],
    )
    return certificate, key


def measure(certificate: Path, key: Path) -> None:
    secure = mosquitto(f"certfile {certificate}", f"keyfile {key}", "set_tcp_nodelay true")
    scenarios: list[tuple[str, str, AbstractContextManager[int]]] = [
        ("Black-holed connect", "black-hole", black_hole()),
        ("Silent broker", "silent", scripted(stay_silent)),
        ("Full socket", "full-socket", scripted(stop_reading)),
        ("Slow name look-up", "slow-lookup", black_hole()),
        ("TLS handshake", "tls", secure),
        ("Flood", "flood", scripted(flood)),
    ]
    rows, misses = [], []
    for title, name, broker in scenarios:
        with spare_core() as core, broker as port:
            result = json.loads(run(BUILT / "scan", name, port, SECONDS, certificate, core))
        for call in ("poll", "publish", "control"):
            calls, wall, cpu, switches, preemptions = result[call].values()
            links = str(result["links"]) if call == "poll" else ""
            figures = [f"{figure:,}" for figure in (calls, wall, cpu, switches, preemptions)]
            rows.append([f"{title}: {call}", links, *figures])
            if call != "control" and (max(wall, cpu) >= LIMIT_US or switches):
                is_noisy = result["control"]["cpu_worst"] >= LIMIT_US
                misses.append(f"{title}, {call}" + " (its control missed too)" * is_noisy)
    head = ["Calls", "Wall p99.9, µs", "Worst CPU, µs", "Voluntary switches", "Preempted"]
    table(["Fault and call", "Links", *head], rows)
    verdict(f"under {LIMIT_US} µs by both clocks, and no voluntary context switch", misses)


def report() -> None:
    paragraph("## The longest single call, from C")
    paragraph(
        f"Each fault lasts {SECONDS} s. Links counts those that the client reported as ended by "
        "it; for TLS and the flood, those that the scan dropped once messages had come through. "
        "The scan has one core, and the broker and the transport's threads have the rest. "
        "The control is a 5 µs spin in the same scans, and shows the machine's own noise. "
        "On loopback the kernel runs the broker's side of TCP inside our calls: in the flood, a "
        "read that reopens the window also pays for sending what fills it."
    )
    with tempfile.TemporaryDirectory() as scratch:
        measure(*make_certificate(Path(scratch)))
