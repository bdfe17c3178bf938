"""Calibration: a line from the model's frame term to log distance, fitted to takes at measured distances."""

import math
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ssde_live.core.distance.belief import Belief
from ssde_live.core.distance.model import Model, Observation
from ssde_live.core.distance.reading import Reading
from ssde_live.core.distance.room import Votes
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.distances import FARTHEST_M, NEAREST_M
from ssde_live.errors import CalibrationError

CALIBRATION_HOP_S = 0.5

_LEAST_SOUND_S = 4.0
_MOST_CLIPPED_SHARE = 0.25
# In log metres: what one take cannot show of other talkers and of other spots at its distance.
_TALKER_SPREAD = 0.1
_SPOT_SPREAD = 0.2
# The frame term's rise per unit of log distance. Spots differ more than rooms do, so takes only bend it.
_USUAL_RISE, _RISE_SPREAD = 1.0, 0.15
_LEAST_RISE = 0.45
_MOST_SHORTFALL = 0.5  # of the rise between two takes, before their order is doubted


@dataclass(frozen=True)
class Take:
    distance_m: float
    readings: list[Reading]


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: Literal[1] = 1
    model_id: str
    input_name: str | None = None
    channel: int | None = None
    distances_m: Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=1)]
    slope: Annotated[float, Field(gt=0, le=4)]
    intercept: Annotated[float, Field(gt=-10, lt=10)]
    """Log distance is `slope` x frame term + `intercept`."""
    slope_spread: Annotated[float, Field(ge=0)]
    room_term: float
    log_rt60: float
    """With `room_term`, how the room sounded, so that a move to another one can be noticed."""
    expected_error: float
    expected_frame_accuracy: float

    def log_m(self, frame_term: float) -> float:
        return self.slope * frame_term + self.intercept

    def belief(self, observation: Observation) -> Belief:
        """Widens away from the distances that were measured."""
        log_m = self.log_m(observation.frame_term)
        reach = log_m - sum(map(math.log, self.distances_m)) / len(self.distances_m)
        # The line carries the quirks of the talker and of the spots that it was measured with.
        variance = observation.frame_spread**2 + _TALKER_SPREAD**2 + _SPOT_SPREAD**2 / len(self.distances_m)
        return Belief(log_m, math.sqrt(self.slope**2 * variance + (self.slope_spread * reach) ** 2))

    def check(self, model: Model, input_name: str | None = None, channel: int | None = None) -> None:
        """Refuses another model, or another input where both sides name one."""
        if self.model_id != model.id:
            raise CalibrationError(
                f"The calibration was made for model {self.model_id}, but this is {model.name} ({model.id}). "
                "Calibrate again, or give the earlier model with --model."
            )
        for what, made_on, used_on in (
            ("input", self.input_name, input_name),
            ("channel", self.channel, channel),
        ):
            if None not in (made_on, used_on) and made_on != used_on:
                raise CalibrationError(
                    f"The calibration was made on {what} {made_on!r}, but this is {what} {used_on!r}. "
                    f"Calibrate this {what}, or listen to that one."
                )

    def serves(self, channel: int, channels: Container[int]) -> bool:
        """Given for a whole source, it serves the channel that it was made on, or else all."""
        return self.channel == channel or self.channel is None or self.channel not in channels

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        try:
            return cls.model_validate_json(data.decode("utf-8-sig", "replace"))
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("format_version",):
                raise CalibrationError(
                    "The calibration is from a later release. Upgrade ssde-live."
                ) from error
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise CalibrationError(
                f"The calibration is damaged ({cause}). Restore it, or run `ssde-live calibrate` again."
            ) from error


def check_take(take: Take) -> None:
    """Refuses a take that is too short, silent, clipped or drowned in noise."""
    name = f"The take at {take.distance_m:g} m"
    if not NEAREST_M <= take.distance_m <= FARTHEST_M:
        raise CalibrationError(f"{name} is out of range. Give metres, from {NEAREST_M:g} to {FARTHEST_M:g}.")
    heard = [reading for reading in take.readings if reading.observation]
    clipped = [reading for reading in take.readings if reading.fault == "clipping"]
    if len(clipped) > _MOST_CLIPPED_SHARE * len(heard):
        raise CalibrationError(f"{name} is clipped. Turn the input's gain down and record it again.")
    if not heard and len(take.readings) * _hop_s(take) >= _LEAST_SOUND_S:
        raise CalibrationError(
            f"{name} is silent: nothing rose above the room's noise. "
            "Check the microphone and the channel, and talk throughout."
        )
    if len(heard) * _hop_s(take) < _LEAST_SOUND_S:
        raise CalibrationError(
            f"{name} is too short or mostly silent: it holds {len(heard) * _hop_s(take):g} s of sound "
            f"and needs {_LEAST_SOUND_S:g}. Talk for 20 s."
        )
    if len(_observations(take)) * _hop_s(take) < _LEAST_SOUND_S:
        raise CalibrationError(f"{name} is too noisy or is not speech. Quieten the room, and talk louder.")


def fit_calibration(
    takes: list[Take], model: Model, *, input_name: str | None = None, channel: int | None = None
) -> Calibration:
    """Takes at one distance are pooled. With a single distance, the slope is the one usual in rooms."""
    if not takes:
        raise CalibrationError("There are no takes. Record at least one distance.")
    heard: dict[float, list[Observation]] = defaultdict(list)
    votes = Votes()
    for take in sorted(takes, key=lambda take: take.distance_m):
        check_take(take)
        hop_s = _hop_s(take)
        for observation in _observations(take):
            heard[take.distance_m].append(observation)
            votes.add(observation, hop_s)
    log_m = np.log(list(heard))
    terms = np.array([_mean_term(observations) for observations in heard.values()])
    _check_order(dict(zip(heard, terms.tolist(), strict=True)))

    # The term is regressed on distance and the line inverted, so that estimates do not shrink to the middle.
    centred = log_m - log_m.mean()
    precision = centred @ centred / _SPOT_SPREAD**2 + 1 / _RISE_SPREAD**2
    rise = max((centred @ terms / _SPOT_SPREAD**2 + _USUAL_RISE / _RISE_SPREAD**2) / precision, _LEAST_RISE)
    intercept = log_m.mean() - terms.mean() / rise

    # What to expect of others: these frames, blurred by what one talker at one spot cannot show.
    unseen = math.sqrt(2 * _TALKER_SPREAD**2 + _SPOT_SPREAD**2 * (1 + 1 / len(heard))) / rise
    true_m = np.repeat(list(heard), [len(observations) for observations in heard.values()])
    fitted = (
        np.array([o.frame_term for observations in heard.values() for o in observations]) / rise + intercept
    )
    blurred = fitted + np.random.default_rng(0).normal(0, unseen, (50, len(fitted)))
    right = np.searchsorted(model.log_boundaries, blurred) == np.searchsorted(
        model.log_boundaries, np.log(true_m)
    )
    return Calibration(
        model_id=model.id,
        input_name=input_name,
        channel=channel,
        distances_m=tuple(heard),
        slope=1 / rise,
        intercept=intercept,
        slope_spread=1 / math.sqrt(precision) / rise,
        room_term=votes.term,
        log_rt60=votes.log_rt60,
        expected_error=round(np.mean(np.abs(np.exp(blurred) / true_m - 1)), 3),
        expected_frame_accuracy=round(right.mean(), 3),
    )


def _hop_s(take: Take) -> float:
    # Offsets start again after a gap in the stream, so only steps forward count.
    steps_s = [later.offset_s - earlier.offset_s for earlier, later in pairwise(take.readings)]
    return min([FRAME_S, *(step_s for step_s in steps_s if step_s > 0)])


def _observations(take: Take) -> list[Observation]:
    return [reading.observation for reading in take.readings if reading.observation and reading.usable]


def _mean_term(observations: list[Observation]) -> float:
    weights = [observation.frame_spread**-2 for observation in observations]
    return float(np.average([observation.frame_term for observation in observations], weights=weights))


def _check_order(terms: dict[float, float]) -> None:
    for near_m, far_m in combinations(terms, 2):
        rise, expected = terms[far_m] - terms[near_m], math.log(far_m / near_m)
        # Close spots may swap by chance; spots far apart must sound so.
        if rise < min(_USUAL_RISE * expected - _MOST_SHORTFALL, 0.15):
            raise CalibrationError(
                f"The takes are in an impossible order: {far_m:g} m sounds no farther than {near_m:g} m. "
                "Check which take is which, face the microphone, and record them again."
            )
