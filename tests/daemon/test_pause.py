import asyncio
import json
import time
from contextlib import suppress
from datetime import datetime

import pytest

from ssde_live.daemon import clock
from ssde_live.daemon.clock import Clock
from ssde_live.daemon.pause import Pause
from support.clocks import DAY_S, Machine

HOUR_S = 3600


@pytest.fixture
def machine(monkeypatch, tmp_path):
    monkeypatch.setattr(clock, "SYNCHRONISED", tmp_path / "synchronized")
    return Machine(monkeypatch)


@pytest.fixture
def start(tmp_path):
    return lambda: Pause(tmp_path / "pause.json", Clock())


def hours_left(pause):
    until = pause.status().until
    return round((datetime.fromisoformat(until).timestamp() - time.time()) / HOUR_S, 1) if until else None


def keep_up_once(pause):
    async def stop(_):
        raise asyncio.CancelledError

    with pytest.MonkeyPatch.context() as patch, suppress(asyncio.CancelledError):
        patch.setattr(asyncio, "sleep", stop)
        asyncio.run(pause.keep_up())


@pytest.mark.parametrize("errors_days", [(0, 40), (0, -40), (40, 0), (-20_000, 0)])
@pytest.mark.parametrize("reboots", [False, True])
def test_no_clock_error_stretches_or_ends_a_pause(machine, start, errors_days, reboots):
    machine.clock_error_s = errors_days[0] * DAY_S
    pause = start()
    pause.set(True, 8 * HOUR_S)
    machine.clock_error_s = errors_days[1] * DAY_S
    machine.wait(3 * HOUR_S)
    assert hours_left(pause) == 5
    if reboots:
        keep_up_once(pause)
        machine.reboot()
    pause = start()
    assert hours_left(pause) == 5
    machine.wait(5 * HOUR_S)
    assert not pause.is_on
    keep_up_once(pause)
    machine.reboot()
    assert not start().is_on


def test_time_switched_off_counts_once_a_time_server_has_set_the_clock(machine, start):
    clock.SYNCHRONISED.touch()
    start().set(True, 8 * HOUR_S)
    clock.SYNCHRONISED.unlink()
    machine.reboot(off_s=6 * HOUR_S)
    machine.clock_error_s = 40 * DAY_S
    pause = start()
    keep_up_once(pause)
    assert hours_left(pause) == 8
    machine.clock_error_s = 0
    clock.SYNCHRONISED.touch()
    keep_up_once(pause)
    assert hours_left(pause) == 2


@pytest.mark.parametrize(("end_hours", "error_days", "left_hours"), [(2, 0, 2), (2, -40, 2), (-1, 0, None)])
def test_a_timed_pause_of_format_1_goes_on(machine, start, tmp_path, end_hours, error_days, left_hours):
    stored = {"format_version": 1, "until_epoch_s": time.time() + end_hours * HOUR_S}
    (tmp_path / "pause.json").write_text(json.dumps(stored))
    machine.clock_error_s = error_days * DAY_S
    assert hours_left(start()) == left_hours


def test_a_pause_that_cannot_be_read_stays_on(start, tmp_path):
    (tmp_path / "pause.json").write_text("{")
    assert start().status().model_dump() == {"paused": True, "until": None, "note": None}


def test_a_pause_is_stored_as_soon_as_it_can_be(tmp_path):
    (tmp_path / "state").touch()
    pause = Pause(tmp_path / "state/pause.json", Clock())
    pause.set(True)
    assert "A restart will undo this" in pause.status().note
    (tmp_path / "state").unlink()
    keep_up_once(pause)
    assert pause.status().note is None and Pause(tmp_path / "state/pause.json", Clock()).is_on
