"""A recording, played as if it were live."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from pathlib import Path

from ssde_live.sources.files import STANDARD_INPUT, AudioFile
from ssde_live.sources.source import RETRY_S, Block
from ssde_live.threads import in_daemon_thread


@dataclass
class ReplaySource:
    name: str
    path: Path
    channels: tuple[int, ...]
    block_s: float
    loop: bool = False
    speed: float = 1.0
    longest_retry_s: float = RETRY_S

    def check(self) -> None:
        """Fail now if the file cannot be played. A pipe is left alone: it can be read only once."""
        if str(self.path) != STANDARD_INPUT and not self.path.is_fifo():
            with AudioFile(self.path, self.channels):
                pass

    async def blocks(self) -> AsyncGenerator[Block, None]:
        decoded, due_at_s = self._decode(), None
        while block := await in_daemon_thread(lambda: next(decoded, None)):  # a pipe may stay silent
            due_at_s = (due_at_s or time.monotonic()) + block.duration_s / self.speed
            # A recording can wait for slow analysis, so it runs late and loses nothing.
            await asyncio.sleep(due_at_s - time.monotonic())
            yield Block(block.samples, block.rate_hz, time.monotonic(), block.follows_gap)

    def _decode(self) -> Iterator[Block]:
        while True:
            with AudioFile(self.path, self.channels) as file:
                for index, samples in enumerate(file.blocks(min(self.block_s * max(self.speed, 1), 1))):
                    yield Block(samples, file.rate_hz, 0.0, follows_gap=index == 0)
            if not self.loop or file.is_pipe:
                return
