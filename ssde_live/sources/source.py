"""The one interface of everything that the daemon can listen to."""

import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

RETRY_S = 1.5
_BLOCKS_S = (0.25, 0.2, 0.1, 0.05)  # each divides a frame


@dataclass(frozen=True, slots=True)
class Block:
    samples: NDArray[np.float32]  # (channels, samples), in the order of Source.channels
    rate_hz: int
    ended_at_s: float  # time.monotonic() at the last sample
    follows_gap: bool  # the first block of a stream, or audio was lost before it
    lost_s: float = 0.0
    # The microphone's lasting name, under which its room and calibration are kept. A recording has none.
    input_name: str | None = None
    warning: str | None = None  # audio arrives, but something about it needs the user's attention

    @property
    def duration_s(self) -> float:
        return float(self.samples.shape[1] / self.rate_hz)


class Source(Protocol):
    name: str  # as the user gave it; safe to log and publish
    channels: tuple[int, ...]
    longest_retry_s: float  # the wait between attempts doubles from RETRY_S up to this

    def blocks(self) -> AsyncGenerator[Block, None]:
        """Open the source and yield its audio as it happens. Closing the generator releases it.

        It raises SourceError when the audio stops, and may then be called again. It returns only if
        there will never be more.
        """


async def first_block(source: Source) -> Block:
    """Only an open source tells its name and rate."""
    async with aclosing(source.blocks()) as blocks:
        return await anext(blocks)


def block_s_for(hop_s: float) -> float:
    """The longest block that divides the hop: each frame is heard at its end, with the fewest wake-ups."""
    return next((each for each in _BLOCKS_S if abs(math.remainder(hop_s, each)) < 1e-9), _BLOCKS_S[-1])
