"""Named bands of distance, and which of them a sound is in."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# A sound enters at once. To leave it must be this far past the edge, for this long.
LEAVING_FACTOR = 1.1
LEAVING_S = 2.0


class Zone(NamedTuple):
    name: str
    over_m: float = 0.0
    under_m: float = math.inf
    channel: int | None = None
    """The microphone that it is measured from. None is whichever is nearest."""

    def holds(self, distance_m: float, factor: float = 1.0) -> bool:
        return self.over_m / factor <= distance_m < self.under_m * factor


class Occupancy:
    """The zones of one sound."""

    def __init__(self, zones: Sequence[Zone]) -> None:
        self._zones = zones
        self._inside_at_s: dict[str, float] = {}
        self.visited: tuple[str, ...] = ()

    @property
    def current(self) -> tuple[str, ...]:
        """In the order of entering."""
        return tuple(self._inside_at_s)

    def update(self, distances_m: Mapping[int, float], nearest_channel: int, now_s: float) -> None:
        """`distances_m` is by channel. A channel that is missing does not hear the sound."""
        for zone in self._zones:
            distance_m = distances_m.get(zone.channel or nearest_channel)
            was_inside = zone.name in self._inside_at_s
            if distance_m is not None and zone.holds(distance_m, LEAVING_FACTOR if was_inside else 1):
                self._inside_at_s[zone.name] = now_s
                if zone.name not in self.visited:
                    self.visited += (zone.name,)
            elif was_inside and now_s - self._inside_at_s[zone.name] >= LEAVING_S - 1e-6:
                del self._inside_at_s[zone.name]
