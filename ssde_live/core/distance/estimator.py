"""One input's distances: model, room term or calibration, tracker."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from ssde_live.core.distance.belief import Belief, nearest_label_m
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model, Observation
from ssde_live.core.distance.reading import Estimate, Reading
from ssde_live.core.distance.room import Room, RoomState
from ssde_live.core.distance.tracker import Tracker
from ssde_live.core.frames.frame import Frame, without_dc

_MOST_NEAR_PEAK_SHARE = 0.06
_LEAST_SNR_DB = 0.0
_MOST_FRAME_SPREAD = 0.35
_LEAST_PROBABILITY = 0.7
_UNUSABLE_SPREAD = 0.8  # about that of a blind guess


class Estimator:
    def __init__(self, model: Model, *, calibration: Calibration | None = None) -> None:
        self.calibration = calibration
        self._model = model
        self._room = Room()
        # By known source, so that a television does not drag a talker's track to itself.
        self._trackers: dict[str | None, Tracker] = defaultdict(Tracker)

    @property
    def is_calibrated(self) -> bool:
        return self.calibration is not None and not self._is_elsewhere()

    def room_state(self) -> RoomState:
        return RoomState(model_id=self._model.id, votes=replace(self._room.votes))

    def restore_room(self, room: RoomState | None) -> None:
        """None, or another model's room, starts afresh."""
        self._room = Room(room.votes if room and room.model_id == self._model.id else None)

    def process(self, frame: Frame, *, teaches_room: bool = True, known_source: str | None = None) -> Reading:
        observation, estimate, usable, room_changed = None, None, False, False
        if frame.gating.passed:
            observation = self._model.observe(frame.features(self._model.extractor))
            usable = not frame.fault and _can_tell(frame, observation)
            if not usable:
                observation = observation._replace(
                    frame_spread=max(observation.frame_spread, _UNUSABLE_SPREAD)
                )
            room_changed = usable and teaches_room and self._room.learn(observation, frame.hop_s)
            estimate = self._estimate(observation, usable, self._trackers[known_source], frame.offset_s)
        return Reading(
            offset_s=frame.offset_s,
            level_dbfs=frame.gating.level_dbfs,
            threshold_dbfs=frame.gating.threshold_dbfs,
            fault=frame.fault,
            room_changed=room_changed,
            observation=observation,
            estimate=estimate,
            calibration_set_aside=self._is_elsewhere(),
            usable=usable,
        )

    def start_track(self, reading: Reading, known_source: str | None = None) -> Reading:
        """The latest reading again, as the first of a new sound: earlier ones have no part in `tracked_m`."""
        self._trackers.clear()
        if not reading.observation:
            return reading
        tracker = self._trackers[known_source]
        estimate = self._estimate(reading.observation, reading.usable, tracker, reading.offset_s)
        return replace(reading, estimate=estimate)

    def _is_elsewhere(self) -> bool:
        calibration = self.calibration
        return bool(calibration and self._room.is_not(calibration.room_term, calibration.log_rt60))

    def _estimate(self, observation: Observation, usable: bool, tracker: Tracker, now_s: float) -> Estimate:
        # The frame term is what is tracked, so that a better room term corrects the past as well.
        tracked_term = tracker.update(observation.frame_term, observation.frame_spread, now_s)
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
            uncertain=torn or observation.frame_spread > _MOST_FRAME_SPREAD,
        )


def _can_tell(frame: Frame, observation: Observation) -> bool:
    # Speech is rarely near its own peak. Tones are, and so is sound that clipped before a quieter stage.
    height = np.abs(without_dc(frame.samples[::3]))
    rank = -len(height) // 200  # not the very top: resampling overshoots at clipped edges
    peak = np.partition(height, rank)[rank]
    squashed = np.count_nonzero(height > 0.75 * peak) > _MOST_NEAR_PEAK_SHARE * len(height)
    return observation.novelty <= 1 and frame.gating.snr_db >= _LEAST_SNR_DB and not squashed
