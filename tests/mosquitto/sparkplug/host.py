"""A primary host on pysparkplug, which speaks only MQTT 3.1.1.

It prints what the nodes of the group `plant` publish, a line of JSON for each message. Each line
of its input is a command to publish. Values are written as `rungmq sub --sparkplug` prints them.

    python host.py PORT
"""

import base64
import json
import math
import struct
import sys
from datetime import UTC, datetime, timedelta
from typing import Any

import pysparkplug as psp

EPOCH = datetime.fromtimestamp(0, UTC)
MILLISECOND = timedelta(milliseconds=1)
NOW = 1_800_000_000_000


def type_name(datatype: psp.DataType) -> str:
    words = datatype.name.title().replace("_", "")
    return words.replace("Uint", "UInt").replace("Datetime", "DateTime").replace("Uuid", "UUID")


def to_json(name: str, value: Any) -> Any:
    if isinstance(value, tuple):
        return [to_json(name, element) for element in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime):
        return round((value - EPOCH) / MILLISECOND)
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, float) and name.startswith("Float"):
        # The fewest digits that give the same 32 bits.
        roundings = (float(f"{value:.{digits}e}") for digits in range(9))
        return next(it for it in roundings if struct.pack("f", it) == struct.pack("f", value))
    return value


def from_json(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return tuple(from_json(name, element) for element in value)
    if name in ("Bytes", "File"):
        return base64.b64decode(value)
    if name.startswith("DateTime"):
        return EPOCH + value * MILLISECOND
    return float(value) if name.startswith(("Float", "Double")) else value


def describe(metric: psp.Metric) -> dict[str, Any]:
    name = type_name(metric.datatype)
    return {"name": metric.name, "type": name, "value": to_json(name, metric.value)}


def show(_client: psp.Client, message: psp.Message) -> None:
    payload = message.payload
    if isinstance(payload, psp.NCmd | psp.DCmd):
        return
    metrics = getattr(payload, "metrics", ())
    if isinstance(payload, psp.NDeath):
        metrics = (payload.bd_seq_metric,)
    described = [describe(metric) for metric in metrics]
    line = [str(message.topic), int(message.qos), getattr(payload, "seq", None), described]
    print(json.dumps(line), flush=True)


def command(topic: str, is_typed: bool, cases: list[dict[str, Any]]) -> None:
    types = {type_name(datatype): datatype for datatype in psp.DataType}
    metrics = tuple(
        psp.Metric(
            timestamp=NOW,
            name=case.get("name"),
            alias=case.get("alias"),
            datatype=types[case["type"]],
            value=from_json(case["type"], case["value"]),
        )
        for case in cases
    )
    payload = (psp.NCmd if "/NCMD/" in topic else psp.DCmd)(NOW, metrics)
    message = psp.Message(psp.Topic.from_str(topic), payload, psp.QoS.AT_MOST_ONCE, retain=False)
    client.publish(message, include_dtypes=is_typed)


def announce(client: psp.Client) -> None:
    """The broker takes this after the subscription, so no birth is missed."""
    topic = psp.Topic.from_str("spBv1.0/STATE/scada")
    client.publish(psp.Message(topic, psp.State(NOW, True), psp.QoS.AT_LEAST_ONCE, retain=True))


client = psp.Client(client_id="pysparkplug")
client.subscribe(psp.Topic.from_str("spBv1.0/plant/#"), psp.QoS.AT_LEAST_ONCE, show)
client.connect("127.0.0.1", port=int(sys.argv[1]), callback=announce)
for order in sys.stdin:
    command(*json.loads(order))
