"""One input's distances: model, room term or calibration, tracker."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from ssde_live.core.distance.belief import Belief
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model, Observation
from ssde_live.core.distance.processing import ADVICE, ProcessingDetector
from ssde_live.core.distance.reading import Estimate, Reading
from ssde_live.core.distance.room import Room, RoomState
from ssde_live.core.distance.tracker import Tracker
from ssde_live.core.frames.frame import Frame

_MOST_NEAR_PEAK_SHARE = 0.06  # of samples within a quarter of the peak; speech has a few per cent
_LEAST_SNR_DB = 0.0  # below this, the frame is more noise than sound
_LEAST_PROBABILITY = 0.7  # of a classifier's answer; below it, the classifier is torn between labels
_RING_SPREAD = 0.25  # the doubt that glass, knocks and barks deserve beyond what the model gives them
# Takes are made facing the microphone. Someone who turns away is nearer than they then sound, so a calibrated
# interval reaches further on that side.
_TURNED_SHARE = 0.78
_UNUSABLE_SPREAD = 0.8  # about that of a blind guess


class Estimator:
    def __init__(self, model: Model, *, calibration: Calibration | None = None) -> None:
        self.self_calibration: Calibration | None = None
        """One that was fitted to positions. It serves while no other is in use."""
        self._model = model
        self._given: Calibration | None = None
        self._calibration: Calibration | None = None
        self._room = Room()
        self._room_heard_under: float | None = None  # a calibration's intercept
        self._processing = ProcessingDetector()
        # By known source, so that a television does not drag a talker's track to itself.
        self._trackers: dict[str | None, Tracker] = defaultdict(Tracker)
        self.calibration = calibration

    @property
    def calibration(self) -> Calibration | None:
        """One that was made by hand. An earlier model's is converted when it is set."""
        return self._calibration

    @calibration.setter
    def calibration(self, calibration: Calibration | None) -> None:
        if calibration is not self._given:
            self._given, self._calibration = calibration, calibration and calibration.for_model(self._model)

    @property
    def is_calibrated(self) -> bool:
        return self._calibration_in_use() is not None

    def room_state(self) -> RoomState:
        return RoomState(
            model_id=self._model.id,
            votes=replace(self._room.votes),
            calibration_intercept=self._room_heard_under,
        )

    def restore_room(self, room: RoomState | None) -> None:
        """None, or an unrelated model's room, starts afresh."""
        self._room = Room(room.votes_for(self._model) if room else None)
        self._room_heard_under = room.calibration_intercept if room else None

    def read(self, frame: Frame) -> Reading:
        """What this frame tells by itself. Nothing is learned or tracked until it is given to `follow`."""
        observation, usable = None, False
        if frame.gating.passed:
            observation = self._model.observe(frame.features(self._model.extractor))
            usable = not frame.fault and _is_usable(frame, observation)
            if not usable:
                observation = observation._replace(
                    frame_spread=max(observation.frame_spread, _UNUSABLE_SPREAD)
                )
        return Reading(
            offset_s=frame.offset_s,
            level_dbfs=frame.gating.level_dbfs,
            threshold_dbfs=frame.gating.threshold_dbfs,
            fault=frame.fault,
            observation=observation,
            estimate=observation and self._estimate(observation, usable, observation.frame_term),
            usable=usable,
        )

    def follow(
        self,
        reading: Reading,
        hop_s: float,
        *,
        teaches_room: bool = True,
        known_source: str | None = None,
        is_start: bool = False,
    ) -> Reading:
        """Learns from a reading, and completes it. With `is_start`, `tracked_m` forgets earlier sounds.

        Speech teaches the room, unless it is from a known source. Other kinds of sound never do.
        """
        self._meet_new_calibration()
        if is_start:
            self._trackers.clear()
        estimate, room_changed = None, False
        if observation := reading.observation:
            if teaches_room and observation.processing and not reading.fault:
                self._processing.add(observation.processing, hop_s)
            room_changed = reading.usable and teaches_room and self._room.learn(observation, hop_s)
            may_ring = not (teaches_room or known_source) and self._model.is_general
            if may_ring:
                observation = observation._replace(
                    frame_spread=math.hypot(observation.frame_spread, _RING_SPREAD)
                )
            # The frame term is what is tracked, so that a better room term corrects the past as well.
            tracked_term = self._trackers[known_source].update(
                observation.frame_term, observation.frame_spread, reading.offset_s
            )
            estimate = self._estimate(observation, reading.usable, tracked_term)
            # A sound's own ring passes for the room's, and only adds distance: a near reading still holds.
            has_rung = may_ring and estimate.class_m != self._model.labels_m[0]
            if has_rung or self._is_shifted_by_processing():
                estimate = replace(estimate, uncertain=True)
        return replace(
            reading,
            estimate=estimate,
            room_changed=room_changed,
            calibration_set_aside=self._is_set_aside(),
            processing=ADVICE[self._processing.cause] if self._processing.cause else None,
        )

    def _meet_new_calibration(self) -> None:
        """A new calibration knows better where the microphone is than what was heard before it."""
        if self._calibration and self._calibration.intercept != self._room_heard_under:
            if self._is_set_aside():
                self._room = Room()
            self._room_heard_under = self._calibration.intercept

    def _is_shifted_by_processing(self) -> bool:
        if not self._processing.shifts_distances:
            return False
        calibration = self._calibration_in_use()
        return not (calibration and calibration.is_of_processed_sound and calibration.verdict == "good")

    def _is_set_aside(self) -> bool:
        calibration = self._calibration
        return bool(calibration and self._room.sounds_unlike(calibration.room_term, calibration.log_rt60))

    def _calibration_in_use(self) -> Calibration | None:
        return self._calibration if self._calibration and not self._is_set_aside() else self.self_calibration

    def _estimate(self, observation: Observation, usable: bool, tracked_term: float) -> Estimate:
        if calibration := self._calibration_in_use():
            belief, tracked_log_m = calibration.belief(observation), calibration.log_m(tracked_term)
        else:
            room = self._room.term(observation)
            spread = math.sqrt(observation.frame_spread**2 + room.variance)
            belief, tracked_log_m = (
                Belief(observation.frame_term + room.value, spread),
                tracked_term + room.value,
            )

        is_classified = bool(observation.probabilities) and usable and not calibration
        if is_classified:
            shares = list(observation.probabilities)
        elif self._model.is_general:
            shares = belief.balanced_probabilities(self._model.log_boundaries)
        else:
            shares = belief.probabilities(self._model.log_boundaries)
        probabilities = dict(zip(self._model.labels_m, shares, strict=True))
        class_m = max(probabilities, key=probabilities.__getitem__)
        is_torn = is_classified and probabilities[class_m] < _LEAST_PROBABILITY
        near_m, far_m = belief.interval_m()
        if calibration and calibration is self._calibration and self._model.is_general:
            near_m *= _TURNED_SHARE
        return Estimate(
            class_m=class_m,
            probabilities=probabilities,
            distance_m=math.exp(belief.log_m),
            interval_m=(near_m, far_m),
            tracked_m=math.exp(tracked_log_m),
            uncertain=is_torn or observation.frame_spread > self._model.uncertain_spread,
        )


def _is_usable(frame: Frame, observation: Observation) -> bool:
    # Speech is rarely near its own peak. Tones are, and so is sound that clipped before a quieter stage.
    height = np.abs(frame.samples[::3])
    rank = -len(height) // 200  # not the very top: resampling overshoots at clipped edges
    peak = np.partition(height, rank)[rank]
    is_flat_topped = np.count_nonzero(height > 0.75 * peak) > _MOST_NEAR_PEAK_SHARE * len(height)
    return observation.novelty <= 1 and frame.gating.snr_db >= _LEAST_SNR_DB and not is_flat_topped
