"""Whether a source comes nearer, goes away or stays."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from ssde_live.core.distance.belief import Belief
from ssde_live.core.messages import Motion

_WINDOW_S = 8.0
_LATEST_S = 2.0
_END_S = 3.0  # of evidence, at each end of a sound
# In standard errors. A frame's spread also covers errors that last, such as the way the talker faces, so
# chance gives a still talker this much only about once in a hundred.
_LEAST_ERRORS = 1.6
MOST_SPREAD = 0.6  # a vaguer frame is a guess


class _Sample(NamedTuple):
    at_s: float
    seconds: float
    belief: Belief


class Trend:
    """One sound's frames at one microphone. It moves when their mean changes by more than their scatter."""

    def __init__(self, least_change: float) -> None:
        """`least_change` is in log distance."""
        self.motion: Motion = "still"
        self._least_change = least_change
        self._first: list[_Sample] = []
        self._recent: deque[_Sample] = deque()

    def update(self, belief: Belief, now_s: float, hop_s: float) -> None:
        if belief.spread > MOST_SPREAD:
            return
        sample = _Sample(now_s, hop_s, belief)
        if sum(each.seconds for each in self._first) < _END_S - 1e-6:
            self._first.append(sample)
        self._recent.append(sample)
        while now_s - self._recent[0].at_s > _WINDOW_S - 1e-6:
            self._recent.popleft()
        latest = self._last(_LATEST_S)
        earlier = [
            each for each in self._recent if each.at_s < min(latest[0].at_s, self._recent[0].at_s + _END_S)
        ]
        if self._change(earlier, latest, strictness=0.6) != self.motion:  # once seen, less keeps it up
            self.motion = self._change(earlier, latest)

    def overall(self) -> Motion:
        """From where it began to where it is."""
        if not self._recent:
            return "still"
        middle_s = (self._first[0].at_s + self._recent[-1].at_s) / 2
        first = [each for each in self._first if each.at_s < middle_s]
        return self._change(first, [each for each in self._last(_END_S) if each.at_s > middle_s], 0.85)

    def latest(self) -> Belief | None:
        """Where its last frames put it, if any could tell."""
        return _mean(self._last(_LATEST_S)) if self._recent else None

    def _last(self, span_s: float) -> list[_Sample]:
        return [each for each in self._recent if self._recent[-1].at_s - each.at_s < span_s - 1e-6]

    def _change(self, earlier: list[_Sample], later: list[_Sample], strictness: float = 1.0) -> Motion:
        # One frame is not enough at either end: the first and the last of a sound are often half empty.
        if min(sum(each.seconds for each in side) for side in (earlier, later)) < _LATEST_S - 0.1:
            return "still"
        before, after = _mean(earlier), _mean(later)
        least = max(self._least_change, _LEAST_ERRORS * math.hypot(before.spread, after.spread))
        change = after.log_m - before.log_m
        return "still" if abs(change) < strictness * least else "receding" if change > 0 else "approaching"


def _mean(samples: Iterable[_Sample]) -> Belief:
    weighted = [(each.seconds / each.belief.spread**2, each.belief.log_m) for each in samples]
    total = sum(weight for weight, _ in weighted)
    return Belief(sum(weight * log_m for weight, log_m in weighted) / total, total**-0.5)
