"""One channel's pipeline: gate, model, room term or calibration, tracker."""

import math
from dataclasses import replace

import numpy as np

from ssde_live.core.distance.belief import Belief, nearest_label_m
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model, Observation
from ssde_live.core.distance.reading import Estimate, Fault, Reading
from ssde_live.core.distance.room import Room, RoomState
from ssde_live.core.distance.tracker import Tracker
from ssde_live.core.frames.frame import FRAME_S, Frame, without_offset
from ssde_live.core.frames.gate import SILENCE_DBFS, Gate, Gating

_MOST_CLIPPED_SHARE = 0.001
_MOST_NEAR_PEAK_SHARE = 0.06
_LEAST_SNR_DB = 0.0
_MOST_FRAME_SPREAD = 0.35
_LEAST_PROBABILITY = 0.7
_UNUSABLE_SPREAD = 0.8  # about that of a blind guess


class Estimator:
    def __init__(
        self,
        model: Model,
        *,
        threshold_dbfs: float | None = None,
        calibration: Calibration | None = None,
        room: RoomState | None = None,
    ) -> None:
        """Without `threshold_dbfs` the gate follows the noise floor. Another model's `room` is ignored."""
        self.calibration = calibration
        self._model = model
        self._gate = Gate(model.rate_hz, threshold_dbfs=threshold_dbfs)
        self._room = Room(room.votes if room and room.model_id == model.id else None)
        self._tracker = Tracker()
        self._now_s = 0.0
        self._last_offset_s = math.inf

    def room_state(self) -> RoomState:
        return RoomState(model_id=self._model.id, votes=replace(self._room.votes))

    def process(self, frame: Frame) -> Reading:
        """Offsets may start again from 0 after a gap in the stream."""
        hop_s = frame.offset_s - self._last_offset_s if frame.offset_s > self._last_offset_s else FRAME_S
        self._last_offset_s = frame.offset_s
        self._now_s += hop_s
        gating = self._gate.judge(frame.samples, self._now_s)
        fault = fault_of(frame, gating)
        observation, estimate, usable, room_changed = None, None, False, False
        if gating.passed:
            observation = self._model.observe(frame.samples)
            usable = not fault and _can_tell(frame, gating, observation)
            room_changed = usable and self._room.learn(observation, min(hop_s, FRAME_S))
            estimate = self._estimate(observation, usable)
        return Reading(
            frame.offset_s,
            gating.level_dbfs,
            gating.threshold_dbfs,
            fault,
            room_changed,
            observation,
            estimate,
            self._is_elsewhere(),
            usable,
        )

    def _is_elsewhere(self) -> bool:
        calibration = self.calibration
        return bool(calibration and self._room.is_not(calibration.room_term, calibration.log_rt60))

    def _estimate(self, observation: Observation, usable: bool) -> Estimate:
        if not usable:
            observation = observation._replace(frame_spread=max(observation.frame_spread, _UNUSABLE_SPREAD))
        # The frame term is what is tracked, so that a better room term corrects the past as well.
        tracked_term = self._tracker.update(observation.frame_term, observation.frame_spread, self._now_s)
        calibration, elsewhere = self.calibration, self._is_elsewhere()
        if calibration and not elsewhere:
            belief, tracked_log_m = calibration.belief(observation), calibration.log_m(tracked_term)
        else:
            room = self._room.term(observation)
            spread = math.sqrt(observation.frame_spread**2 + room.variance)
            belief, tracked_log_m = (
                Belief(observation.frame_term + room.value, spread),
                tracked_term + room.value,
            )

        labels_m, distance_m = self._model.labels_m, math.exp(belief.log_m)
        if observation.probabilities and usable and not calibration:
            probabilities = dict(zip(labels_m, observation.probabilities, strict=True))
            class_m = max(labels_m, key=probabilities.__getitem__)
            torn = probabilities[class_m] < _LEAST_PROBABILITY
        else:
            probabilities = dict(zip(labels_m, belief.probabilities(self._model.log_boundaries), strict=True))
            class_m, torn = nearest_label_m(distance_m, labels_m), False
        return Estimate(
            class_m=class_m,
            probabilities=probabilities,
            distance_m=distance_m,
            interval_m=belief.interval_m(),
            tracked_m=math.exp(tracked_log_m),
            uncertain=elsewhere or torn or observation.frame_spread > _MOST_FRAME_SPREAD,
        )


def _can_tell(frame: Frame, gating: Gating, observation: Observation) -> bool:
    # Speech is rarely near its own peak. Tones are, and so is sound that clipped before a quieter stage.
    height = np.abs(without_offset(frame.samples[::3]))
    rank = -len(height) // 200  # not the very top: resampling overshoots at clipped edges
    peak = np.partition(height, rank)[rank]
    squashed = np.count_nonzero(height > 0.75 * peak) > _MOST_NEAR_PEAK_SHARE * len(height)
    return observation.novelty <= 1 and gating.snr_db >= _LEAST_SNR_DB and not squashed


def fault_of(frame: Frame, gating: Gating) -> Fault | None:
    if frame.broken:
        return "broken"
    if gating.level_dbfs <= SILENCE_DBFS:
        return "dead"
    return "clipping" if frame.clipped_share > _MOST_CLIPPED_SHARE else None
