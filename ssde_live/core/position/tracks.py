"""Tells one source from another by where each was last heard, and gives its velocity."""

import itertools
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ssde_live.core.position.correlation import Doubles

_MOST_TRACKS = 8
_GATE = 3.0  # standard deviations
_SWAY_M = 0.2
_WANDER_M_PER_S, _MOST_WANDER_M = 0.12, 0.3
_SPEED_DOUBT = 0.4  # of a walker's speed
_COASTS_S = 2.5  # a velocity is measured over this long, and believed for as long
_LEAST_MOVE_M = 0.12


@dataclass(frozen=True)
class Sighting:
    time_s: float
    place_m: Doubles
    """On the floor plan, like the rest."""
    covariance: Doubles
    velocity_m_per_s: Doubles
    """Within its own frame."""


@dataclass
class Track:
    id: int
    sightings: deque[Sighting] = field(default_factory=deque)

    def add(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        while sighting.time_s - self.sightings[0].time_s > _COASTS_S:
            self.sightings.popleft()

    def velocity_m_per_s(self) -> Doubles:
        """0 unless it has moved by more than the doubt of its places."""
        first, last = self.sightings[0], self.sightings[-1]
        moved_m = last.place_m - first.place_m
        if _deviations(moved_m, first.covariance + last.covariance, _LEAST_MOVE_M) < _GATE:
            return np.zeros(2)
        return moved_m / max(last.time_s - first.time_s, 0.5)

    def deviations(self, sighting: Sighting) -> float:
        """How far a sighting is from where this track could be by then."""
        last = self.sightings[-1]
        elapsed_s = sighting.time_s - last.time_s
        velocities = np.array([last.velocity_m_per_s, sighting.velocity_m_per_s, self.velocity_m_per_s()])
        coasted_s = elapsed_s if elapsed_s <= _COASTS_S else 0
        moved_m = sighting.place_m - last.place_m - velocities[:2].mean(axis=0) * coasted_s
        slack_m = _SWAY_M + min(_WANDER_M_PER_S * elapsed_s, _MOST_WANDER_M * (elapsed_s <= _COASTS_S) + 0.1)
        slack_m += _SPEED_DOUBT * min(np.hypot(*velocities.T).max(), 1.5) * coasted_s
        return _deviations(moved_m, last.covariance + sighting.covariance, slack_m)


class Tracks:
    def __init__(self) -> None:
        self._tracks: list[Track] = []  # the latest first
        self._ids = itertools.count(1)

    def end(self) -> None:
        self._tracks.clear()

    def assign(self, sighting: Sighting, *, is_sure: bool) -> Track | None:
        """A place that may be an echo's neither starts a track nor moves one."""
        deviations = [track.deviations(sighting) for track in self._tracks]
        is_known = min(deviations, default=_GATE) < _GATE
        if not is_sure:
            return self._tracks[int(np.argmin(deviations))] if is_known else None
        if is_known:
            # A walker who passes where another track ended keeps their own.
            deviations[0] -= _GATE / 2
            track = self._tracks.pop(int(np.argmin(deviations)))
        else:
            track = Track(next(self._ids))
        track.add(sighting)
        self._tracks = [track, *self._tracks[: _MOST_TRACKS - 1]]
        return track


def _deviations(offset_m: Doubles, covariance: Doubles, slack_m: float) -> float:
    """The Mahalanobis distance."""
    (xx, xy), (_, yy) = covariance.tolist()
    xx, yy = xx + slack_m**2, yy + slack_m**2
    x, y = offset_m.tolist()
    return float(((yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)) ** 0.5)
