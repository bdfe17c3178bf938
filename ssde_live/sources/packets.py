"""What the capture process writes to its parent: a header, then a payload."""

import json
import struct
from enum import IntEnum

# kind, payload bytes, then for audio: time.monotonic() at its end, blocks lost before it
HEADER = struct.Struct("=BIdI")


class Kind(IntEnum):
    INPUTS = 1  # JSON: a list of devices.Input
    OPENED = 2  # JSON: input_name, rate_hz
    AUDIO = 3  # float32, one channel after another
    FAULT = 4  # JSON: message, state, lasting


def pack(kind: Kind, payload: bytes, ended_at_s: float = 0.0, lost_blocks: int = 0) -> bytes:
    return HEADER.pack(kind, len(payload), ended_at_s, lost_blocks) + payload


def pack_json(kind: Kind, value: object) -> bytes:
    return pack(kind, json.dumps(value).encode())
