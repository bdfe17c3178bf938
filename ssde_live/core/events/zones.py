"""Named bands of distance and areas of the floor, and a sound's visits to them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.messages import Visit
from ssde_live.core.moment import Moment

# A sound enters at once. To leave it must be this far past the edge for this long, so that nothing flaps.
LEAVING_FACTOR = 1.1
LEAVING_M = 0.2
LEAVING_S = 2.0
MOST_RADIUS_M = 1.0  # a vaguer position enters no area
MOST_VISITS = 100  # of one event; after them, a return to a zone lengthens the last visit there


@dataclass(frozen=True)
class Zone:
    name: str
    over_m: float = 0.0
    under_m: float = math.inf
    channel: int | None = None
    """The microphone that a band is measured from. None is whichever is nearest."""
    area_m: tuple[tuple[float, float], ...] | None = None
    """The corners of an area, which takes the place of the band."""

    def holds(self, distance_m: float, factor: float = 1.0) -> bool:
        return self.over_m / factor <= distance_m < self.under_m * factor

    def gap_m(self, position_m: Sequence[float]) -> float:
        """How far outside the area a place is: 0 inside it."""
        import shapely  # only where there are areas

        return float(self._polygon.distance(shapely.Point(position_m[:2])))

    @cached_property
    def _polygon(self) -> Any:
        import shapely

        return shapely.Polygon(self.area_m)


class Occupancy:
    """The zones of one sound."""

    def __init__(self, zones: Sequence[Zone], names: Mapping[int, str], first: Moment) -> None:
        self.visits: list[Visit] = []
        self.current: dict[str, int] = {}
        """The zones that it is in, in the order of entering, each with its place in `visits`."""
        self._zones = zones
        self._names = names
        self._first = first
        self._inside_at_s: dict[str, float] = {}

    @property
    def visited(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(visit.zone for visit in self.visits))

    def update(self, moment: Moment, distances_m: Mapping[int, float], nearest_channel: int) -> None:
        """`distances_m` is by channel. One that is missing does not hear the sound, or cannot tell."""
        for zone in self._zones:
            channel, was_inside = zone.channel or nearest_channel, zone.name in self.current
            if zone.area_m:
                place_m = moment.position_m if (moment.radius_m or math.inf) <= MOST_RADIUS_M else None
                is_inside = place_m is not None and zone.gap_m(place_m) <= (LEAVING_M if was_inside else 0)
            else:
                factor = LEAVING_FACTOR if was_inside else 1
                is_inside = channel in distances_m and zone.holds(distances_m[channel], factor)
            if is_inside and channel in distances_m:
                self._stay(zone.name, moment, channel, distances_m[channel])
            elif was_inside and moment.offset_s - self._inside_at_s[zone.name] >= LEAVING_S - 1e-6:
                del self.current[zone.name]

    def _stay(self, zone: str, moment: Moment, channel: int, distance_m: float) -> None:
        after_s = moment.offset_s - self._first.offset_s
        nearest = {"closest_m": distance_m, "channel": channel, "name": self._names[channel]}
        if zone not in self.current:
            earlier = [place for place, visit in enumerate(self.visits) if visit.zone == zone]
            if earlier and len(self.visits) >= MOST_VISITS:
                self.current[zone] = earlier[-1]
            else:
                self.current[zone] = len(self.visits)
                times = {"started": self._first.stamp(after_s), "after_s": after_s, "duration_s": 0}
                self.visits.append(Visit.model_validate({"zone": zone, "kind": None, **times, **nearest}))
        self._inside_at_s[zone] = moment.offset_s
        visit = self.visits[self.current[zone]]
        changes: dict[str, object] = {"duration_s": after_s - visit.after_s + FRAME_S}
        if visit.kind in (None, "other"):
            changes["kind"] = moment.kind
        # A copy, because messages that were given out hold the earlier one.
        self.visits[self.current[zone]] = visit.model_copy(
            update=changes | (nearest if distance_m < visit.closest_m else {})
        )
