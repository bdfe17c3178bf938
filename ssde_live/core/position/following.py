"""Two ways of gathering evidence over time: one for a source that moves, and one for a source that stays."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from ssde_live.core.frames.frame import FRAME_S, Floats
from ssde_live.core.position.correlation import BLOCK_S, BLOCKS, Doubles
from ssde_live.core.position.grid import Grid

# A source stands, or walks on one of eight headings.
_HEADINGS = np.exp(2j * np.pi * np.arange(8) / 8)
_WALK_M_PER_S = 0.85
_VELOCITIES = _WALK_M_PER_S * np.array([[0, 0], *zip(_HEADINGS.real, _HEADINGS.imag, strict=True)])
_HEADING_PRIOR = np.array([0.5] + [0.5 / len(_HEADINGS)] * len(_HEADINGS), np.float32)
_SWAY_M, _STRIDE_SPREAD_M = 0.04, 0.07
# In one block: the chance to set off or stop, to veer, to turn any way, and that another source takes over.
_STARTS, _VEERS, _TURNS, _JUMPS = 0.05, 0.1, 0.06, 0.003
_LOST_AFTER_BLOCKS = 12
_FINEST_SQUARE_M, _MOST_SQUARES = 0.18, 44  # along a side of the floor plan

_MOST_PLACES = 4
_KEPT = 0.9  # of a place's total, each second that it is heard again
_SAME_PLACE = 0.08  # the correlations of unrelated places agree by 0 ± 0.03


class PathFilter:
    """A hidden Markov model of place and heading, run forwards and backwards through a frame's blocks.

    Beliefs are heading x row x column on a plan of squares, and are ratios to the grid's prior.
    """

    def __init__(self, grid: Grid) -> None:
        corner_m = grid.spots_m.min(axis=0)
        square_m = max(np.ptp(grid.spots_m, axis=0).max() / _MOST_SQUARES, _FINEST_SQUARE_M)
        places = (grid.spots_m - corner_m) / square_m
        columns, rows = np.rint(places).astype(np.intp).T
        height, width = rows.max() + 1, columns.max() + 1
        self._squares = rows * width + columns
        self._shape = len(_VELOCITIES), height, width

        # A square takes the spots in it or, far from a bar, where spots are few, the one that covers it.
        empty = np.setdiff1d(np.arange(height * width), self._squares)
        covering, is_covered = grid.covering(
            corner_m + square_m * np.column_stack(np.divmod(empty, width)[::-1])
        )
        self._from_spots = np.concatenate([np.arange(len(places)), covering[is_covered]])
        self._to_squares = np.concatenate([self._squares, empty[is_covered]])
        self._shares = 1 / np.bincount(self._to_squares)[self._to_squares]
        self._count = len(np.unique(self._to_squares))

        spreads = np.array([_SWAY_M] + [_STRIDE_SPREAD_M] * len(_HEADINGS)) / square_m
        x_steps, y_steps = _VELOCITIES.T * BLOCK_S / square_m
        down, across = _moves(height, y_steps, spreads), _moves(width, x_steps, spreads)
        self._forwards = down, across.swapaxes(1, 2).copy()
        self._backwards = down.swapaxes(1, 2).copy(), across
        self._turns = _turns()
        self._past: deque[tuple[float, Floats]] = deque(maxlen=BLOCKS + 1)

    def forget(self) -> None:
        self._past.clear()

    def smooth(self, likelihoods: Floats, offset_s: float, block: int) -> tuple[Floats, Doubles]:
        """Takes block x spot. Gives what the other blocks and earlier frames say of each spot in `block`,
        and the velocity there."""
        plans = [self._plan(each) for each in likelihoods]
        expected = self._expected(offset_s)
        self._past.clear()
        for number, plan in enumerate(plans):
            self._past.append((offset_s + number * BLOCK_S, expected))
            expected = self._advance(expected * plan, self._forwards)
        self._past.append((offset_s + BLOCKS * BLOCK_S, expected))
        later = np.ones_like(expected)
        for plan in plans[:block:-1]:
            later = self._advance(later * plan, self._backwards)
        others = self._past[block][1] * later
        headings = _HEADING_PRIOR * (others @ plans[block])
        return (_HEADING_PRIOR @ others).take(self._squares), headings @ _VELOCITIES / headings.sum()

    def rest(self, likelihoods: Floats, offset_s: float) -> None:
        """For a frame whose source stood still: it may set off from one of these spots."""
        belief = np.zeros((self._shape[0], self._shape[1] * self._shape[2]), np.float32)
        belief[0] = self._plan(likelihoods)
        self._past.clear()
        self._past.append((offset_s + FRAME_S, self._advance(belief, self._forwards)))

    def _plan(self, likelihoods: Floats) -> Floats:
        weights = likelihoods.take(self._from_spots) * self._shares
        return np.bincount(self._to_squares, weights, self._shape[1] * self._shape[2]).astype(np.float32)

    def _expected(self, offset_s: float) -> Floats:
        """From before this frame began, so that where frames overlap nothing is counted twice."""
        if self._past:
            then_s, belief = min(self._past, key=lambda past: abs(past[0] - offset_s))
            missed = round((offset_s - then_s) / BLOCK_S)
            if missed <= _LOST_AFTER_BLOCKS:
                for _ in range(missed):
                    belief = self._advance(belief, self._forwards)
                return belief
        return np.ones((self._shape[0], self._shape[1] * self._shape[2]), np.float32)

    def _advance(self, belief: Floats, moves: tuple[Floats, Floats]) -> Floats:
        turns = self._turns * (self._count / (_HEADING_PRIOR @ belief).sum())
        moved: Floats = moves[0] @ (turns @ belief).reshape(self._shape) @ moves[1]
        moved += _JUMPS
        return moved.reshape(len(moved), -1)


def _turns() -> Floats:
    """The chance of each heading in the next block, in a row for each heading in this one."""
    same = np.eye(len(_HEADINGS))
    turns = np.full((len(_VELOCITIES), len(_VELOCITIES)), _STARTS / len(_HEADINGS))
    turns[1:, 0], turns[0, 0] = _STARTS, 1 - _STARTS
    turns[1:, 1:] = _TURNS / len(same) + _VEERS / 2 * (np.roll(same, 1, 0) + np.roll(same, -1, 0))
    turns[1:, 1:] += (1 - _STARTS - _TURNS - _VEERS) * same
    return turns.astype(np.float32)


def _moves(count: int, steps: Doubles, spreads: Doubles) -> Floats:
    """Heading x to x from, along one axis of the plan, for steps that are given in squares."""
    apart = np.arange(count)[:, None] - np.arange(count)
    spreads = np.hypot(spreads, 0.3)[:, None, None]  # where in its square a source stands is not known
    deviations = (apart - steps[:, None, None]) / spreads
    weights = np.where(abs(deviations) < 5, np.exp(-(deviations**2) / 2), 0)
    moves: Floats = (weights / weights.sum(axis=1).max(axis=1)[:, None, None]).astype(np.float32)
    return moves


@dataclass(frozen=True)
class Stay:
    total: Floats
    """Pair x lag: the correlations of all that was lately heard from this place."""
    agreement: float
    """How alike its parts are: 0 for a walker, and towards 1 for a loudspeaker in a quiet room."""
    is_known: bool
    """Earlier frames came from here too."""
    is_new: bool
    """It is not known, and no frame that overlaps this one has said so."""


class Stays:
    """Sums the correlations of each place that sound keeps coming from, to lift a faint peak out of noise.

    A place is known again by the whole pattern of its correlations, echoes included.
    """

    def __init__(self) -> None:
        self._totals: list[Floats] = []  # the latest first
        # Overlapping frames agree by the sound that they share, so a frame is kept only once it is past.
        self._next_totals: list[Floats] = []
        self._next_s = -math.inf

    def forget(self) -> None:
        self._totals, self._next_totals, self._next_s = [], [], -math.inf

    def add(self, blocks: Floats, offset_s: float) -> Stay:
        is_fresh = offset_s > self._next_s - 0.001
        if is_fresh:
            self._totals = self._next_totals
        total = blocks.sum(axis=0)
        agreement = _agreement(blocks, total)
        others = list(self._totals)
        likeness = [_likeness(total, earlier) for earlier in others]
        is_known = max(likeness, default=0) >= _SAME_PLACE
        if is_known:
            agreement = max(agreement, *likeness)
            total += _KEPT * others.pop(int(np.argmax(likeness)))
        if is_fresh:
            self._next_totals, self._next_s = [total, *others[: _MOST_PLACES - 1]], offset_s + FRAME_S
        return Stay(total, agreement, is_known, is_fresh and not is_known)


def _agreement(blocks: Floats, total: Floats) -> float:
    """The mean correlation of one block with another, by their sizes. It is 0 if one holds all the sound."""
    parts = (blocks / (np.sqrt(np.vecdot(total, total))[:, None] + np.float32(1e-20))).reshape(BLOCKS, -1)
    products = parts @ parts.T
    own = products.trace()
    return float((products.sum() - own) / (np.sqrt(products.diagonal()).sum() ** 2 - 0.9 * own + 1e-20))


def _likeness(one: Floats, other: Floats) -> float:
    sizes = np.sqrt(np.vecdot(one, one)) * np.sqrt(np.vecdot(other, other))
    return float(np.mean(np.vecdot(one, other) / (sizes + 1e-30)))
