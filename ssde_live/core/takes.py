"""Collects a calibration take or a walk test, from a card or a file. It keeps readings, never audio."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from ssde_live.core.distance.calibration import WALK_FAR_M, WALK_NEAR_M, Calibration, Walk, judge_walk
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.distance.takes import CALIBRATION_HOP_S, Take, check_take
from ssde_live.core.frames.frame import FRAME_S, Floats
from ssde_live.core.listener import Listener
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.errors import CalibrationError

WalkStep = Literal["near", "walk", "far"]

_STAND_S, _WALK_S = 10.0, 5.0


class Recorder(ABC):
    """Listens for a set time. Then it has a result, or a refusal."""

    def __init__(self, model: Model, duration_s: float, threshold_dbfs: float | None) -> None:
        self.readings: list[Reading] = []
        self.refusal: str | None = None
        self._has_ended = False
        self._duration_s = duration_s
        self._heard_s = 0.0
        inputs = {1: InputSetup(threshold_dbfs=threshold_dbfs)}
        self._listener = Listener(Setup(model=model, inputs=inputs, hop_s=CALIBRATION_HOP_S))
        self._listener.observers.append(lambda moment: self.readings.append(moment.readings[1]))

    @property
    def is_recording(self) -> bool:
        return not self._has_ended and self.refusal is None

    @property
    def progress(self) -> float:
        return min(self._heard_s / self._duration_s, 1.0)

    def push(self, samples: Floats, rate_hz: int, *, follows_gap: bool = False) -> None:
        if follows_gap:
            self._listener.skip(0)
        self._listener.hear(samples[None], rate_hz)
        self._heard_s += len(samples) / rate_hz
        if self._heard_s >= self._duration_s - 1e-6:
            self.end()

    def end(self) -> None:
        self._has_ended = True
        try:
            self._judge()
        except CalibrationError as error:
            self.refusal = str(error)

    @abstractmethod
    def _judge(self) -> None:
        """Sets the result, or raises CalibrationError."""


class TakeRecorder(Recorder):
    def __init__(
        self, model: Model, distance_m: float, duration_s: float, threshold_dbfs: float | None
    ) -> None:
        super().__init__(model, duration_s, threshold_dbfs)
        self.distance_m = distance_m
        self.take: Take | None = None

    def _judge(self) -> None:
        take = Take(self.distance_m, self.readings)
        check_take(take)
        self.take = take


class WalkRecorder(Recorder):
    """Someone talks near the microphone, walks away, and talks there."""

    def __init__(
        self,
        model: Model,
        calibration: Calibration,
        threshold_dbfs: float | None,
        on_done: Callable[[Walk], None] = lambda _: None,
    ) -> None:
        super().__init__(model, 2 * _STAND_S + _WALK_S, threshold_dbfs)
        self.walk: Walk | None = None
        self._model = model
        self._on_done = on_done
        self._calibration = calibration.for_model(model)

    @property
    def step(self) -> WalkStep:
        return "near" if self._heard_s < _STAND_S else "walk" if self._heard_s < _STAND_S + _WALK_S else "far"

    def _judge(self) -> None:
        near = Take(WALK_NEAR_M, [each for each in self.readings if each.offset_s + FRAME_S <= _STAND_S])
        far = Take(WALK_FAR_M, [each for each in self.readings if each.offset_s >= _STAND_S + _WALK_S])
        check_take(near, "The near end of the walk")
        check_take(far, "The far end of the walk")
        self.walk = judge_walk(near, far, self._calibration, self._model)
        self._on_done(self.walk)
