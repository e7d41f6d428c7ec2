"""Runs the benchmarks that `make bench` has built, and prints them as Markdown.

A missed target is reported. Only an invalid run, such as one that lost a message, is a failure.
"""

import argparse
import os
import platform
import re
import sys
from pathlib import Path

import broker
import faults
import headline
import instructions
import interfaces
import plc
import sockets
import sparkplug
import storage
import subscriber
from markdown import paragraph
from programs import ROOT, InvalidRun, run

PARTS = {
    "peers": instructions.against_peers,
    "shapes": instructions.by_shape,
    "bridge": instructions.across_bridge,
    "spool": instructions.through_spool,
    "c-broker": instructions.through_broker,
    "cortex-m4": instructions.on_cortex_m4,
    "sockets": sockets.report,
    "sub-sparkplug": subscriber.report,
    "faults": faults.report,
    "worst-poll": instructions.worst_poll,
    "sparkplug": sparkplug.against_prost,
    "sparkplug-sizes": sparkplug.by_size,
    "plc": plc.report,
    "interfaces": interfaces.report,
    "broker": broker.against_mosquitto,
    "broker-scale": broker.at_scale,
    "storage-speed": storage.speed,
    "storage-recovery": storage.recovery,
    "storage-kills": storage.kills,
}
PACKAGES = {
    "mosquitto": "mosquitto",
    "libmosquitto": "libmosquitto-dev",
    "Paho C": "libpaho-mqtt-dev",
}


def describe_machine() -> None:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    lock = (ROOT / "bench/rust/Cargo.lock").read_text()
    versions = [
        *map(
            " ".join,
            re.findall(r'name = "(rungmq|rumqttc|srad-types|prost)"\nversion = "(.*)"', lock),
        ),
        *(
            f"{name} {run('dpkg-query', '-Wf', '${Version}', deb)}"
            for name, deb in PACKAGES.items()
        ),
        run("rustc", "--version").split(" (")[0],
        run("cc", "--version").splitlines()[0],
        run("valgrind", "--version").strip(),
    ]
    paragraph(
        f"{os.cpu_count()} cores of {''.join(models[:1])} ({platform.machine()}), "
        f"Linux {platform.release()}, load average {os.getloadavg()[0]:.1f} at the start."
    )
    paragraph(", ".join(versions) + ".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; the default is all")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    try:
        describe_machine()
        for part in parts:
            PARTS[part]()
    except InvalidRun as error:
        sys.exit(f"invalid run: {error}")
    if headline.draw():
        paragraph(f"The chart is in {headline.PICTURE.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
