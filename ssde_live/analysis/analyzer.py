"""One recording, from its file to predictions. Each starts knowing nothing of its room."""

from collections.abc import Iterator
from typing import NamedTuple

from ssde_live.config.settings import Settings
from ssde_live.config.setups import load_setups
from ssde_live.core.messages import Prediction
from ssde_live.library import for_recording, hear_recording
from ssde_live.sources.files import AudioFile


class Batch(NamedTuple):
    predictions: list[Prediction]  # `seq` runs across files, so it is 0 until they are put in order
    done_s: float
    total_s: float | None


class Analyzer:
    def __init__(self, settings: Settings) -> None:
        name, _ = settings.only_source()
        self._setup = load_setups(settings)[name]
        self._has_name = settings.has_named_sources

    def batches(self, path: str) -> Iterator[Batch]:
        """In order of time, one for each block that is read."""
        setup, done_s = for_recording(self._setup, path, has_name=self._has_name), 0.0
        with AudioFile(path, tuple(setup.inputs)) as file:
            for messages in hear_recording(setup, ((block, file.rate_hz) for block in file.blocks()), path):
                predictions = [each for each in messages if isinstance(each, Prediction)]
                done_s = max([done_s, *(each.offset_s or 0 for each in predictions)])
                yield Batch(predictions, done_s, file.duration_s)
