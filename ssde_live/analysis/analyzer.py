"""One recording, from its file to messages. Each starts knowing nothing of its room."""

from collections.abc import Iterator
from typing import NamedTuple

from ssde_live.config.settings import Settings
from ssde_live.config.setups import load_setups
from ssde_live.core.frames.frame import Floats
from ssde_live.core.messages import SoundMessage
from ssde_live.library import for_recording, hear_recording
from ssde_live.sources.files import AudioFile

# A channel is worth trying if it peaks at twice the height of those that were heard, and over mere hiss.
_LOUDER_DB = 6
_LEAST_PEAK_DBFS = -70


class Batch(NamedTuple):
    messages: list[SoundMessage]  # `seq` and ids count from 1 in each file
    done_s: float
    total_s: float | None
    louder_channels: list[int]
    """Those that were not chosen, and have been much louder so far."""


class Analyzer:
    def __init__(self, settings: Settings) -> None:
        name, _ = settings.only_source()
        self.setup = load_setups(settings)[name]
        self._has_name = settings.has_named_sources

    def batches(self, path: str) -> Iterator[Batch]:
        """In order of time, one for each block that is read."""
        setup, done_s = for_recording(self.setup, path, has_name=self._has_name), 0.0

        def blocks() -> Iterator[tuple[Floats, int]]:
            nonlocal done_s
            for block in file.blocks():
                done_s += block.shape[1] / file.rate_hz
                yield block, file.rate_hz

        with AudioFile(path, tuple(setup.inputs)) as file:
            for messages in hear_recording(setup, blocks(), path):
                yield Batch(messages, done_s, file.duration_s, self._louder_channels(file.peak_dbfs))

    def _louder_channels(self, peaks_dbfs: list[float]) -> list[int]:
        heard_dbfs = max(peaks_dbfs[channel - 1] for channel in self.setup.inputs)
        least_dbfs = max(heard_dbfs + _LOUDER_DB, _LEAST_PEAK_DBFS)
        return [channel for channel, peak_dbfs in enumerate(peaks_dbfs, 1) if peak_dbfs >= least_dbfs]
