"""Timers are monotonic and stamps are UTC: this is where the two meet."""

import logging
import time
from datetime import UTC, datetime

STEP_S = 2.0

log = logging.getLogger(__name__)


class Clock:
    def __init__(self) -> None:
        self._epoch_s = time.time() - time.monotonic()

    def stamp(self, monotonic_s: float) -> str:
        """A recent moment as 2027-01-02T13:00:01.000Z, by the system clock as it is now."""
        epoch_s = time.time() - time.monotonic()
        if abs(step_s := epoch_s - self._epoch_s) > STEP_S:
            log.warning("The system clock stepped by %+.0f s. Time stamps follow it; timers do not.", step_s)
        self._epoch_s = epoch_s
        moment = datetime.fromtimestamp(epoch_s + monotonic_s, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def now(self) -> str:
        return self.stamp(time.monotonic())
