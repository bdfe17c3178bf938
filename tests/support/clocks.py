"""A machine whose clocks a test can move: forward truly, wrongly, and through a reboot."""

import time

from ssde_live.history.uptime import Uptime

DAY_S = 86_400


class Machine:
    def __init__(self, monkeypatch):
        self.clock_error_s = 0
        self._passed_s = self._off_s = self._boots = 0
        real_time, real_monotonic = time.time, time.monotonic
        monkeypatch.setattr(
            time, "time", lambda: real_time() + self._passed_s + self._off_s + self.clock_error_s
        )
        monkeypatch.setattr(time, "monotonic", lambda: real_monotonic() + self._passed_s)
        monkeypatch.setattr(
            Uptime, "now", lambda *_: Uptime(boot_id=str(self._boots), since_boot_s=time.monotonic())
        )

    def wait(self, seconds):
        self._passed_s += seconds

    def reboot(self, off_s=0):
        self._boots += 1
        self._off_s += off_s
