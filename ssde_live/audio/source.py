"""The one interface of everything that the daemon can listen to."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Block:
    samples: NDArray[np.float32]  # (channels, samples), in the order of Source.channels
    rate_hz: int
    ended_at_s: float  # time.monotonic() at the last sample
    follows_gap: bool  # the first block of a stream, or audio was lost before it
    lost_s: float = 0.0
    # The microphone's lasting name, under which its room and calibration are kept. A recording has none.
    input_name: str | None = None

    @property
    def duration_s(self) -> float:
        return float(self.samples.shape[1] / self.rate_hz)


class Source(Protocol):
    name: str  # as the user gave it; safe to log and publish
    channels: tuple[int, ...]

    def blocks(self) -> AsyncGenerator[Block, None]:
        """Open the source and yield its audio as it happens. Closing the generator releases it.

        It raises SourceError when the audio stops, and may then be called again. It returns only if
        there will never be more.
        """
