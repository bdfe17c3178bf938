"""Measures time across restarts without the system clock, which may be wrong by years."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel


class Uptime(BaseModel, frozen=True):
    """A moment, by the kernel's count of seconds since the machine started."""

    boot_id: str | None = None
    since_boot_s: float = 0.0

    @classmethod
    def now(cls) -> Self:
        try:
            boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
            return cls(boot_id=boot_id, since_boot_s=float(Path("/proc/uptime").read_text().split()[0]))
        except OSError:  # not Linux
            return cls()

    def elapsed_s(self) -> float | None:
        """The time since this moment, or None if the machine has been restarted since."""
        now = self.now()
        if self.boot_id is None or now.boot_id != self.boot_id:
            return None
        return max(now.since_boot_s - self.since_boot_s, 0.0)
