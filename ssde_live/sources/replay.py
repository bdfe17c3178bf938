"""A recording, played as if it were live."""

import asyncio
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import Path

from ssde_live.sources.files import AudioFile
from ssde_live.sources.source import RETRY_S, Block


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
                for index, samples in enumerate(file.blocks(min(self.block_s * max(self.speed, 1), 1))):
                    due_at_s += samples.shape[1] / file.rate_hz / self.speed
                    # A recording can wait for slow analysis, so it runs late and loses nothing.
                    await asyncio.sleep(due_at_s - time.monotonic())
                    yield Block(samples, file.rate_hz, time.monotonic(), follows_gap=index == 0)
            if not self.loop:
                return
