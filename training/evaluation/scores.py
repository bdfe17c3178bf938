"""The figures of a protocol. Each is a mean over rooms, so that a room with many responses counts once."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from ssde_live.training.evaluation.protocols import LEAD_S, SOUND_S, Trial

from ssde_live.core.distance.belief import nearest_label_m
from ssde_live.core.distance.reading import Estimate

_TRACKED_AFTER_S = 5


@dataclass(frozen=True)
class Scores:
    frame: float
    """Share of predictions whose class is right."""
    tracked: float
    """Share of files whose tracked distance is in the right class after 5 s of sound."""
    error: float
    ratio: float
    """The geometric mean of the distance that was read over the true one."""
    missed: float
    """Share of the predictions not marked uncertain whose interval does not hold the true distance."""
    predicted: float
    """Share of the frames with sound that got a prediction."""
    uncertain: float
    guess_frame: float
    """This and `guess_error` are for always answering the best single distance."""
    guess_error: float


def score(trials: list[Trial], labels_m: tuple[float, ...]) -> Scores:
    label = partial(nearest_label_m, labels_m=labels_m)

    def per_frame(value: Callable[[Estimate, float], float], uncertain: bool | None = None) -> float:
        return _mean_over_rooms(
            trials,
            lambda trial: [
                value(estimate, trial.distance_m)
                for estimate in estimates(trial)
                if uncertain in (None, estimate.uncertain)
            ],
        )

    def right(estimate: Estimate, true_m: float) -> bool:
        return estimate.class_m == label(true_m)

    def tracked(trial: Trial) -> list[float]:
        so_far = estimates(trial, until_s=LEAD_S + _TRACKED_AFTER_S)
        return [bool(so_far) and label(so_far[-1].tracked_m) == label(trial.distance_m)]

    def guess(guess_m: float) -> tuple[float, float]:
        return (
            _mean_over_rooms(trials, lambda trial: [label(guess_m) == label(trial.distance_m)]),
            _mean_over_rooms(trials, lambda trial: [abs(guess_m / trial.distance_m - 1)]),
        )

    guesses = [guess(distance_m) for distance_m in {round(trial.distance_m, 1) for trial in trials}]
    return Scores(
        frame=per_frame(right),
        tracked=_mean_over_rooms(trials, tracked),
        error=per_frame(lambda estimate, true_m: abs(estimate.distance_m / true_m - 1)),
        ratio=math.exp(per_frame(lambda estimate, true_m: math.log(estimate.distance_m / true_m))),
        missed=per_frame(
            lambda estimate, true_m: not estimate.interval_m[0] <= true_m <= estimate.interval_m[1],
            uncertain=False,
        ),
        predicted=_mean_over_rooms(
            trials, lambda trial: [(len(estimates(trial)) - len(estimates(trial, until_s=LEAD_S))) / SOUND_S]
        ),
        uncertain=per_frame(lambda estimate, _: estimate.uncertain),
        guess_frame=max(frame for frame, _ in guesses),
        guess_error=min(error for _, error in guesses),
    )


def estimates(trial: Trial, *, until_s: float = np.inf) -> list[Estimate]:
    """Every prediction counts, even one made on the leading noise."""
    return [reading.estimate for reading in trial.readings if reading.estimate and reading.offset_s < until_s]


def median_m(trial: Trial) -> float:
    found = estimates(trial)
    return float(np.median([estimate.distance_m for estimate in found])) if found else math.nan


def _mean_over_rooms(trials: list[Trial], values: Callable[[Trial], list[float]]) -> float:
    by_room: dict[str, list[float]] = defaultdict(list)
    for trial in trials:
        by_room[trial.room] += values(trial)
    means = [np.mean(room) for room in by_room.values() if room]
    return float(np.mean(means)) if means else np.nan
