"""Hears a test file through the product's own `Listener`, and sets what it said beside the truth."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from ssde_live.training.position.cases import Case
from ssde_live.training.position.scenes import LEAD_S
from ssde_live.training.simulation.responses import Doubles

from ssde_live.core.distance.model import Model
from ssde_live.core.frames.frame import RATE_HZ, Floats
from ssde_live.core.listener import Listener
from ssde_live.core.messages import Prediction, SoundMessage
from ssde_live.core.moment import Moment
from ssde_live.core.setup import InputSetup, Setup


@dataclass(frozen=True)
class Outcome:
    """One frame of a test file that got a prediction on any input."""

    case: Case
    offset_s: float
    predictions: list[Prediction]

    @property
    def true_m(self) -> Doubles:
        return self.case.true_m(self.offset_s)

    @property
    def miss_m(self) -> float:
        """On the floor plan. A frame without a position misses by any distance."""
        position_m = self.predictions[0].position_m
        return math.dist(position_m[:2], self.true_m[:2]) if position_m else math.inf

    @property
    def true_distances_m(self) -> Doubles:
        """One for each prediction."""
        rows = [prediction.channel - 1 for prediction in self.predictions]
        distances_m: Doubles = np.linalg.norm(self.case.microphones_m[rows] - self.true_m, axis=1)
        return distances_m

    def bearing_miss_deg(self, bearing_deg: float | None) -> float:
        x, y, _ = self.true_m - self.case.microphones_m.mean(axis=0)
        return (
            180
            if bearing_deg is None
            else abs((bearing_deg - math.degrees(math.atan2(y, x)) + 180) % 360 - 180)
        )


def listener_for(case: Case, model: Model) -> Listener:
    inputs = {channel: InputSetup(position_m=position_m) for channel, position_m in case.positions_m.items()}
    return Listener(Setup(model=model, inputs=inputs, room_m=case.room_m))


def listen(samples: Floats, listener: Listener) -> tuple[list[Moment], list[SoundMessage]]:
    moments: list[Moment] = []
    listener.observers = [moments.append]
    return moments, listener.hear(samples, RATE_HZ)


def hear(case: Case, listener: Listener) -> list[Outcome]:
    """A listener may hear several files in a row."""
    moments, messages = listen(case.samples, listener)
    by_frame: dict[float, list[Prediction]] = {}
    for message in messages:
        if isinstance(message, Prediction) and message.offset_s is not None:
            by_frame.setdefault(message.offset_s - moments[0].offset_s, []).append(message)
    return [Outcome(case, offset_s, each) for offset_s, each in by_frame.items() if offset_s >= LEAD_S]


def hear_each(cases: Iterable[Case], model: Model) -> list[Outcome]:
    """Each file has a fresh listener, which knows only the coordinates."""
    return [outcome for case in cases for outcome in hear(case, listener_for(case, model))]


def distance_error(outcomes: list[Outcome]) -> float:
    errors = [
        abs([each.distance_m for each in one.predictions] / one.true_distances_m - 1) for one in outcomes
    ]
    return float(np.concatenate(errors).mean())
