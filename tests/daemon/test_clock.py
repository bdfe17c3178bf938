import time
from datetime import datetime

import pytest

from ssde_live.daemon.clock import Clock


def test_stamps_follow_a_clock_step_which_is_logged_once(monkeypatch, caplog):
    clock, moment_s, real_time = Clock(), time.monotonic(), time.time
    before = clock.stamp(moment_s)
    monkeypatch.setattr(time, "time", lambda: real_time() - 3600)
    after = [clock.stamp(moment_s) for _ in range(3)][-1]
    step = datetime.fromisoformat(after) - datetime.fromisoformat(before)
    assert step.total_seconds() == pytest.approx(-3600, abs=0.5)
    assert len(caplog.messages) == 1 and "stepped by -3600 s" in caplog.text
