"""Starts a capture process, reads its packets against deadlines, and kills it."""

import asyncio
import json
import logging
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ssde_live.errors import SourceError
from ssde_live.sources.capture.child import HEADER, Kind
from ssde_live.sources.source import Block
from ssde_live.states import State

log = logging.getLogger(__name__)


class _Packet(NamedTuple):
    payload: bytes
    ended_at_s: float
    lost_blocks: int


@dataclass(frozen=True)
class CaptureProcess:
    module: str
    open_deadline_s: float
    stall_deadline_s: float
    stall_message: str
    shows_errors: bool  # at the debug level only: ALSA complains at every start

    async def blocks(self, request: object, channel_count: int) -> AsyncGenerator[Block, None]:
        async with self._running(request) as pipe:
            input_name, rate_hz = json.loads((await self._receive(pipe, self.open_deadline_s)).payload)
            is_first = True
            while True:
                packet = await self._receive(pipe, self.stall_deadline_s)
                samples = np.frombuffer(packet.payload, np.float32).reshape(channel_count, -1)
                yield Block(
                    samples,
                    rate_hz,
                    packet.ended_at_s,
                    follows_gap=is_first or packet.lost_blocks > 0,
                    lost_s=packet.lost_blocks * samples.shape[1] / rate_hz,
                    input_name=input_name,
                )
                is_first = False

    async def ask(self, request: object) -> Any:
        """The JSON of its first packet."""
        async with self._running(request) as pipe:
            return json.loads((await self._receive(pipe, self.open_deadline_s)).payload)

    @asynccontextmanager
    async def _running(self, request: object) -> AsyncIterator[asyncio.StreamReader]:
        try:
            child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", self.module),
                stdin=PIPE,
                stdout=PIPE,
                stderr=None if self.shows_errors and log.isEnabledFor(logging.DEBUG) else DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent
            )
        except OSError as error:
            raise SourceError(f"Capture failed: cannot start its process ({error.strerror}).") from None
        assert child.stdin and child.stdout
        try:
            child.stdin.write(f"{json.dumps(request)}\n".encode())
            yield child.stdout
        finally:
            if child.returncode is None:
                with suppress(ProcessLookupError):
                    os.kill(child.pid, signal.SIGKILL)  # child.kill() can reap it behind asyncio's back
            child.stdin.close()
            # A process stuck in a driver outlives SIGKILL until the driver lets go.
            with suppress(TimeoutError):
                await asyncio.wait_for(child.communicate(), 0.5)

    async def _receive(self, pipe: asyncio.StreamReader, deadline_s: float) -> _Packet:
        try:
            header = await self._read(pipe, HEADER.size, deadline_s)
            kind, size, ended_at_s, lost_blocks = HEADER.unpack(header)
            payload = await self._read(pipe, size, deadline_s)
        except asyncio.IncompleteReadError:
            raise SourceError("The capture process died.") from None
        if kind == Kind.FAULT:
            message, state, lasting = json.loads(payload)
            raise SourceError(message, State(state), lasting=lasting)
        return _Packet(payload, ended_at_s, lost_blocks)

    async def _read(self, pipe: asyncio.StreamReader, size: int, deadline_s: float) -> bytes:
        # Look twice: if it was this process that stood still, the deadline passed with audio waiting.
        for wait_s in (deadline_s, 0.1):
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    return await pipe.readexactly(size)
        raise SourceError(self.stall_message, State.STALLED)
