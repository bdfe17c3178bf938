"""Reads a position, a bearing and distances, each with its doubt, off a cloud of equally likely places."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ssde_live.core.distance.belief import Belief
from ssde_live.core.position.correlation import Doubles
from ssde_live.core.position.multilateration import resample

_HELD = 0.8
_SPREADS_HELD = 1.21  # a logistic distribution has 80% within this many standard deviations
_SURE_SHARE = 0.9
_LEAST_NETWORK_SPREAD = 0.15
_T_SCALE = 0.8  # gives Student's t with 6 degrees of freedom about the network's own 80% interval


class Cloud:
    """`points_m` lie round the likeliest place, and give the answers. `strays_m` only add to their doubt."""

    def __init__(self, points_m: Doubles, strays_m: Doubles, microphones_m: Doubles) -> None:
        self._count = len(points_m)
        self._all_m = np.concatenate([points_m, strays_m])
        offsets_m = self._all_m - microphones_m[:, None]
        self._log_paths: Doubles = np.log(np.vecdot(offsets_m, offsets_m) + 0.05**2) / 2

    @property
    def peak_share(self) -> float:
        return self._count / len(self._all_m)

    def distances(self) -> list[Belief]:
        """From each microphone."""
        middles = self._log_paths[:, : self._count].mean(axis=1)
        spreads = _held(abs(self._log_paths - middles[:, None])) / _SPREADS_HELD
        return [Belief(*each) for each in zip(middles.tolist(), spreads.tolist(), strict=True)]

    def weigh(self, heard: Mapping[int, Belief]) -> None:
        """Favours the points at the distances that the network heard, by row of `microphones_m`.

        Inputs in one room share most of their error, so together they count as one.
        """
        means, spreads = np.array(list(heard.values())).T[..., None]
        misses = (self._log_paths[list(heard), : self._count] - means) / np.maximum(
            spreads, _LEAST_NETWORK_SPREAD
        )
        chosen = resample(
            (1 + (misses**2).mean(axis=0) / (6 * _T_SCALE**2)) ** -3.5, self._count
        )  # Student's t
        self._all_m[: self._count] = self._all_m[chosen]
        self._log_paths[:, : self._count] = self._log_paths[:, chosen]

    def place_m(self) -> Doubles:
        place_m: Doubles = self._all_m[: self._count].mean(axis=0)
        return place_m

    def radius_m(self, place_m: Doubles) -> float:
        return float(_held(np.hypot(*(self._all_m - place_m).T[:2])))

    def floor_covariance(self, place_m: Doubles) -> Doubles:
        offsets_m = (self._all_m[: self._count] - place_m)[:, :2]
        covariance: Doubles = offsets_m.T @ offsets_m / self._count
        return covariance

    def bearing_deg(self, centre_m: Doubles) -> tuple[float, float]:
        """With the angle either side of it that holds 80%."""
        x, y, _ = (self._all_m - centre_m).T
        directions = x + 1j * y
        mean = np.mean(directions[: self._count] / (abs(directions[: self._count]) + 1e-9))
        turns = np.angle(directions * mean.conjugate())
        middle = float(np.partition(turns[: self._count], self._count // 2)[self._count // 2])
        return math.degrees(np.angle(mean) + middle) % 360, math.degrees(_held(abs(turns - middle)))

    def nearest(self) -> int | None:
        """The row of the nearest microphone, if that is sure."""
        votes = np.bincount(self._log_paths.argmin(axis=0))
        return int(votes.argmax()) if votes.max() >= _SURE_SHARE * len(self._all_m) else None


def _held(misses: Doubles) -> NDArray[np.float64]:
    rank = int(_HELD * misses.shape[-1])
    return np.partition(misses, rank)[..., rank]
