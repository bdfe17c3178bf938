"""What sure positions teach: where the microphones really are, and each input's scale of distance."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ssde_live.core.distance.calibration import Calibration, Spot, fit_spots
from ssde_live.core.distance.carry_over import CarryOver
from ssde_live.core.distance.model import Model, Observation
from ssde_live.core.position.correlation import Doubles
from ssde_live.core.position.layout import ROUGH_TAPE_M, Point
from ssde_live.core.position.multilateration import Arrivals
from ssde_live.distances import FARTHEST_M, NEAREST_M

_BAND = 0.25  # of log distance
_BAND_MEMORY_S = 120.0
_LEAST_BAND_S, _LEAST_SOUND_S, _REFIT_S = 3.0, 20.0, 5.0

_SQUARE_M = 0.4  # sounds from within one square of the floor share their errors, so only one of them counts
_MOST_SQUARES = 400
_SOURCE_SPREADS_M = np.array([1.0, 1.0, 0.3])
_ECHO_SPREAD_M = 0.015
_MOST_MISFIT = 3.0  # standard deviations
_MOST_SHIFT_M = 4 * ROUGH_TAPE_M


_Term = Annotated[float, Field(gt=-10, lt=10)]


class Band(BaseModel):
    """The means of the frames that came from about one distance."""

    model_config = ConfigDict(allow_inf_nan=False)

    seconds: Annotated[float, Field(ge=0)] = 0.0
    log_m: Annotated[float, Field(gt=-5, lt=5)] = 0.0
    frame_term: _Term = 0.0
    room_term: _Term = 0.0
    log_rt60: _Term = 0.0
    """With `room_term`, how the room sounded, which it takes to carry `frame_term` over to a later model."""

    def carried_over(self, carry: CarryOver) -> Self:
        sound = self.room_term, self.log_rt60
        terms = {
            "frame_term": carry.frame_gain * self.frame_term + carry.frame_shift.at(*sound),
            "room_term": carry.room_term.at(*sound),
            "log_rt60": carry.log_rt60.at(*sound),
        }
        return self.model_copy(update=terms)


class LearnedLayout(BaseModel):
    """What is kept between runs. Every dictionary is by channel."""

    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1] = 1
    positions_m: dict[int, Point] = {}
    """As they were configured. All the rest is void once one of them changes."""
    refined_m: dict[int, Point] = {}
    model_id: str = ""
    bands: dict[int, dict[int, Band]] = {}

    def holds_for(self, positions_m: Mapping[int, Point]) -> bool:
        """Inputs may be added or taken away, but none may have moved."""
        return all(
            self.positions_m.get(channel, tuple(at)) == tuple(at) for channel, at in positions_m.items()
        )


class Scales:
    """Each input's self-calibration: its frame terms, against the distances that geometry measured."""

    def __init__(self, model: Model, learned: LearnedLayout) -> None:
        self._model = model
        self.bands = learned.model_copy(deep=True).bands if learned.model_id == model.id else {}
        if carry := model.earlier.get(learned.model_id):
            self.bands = {
                channel: {number: band.carried_over(carry) for number, band in bands.items()}
                for channel, bands in learned.bands.items()
            }
        self._calibrations = {channel: self._fit(channel) for channel in self.bands}
        self._unfitted_s: dict[int, float] = {}

    def calibration(self, channel: int) -> Calibration | None:
        return self._calibrations.get(channel)

    def add(self, channel: int, log_m: float, observation: Observation, seconds: float) -> None:
        if not NEAREST_M <= math.exp(log_m) <= FARTHEST_M:
            return
        band = self.bands.setdefault(channel, {}).setdefault(round(log_m / _BAND), Band())
        band.seconds = min(band.seconds + seconds, _BAND_MEMORY_S)
        share = seconds / band.seconds
        band.log_m += (log_m - band.log_m) * share
        band.frame_term += (observation.frame_term - band.frame_term) * share
        band.room_term += (observation.room_term - band.room_term) * share
        band.log_rt60 += (observation.log_rt60 - band.log_rt60) * share
        self._unfitted_s[channel] = self._unfitted_s.get(channel, 0) + seconds
        if self._unfitted_s[channel] >= _REFIT_S:
            self._calibrations[channel], self._unfitted_s[channel] = self._fit(channel), 0

    def forget(self, channel: int) -> None:
        self.bands.pop(channel, None)
        self._calibrations.pop(channel, None)

    def _fit(self, channel: int) -> Calibration | None:
        bands = [band for band in self.bands[channel].values() if band.seconds >= _LEAST_BAND_S]
        if sum(band.seconds for band in bands) < _LEAST_SOUND_S:
            return None
        spots = sorted(Spot(math.exp(band.log_m), band.frame_term) for band in bands)
        return fit_spots(spots, self._model, channel=channel)


class Survey:
    """Refines the coordinates with a Kalman filter, from the misfit of each sound's place."""

    def __init__(self, positions_m: Mapping[int, Point], learned: LearnedLayout) -> None:
        self._rows = {channel: row for row, channel in enumerate(positions_m)}
        self._taped_m = np.array(list(positions_m.values()), float).reshape(-1, 3)
        refined_m = [learned.refined_m.get(channel, at) for channel, at in positions_m.items()]
        self._shifts_m = (np.reshape(refined_m, (-1, 3)) - self._taped_m).clip(-_MOST_SHIFT_M, _MOST_SHIFT_M)
        self._covariance = np.eye(self._taped_m.size) * ROUGH_TAPE_M**2
        self._squares: set[tuple[int, ...]] = set()

    def microphones_m(self, channels: list[int]) -> Doubles:
        refined_m: Doubles = (self._taped_m + self._shifts_m)[[self._rows[channel] for channel in channels]]
        return refined_m

    def add(self, channels: list[int], arrivals: Arrivals, place_m: Doubles) -> None:
        square = tuple(math.floor(at / _SQUARE_M) for at in place_m[:2])
        if square in self._squares or len(self._squares) >= _MOST_SQUARES:
            return
        offsets_m = place_m - self.microphones_m(channels)
        paths_m = np.linalg.norm(offsets_m, axis=1)
        directions = offsets_m / (paths_m[:, None] + 1e-6)
        by_shift = np.zeros((len(channels), *self._taped_m.shape))
        by_shift[np.arange(len(channels)), [self._rows[channel] for channel in channels]] = -directions
        slopes = by_shift.reshape(len(channels), -1)
        by_source = directions * _SOURCE_SPREADS_M
        doubt = arrivals.covariance(_ECHO_SPREAD_M) + by_source @ by_source.T
        information = np.linalg.inv(doubt + slopes @ self._covariance @ slopes.T)
        misses_m = arrivals.paths_m - paths_m + paths_m.mean()
        if misses_m @ information @ misses_m > _MOST_MISFIT**2 * (len(channels) - 3):
            return
        self._squares.add(square)
        gain = self._covariance @ slopes.T @ information
        self._shifts_m = (self._shifts_m + (gain @ misses_m).reshape(-1, 3)).clip(
            -_MOST_SHIFT_M, _MOST_SHIFT_M
        )
        self._covariance -= gain @ slopes @ self._covariance
