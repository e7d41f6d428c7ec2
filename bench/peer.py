"""One end of an MQTT 5.0 link at QoS 1, as a broker or a client, that also takes Sparkplug's
QoS 0. It never waits, and shares no code with the product."""

import base64
import hashlib
import re
import socket
import ssl
from contextlib import suppress
from itertools import cycle

from programs import InvalidRun

CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK = 0x10, 0x20, 0x32, 0x40, 0x82, 0x90
PUBLISH_QOS_0, PINGREQ, PINGRESP, DISCONNECT = 0x30, 0xC0, 0xD0, 0xE0
# RFC 6455, section 1.3.
WEBSOCKET_GUID = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def text(words: str) -> bytes:
    return len(words.encode()).to_bytes(2, "big") + words.encode()


def split_text(body: bytes) -> tuple[str, bytes]:
    end = 2 + int.from_bytes(body[:2], "big")
    return body[2:end].decode(), body[end:]


def split_counted(data: bytes) -> tuple[bytes, bytes] | None:
    """Split off the bytes that a Variable Byte Integer counts, if they are all there."""
    length = 0
    for place, digit in enumerate(data[:4], 1):
        length |= (digit & 127) << 7 * (place - 1)
        if digit < 128:
            end = place + length
            return (data[place:end], data[end:]) if end <= len(data) else None
    return None


def split_properties(body: bytes) -> tuple[bytes, bytes]:
    if not (parts := split_counted(body)):
        raise InvalidRun("a packet's properties are cut short")
    return parts


class Peer:
    def __init__(self, link: socket.socket, has_frames: bool = False) -> None:
        link.setblocking(False)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.link, self.has_frames, self.is_upgraded = link, has_frames, False
        self.raw = self.input = self.output = b""
        self.is_connected = False
        # Each filter that it has granted, with the properties for its messages.
        self.filters: dict[str, bytes] = {}
        self.arrived: list[tuple[str, str]] = []
        self.arrived_at_qos_0: list[tuple[str, bytes]] = []
        # The reason code in each PUBACK and SUBACK that has come.
        self.answers: list[int] = []
        self.identifiers = (number.to_bytes(2, "big") for number in cycle(range(1, 1 << 16)))

    def connect(self, name: str) -> None:
        self.send(CONNECT, text("MQTT") + b"\5\2\0\0\0" + text(name))

    def subscribe(self, topic_filter: str) -> None:
        self.send(SUBSCRIBE, next(self.identifiers) + b"\0" + text(topic_filter) + b"\1")

    def publish(self, topic: str, payload: str, properties: bytes = b"") -> None:
        head = text(topic) + next(self.identifiers) + varint(len(properties))
        self.send(PUBLISH, head + properties + payload.encode())

    def send(self, first: int, body: bytes) -> None:
        packet = bytes([first]) + varint(len(body)) + body
        if self.has_frames:
            size = len(packet)
            self.output += b"\x82" + (
                bytes([size]) if size < 126 else b"~" + size.to_bytes(2, "big")
            )
        self.output += packet

    def serve(self) -> bool:
        """Answer all that has come, and say whether any bytes have moved."""
        if self.link.fileno() < 0:
            return False
        has_ended, has_moved = False, bool(self.output)
        with suppress(BlockingIOError, ssl.SSLWantReadError):
            with suppress(ConnectionError):
                while data := self.link.recv(1 << 16):
                    self.raw, has_moved = self.raw + data, True
            has_ended = True
        self.unwrap()
        while parts := split_counted(self.input[1:]):
            first, (body, self.input) = self.input[0], parts
            has_ended |= first == DISCONNECT
            self.take(first, body)
        if has_ended:
            self.link.close()
        elif self.output:
            with suppress(BlockingIOError, ssl.SSLWantWriteError):
                self.output = self.output[self.link.send(self.output) :]
        return has_moved

    def unwrap(self) -> None:
        if not self.has_frames:
            self.input, self.raw = self.input + self.raw, b""
        elif not self.is_upgraded and self.raw.endswith(b"\r\n\r\n"):
            key = re.findall(rb"(?i)Sec-WebSocket-Key: *(\S+)", self.raw)[0]
            proof = base64.b64encode(hashlib.sha1(key + WEBSOCKET_GUID).digest())
            self.output += (
                b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                b"Sec-WebSocket-Protocol: mqtt\r\nSec-WebSocket-Accept: %s\r\n\r\n" % proof
            )
            self.raw, self.is_upgraded = b"", True
        while self.is_upgraded and len(self.raw) >= 6:
            size, start = self.raw[1] & 127, 6
            if size == 126:
                size, start = int.from_bytes(self.raw[2:4], "big"), 8
            if len(self.raw) < start + size:
                return
            if self.raw[0] & 15 in (0, 2):
                masked = zip(self.raw[start : start + size], cycle(self.raw[start - 4 : start]))
                self.input += bytes(byte ^ mask for byte, mask in masked)
            self.raw = self.raw[start + size :]

    def take(self, first: int, body: bytes) -> None:
        self.is_connected |= first in (CONNECT, CONNACK)
        if first == CONNECT:
            self.send(CONNACK, bytes(3))
        elif first == SUBSCRIBE:
            (properties, rest), codes = split_properties(body[2:]), b""
            while rest:
                topic_filter, rest = split_text(rest)
                # Its only property is any Subscription Identifier.
                self.filters[topic_filter], codes, rest = properties, codes + b"\1", rest[1:]
            self.send(SUBACK, body[:2] + b"\0" + codes)
        elif first == PUBLISH:
            topic, rest = split_text(body)
            self.arrived.append((topic, split_properties(rest[2:])[1].decode()))
            self.send(PUBACK, rest[:2])
        elif first == PUBLISH_QOS_0:
            topic, rest = split_text(body)
            self.arrived_at_qos_0.append((topic, split_properties(rest)[1]))
        elif first in (PUBACK, SUBACK):
            self.answers.append(body[-1] if first == SUBACK else sum(body[2:3]))
        elif first == PINGREQ:
            self.send(PINGRESP, b"")
        elif first not in (CONNACK, DISCONNECT):
            raise InvalidRun(f"an unexpected packet starts with {first:#x}")
