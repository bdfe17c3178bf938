"""Notices when what is heard cannot come from the layout that was given, and names the likely cause.

An echo can make one place fit badly, so each cause gathers evidence over many places (Page's CUSUM test).
A swap that only mirrors a symmetric layout changes no delay, and cannot be noticed.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from ssde_live.core.frames.frame import Floats, Frame
from ssde_live.core.position.correlation import Doubles
from ssde_live.core.position.grid import Grid
from ssde_live.core.position.search import Finding

# In natural logarithms of likelihood, from simulated rooms that were wired rightly and wrongly.
_SUSPECT_MISFIT = 0.35  # for each pair
# What a wrong cause may gain at any one place. A swap along a line gains so much that more can be allowed.
_BY_CHANCE, _BY_CHANCE_IN_A_LINE = 0.5, 2.5
_DOUBTED, _NAMED = 2.0, 9.0
_LEAST, _MOST = -8.0, 18.0
_GOOD_FIT = 0.2
_MISFIT_PER_SCORE = 0.7  # and 1 for each pair, which noise and strong echoes reach
_MOST_INPUTS = 8  # trying every swap costs the fourth power of their number
_CLEAR_SNR_DB, _DEAD_AFTER_S = 15.0, 5.0
_ALIKE, _SAME = 0.6, 0.9999  # correlations of two inputs' samples


class DeadInputs:
    """Those that give digital silence, or only their own hiss while the others hear a sound clearly."""

    def __init__(self) -> None:
        self.channels: list[int] = []
        self._unheard_s: dict[int, float] = defaultdict(float)

    @property
    def fault(self) -> str | None:
        if not self.channels:
            return None
        return (
            f"No sound comes from input {' or '.join(map(str, self.channels))}, so positions do without it. "
            "Check its cable, its gain and its phantom power."
        )

    def update(self, frames: Mapping[int, Frame]) -> None:
        clear = sum(frame.gating.snr_db > _CLEAR_SNR_DB for frame in frames.values())
        for channel, frame in frames.items():
            if frame.gating.snr_db > 0:
                self._unheard_s[channel] = 0
            elif clear >= min(2, len(frames) - 1):  # one alone may be hearing a whisper
                self._unheard_s[channel] += frame.hop_s
        self.channels = [
            channel
            for channel, frame in frames.items()
            if frame.fault == "dead" or self._unheard_s[channel] >= _DEAD_AFTER_S
        ]


class Wiring:
    def __init__(self, grid: Grid) -> None:
        self.fault: str | None = None
        self._grid = grid
        count = len(grid.layout.channels)
        # Three microphones that are not in a line fit some place however they are wired.
        can_tell = (count > 3 or grid.layout.is_line) and count <= _MOST_INPUTS
        self._swaps = list(combinations(range(count), 2)) if can_tell else []
        # For each swap, and last for any other mistake.
        self._earlier, self._here = np.zeros((2, len(self._swaps) + 1))
        self._by_chance = _BY_CHANCE_IN_A_LINE if grid.layout.is_line else _BY_CHANCE
        self._tried_misfit = math.inf

    def trusts(self, finding: Finding, samples: Floats) -> bool:
        """Whether this frame's place is above suspicion. It also sets `fault`."""
        layout = self._grid.layout
        if self._is_one_spot(finding, samples):
            self.fault = (
                "All inputs hear each sound at the same instant, as if their microphones were side by side. "
                "Give position_m in metres, not centimetres, and check that no input is a copy of another."
            )
            return False
        if finding.stay.is_new:
            self._earlier = np.clip(self._earlier + self._here, _LEAST, _MOST)
        if finding.misfit <= _SUSPECT_MISFIT * len(layout.first) and self._earlier.max() <= _DOUBTED:
            self._here, self._tried_misfit = np.full(len(self._here), -_GOOD_FIT), math.inf
        elif finding.stay.is_new or abs(finding.misfit - self._tried_misfit) > 1:  # or nothing has changed
            other = finding.misfit - _MISFIT_PER_SCORE * finding.score - len(layout.first)
            gains = np.append(self._swap_gains(finding.tables), other * 6 / max(len(layout.first), 6))
            self._here, self._tried_misfit = (
                gains - self._by_chance * (self._earlier < _NAMED),
                finding.misfit,
            )
        if self._earlier.max() > _DOUBTED and self._here[self._earlier.argmax()] < -_NAMED:
            self._earlier.fill(0)  # it has been put right
        evidence = self._earlier + self._here
        self.fault = self._name(evidence) if evidence.max() >= _NAMED else None
        return bool(evidence.max() < _DOUBTED)

    def _is_one_spot(self, finding: Finding, samples: Floats) -> bool:
        layout = self._grid.layout
        if np.ptp(finding.arrivals.paths_m) > layout.aperture_m / 80:
            return False
        likeness = np.abs(np.corrcoef(samples)).min()
        return bool(likeness > (_SAME if layout.is_compact else _ALIKE))

    def _swap_gains(self, tables: Floats) -> Doubles:
        """The log likelihood ratio, over all cells, of each swap against the wiring as it was given."""
        layout, bins = self._grid.layout, self._grid.bins
        pairs = list(zip(layout.first.tolist(), layout.second.tolist(), strict=True))
        by_pair = dict(zip(pairs, tables, strict=True))
        by_pair |= {(second, first): table[::-1] for (first, second), table in by_pair.items()}
        evidence = []
        for one, other in [(0, 0), *self._swaps]:
            row = {one: other, other: one}
            parts = (
                by_pair[row.get(a, a), row.get(b, b)].take(each)
                for (a, b), each in zip(pairs, bins, strict=True)
            )
            scores = sum(parts, self._grid.log_prior)
            top = scores.max()
            evidence.append(top + math.log(np.exp(np.maximum(scores - top, -25)).sum()))
        gains: Doubles = (np.array(evidence[1:], float) - evidence[0]) * 6 / max(len(pairs), 6)
        return gains

    def _name(self, evidence: Doubles) -> str:
        channels = self._grid.layout.channels
        likely = [
            f"{channels[one]} and {channels[other]}"
            for (one, other), each in zip(self._swaps, evidence, strict=False)
            if each >= 0.8 * evidence.max()
        ]
        if 0 < len(likely) <= 2:
            return (
                f"The cables of inputs {', or else '.join(likely)} seem to be swapped, so no positions "
                "are given. Tap each microphone to see which input it is, and check its position_m."
            )
        return (
            "The delays between the inputs fit no place in the room, so no positions are given. "
            "Measure each position_m again, in metres, and tap each microphone to see which input it is."
        )
