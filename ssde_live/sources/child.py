"""The inside of a capture process. It reads its request as one line of JSON, and writes packets.

The request is not an argument, because any user can read those, and it may hold a password.
"""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from ssde_live.errors import SourceError
from ssde_live.sources.packets import Kind, pack_json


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
