"""From measured path differences to every place that fits them, as a cloud of equally likely points.

What fits may be a point, a ray, a ring or a hyperboloid, depending on the layout. No linear fit follows
those shapes, so there is one for each nearby cell of the grid, and they are mixed (a Gaussian sum).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssde_live.core.position.correlation import Doubles
from ssde_live.core.position.grid import Grid
from ssde_live.core.position.layout import Layout

POINTS = 160

_MOST_CELLS = 96
_SPEED_SPREAD = 0.006  # of the speed of sound: 3.5 K either side of 20 °C
_HALF = np.random.default_rng(0).standard_normal((POINTS // 2, 3))
DRAWS = np.stack([_HALF, -_HALF], axis=1).reshape(POINTS, 3, 1)


@dataclass(frozen=True)
class Arrivals:
    """The path to each microphone, less their mean."""

    paths_m: Doubles
    covariance: Doubles
    """It leaves that mean free, as the time at which the sound was made is not known."""

    @classmethod
    def of_pairs(cls, layout: Layout, differences_m: Doubles, spreads_m: Doubles) -> "Arrivals":
        """Weighted least squares. Pairs that disagree with each other widen the covariance."""
        each = np.eye(len(layout.channels))
        design = (each[layout.first] - each[layout.second]) / spreads_m[:, None]
        covariance = np.linalg.inv(design.T @ design + 1)
        paths_m = covariance @ (design.T @ (differences_m / spreads_m))
        misses = design @ paths_m - differences_m / spreads_m
        misfit = max(float(misses @ misses) / max(len(misses) - len(each) + 1, 1), 1)
        return cls(paths_m, covariance * misfit + _SPEED_SPREAD**2 * np.outer(paths_m, paths_m) + 1)

    def whitening(self, spread_m: float) -> Doubles:
        """The matrix that makes errors independent and of size 1, with this much more doubt of each path."""
        covariance = self.covariance + spread_m**2 * np.eye(len(self.paths_m))
        return np.linalg.inv(np.linalg.cholesky(covariance))


@dataclass(frozen=True)
class Solution:
    points_m: Doubles
    log_evidence: float
    """How well the arrivals fit any place."""


def solve(
    grid: Grid, cells: NDArray[np.intp], arrivals: Arrivals, microphones_m: Doubles, tape_m: float
) -> Solution:
    """Searches round `cells`. `microphones_m` may be a little off the grid's, and `tape_m` is their doubt."""
    log_priors = np.log(grid.prior[cells])
    if len(cells) > _MOST_CELLS:
        misses = arrivals.whitening(np.hypot(tape_m, grid.step_m / 4)) @ (
            grid.arrivals_m.take(cells, axis=1) - arrivals.paths_m[:, None]
        )
        best = np.argpartition((misses**2).sum(axis=0) / 2 - log_priors, _MOST_CELLS)[:_MOST_CELLS]
        cells, log_priors = cells[best], log_priors[best]
    whitening = arrivals.whitening(tape_m)
    centres_m, axes_m = grid.cells_m[cells], grid.axes_m(cells)
    offsets_m = centres_m[:, None] - microphones_m
    paths_m = np.sqrt(np.vecdot(offsets_m, offsets_m)) + 1e-6
    slopes = whitening @ (offsets_m / paths_m[..., None] @ axes_m)
    misses = (arrivals.paths_m - paths_m + paths_m.mean(axis=1, keepdims=True)) @ whitening.T
    pulls = (misses[:, None] @ slopes)[:, 0]
    covariances = np.linalg.inv(slopes.swapaxes(1, 2) @ slopes + np.eye(3))
    shifts, roots = covariances @ pulls[..., None], np.linalg.cholesky(covariances)
    log_weights = log_priors + (np.vecdot(pulls, shifts[..., 0]) - np.vecdot(misses, misses)) / 2
    log_weights += np.log(roots[:, 0, 0] * roots[:, 1, 1] * roots[:, 2, 2])
    weights = np.exp(log_weights - log_weights.max())
    chosen = resample(weights, POINTS // 2).repeat(2)
    points_m = centres_m[chosen] + (axes_m[chosen] @ (shifts[chosen] + roots[chosen] @ DRAWS))[..., 0]
    return Solution(points_m, log_weights.max() + np.log(weights.sum() * whitening.diagonal().prod()))


def resample(weights: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Indices, each about as often as its weight says (systematic resampling)."""
    summed = weights.cumsum(dtype=float)
    indices: NDArray[np.intp] = summed.searchsorted((np.arange(count) + 0.5) * (summed[-1] / max(count, 1)))
    return indices
