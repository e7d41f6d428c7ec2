"""Starts the benchmarks' programs and mosquitto, and always ends them."""

import select
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / "build/bench"
MOSQUITTO = "/usr/sbin/mosquitto"
HOST = "127.0.0.1"
PATIENCE_S = 60

Process = subprocess.Popen[str]


class InvalidRun(Exception):
    """A run whose figures mean nothing, for instance because a message was lost."""


@contextmanager
def started(*command: object) -> Iterator[Process]:
    """Run a program for at most as long as the block lasts."""
    words = [str(word) for word in command]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdout=pipe, stderr=pipe, text=True, cwd=ROOT) as process:
        try:
            yield process
        finally:
            process.kill()


def first_line(process: Process) -> str:
    """Wait for the line with which a program says that it is ready."""
    assert process.stdout
    if not select.select([process.stdout], [], [], PATIENCE_S)[0]:
        raise InvalidRun(f"{process.args!r} never became ready")
    line: str = process.stdout.readline()
    return line or finish(process)


def finish(process: Process) -> str:
    """Wait for a program to succeed, and return its output."""
    try:
        output, errors = process.communicate(timeout=PATIENCE_S)
    except subprocess.TimeoutExpired:
        raise InvalidRun(f"{process.args!r} never ended; a message may have been lost") from None
    if process.returncode:
        raise InvalidRun(f"{process.args!r} failed: {errors.strip()}")
    return output


def run(*command: object) -> str:
    """Run a program to its end, and return its output."""
    with started(*command) as process:
        return finish(process)


@contextmanager
def mosquitto(*settings: str) -> Iterator[int]:
    """Run a broker on loopback, and give its port."""
    port = free_port()
    # As root it would change to a user who cannot read the temporary files.
    lines = [f"listener {port} {HOST}", "allow_anonymous true", "user root", "log_type error"]
    with tempfile.NamedTemporaryFile("w") as config:
        print(*lines, *settings, sep="\n", file=config, flush=True)
        with started(MOSQUITTO, "-c", config.name) as broker:
            while not is_listening(port):
                if broker.poll() is not None:
                    raise InvalidRun(f"mosquitto did not start: {finish(broker)}")
                time.sleep(0.005)
            yield port


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
