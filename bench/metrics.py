"""Reads the Float metrics of a Sparkplug payload, and shares no code with the product."""

import struct
from collections.abc import Iterator

# The numbers of fields in sparkplug_b.proto: of a Payload, and of a Metric.
METRICS, NAME, ALIAS, FLOAT_VALUE = 2, 1, 2, 12
# The wire types of Protocol Buffers that a node of floats uses, besides a Float's four bytes.
VARINT, COUNTED = 0, 2


def split_varint(data: bytes) -> tuple[int, bytes]:
    end = next(place for place, digit in enumerate(data, 1) if digit < 128)
    return sum((digit & 127) << 7 * place for place, digit in enumerate(data[:end])), data[end:]


def fields(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and the bytes of each field of a message."""
    while data:
        key, data = split_varint(data)
        size = 4
        if key & 7 == VARINT:
            size = len(data) - len(split_varint(data)[1])
        elif key & 7 == COUNTED:
            size, data = split_varint(data)
        yield key >> 3, data[:size]
        data = data[size:]


def floats(payload: bytes, names: dict[bytes, str]) -> list[tuple[str, float]]:
    """The name and value of each Float. A birth fills `names`, which data finds by alias."""
    found = []
    for metric in (dict(fields(body)) for number, body in fields(payload) if number == METRICS):
        if FLOAT_VALUE in metric:
            name = names.setdefault(metric[ALIAS], metric.get(NAME, b"").decode())
            found.append((name, struct.unpack("<f", metric[FLOAT_VALUE])[0]))
    return found
