"""From measured path differences to every place that fits them, as a cloud of equally likely points.

What fits may be a point, a ray, a ring or a hyperboloid, depending on the layout. No linear fit follows
those shapes, so there is one for each nearby cell of the grid, and they are mixed (a Gaussian sum).
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ssde_live.core.position.correlation import Doubles
from ssde_live.core.position.grid import Grid
from ssde_live.core.position.layout import Layout

POINTS = 128

_MOST_CELLS, _MOST_COST = 64, 4.0
_MOST_MOVE = 3.0  # squared standard deviations, for each microphone
_KEPT_PER_S = 0.8
_SPEED_SPREAD = 0.006  # of the speed of sound: 3.5 K either side of 20 °C
_HALF = np.random.default_rng(0).standard_normal((POINTS // 2, 3))
DRAWS = np.stack([_HALF, -_HALF], axis=1).reshape(POINTS, 3, 1)


@dataclass(frozen=True)
class Arrivals:
    """The path to each microphone, less their mean."""

    paths_m: Doubles
    noise: Doubles
    """Their covariance. It leaves that mean free, as the time at which the sound was made is not known."""
    weight: float
    """Against other measurements of the same place."""

    @classmethod
    def of_pairs(cls, layout: Layout, differences_m: Doubles, spreads_m: Doubles) -> Self:
        """Weighted least squares. Pairs that disagree with each other widen the covariance."""
        design = layout.pairing / spreads_m[:, None]
        noise = np.linalg.inv(design.T @ design + 1e6)
        paths_m = noise @ (design.T @ (differences_m / spreads_m))
        misses = design @ paths_m - differences_m / spreads_m
        noise *= max(float(misses @ misses) / max(len(misses) - len(paths_m) + 1, 1), 1)
        return cls(paths_m, noise + 1, 1 / noise.trace())

    def joined(self, earlier: Self, hop_s: float) -> Self:
        """The weighted mean of the two, unless the source has moved. Echoes bias both, so the doubt stays."""
        moved_m = self.paths_m - earlier.paths_m
        if moved_m @ np.linalg.solve(self.noise + earlier.noise, moved_m) > _MOST_MOVE * len(moved_m):
            return self
        weight = self.weight * hop_s + earlier.weight * _KEPT_PER_S**hop_s
        share = self.weight * hop_s / weight
        noise = earlier.noise + share * (self.noise - earlier.noise)
        return type(self)(earlier.paths_m + share * moved_m, noise, weight)

    def covariance(self, spread_m: float) -> Doubles:
        """With the doubt of the speed of sound, and this much more of each path."""
        by_speed = _SPEED_SPREAD**2 * self.paths_m * self.paths_m[:, None]
        return self.noise + by_speed + spread_m**2 * np.eye(len(self.paths_m))

    def whitening(self, spread_m: float) -> Doubles:
        """The matrix that makes those errors independent and of size 1."""
        return np.linalg.inv(np.linalg.cholesky(self.covariance(spread_m)))


@dataclass(frozen=True)
class Solution:
    points_m: Doubles
    log_evidence: float
    """How well the arrivals fit any place."""


class Multilateration:
    """The linear fits round the cells that suit the arrivals best."""

    def __init__(self, grid: Grid, arrivals: Arrivals, microphones_m: Doubles) -> None:
        """`microphones_m` may be a little off the grid's."""
        self._arrivals = arrivals
        whitening = arrivals.whitening(math.hypot(grid.layout.tape_m, grid.step_m / 4)).astype(np.float32)
        misses = whitening @ (grid.arrivals_m - arrivals.paths_m.astype(np.float32)[:, None])
        costs = np.einsum("mc,mc->c", misses, misses) / 2 - grid.log_prior
        cells = np.flatnonzero(costs < costs.min() + _MOST_COST)
        self._log_priors = grid.log_prior[cells]
        if len(cells) > _MOST_CELLS:  # a long ray or ring: sample it from end to end
            drawn, counts = np.unique(
                resample(np.exp(costs.min() - costs[cells]), _MOST_CELLS), return_counts=True
            )
            cells = cells[drawn]
            self._log_priors = self._log_priors[drawn] + costs[cells] + np.log(counts, dtype=np.float32)
        self._centres_m, self._axes_m = grid.cells_m[cells], grid.axes_m(cells)
        offsets_m = self._centres_m[:, None] - microphones_m
        paths_m = np.sqrt(np.vecdot(offsets_m, offsets_m)) + 1e-6
        self._slopes_m = offsets_m / paths_m[..., None] @ self._axes_m
        self._misses_m = arrivals.paths_m - paths_m + paths_m.mean(axis=1, keepdims=True)

    def solve(self, tape_m: float) -> Solution:
        """`tape_m` is the doubt of the microphones' places."""
        whitening = self._arrivals.whitening(tape_m)
        slopes, misses = whitening @ self._slopes_m, self._misses_m @ whitening.T
        pulls = (misses[:, None] @ slopes)[:, 0]
        covariances = np.linalg.inv(slopes.swapaxes(1, 2) @ slopes + np.eye(3))
        shifts, roots = covariances @ pulls[..., None], np.linalg.cholesky(covariances)
        log_weights = self._log_priors + (np.vecdot(pulls, shifts[..., 0]) - np.vecdot(misses, misses)) / 2
        log_weights += np.log(roots[:, 0, 0] * roots[:, 1, 1] * roots[:, 2, 2])
        weights = np.exp(log_weights - log_weights.max())
        chosen = resample(weights, POINTS // 2).repeat(2)
        moves_m = self._axes_m[chosen] @ (shifts[chosen] + roots[chosen] @ DRAWS)
        log_evidence = log_weights.max() + math.log(weights.sum() * whitening.diagonal().prod())
        return Solution(self._centres_m[chosen] + moves_m[..., 0], log_evidence)


def resample(weights: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Indices, each about as often as its weight says (systematic resampling)."""
    summed = weights.cumsum(dtype=float)
    indices: NDArray[np.intp] = summed.searchsorted((np.arange(count) + 0.5) * (summed[-1] / max(count, 1)))
    return indices
