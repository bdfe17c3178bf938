"""Where the microphones are, and what follows from that alone."""

from collections.abc import Mapping
from itertools import combinations
from math import dist

import numpy as np

from ssde_live.core.position.correlation import Doubles
from ssde_live.errors import ConfigError

Point = tuple[float, float, float]

ROUGH_TAPE_M = 0.035
"""The standard error, on each axis, of a microphone that was measured from the walls."""

_CLOSEST_M, _FARTHEST_M = 0.02, 25.0  # between two microphones
_HIGHEST_M, _LONGEST_ROOM_M = 20.0, 100.0
_WALL_M = 0.15  # a microphone in a wall, measured a little off, is still in the room
_COMPACT_M = 2.0  # up to this, microphones share a bar or a case, and are measured along it
_SHORTEST_BAR_M = 0.5  # a smaller array tells no range: its capsules' own size would bend the wavefront more
_BAR_TAPE_M, _CAPSULE_M = 0.001, 0.005
_LINE_WIDTH = 0.06  # of its length
_BACK_SHARE = 0.2  # of the room: with more than this behind a long line, both of its sides count
_IN_METRES = "Give it in metres, not centimetres: 30 cm is 0.3."


def check_layout(positions_m: Mapping[int, Point], room_m: Point | None) -> None:
    """Raises `ConfigError` for coordinates that cannot be right."""
    if room_m and (max(room_m) > _LONGEST_ROOM_M or room_m[2] > 2 * _HIGHEST_M):
        raise ConfigError(f"room_m is {list(room_m)}, which is larger than any room. {_IN_METRES}")
    for channel, position_m in positions_m.items():
        if room_m and not all(
            -_WALL_M <= at <= end + _WALL_M for at, end in zip(position_m, room_m, strict=True)
        ):
            raise ConfigError(
                f"The position_m of input {channel}, {list(position_m)}, is outside room_m, {list(room_m)}. "
                f"Measure x, y and height from the same corner of the floor. {_IN_METRES}"
            )
        if abs(position_m[2]) > _HIGHEST_M:
            raise ConfigError(f"The position_m of input {channel} is {position_m[2]:g} m high. {_IN_METRES}")
    for one, other in combinations(sorted(positions_m), 2):
        apart_m = dist(positions_m[one], positions_m[other])
        if apart_m < _CLOSEST_M:
            raise ConfigError(f"Inputs {one} and {other} have the same position_m. Measure each microphone.")
        if apart_m > _FARTHEST_M:
            raise ConfigError(
                f"By their position_m, inputs {one} and {other} are {apart_m:.0f} m apart, and the most is "
                f"{_FARTHEST_M:g} m. {_IN_METRES}"
            )


class Layout:
    """Two or more microphones of one source. Arrays follow the order of `channels`."""

    def __init__(self, positions_m: Mapping[int, Point], room_m: Point | None) -> None:
        self.channels = sorted(positions_m)
        self.microphones_m = np.array([positions_m[channel] for channel in self.channels], float)
        self.room_m = room_m
        self.centre_m: Doubles = self.microphones_m.mean(axis=0)
        self.first, self.second = np.triu_indices(len(self.channels), 1)
        """Of each pair."""
        self.pairing = np.eye(len(self.channels))[self.first] - np.eye(len(self.channels))[self.second]
        """Pair x microphone: it turns paths into path differences."""
        self.spacings_m = np.linalg.norm(
            self.microphones_m[self.first] - self.microphones_m[self.second], axis=1
        )
        self.aperture_m = float(self.spacings_m.max())
        self.is_compact = self.aperture_m <= _COMPACT_M
        self.is_bar = self.is_compact and self.aperture_m >= _SHORTEST_BAR_M and len(self.channels) > 2
        """Compact, and yet able to tell a range from the curve of the wavefront."""
        self.tape_m = _BAR_TAPE_M if self.is_bar else _CAPSULE_M if self.is_compact else ROUGH_TAPE_M
        self.has_floor = room_m is not None or self.microphones_m[:, 2].min() > 0.1
        """Heights seem to be measured from the floor."""
        flat_m = (self.microphones_m - self.centre_m)[:, :2]
        along, across = np.linalg.svd(flat_m)[2]
        self.is_line = bool(np.ptp(flat_m @ across) < _LINE_WIDTH * np.ptp(flat_m @ along))
        self.front = self._front(across) if self.is_line else None
        """A line hears a sound and its mirror image alike. This points to the side that is taken, if any."""

    def paths_m(self, places_m: Doubles) -> Doubles:
        """Place x microphone."""
        offsets_m = places_m[:, None] - self.microphones_m
        paths_m: Doubles = np.sqrt(np.vecdot(offsets_m, offsets_m))
        return paths_m

    def _front(self, across: Doubles) -> Doubles | None:
        if abs(across.sum()) < 1e-6:
            across = np.array([-1, 1]) / np.sqrt(2)
        across = -across if across.sum() < 0 else across  # away from the origin, which is most often a corner
        if self.room_m is None:
            return across if self.is_compact else None
        shares = (np.arange(40) + 0.5) / 40
        floor_m = np.stack(np.meshgrid(shares * self.room_m[0], shares * self.room_m[1]), axis=2)
        ahead = float(np.mean((floor_m - self.centre_m[:2]) @ across > 0))
        if not self.is_compact and _BACK_SHARE < ahead < 1 - _BACK_SHARE:
            return None
        return across if ahead >= 0.5 else -across
