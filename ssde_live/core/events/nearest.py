"""Which microphone a sound is nearest to. Level plays no part, so gains need not match."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

from ssde_live.core.distance.belief import Belief
from ssde_live.core.moment import Moment

_RECENT_S = 4.0
_SWITCH_MARGIN = 0.1  # in log distance
_FORGOTTEN = 1e-6  # a weight that stops fading before it reaches 0


def comparable(moment: Moment) -> dict[int, Belief]:
    """What each channel that hears the sound says of its log distance, less a constant that all share.

    Microphones in one room share its term, so their separate guesses at it would only add noise.
    """
    are_true = moment.are_calibrated or all(each.method == "geometry" for each in moment.estimates.values())
    return {
        channel: Belief(
            math.log(each.estimate.distance_m) if are_true else each.observation.frame_term,
            each.observation.frame_spread,
        )
        for channel, each in moment.readings.items()
        if each.estimate and each.observation
    }


class _Evidence:
    """Each channel's weighted mean of log distance."""

    def __init__(self) -> None:
        self._weights: dict[int, float] = defaultdict(float)
        self._sums: dict[int, float] = defaultdict(float)

    def add(self, beliefs: Mapping[int, Belief], seconds: float, kept_share: float = 1.0) -> None:
        for channel in self._weights:
            if self._weights[channel] > _FORGOTTEN:
                self._weights[channel] *= kept_share
                self._sums[channel] *= kept_share
        for channel, belief in beliefs.items():
            weight = seconds / belief.spread**2
            self._weights[channel] += weight
            self._sums[channel] += weight * belief.log_m

    def bounds(self, among: Collection[int]) -> dict[int, float]:
        """The mean plus its standard error, so that one stray frame on a far channel does not win."""
        return {
            channel: self._sums[channel] / weight + 1 / math.sqrt(weight)
            for channel, weight in self._weights.items()
            if channel in among or not among
        }


class Nearest:
    """Follows one sound."""

    def __init__(self) -> None:
        self._recent, self._whole = _Evidence(), _Evidence()
        self._channel = 0

    def update(self, beliefs: Mapping[int, Belief], seconds: float, *, among: Collection[int]) -> int:
        """Takes `seconds` of new sound, as at least one channel heard it. Returns the nearest one now.

        Only a channel `among` those that could tell the distance is chosen, unless there is none.
        """
        self._recent.add(beliefs, seconds, math.exp(-seconds / _RECENT_S))
        self._whole.add(beliefs, seconds)
        bounds = self._recent.bounds(among)
        best = min(bounds, key=bounds.__getitem__)
        if bounds[best] < bounds.get(self._channel, math.inf) - _SWITCH_MARGIN:
            self._channel = best
        return self._channel

    def overall(self, *, among: Collection[int]) -> int:
        bounds = self._whole.bounds(among)
        return min(bounds, key=bounds.__getitem__)
