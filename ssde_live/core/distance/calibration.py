"""Fits a calibration to takes, judges whether the placement tells near from far, and forecasts the error."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ssde_live.core.distance.calibration_line import (
    POOR_SPREAD,
    SPOT_SPREAD,
    TALKER_SPREAD,
    Calibration,
    Verdict,
)
from ssde_live.core.distance.model import Model, Observation
from ssde_live.core.distance.room import Votes
from ssde_live.core.distance.takes import Take, check_take, mean_frame_term
from ssde_live.errors import CalibrationError

__all__ = [
    "WALK_FAR_M",
    "WALK_NEAR_M",
    "Calibration",
    "Spot",
    "TakeOrderError",
    "Walk",
    "fit_calibration",
    "fit_spots",
    "judge_walk",
]

# The rise is how far the frame term climbs for each unit of log distance. Spots differ more than rooms do,
# so this prior lets takes move it only a little.
_USUAL_RISE, _RISE_SPREAD = 1.0, 0.1
_LEAST_RISE = 0.45  # under this, distances a factor of 2 apart differ by less than two spots at one distance
_LEAST_SPAN = math.log(1.9)  # of the takes, for their rise to mean anything: about twice as far
# Two spots differ by chance with a spread of 0.28. A farther take is refused only if it sounds nearer by more
# than this, and falls short of its place by the second figure.
_MOST_REVERSAL, _MOST_SHORTFALL = 0.2, 0.75
_PRIOR_SPOTS = 2  # what `SPOT_SPREAD` counts for against the takes' own scatter
_FRAME_SCATTER = 0.15  # of frame terms at one spot
_UNTESTED_RISE_SPREAD = (
    0.5  # until takes or a walk have shown it, the rise could be anything from none to usual
)
WALK_NEAR_M, WALK_FAR_M = 1.0, 3.0


class TakeOrderError(CalibrationError):
    def __init__(self, message: str, distances_m: tuple[float, float]) -> None:
        super().__init__(message)
        self.distances_m = distances_m


class Spot(NamedTuple):
    distance_m: float
    frame_term: float
    """The mean of the frames from there."""
    scatter: float = _FRAME_SCATTER
    """Their standard deviation."""


def fit_calibration(
    takes: Sequence[Take], model: Model, *, input_name: str | None = None, channel: int | None = None
) -> Calibration:
    """Takes at one distance are pooled."""
    if not takes:
        raise CalibrationError("There are no takes. Record at least one distance.")
    heard: dict[float, list[Observation]] = defaultdict(list)
    votes = Votes()
    for take in sorted(takes, key=lambda take: take.distance_m):
        check_take(take)
        hop_s = take.hop_s
        for observation in take.observations:
            heard[take.distance_m].append(observation)
            votes.add(observation, hop_s)
    spots = [
        Spot(distance_m, mean_frame_term(frames), float(np.std([frame.frame_term for frame in frames])))
        for distance_m, frames in heard.items()
    ]
    _check_order(spots)
    is_processed = any(take.readings[-1].processing for take in takes)
    calibration = fit_spots(spots, model, input_name=input_name, channel=channel)
    return calibration.model_copy(
        update={"room_term": votes.term, "log_rt60": votes.log_rt60, "is_of_processed_sound": is_processed}
    )


def fit_spots(
    spots: Sequence[Spot], model: Model, *, input_name: str | None = None, channel: int | None = None
) -> Calibration:
    """The line alone, without how the room sounded. With one distance, the rise is the usual one."""
    distances_m, terms, scatters = np.array(spots).T
    log_m = np.log(distances_m)
    centred = log_m - log_m.mean()
    verdict: Verdict = "untested"
    if np.ptp(log_m) >= _LEAST_SPAN:
        verdict = "good" if centred @ terms / (centred @ centred) >= _LEAST_RISE else "poor"

    # The term is regressed on distance and the line inverted, so that estimates do not shrink to the middle.
    precision = centred @ centred / SPOT_SPREAD**2 + 1 / _RISE_SPREAD**2
    rise = (centred @ terms / SPOT_SPREAD**2 + _USUAL_RISE / _RISE_SPREAD**2) / precision
    if verdict == "poor":
        rise = _USUAL_RISE  # inverting a flat line would only magnify its noise
    intercept = log_m.mean() - terms.mean() / rise

    misses = terms / rise + intercept - log_m
    spot_variance = (misses @ misses + _PRIOR_SPOTS * SPOT_SPREAD**2) / (len(spots) - 1 + _PRIOR_SPOTS)
    if verdict == "poor":
        spot_variance = max(spot_variance, POOR_SPREAD**2)
    spread = math.sqrt(
        spot_variance * (1 + 1 / len(spots)) + (2 * TALKER_SPREAD**2 + np.mean(scatters**2)) / rise**2
    )
    slope_spread = 1 / math.sqrt(precision) / rise
    rise_spread = _UNTESTED_RISE_SPREAD if verdict == "untested" else slope_spread
    error, accuracy = _forecast(model, spread, rise_spread, log_m.mean())
    return Calibration(
        model_id=model.id,
        input_name=input_name,
        channel=channel,
        distances_m=tuple(distances_m.tolist()),
        slope=1 / rise,
        intercept=intercept,
        slope_spread=slope_spread,
        room_term=0,
        log_rt60=0,
        expected_error=error,
        expected_frame_accuracy=accuracy,
        misfit_spread=math.sqrt(max(spot_variance - SPOT_SPREAD**2, 0)),
        takes_verdict=verdict,
    )


class Walk(NamedTuple):
    """The outcome of a walk test."""

    near_m: float
    far_m: float
    """What the calibration read at the two ends."""
    calibration: Calibration
    """With the walk's verdict."""

    @property
    def summary(self) -> str:
        return f"The near end read {self.near_m:.1f} m, and the far end {self.far_m:.1f} m."


def judge_walk(near: Take, far: Take, calibration: Calibration, model: Model) -> Walk:
    """The two ends are only paced out, so they test the line and do not move it."""
    ends = [Spot(take.distance_m, mean_frame_term(take.observations)) for take in (near, far)]
    shown = fit_spots(ends, model)
    near_m, far_m = (math.exp(calibration.log_m(end.frame_term)) for end in ends)
    update: dict[str, object] = {"format_version": 2, "walk_verdict": shown.verdict}
    if calibration.takes_verdict == "untested":
        update |= shown.model_dump(include={"expected_error", "expected_frame_accuracy"})
    return Walk(near_m, far_m, calibration.model_copy(update=update))


def _forecast(model: Model, spread: float, rise_spread: float, middle_log_m: float) -> tuple[float, float]:
    """The mean relative error and the share of frames in the right class, at the model's labels."""
    true = np.log(model.labels_m)
    spreads = np.hypot(spread, rise_spread * (true - middle_log_m))
    read = true + np.random.default_rng(0).normal(0, spreads, (2000, len(true)))
    is_right = np.searchsorted(model.log_boundaries, read) == np.searchsorted(model.log_boundaries, true)
    return round(min(float(np.abs(np.expm1(read - true)).mean()), 1), 3), round(float(is_right.mean()), 3)


def _check_order(spots: list[Spot]) -> None:
    for near, far in combinations(spots, 2):
        rise = far.frame_term - near.frame_term
        if near[1:] == far[1:]:
            raise CalibrationError(
                f"The takes at {near.distance_m:g} m and {far.distance_m:g} m are the same recording. "
                "Give each distance its own."
            )
        if rise < min(
            _USUAL_RISE * math.log(far.distance_m / near.distance_m) - _MOST_SHORTFALL, -_MOST_REVERSAL
        ):
            raise TakeOrderError(
                f"The takes are in an impossible order: "
                f"{far.distance_m:g} m sounds nearer than {near.distance_m:g} m. "
                "Check which take is which, face the microphone, and record those two again.",
                (near.distance_m, far.distance_m),
            )
