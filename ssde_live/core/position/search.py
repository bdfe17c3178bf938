"""Finds the place of one frame's sound, with the microphones that are working."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ssde_live.core.distance.belief import Belief
from ssde_live.core.frames.frame import Floats
from ssde_live.core.position import correlation, weights
from ssde_live.core.position.correlation import BLOCK_S, BLOCKS, Doubles
from ssde_live.core.position.following import PathFilter, Stay, Stays
from ssde_live.core.position.grid import Cells, Grid
from ssde_live.core.position.layout import ROUGH_TAPE_M, Layout
from ssde_live.core.position.multilateration import DRAWS, POINTS, Arrivals, Multilateration, resample
from ssde_live.core.position.onsets import onsets
from ssde_live.core.position.perceptron import Perceptron

_ONSETS, _LAGS = Perceptron.from_text(weights.ONSETS), Perceptron.from_text(weights.LAGS)

_WORKING_BYTES = 8 << 20

# These were chosen in simulated rooms.
_HEIGHT_KEPT = 0.7  # from one frame to the next
_DRAWN_CELLS = 96
_PEAK_SLACKS = 2.5  # the reach of a peak, in the grid's `slack_m`
_TRUST, _STAY_TRUST, _PATH_TRUST = 0.9, 1.0, 0.7  # pairs share microphones, so their evidence overlaps
_WALKING, _STILL = 0.05, 0.3  # a stay's agreement
_BLUR_S, _BLUR_PER_SLACK = 0.12, 0.35  # a block's sound may be from early or late in it
_BLUR_PER_MISFIT = 0.6  # pairs that favour other lags hear echoes, which may bend the peak too
_PEAK_WIDTH_M = 0.012  # divided by a peak's height, this is the standard error of its path difference
_CHANCE_HEIGHT = 3.5  # in standard deviations: noise gives peaks this high
# Evenly spread from 0 to 1 by the golden ratio, so that any share of the points is a fair sample of them.
_SHUFFLED = ((np.arange(POINTS // 2) + 0.5) * (math.sqrt(5) - 1) / 2 % 1).repeat(2)
_ROUGH_LOG_ODDS = -3.0  # that a bar was measured as roughly as a room


@dataclass(frozen=True)
class Finding:
    points_m: Doubles
    """Equally likely places round the likeliest one."""
    strays_m: Doubles
    """Places elsewhere, each as likely as one of `points_m`."""
    arrivals: Arrivals
    velocity_m_per_s: Doubles
    """On the floor plan, within this frame."""
    stay: Stay
    tables: Floats
    """Pair x lag bin: the log likelihoods that gave `score`."""
    score: float
    """The log likelihood ratio of the best cell, for a still source or a moving one."""
    misfit: float
    """How much higher `score` would be if every pair had its own best lag."""


class Search:
    def __init__(self, layout: Layout) -> None:
        # glibc keeps up to twice the largest block ever freed. Without this one, it would hand each frame's
        # arrays back to the kernel, and fetching them again would take a quarter of the time.
        np.empty(_WORKING_BYTES, np.uint8)
        self.grid = Grid(layout)
        self._path, self._stays = PathFilter(self.grid), Stays()
        self._earlier: Arrivals | None = None
        self._heights = np.ones_like(self.grid.height_prior)
        self._polarities = np.ones(len(layout.first))
        self._rough_log_odds = _ROUGH_LOG_ODDS

    def forget(self) -> None:
        self._path.forget()
        self._stays.forget()
        self._heights.fill(1)

    def find(
        self,
        samples: Floats,
        microphones_m: Doubles,
        heard: Mapping[int, Belief],
        offset_s: float,
        hop_s: float,
    ) -> Finding:
        """`samples` is microphone x sample, `microphones_m` are as refined, and `heard` is the network's."""
        grid = self.grid
        waveforms = onsets(samples, _ONSETS)
        blocks = correlation.correlate(waveforms, grid.reach)
        stay = self._stays.add(blocks, offset_s)
        stillness = min(max((stay.agreement - _WALKING) / (_STILL - _WALKING), 0), 1)
        features = correlation.lag_features(blocks, stay.total, waveforms, samples, is_still=stillness == 1)
        tables = grid.tables(correlation.lag_likelihoods(features, _LAGS))
        scores = np.ascontiguousarray(grid.scores(tables).T)
        best = scores.max(axis=1)
        anchor = _anchor(best[:-1]) if stillness < 1 else -1
        scores -= best[:, None]
        posterior, velocity_m_per_s = self._posterior(scores, anchor, stillness, offset_s)
        peak, strays = self._peak((posterior * grid.suiting(heard)).ravel())

        summed = stillness * blocks.sum(axis=0) + (1 - stillness) * blocks[anchor]
        arrivals = self._arrivals(correlation.standardised(summed), grid.arrivals_m.take(peak, axis=1))
        if self._earlier and stay.is_known:
            arrivals = arrivals.joined(self._earlier, hop_s)
        self._earlier = arrivals
        points_m = self._solve(arrivals, microphones_m, hop_s)
        points_m[:, :2] += velocity_m_per_s * ((BLOCKS - 1) / 2 - anchor) * BLOCK_S  # to the frame's middle
        row = -1 if best[-1] >= best[anchor] else anchor
        misfit = float(tables[..., row].max(axis=1).sum() - best[row])
        slacks = math.hypot(_BLUR_PER_SLACK * (1 - stillness), _BLUR_PER_MISFIT * misfit / len(tables))
        blur_m = math.hypot(*_BLUR_S * velocity_m_per_s, slacks * grid.slack_m)
        points_m[:, :2] += blur_m * DRAWS[::-1, :2, 0]
        return Finding(
            points_m=points_m,
            strays_m=grid.cells_m[np.resize(strays, min(POINTS * len(strays) // len(peak), 3 * POINTS))],
            arrivals=arrivals,
            velocity_m_per_s=velocity_m_per_s,
            stay=stay,
            tables=tables[..., row],
            score=float(best[row]),
            misfit=misfit,
        )

    def _posterior(
        self, scores: Floats, anchor: int, stillness: float, offset_s: float
    ) -> tuple[Floats, Doubles]:
        """Each cell's weight, between what it is for a walker in block `anchor` and for a still source."""
        grid = self.grid
        scores = scores.reshape(len(scores), len(grid.height_prior), -1)
        scores *= _TRUST * min(1, 4 / len(grid.layout.channels))
        heights = grid.height_prior * self._heights
        mixed, velocity_m_per_s = stillness * _STAY_TRUST * scores[-1], np.zeros(2)
        if stillness < 1:
            others, velocity_m_per_s = self._path.smooth(heights @ _exp(scores[:-1]), offset_s, anchor)
            mixed += (1 - stillness) * _PATH_TRUST * (scores[anchor] + np.log(others))
        else:
            self._path.rest(heights @ _exp(mixed), offset_s)
        posterior = _exp(mixed - mixed.max()) * grid.spot_prior * heights[:, None]
        by_height = posterior.sum(axis=1)
        self._heights = _HEIGHT_KEPT * by_height / by_height.sum() / grid.height_prior + 1 - _HEIGHT_KEPT
        return posterior, velocity_m_per_s * (1 - stillness)

    def _peak(self, posterior: Floats) -> tuple[Cells, Cells]:
        """Draws cells, and parts those of the heaviest peak from the strays.

        A peak is what lies close in its delays, however far that stretches across the floor.
        """
        likely = np.flatnonzero(posterior > 1e-4 * posterior.max())
        drawn = likely[resample(posterior[likely], _DRAWN_CELLS)]
        arrivals = self.grid.arrivals_m.take(drawn, axis=1) / (_PEAK_SLACKS * self.grid.slack_m)
        products = arrivals.T @ arrivals
        squares = (products.diagonal() + products.diagonal()[:, None] - 2 * products) / len(arrivals)
        is_near = squares[np.maximum(1 - squares, 0).sum(axis=1).argmax()] < 1
        return drawn[is_near], drawn[~is_near]

    def _arrivals(self, scores: Floats, peak_m: Floats) -> Arrivals:
        """Each pair's delay from its own peak or, if that is faint, from the cells that all pairs favour."""
        layout, slack_m = self.grid.layout, self.grid.slack_m
        by_cell_m = peak_m[layout.first] - peak_m[layout.second]
        rough_m = by_cell_m.mean(axis=1, dtype=float)
        rough_variances = ((by_cell_m - rough_m[:, None]) ** 2).mean(axis=1) + slack_m**2 / 4

        lags, near = correlation.near_lags(scores, rough_m, slack_m + correlation.SAMPLE_M)
        # A microphone wired the other way round gives troughs in place of peaks.
        self._polarities = np.clip(self._polarities + near.max(axis=1) + near.min(axis=1), -10, 10)
        signs = np.copysign(1, self._polarities)[:, None]
        tops = lags[np.arange(len(lags)), (near * signs).argmax(axis=1)]
        fine_m, heights = correlation.interpolated_peaks(scores * signs, tops)
        heights = np.maximum(heights, 0.1)
        by_chance = np.exp(np.minimum(_CHANCE_HEIGHT**2 - heights**2, 0) / 2)
        differences_m = fine_m + by_chance * (rough_m - fine_m)
        variances = (_PEAK_WIDTH_M / np.maximum(heights, _CHANCE_HEIGHT)) ** 2 + by_chance * rough_variances
        return Arrivals.of_pairs(layout, differences_m, np.sqrt(variances))

    def _solve(self, arrivals: Arrivals, microphones_m: Doubles, hop_s: float) -> Doubles:
        """A bar gives a range only if it was measured to the millimetre. A bad fit says that it was not."""
        layout = self.grid.layout
        fit = Multilateration(self.grid, arrivals, microphones_m)
        fine = fit.solve(layout.tape_m)
        if not layout.is_bar:
            return fine.points_m
        rough = fit.solve(min(ROUGH_TAPE_M, layout.aperture_m / 40))
        evidence = rough.log_evidence - fine.log_evidence
        rough_share = (1 + math.tanh((self._rough_log_odds + evidence) / 2)) / 2
        self._rough_log_odds += min(evidence, 6) * hop_s / 4
        self._rough_log_odds = min(max(self._rough_log_odds, 2 * _ROUGH_LOG_ODDS), -2 * _ROUGH_LOG_ODDS)
        return np.where(_SHUFFLED[:, None] < rough_share, rough.points_m, fine.points_m)


def _anchor(scores: Floats) -> int:
    """The block that stands for the frame: the nearest to its middle with a fair share of the evidence."""
    return int(
        np.argmax(
            np.minimum(scores, 0.6 * scores.max()) + 0.05 * scores - abs(np.arange(BLOCKS) - (BLOCKS - 1) / 2)
        )
    )


def _exp(logarithms: Floats) -> Floats:
    powers: Floats = np.exp(logarithms.clip(-25, 0))  # products of smaller ones would be denormal, and slow
    return powers
