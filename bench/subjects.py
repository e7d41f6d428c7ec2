"""Gives the same orders to each of rungmq's interfaces under callgrind, and plays its peers.

An order is a line of words with tabs between them. Places count from 0, and values are floats.

    connect PORT CA PATH PROFILE      With a CA it uses TLS, and with a PATH WebSocket.
    subscribe FILTER                  With a handler, which adds up the bytes of payloads.
    publish TOPIC PAYLOAD PROPERTIES  With so many User Properties.
    cancel PLACE                      Gives up that publish.
    json TOPIC VALUE KEY...           Publishes an object with the value at each key.
    bind TOPIC PATH, read PLACE       Adds a binding; prints its value.
    output TOPIC PATH, set PLACE VALUE
    node NAME...                      Makes it the Sparkplug node plant/plc, with these metrics.
    sample PLACE VALUE                Sets one of them.
    spool                             Opens a spool in RAM, with a forwarder that has no pace.
    store TOPIC PAYLOAD               Publishes through those, and services the spool once.
    bridge LOCAL UPSTREAM FILTER...   Forwards from one port to the other.
    serve PORT                        Starts a broker.
    scan                              Polls once, and prints the handlers' sum.
    count                             Ends a count, and prints a line.
"""

import errno
import os
import re
import select
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from instructions import PLAIN_COPIES
from peer import Peer
from plc import LIBRARY
from programs import BUILT, HOST, PATIENCE_S, ROOT, InvalidRun

# Other threads count throughout, and the main one only inside `counted`.
MARKS = [f"--toggle-collect={it}" for it in ("main", "counted", "rungmq_bench::rig::counted*")]
MARKS += ["--collect-atstart=yes", "--combine-dumps=yes", "--dump-before=*take_count"]
IDLE_SCANS = 4


class Subject:
    """A program that takes orders. Its peers act between its scans, so that counts repeat."""

    # Whether its bridge's local side is a broker of its own, and not one to be played.
    has_local_broker = False

    def __init__(self, program: str, folder: Path, stack: ExitStack) -> None:
        self.program, self.folder, self.stack = program, folder, stack
        self.process: subprocess.Popen[bytes] | None = None
        self.doors: list[tuple[socket.socket, Callable[[socket.socket], None]]] = []
        self.peers: list[Peer] = []
        self.heard = self.scans = 0

    def start(self, *command: object) -> subprocess.Popen[bytes]:
        valgrind = ["valgrind", "-q", "--tool=callgrind", "--fair-sched=yes"]
        words = [*LIBRARY, PLAIN_COPIES, *valgrind, f"--callgrind-out-file={self.folder}/counts"]
        pipe, log = subprocess.PIPE, self.stack.enter_context((self.folder / "log").open("w"))
        words += map(str, command)
        process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=log, bufsize=0)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def failure(self, what: str) -> InvalidRun:
        return InvalidRun(f"{self.program} {what}: {(self.folder / 'log').read_text()}")

    def order(self, *words: object) -> None:
        self.process = self.process or self.start(*MARKS, BUILT / f"interface-{self.program}")
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write("\t".join(map(str, words)).encode() + b"\n")

    def ask(self, *words: object) -> float:
        self.order(*words)
        return self.answer()

    def answer(self) -> float:
        assert self.process and self.process.stdout
        is_ready = select.select([self.process.stdout], [], [], PATIENCE_S)[0]
        if not (line := is_ready and self.process.stdout.readline()):
            raise self.failure("gave no answer")
        return float(line)

    def scan(self, times: int = 1) -> None:
        self.await_threads()
        self.order("\n".join(["scan"] * times))
        for _ in range(times):
            self.heard, self.scans = int(self.answer()), self.scans + 1

    def await_threads(self) -> None:
        """Wait until the threads that it has started have nothing to do."""
        deadline = time.monotonic() + PATIENCE_S
        while self.process and time.monotonic() < deadline:
            with suppress(OSError):
                states = [
                    it.read_text() for it in Path(f"/proc/{self.process.pid}").glob("task/*/stat")
                ]
                if len(states) <= 1 or not any(") R " in state for state in states):
                    return
            time.sleep(0.002)

    def listen(self, tls: ssl.SSLContext | None = None, has_frames: bool = False) -> int:
        """Play a broker, and give its port. Each caller joins `peers`."""

        def admit(link: socket.socket) -> None:
            if tls:
                link = tls.wrap_socket(link, server_side=True, do_handshake_on_connect=False)
            self.peers.append(Peer(self.stack.enter_context(link), has_frames))

        door = self.stack.enter_context(socket.create_server((HOST, 0)))
        door.setblocking(False)
        self.doors.append((door, admit))
        return int(door.getsockname()[1])

    def caller_at(self, port: int) -> Peer:
        def callers() -> list[Peer]:
            return [it for it in self.peers if it.is_connected and it.link.getsockname()[1] == port]

        self.until(callers)
        return callers()[0]

    def call(self, port: int) -> Peer:
        """Play a client of its broker."""
        link = self.stack.enter_context(socket.socket())
        self.until(lambda: link.connect_ex((HOST, port)) in (0, errno.EISCONN))
        self.peers.append(peer := Peer(link))
        peer.connect(f"client-{len(self.peers)}")
        self.until(lambda: peer.is_connected)
        return peer

    def serve(self) -> bool:
        for door, admit in self.doors:
            with suppress(BlockingIOError):
                admit(door.accept()[0])
        return sum(peer.serve() for peer in self.peers) > 0

    def until(self, is_done: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        self.serve()
        while not is_done():
            if time.monotonic() > deadline:
                raise self.failure("stalled; a message may have been lost")
            self.scan()
            if not self.serve() and not is_done():
                time.sleep(0.002)

    def settle(self) -> None:
        """Let it take the last acknowledgements, and end any round of its own."""
        self.serve()
        self.scan(IDLE_SCANS)
        self.await_threads()

    def totals(self) -> list[int]:
        counts = (self.folder / "counts").read_text()
        return [int(it) for it in re.findall(r"^totals: (\d+)", counts, re.MULTILINE)]

    def measure(self, job: Iterator[int]) -> float:
        """The instructions for each unit of a job, less those of as many idle scans."""
        units = next(job)
        self.ask("count")
        self.scans = 0
        next(job, None)
        self.settle()
        scans = self.scans
        self.ask("count")
        self.settle()
        self.ask("count")
        assert self.process
        self.process.communicate(timeout=PATIENCE_S)
        _, busy, idle, _ = self.totals()
        return (busy - idle * scans / IDLE_SCANS) / units


class Command(Subject):
    """The command, whose flags are the orders before its first scan."""

    has_local_broker = True

    def __init__(self, program: str, folder: Path, stack: ExitStack) -> None:
        super().__init__(program, folder, stack)
        self.verb, self.lines = "sub", b""
        self.flags: list[str] = []
        self.filters: list[str] = []

    def order(self, *words: object) -> None:
        match [str(word) for word in words]:
            case ["connect", port, ca, path, _]:
                self.flags = ["-h", HOST, "-p", port, "-q", "1", "-V", "5"]
                self.flags += ["--cafile", ca] * bool(ca) + ["--ws-path", path] * bool(path)
            case ["subscribe", topic_filter]:
                self.filters.append(topic_filter)
            case ["publish", topic, payload, properties]:
                if self.verb != "pub":
                    self.flags += ["-l", "-t", topic]
                    self.flags += ["-D", "publish", "user-property", "unit", "°C"] * int(properties)
                self.verb, self.lines = "pub", self.lines + payload.encode() + b"\n"
            case ["serve", port]:
                self.verb, self.flags = "broker", [*self.flags, "--listen", f"{HOST}:{port}"]
            case ["bridge", local, upstream, *filters]:
                lines = ["[[bridge]]", 'name = "hq"', f'addresses = ["{HOST}:{upstream}"]']
                for it in filters:
                    lines += ["[[bridge.topic]]", f'filter = "{it}"']
                    lines += ['direction = "out"', 'retain = "keep"']
                (self.folder / "broker.toml").write_text("\n".join(lines))
                self.flags = ["--config", str(self.folder / "broker.toml")]
                self.order("serve", local)
            case _:
                raise InvalidRun(f"the command cannot {words[0]}")

    def scan(self, times: int = 1) -> None:
        if not self.process:
            flags = self.flags + [word for it in self.filters for word in ("-t", it)]
            flags += ["-N"] * (self.verb == "sub")
            self.process = self.start(ROOT / "build/bin/rungmq", self.verb, *flags)
        assert self.process.stdin and self.process.stdout
        if self.lines:
            self.lines = self.lines[self.process.stdin.write(self.lines) :]
        if select.select([self.process.stdout], [], [], 0)[0]:
            self.heard += len(os.read(self.process.stdout.fileno(), 1 << 16))

    def settle(self) -> None:
        """It needs no scans."""

    def whole_run(self) -> int:
        """End it in good order, and give all its instructions."""
        self.until(lambda: self.peers and len(self.peers[0].filters) >= len(self.filters))
        self.await_threads()
        process = self.process
        assert process
        process.terminate()
        self.until(lambda: process.poll() is not None)
        return self.totals()[0]
