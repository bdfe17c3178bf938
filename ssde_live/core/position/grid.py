"""The places that are searched: rings round the microphones, at several heights.

Cells are as small as the layout can tell apart, so they are fine in angle and coarse in range far from a bar,
and their number is bounded however large the room is.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ssde_live.core.distance.belief import Belief
from ssde_live.core.frames.frame import Floats
from ssde_live.core.position.correlation import LAG_BIN_M, Doubles, lag_bins, lag_reach
from ssde_live.core.position.layout import Layout

Cells = NDArray[np.intp]

_MOST_SPOTS = 2200
_RANGE_M = 4.0, 7.0  # where the room is not given: past microphones that stand apart, and past a bar or line
_RANGE_STEP = 0.2  # of the range, at most
# Height: its share of sounds. Most come from a mouth; steps, knocks and glass need not.
_FROM_THE_FLOOR = {0.2: 0.06, 0.7: 0.08, 1.15: 0.28, 1.5: 0.4, 1.85: 0.14, 2.4: 0.04}
_FROM_THE_MICROPHONES = {-1.2: 0.05, -0.5: 0.17, 0.0: 0.45, 0.5: 0.17, 1.2: 0.11, 2.2: 0.05}
_LEVEL_SHARE, _LEVEL_SPREAD_M = 0.4, 0.1  # a bar is usually put up level with what it listens to
_HEARD_SPREAD, _TAILS = 0.35, 6  # in log distance, as Student's t: a talker who turns away reads far
_WIDEST_HEARD_SPREAD = 0.75  # past this the network is guessing, as for a clap
_CHANCE = 0.03  # the least likelihood of a lag, so that no one pair can rule a place out


class Grid:
    """A spot is a place on the floor plan, and a cell is a spot at a height. Cells are height x spot."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.reach = lag_reach(layout.aperture_m)
        self.step_m = max(layout.aperture_m / 25, min(0.04, layout.aperture_m / 8))
        """The most that a path difference changes from one spot to the next."""
        while len(spots := _spots(layout, self.step_m)) > _MOST_SPOTS:
            self.step_m *= 1.1
        self.spots_m, self._outwards, self._sizes_m = spots[:, :2], spots[:, 2:4], spots[:, 4:]
        self.spot_prior = _shares(self._sizes_m.prod(axis=1) * _density(layout, self.spots_m))
        heights_m, self._height_spreads_m, shares = _heights(layout)
        self.height_prior = _shares(shares)
        self.log_prior: Floats = np.log(np.outer(self.height_prior, self.spot_prior).ravel())
        self.cells_m = np.column_stack(
            [np.tile(self.spots_m, (len(heights_m), 1)), heights_m.repeat(len(spots))]
        )
        paths_m = layout.paths_m(self.cells_m).T
        mouths_m = paths_m.reshape(len(paths_m), len(heights_m), -1)[:, shares.argmax()]
        self._log_paths = np.log(mouths_m + 0.01).astype(np.float32)
        self.arrivals_m: Floats = np.ascontiguousarray(paths_m - paths_m.mean(axis=0), np.float32)
        """Microphone x cell: the path to each, less their mean."""
        self.bins = lag_bins(self.arrivals_m[layout.first] - self.arrivals_m[layout.second], self.reach)
        """Pair x cell."""
        self.slack_m = max(math.hypot(self.step_m / 2, 2 * layout.tape_m), LAG_BIN_M)
        """How far a sound's path difference may be from its cell's."""
        half = math.ceil(1.5 * self.slack_m / LAG_BIN_M)
        self._kernel = _shares(np.exp(-((np.arange(-half, half + 1) * LAG_BIN_M / self.slack_m) ** 2)))

    def tables(self, likelihoods: Floats) -> Floats:
        """Pair x lag bin x row: the log likelihood of a cell with that lag, from row x pair x lag bin."""
        widened = np.convolve(likelihoods.ravel(), self._kernel, "same").reshape(likelihoods.shape)
        return np.ascontiguousarray(np.log(widened + _CHANCE).transpose(1, 2, 0))

    def scores(self, tables: Floats) -> Floats:
        """Cell x row: the steered response (SRP), as a log likelihood."""
        scores: Floats = tables[0].take(self.bins[0], axis=0)
        for table, bins in zip(tables[1:], self.bins[1:], strict=True):
            scores += table.take(bins, axis=0)
        return scores

    def suiting(self, heard: Mapping[int, Belief]) -> Floats:
        """How well each spot suits the distances that the network heard, by microphone.

        Only their ratios count, since the room's scale is not known. Microphones close together hear none.
        """
        heard = {row: belief for row, belief in heard.items() if belief.spread < _WIDEST_HEARD_SPREAD}
        if len(heard) < 2 or self.layout.is_compact:
            return np.ones_like(self.spot_prior)
        misses = self._log_paths[list(heard)] - np.array(
            [[each.log_m] for each in heard.values()], np.float32
        )
        misses -= misses.mean(axis=0)
        likelihoods: Floats = (1 + (misses**2).sum(axis=0) / (2 * _TAILS * _HEARD_SPREAD**2)) ** -_TAILS
        return likelihoods

    def covering(self, places_m: Doubles) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The spot nearest to each place on the floor plan, and whether it reaches that far."""
        nearest = (np.vecdot(self.spots_m, self.spots_m) - 2 * places_m @ self.spots_m.T).argmin(axis=1)
        apart_m = np.linalg.norm(places_m - self.spots_m[nearest], axis=1)
        return nearest, apart_m <= np.linalg.norm(self._sizes_m[nearest], axis=1) / 2

    def axes_m(self, cells: Cells) -> Doubles:
        """Cell x xyz x axis: a standard deviation of each cell outwards, sideways and upwards."""
        heights, spots = np.divmod(cells, len(self.spots_m))
        outwards, sizes_m = self._outwards[spots], self._sizes_m[spots] / 2
        axes_m = np.zeros((len(cells), 3, 3))
        axes_m[:, :2, 0] = outwards * sizes_m[:, :1]
        axes_m[:, :2, 1] = outwards[:, ::-1] * [-1, 1] * sizes_m[:, 1:]
        axes_m[:, 2, 2] = self._height_spreads_m[heights]
        return axes_m


def _spots(layout: Layout, step_m: float) -> Doubles:
    """Rows of x, y, the outward direction, and the size outwards and sideways."""
    centre_m, room_m = layout.centre_m[:2], layout.room_m
    inner_m = float(np.linalg.norm(layout.microphones_m[:, :2] - centre_m, axis=1).max())
    outer_m = (
        math.hypot(*np.maximum(centre_m, room_m[:2] - centre_m))
        if room_m
        else inner_m + _RANGE_M[layout.is_compact or layout.is_line]
    )
    rings = []
    edge_m = 0.2 if layout.is_compact else 0.0
    while edge_m < outer_m:
        # Among the microphones a step changes a path difference by up to twice itself; outside, by ever less.
        beyond = max(edge_m / max(inner_m, 0.01), 1)
        depth_m = min(step_m / 2 * beyond**3, max(_RANGE_STEP * edge_m, step_m / 2))
        range_m = edge_m + depth_m / 2
        count = max(math.ceil(2 * math.pi * range_m / (step_m / 2 * beyond)), 36 * layout.is_compact)
        angles = (np.arange(count) + 0.5) * 2 * math.pi / count
        outwards = np.column_stack([np.cos(angles), np.sin(angles)])
        sizes_m = np.tile([depth_m, 2 * math.pi * range_m / count], (count, 1))
        rings.append(np.hstack([centre_m + range_m * outwards, outwards, sizes_m]))
        edge_m += depth_m
    spots = np.concatenate(rings)
    if room_m:
        spots = spots[((spots[:, :2] > -0.05) & (spots[:, :2] < np.add(room_m[:2], 0.05))).all(axis=1)]
    return spots if layout.front is None else spots[spots[:, 2:4] @ layout.front >= 0]


def _density(layout: Layout, spots_m: Doubles) -> Doubles:
    """Even among the microphones, and outside them even in the logarithm of range."""
    flat_m = layout.microphones_m[:, :2]
    core_m = max(layout.aperture_m, 0.6)
    density: Doubles = 1 / (np.sum((spots_m - layout.centre_m[:2]) ** 2, axis=1) + core_m**2)
    if not (layout.room_m or layout.is_compact or layout.is_line):
        # Such microphones are mostly on the walls, and what seems to come from behind a wall is an echo.
        outside_m = np.linalg.norm(spots_m - spots_m.clip(flat_m.min(axis=0), flat_m.max(axis=0)), axis=1)
        density *= np.interp(outside_m, [0, 0.2, 0.8, 2], [1, 0.6, 0.04, 0.01])
    return density


def _heights(layout: Layout) -> tuple[Doubles, Doubles, Doubles]:
    """Each height, its standard deviation and its share."""
    level_m = layout.centre_m[2]
    heights_m, shares = np.array(
        list((_FROM_THE_FLOOR if layout.has_floor else _FROM_THE_MICROPHONES).items())
    ).T
    spreads_m = np.gradient(heights_m) / 2
    heights_m = heights_m + (0 if layout.has_floor else level_m)
    rows = np.column_stack([heights_m, spreads_m, shares])
    if layout.is_compact and (not layout.has_floor or 0.9 < level_m < 1.9):
        rows = np.vstack([rows, [level_m, _LEVEL_SPREAD_M, _LEVEL_SHARE]])
    if layout.room_m:
        rows = rows[rows[:, 0] <= max(layout.room_m[2], rows[0, 0])]
    return rows[:, 0], rows[:, 1], rows[:, 2]


def _shares(weights: Doubles) -> Floats:
    shares: Floats = (weights / weights.sum()).astype(np.float32)
    return shares
