"""One recording, from its file to predictions. Each starts knowing nothing of its room."""

from collections.abc import Iterator
from typing import NamedTuple

from ssde_live.config.settings import Settings
from ssde_live.core.distance.estimator import Estimator
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.messages import Prediction
from ssde_live.core.pipeline import Heard, Pipeline
from ssde_live.errors import AudioError
from ssde_live.loading import load_calibration, load_model
from ssde_live.sources.files import AudioFile


class Batch(NamedTuple):
    predictions: list[Prediction]  # `seq` runs across files, so it is 0 until they are put in order
    done_s: float
    total_s: float | None


class Analyzer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model = load_model(settings.model)
        paths = {n: settings.input_of(n).calibration or settings.calibration for n in settings.channels}
        self._calibrations = {n: load_calibration(path, self._model) for n, path in paths.items() if path}

    def batches(self, path: str) -> Iterator[Batch]:
        """In order of time, one for each block that is read."""
        channels = self._settings.channels
        pipelines = [self._new_pipeline(channel) for channel in channels]
        done_s = 0.0
        with AudioFile(path, channels) as file:
            for block in file.blocks():
                pairs = zip(pipelines, block, strict=True)
                frames = [each.push(samples, file.rate_hz) for each, samples in pairs]
                done_s += block.shape[1] / file.rate_hz
                yield Batch(list(self._predict(path, frames)), done_s, file.duration_s)
        if done_s < FRAME_S - 1e-6:
            raise AudioError(f"{path}: too short: {done_s:.2f} s. A distance needs {FRAME_S:g} s of audio.")

    def _new_pipeline(self, channel: int) -> Pipeline:
        estimator = Estimator(
            self._model,
            threshold_dbfs=self._settings.threshold_of(channel),
            calibration=self._calibrations.get(channel),
        )
        return Pipeline(self._model, estimator, self._settings.hop_s)

    def _predict(self, path: str, frames_by_channel: list[list[Heard]]) -> Iterator[Prediction]:
        source = path.encode(errors="backslashreplace").decode()  # a file's name need not be valid UTF-8
        for moment in zip(*frames_by_channel, strict=True):
            for channel, (reading, _) in zip(self._settings.channels, moment, strict=True):
                if reading.estimate:
                    prediction = Prediction.of(reading.estimate, reading.level_dbfs, 0, source, channel)
                    prediction.offset_s = reading.offset_s
                    yield prediction
