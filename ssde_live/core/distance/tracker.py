"""Fuses frames into one distance that is steady while the source is, and follows when it moves."""

import math

_DRIFT_VARIANCE_PER_S = 0.03**2  # someone who stands still shifts by a few per cent
_JUMPS_PER_S = 0.03  # a change of place or of talker every half minute
_JUMP_SPREAD = 0.8  # in log metres: to anywhere in the room
_FORGET_AFTER_S = 8.0  # long enough to cross a room unheard
_MAX_HYPOTHESES = 8  # the less likely ones carry next to no weight


class Tracker:
    """Bayesian online change-point detection (Adams and MacKay, 2007).

    It keeps one Kalman filter for each moment at which the source may last have jumped.
    """

    def __init__(self) -> None:
        self._hypotheses: list[tuple[float, float, float]] = []  # probability, mean, variance
        self._value = 0.0
        self._last_s = -math.inf

    def update(self, value: float, spread: float, now_s: float) -> float:
        """Takes a log distance with its standard deviation, and returns the fused one."""
        elapsed_s, self._last_s = now_s - self._last_s, now_s
        if elapsed_s > _FORGET_AFTER_S:
            self._hypotheses, self._value = [(1.0, value, spread**2)], value
            return value
        noise = spread**2 / min(elapsed_s, 1)  # overlapping frames share their errors
        jump = -math.expm1(-_JUMPS_PER_S * elapsed_s)
        drift = _DRIFT_VARIANCE_PER_S * elapsed_s
        priors = [(share * (1 - jump), mean, variance + drift) for share, mean, variance in self._hypotheses]
        posteriors = []
        for share, mean, variance in [*priors, (jump, self._value, _JUMP_SPREAD**2)]:
            total = variance + noise
            likelihood = math.exp(-((value - mean) ** 2) / total / 2) / math.sqrt(total) + 1e-30
            gain = variance / total
            posteriors.append((share * likelihood, mean + gain * (value - mean), variance * (1 - gain)))
        kept = sorted(posteriors, reverse=True)[:_MAX_HYPOTHESES]
        evidence = sum(share for share, _, _ in kept)
        self._hypotheses = [(share / evidence, mean, variance) for share, mean, variance in kept]
        self._value = sum(share * mean for share, mean, _ in self._hypotheses)
        return self._value
