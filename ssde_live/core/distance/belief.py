"""A belief about a distance: a logistic distribution over its logarithm, as the model is trained to give."""

import math
from itertools import pairwise
from typing import NamedTuple

SCALE_PER_SPREAD = math.sqrt(3) / math.pi
_SCALES_TO_90_PERCENT = math.log(9)
_MOST_REACH = 5  # a factor of 150, past any room; it keeps a damaged spread from overflowing


class Belief(NamedTuple):
    log_m: float
    spread: float
    """Standard deviation of `log_m`."""

    def interval_m(self) -> tuple[float, float]:
        """The central 80%."""
        reach = min(self.spread * SCALE_PER_SPREAD * _SCALES_TO_90_PERCENT, _MOST_REACH)
        return math.exp(self.log_m - reach), math.exp(self.log_m + reach)

    def probabilities(self, log_boundaries: list[float]) -> list[float]:
        """Of each class that the ascending boundaries mark off."""
        scale = self.spread * SCALE_PER_SPREAD
        below = [(1 + math.tanh((boundary - self.log_m) / scale / 2)) / 2 for boundary in log_boundaries]
        return [upper - lower for lower, upper in pairwise([0.0, *below, 1.0])]

    def balanced_probabilities(self, log_boundaries: list[float]) -> list[float]:
        """The same, weighted so that no class loses to its neighbours for being narrower.

        Each is divided by what it would hold with the median on its edge. The most probable class is then
        the one that holds the median. Otherwise a wide belief would hardly ever choose a middle class.
        """
        scale = self.spread * SCALE_PER_SPREAD
        widths = [upper - lower for lower, upper in pairwise([-math.inf, *log_boundaries, math.inf])]
        shares = self.probabilities(log_boundaries)
        weighted = [share / math.tanh(width / scale / 2) for share, width in zip(shares, widths, strict=True)]
        total = sum(weighted)
        return [each / total for each in weighted]


def nearest_label_m(distance_m: float, labels_m: tuple[float, ...]) -> float:
    """The class of a distance. Labels ascend, and a boundary belongs to the farther one."""
    return min(reversed(labels_m), key=lambda label_m: abs(label_m - distance_m))
