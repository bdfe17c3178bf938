"""Timers are monotonic and stamps are UTC: this is where the two meet."""

import logging
import time
from datetime import UTC, datetime
from pathlib import Path

from ssde_live.core.messages import stamp

STEP_S = 2.0
# systemd-timesyncd makes this file when it has set the clock. The kernel's own flag cannot be read under
# the service's ProtectClock.
SYNCHRONISED = Path("/run/systemd/timesync/synchronized")

log = logging.getLogger(__name__)


def true_epoch_s() -> float | None:
    """Unix time, if a time server has set the clock since the machine started."""
    return time.time() if SYNCHRONISED.exists() else None


class Clock:
    def __init__(self) -> None:
        self._epoch_s = time.time() - time.monotonic()

    def local(self, monotonic_s: float) -> datetime:
        """A recent moment, by the system clock and time zone as they are now."""
        epoch_s = time.time() - time.monotonic()
        if abs(step_s := epoch_s - self._epoch_s) > STEP_S:
            log.warning("The system clock stepped by %+.0f s. Time stamps follow it; timers do not.", step_s)
        self._epoch_s = epoch_s
        return datetime.fromtimestamp(epoch_s + monotonic_s, UTC).astimezone()

    def stamp(self, monotonic_s: float) -> str:
        return stamp(self.local(monotonic_s))

    def now(self) -> str:
        return self.stamp(time.monotonic())
