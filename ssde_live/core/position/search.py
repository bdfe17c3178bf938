"""Finds the place of one frame's sound, with the microphones that are working."""

import math
from dataclasses import dataclass

import numpy as np

from ssde_live.core.frames.frame import Floats
from ssde_live.core.position import correlation, weights
from ssde_live.core.position.correlation import BLOCK_S, BLOCKS, Doubles
from ssde_live.core.position.following import PathFilter, Stay, Stays
from ssde_live.core.position.grid import Grid
from ssde_live.core.position.layout import ROUGH_TAPE_M, Layout
from ssde_live.core.position.multilateration import DRAWS, POINTS, Arrivals, resample, solve
from ssde_live.core.position.onsets import onsets
from ssde_live.core.position.perceptron import Perceptron

_ONSETS, _LAGS = Perceptron.from_text(weights.ONSETS), Perceptron.from_text(weights.LAGS)

_WORKING_BYTES = 8 << 20

# These were chosen in simulated rooms.
_BLOCK_TRUST, _STAY_TRUST, _PATH_TRUST = 0.8, 0.8, 0.8  # pairs share microphones, so their evidence overlaps
_WALKING, _STILL = 0.05, 0.3  # a stay's agreement
_MOST_STILLNESS = 0.95
_BLUR_S, _BLUR_PER_SLACK = 0.1, 0.3  # a block's sound may be from early or late in it
_PEAK_WIDTH_M = 0.012  # divided by a peak's height, this is the standard error of its path difference
_CHANCE_HEIGHT = 3.0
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
    """Pair x lag bin: the stay's log likelihoods."""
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
        self._polarities = np.ones(len(layout.first))
        self._rough_log_odds = _ROUGH_LOG_ODDS

    def forget(self) -> None:
        self._path.forget()
        self._stays.forget()

    def find(self, samples: Floats, microphones_m: Doubles, offset_s: float, hop_s: float) -> Finding:
        """`samples` is microphone x sample. `microphones_m` are the layout's, as refined."""
        grid = self.grid
        waveforms = onsets(samples, _ONSETS)
        blocks = correlation.correlate(waveforms, grid.reach)
        stay = self._stays.add(blocks, hop_s)
        tables = grid.tables(
            correlation.lag_likelihoods(
                correlation.lag_features(blocks, stay.total, waveforms, samples), _LAGS
            )
        )
        scores = np.ascontiguousarray(grid.scores(tables).T)
        best, ceilings = scores.max(axis=1), tables.max(axis=1).sum(axis=0)
        scores -= best[:, None]
        scores *= min(1, 4 / len(samples))

        likelihoods = _exp(_BLOCK_TRUST * scores[:BLOCKS]).reshape(BLOCKS, len(grid.height_prior), -1)
        anchor = _anchor(best[:BLOCKS])
        others, velocity_m_per_s = self._path.smooth(grid.height_prior @ likelihoods, offset_s, anchor)
        stillness = _MOST_STILLNESS * min(max((stay.agreement - _WALKING) / (_STILL - _WALKING), 0), 1)
        moving = np.log(others)
        moving = (_BLOCK_TRUST * scores[anchor].reshape(-1, len(moving)) + moving).ravel()
        mixed = (1 - stillness) * _PATH_TRUST * moving + stillness * _STAY_TRUST * scores[BLOCKS]
        posterior = _exp(mixed - mixed.max()) * grid.prior
        posterior /= posterior.sum()

        # The peak is what lies near the likeliest cell in its delays, however far that is across the floor.
        likely = np.flatnonzero(posterior > 1e-4 * posterior.max())
        top = (posterior / np.sqrt(grid.prior)).argmax()
        is_near = np.abs(grid.arrivals_m - grid.arrivals_m[:, top, None]).max(axis=0) < 2.5 * grid.slack_m
        peak, elsewhere = likely[is_near[likely]], likely[~is_near[likely]]
        heard = stillness * blocks.sum(axis=0) + (1 - stillness) * blocks[anchor]
        arrivals = self._arrivals(
            correlation.standardised(heard), grid.arrivals_m.take(peak, axis=1), posterior[peak]
        )
        points_m = self._solve(np.flatnonzero(is_near), arrivals, microphones_m, hop_s)

        share = max(float(posterior[peak].sum()), 0.25)
        strays = (
            resample(posterior[elsewhere], round(POINTS * (1 - share) / share))
            if len(elsewhere)
            else elsewhere
        )
        velocity_m_per_s *= 1 - stillness
        to_middle_m = np.append(velocity_m_per_s, 0) * ((BLOCKS - 1) / 2 - anchor) * BLOCK_S
        blur_m = math.hypot(
            _BLUR_S * math.hypot(*velocity_m_per_s), _BLUR_PER_SLACK * grid.slack_m * (1 - stillness)
        )
        row = BLOCKS if best[BLOCKS] >= best[anchor] else anchor
        return Finding(
            points_m=points_m + to_middle_m + blur_m * _SCATTER,
            strays_m=grid.cells_m[elsewhere[strays]],
            arrivals=arrivals,
            velocity_m_per_s=velocity_m_per_s,
            stay=stay,
            tables=tables[..., BLOCKS],
            score=float(best[row]),
            misfit=float(ceilings[row] - best[row]),
        )

    def _arrivals(self, scores: Floats, peak_m: Floats, shares: Floats) -> Arrivals:
        """Each pair's delay from its own peak or, if that is faint, from the cells that all pairs favour."""
        layout, slack_m = self.grid.layout, self.grid.slack_m
        shares = shares / shares.sum()
        by_cell_m = peak_m[layout.first] - peak_m[layout.second]
        rough_m = (by_cell_m @ shares).astype(float)
        rough_variances = (by_cell_m - rough_m[:, None]) ** 2 @ shares + slack_m**2 / 4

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

    def _solve(
        self, cells: np.typing.NDArray[np.intp], arrivals: Arrivals, microphones_m: Doubles, hop_s: float
    ) -> Doubles:
        """A bar gives a range only if it was measured to the millimetre. A bad fit says that it was not."""
        layout = self.grid.layout
        fine = solve(self.grid, cells, arrivals, microphones_m, layout.tape_m)
        if not layout.is_compact:
            return fine.points_m
        rough = solve(self.grid, cells, arrivals, microphones_m, min(ROUGH_TAPE_M, layout.aperture_m / 40))
        evidence = rough.log_evidence - fine.log_evidence
        rough_share = (1 + math.tanh((self._rough_log_odds + evidence) / 2)) / 2
        self._rough_log_odds += min(evidence, 6) * hop_s / 4
        self._rough_log_odds = min(max(self._rough_log_odds, 2 * _ROUGH_LOG_ODDS), -2 * _ROUGH_LOG_ODDS)
        return np.where(_SHUFFLED[:, None] < rough_share, rough.points_m, fine.points_m)


_SCATTER = DRAWS[::-1, :, 0] * [1, 1, 0]
_SHUFFLED = ((np.arange(POINTS // 2) + 0.5) * (math.sqrt(5) - 1) / 2 % 1).repeat(2)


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
