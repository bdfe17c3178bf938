"""The inside of a capture process. It reads its request as one line of JSON, and writes packets.

A packet is a header, then a payload. The request is not an argument, because any user can read those, and
it may hold a password.
"""

import json
import os
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, NoReturn

from ssde_live.errors import SourceError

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


def serve(packets: Callable[[Any], Iterator[bytes]]) -> NoReturn:
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a driver prints must not land among the packets
    try:
        request = json.loads(sys.stdin.buffer.readline())
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        for packet in _with_faults(packets(request)):
            pipe.write(packet)
            pipe.flush()
    finally:
        os._exit(0)  # a library's own clean-up can hang


def _with_faults(packets: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from packets
    except Exception as error:  # the one boundary: the parent hears of every failure in words
        fault = error if isinstance(error, SourceError) else SourceError(f"Capture failed: {error}.")
        yield pack_json(Kind.FAULT, [str(fault), fault.state, fault.lasting])


def _exit_with_parent() -> None:
    """Standard input closes when the parent dies, even by SIGKILL."""
    os.read(0, 1)
    os._exit(0)
