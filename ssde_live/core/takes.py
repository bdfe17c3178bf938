"""Collects one calibration take, from a card or a file. It keeps readings, never audio."""

from ssde_live.core.distance.calibration import CALIBRATION_HOP_S, Take, check_take
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.frames.frame import Floats
from ssde_live.core.listener import Listener
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.errors import CalibrationError


class TakeRecorder:
    def __init__(
        self, model: Model, distance_m: float, duration_s: float, threshold_dbfs: float | None
    ) -> None:
        self.distance_m = distance_m
        self.readings: list[Reading] = []
        self.take: Take | None = None
        self.refusal: str | None = None
        self._duration_s = duration_s
        self._heard_s = 0.0
        inputs = {1: InputSetup(threshold_dbfs=threshold_dbfs)}
        self._listener = Listener(Setup(model=model, inputs=inputs, hop_s=CALIBRATION_HOP_S))
        self._listener.observers.append(lambda moment: self.readings.append(moment.readings[1]))

    @property
    def is_recording(self) -> bool:
        return self.take is None and self.refusal is None

    def push(self, samples: Floats, rate_hz: int, *, follows_gap: bool = False) -> None:
        if follows_gap:
            self._listener.skip(0)
        self._listener.hear(samples[None], rate_hz)
        self._heard_s += len(samples) / rate_hz
        if self._heard_s >= self._duration_s - 1e-6:
            self.end()

    def end(self) -> None:
        """Judge what was heard: this sets either `take` or `refusal`."""
        take = Take(self.distance_m, self.readings)
        try:
            check_take(take)
        except CalibrationError as error:
            self.refusal = str(error)
        else:
            self.take = take

    @property
    def progress(self) -> float:
        return min(self._heard_s / self._duration_s, 1.0)
