"""Whether a source comes nearer, goes away or stays."""

import math
from collections import deque

from ssde_live.core.messages import Motion

_SETTLING_S = 2.0  # until then the tracked distance moves because it is finding the source
_WINDOW_S = 6.0
# Changes of log distance: motion starts at the first and goes on down to the second.
_STARTS, _GOES_ON = 0.2, 0.1


class Trend:
    """One sound's tracked distance from one microphone."""

    def __init__(self) -> None:
        self.motion: Motion = "still"
        self._began_s = math.inf
        self._settled_log_m = 0.0
        self._recent: deque[tuple[float, float]] = deque()

    def update(self, tracked_m: float, now_s: float) -> None:
        self._began_s = min(self._began_s, now_s)
        log_m = math.log(tracked_m)
        if now_s - self._began_s < _SETTLING_S:
            self._recent.clear()
            self._settled_log_m = log_m
        self._recent.append((now_s, log_m))
        while now_s - self._recent[0][0] > _WINDOW_S:
            self._recent.popleft()
        change = log_m - self._recent[0][1]
        if _motion(change, _GOES_ON) != self.motion:
            self.motion = _motion(change, _STARTS)

    def overall(self) -> Motion:
        """From where it began to where it is."""
        return _motion(self._recent[-1][1] - self._settled_log_m, _STARTS) if self._recent else "still"


def _motion(change: float, least: float) -> Motion:
    return "still" if abs(change) < least else "receding" if change > 0 else "approaching"
