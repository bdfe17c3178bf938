"""A sound card, heard through a capture process that can always be killed."""

import asyncio
import json
import logging
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import numpy as np

from ssde_live.audio.devices import Input
from ssde_live.audio.packets import HEADER, Kind
from ssde_live.audio.source import Block
from ssde_live.errors import SourceError
from ssde_live.states import State

OPEN_DEADLINE_S = 10.0
STALL_DEADLINE_S = 2.0

log = logging.getLogger(__name__)


class CardSource:
    def __init__(self, device: str | None, channels: tuple[int, ...]) -> None:
        self._device = device
        self.name = device or "default"
        self.channels = channels

    async def blocks(self) -> AsyncGenerator[Block, None]:
        async with _capture({"device": self._device, "channels": self.channels}) as pipe:
            input_name, rate_hz = json.loads((await _receive(pipe, OPEN_DEADLINE_S)).payload)
            is_first = True
            while True:
                packet = await _receive(pipe, STALL_DEADLINE_S)
                samples = np.frombuffer(packet.payload, np.float32).reshape(len(self.channels), -1)
                yield Block(
                    samples,
                    rate_hz,
                    packet.ended_at_s,
                    follows_gap=is_first or packet.lost_blocks > 0,
                    lost_s=packet.lost_blocks * samples.shape[1] / rate_hz,
                    input_name=input_name,
                )
                is_first = False


async def list_inputs() -> list[Input]:
    async with _capture(None) as pipe:
        return [Input(*fields) for fields in json.loads((await _receive(pipe, OPEN_DEADLINE_S)).payload)]


class _Packet(NamedTuple):
    payload: bytes
    ended_at_s: float
    lost_blocks: int


@asynccontextmanager
async def _capture(request: object) -> AsyncIterator[asyncio.StreamReader]:
    try:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "ssde_live.audio.capture", json.dumps(request)),
            stdin=PIPE,
            stdout=PIPE,
            stderr=None if log.isEnabledFor(logging.DEBUG) else DEVNULL,  # ALSA complains at every start
            start_new_session=True,  # Ctrl-C is for the parent
        )
    except OSError as error:
        raise SourceError(f"Capture failed: cannot start its process ({error.strerror}).") from None
    assert child.stdin and child.stdout
    try:
        yield child.stdout
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(child.pid, signal.SIGKILL)  # child.kill() can reap it behind asyncio's back
        child.stdin.close()
        # A process stuck in a driver outlives SIGKILL until the driver lets go.
        with suppress(TimeoutError):
            await asyncio.wait_for(child.communicate(), 0.5)


async def _receive(pipe: asyncio.StreamReader, deadline_s: float) -> _Packet:
    try:
        kind, size, ended_at_s, lost_blocks = HEADER.unpack(await _read(pipe, HEADER.size, deadline_s))
        payload = await _read(pipe, size, deadline_s)
    except asyncio.IncompleteReadError:
        raise SourceError("The capture process died.") from None
    if kind == Kind.FAULT:
        message, state, lasting = json.loads(payload)
        raise SourceError(message, State(state), lasting=lasting)
    return _Packet(payload, ended_at_s, lost_blocks)


async def _read(pipe: asyncio.StreamReader, size: int, deadline_s: float) -> bytes:
    # Look twice: if it was this process that stood still, the deadline passed with audio waiting.
    for wait_s in (deadline_s, 0.1):
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                return await pipe.readexactly(size)
    raise SourceError("The card delivers no audio. Check its cable and power.", State.STALLED)
