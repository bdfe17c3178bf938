"""The one way from samples to readings, for live audio, files and calibration takes alike."""

from typing import NamedTuple

from ssde_live.core.distance.estimator import Estimator
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.frames.frame import Floats
from ssde_live.core.frames.framing import Framer


class Heard(NamedTuple):
    reading: Reading
    age_s: float  # from the frame's start to the last sample pushed


class Pipeline:
    """One channel's framer and estimator."""

    def __init__(self, model: Model, estimator: Estimator, hop_s: float) -> None:
        self.estimator = estimator
        self._model_rate_hz = model.rate_hz
        self._hop_s = hop_s
        self._framer: Framer | None = None
        self._pushed_s = 0.0

    def push(self, samples: Floats, rate_hz: int, *, follows_gap: bool = False) -> list[Heard]:
        if follows_gap or self._framer is None:
            # No frame spans a gap: the splice would sound like a click.
            self._framer = Framer(rate_hz, self._model_rate_hz, self._hop_s)
            self._pushed_s = 0.0
        self._pushed_s += len(samples) / rate_hz
        frames = self._framer.push(samples)
        return [Heard(self.estimator.process(frame), self._pushed_s - frame.offset_s) for frame in frames]
