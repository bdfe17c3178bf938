"""A recording, played as if it were live."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from pathlib import Path

from ssde_live.audio.files import AudioFile
from ssde_live.audio.source import RETRY_S, Block
from ssde_live.audio.timing import lag_samples
from ssde_live.estimate.frame import Floats


@dataclass
class ReplaySource:
    name: str
    path: Path
    channels: tuple[int, ...]
    block_s: float
    loop: bool = False
    speed: float = 1.0
    longest_retry_s: float = RETRY_S

    async def blocks(self) -> AsyncGenerator[Block, None]:
        due_at_s = time.monotonic()
        while True:
            with AudioFile(self.path, self.channels) as file:
                for index, samples in enumerate(self._pieces(file)):
                    due_at_s += samples.shape[1] / file.rate_hz / self.speed
                    # A recording can wait for slow analysis, so it runs late and loses nothing.
                    await asyncio.sleep(due_at_s - time.monotonic())
                    yield Block(samples, file.rate_hz, time.monotonic(), follows_gap=index == 0)
            if not self.loop:
                return

    def _pieces(self, file: AudioFile) -> Iterator[Floats]:
        if self.speed > 1:
            yield from file.blocks(min(self.block_s * self.speed, 1))
            return
        # A frame ends with a block or, if it is resampled, is whole a little way into the next.
        cut = lag_samples(file.rate_hz)
        for samples in file.blocks(self.block_s):
            yield from (piece for piece in (samples[:, :cut], samples[:, cut:]) if piece.size)
