"""Positions through the real daemon, on the demo's walk."""

import asyncio
import math
import time
import tomllib

import numpy as np
import soundfile
from ssde_live.models import DEMO_WALK, DEMO_WALK_LAYOUT

from ssde_live.config.settings import Settings
from ssde_live.daemon.startup import build_daemon
from ssde_live.sources.source import Block

TILL = "[zones.till]\narea_m = [[4, 2.8], [6, 2.8], [6, 4.5], [4, 4.5]]\n"


def test_the_demo_walks_into_an_area(start_daemon, configure):
    daemon = start_daemon("--demo", "--channels", "1,2,3,4", "--speed", 8, *configure(TILL))
    with daemon.subscribe() as subscriber:
        subscriber.next("zone", zone="till", action="enter")
        subscriber.next("zone", zone="till", action="leave")
        subscriber.next("zone", zone="till", action="enter")
    places_m = [each["position_m"] for each in subscriber.heard if each.get("method") == "geometry"]
    for waypoint_m in (1.0, 0.8), (4.9, 3.5):
        assert min(math.dist(place_m[:2], waypoint_m) for place_m in places_m if place_m) < 0.25


def hear_the_walk(state_dir, channels, times, **settings):
    """As a sound card's audio, since nothing that is learned from a recording is kept. Gives the statuses."""
    runner = build_daemon(Settings(state_dir=state_dir, channels=channels, **settings)).runner(None)
    samples, rate_hz = soundfile.read(DEMO_WALK, dtype="float32")

    async def hear():
        for _ in range(times):
            runner.hear(
                Block(
                    samples.T[np.subtract(channels, 1)], rate_hz, time.monotonic(), False, input_name="card"
                )
            )
            await runner.announcer.drain()

    asyncio.run(hear())
    runner.save()
    return runner.statuses()


def test_an_input_keeps_its_self_calibration_when_the_others_have_gone_unless_it_has_moved(tmp_path):
    layout = tomllib.loads(DEMO_WALK_LAYOUT.read_text())
    assert all(each.self_calibrated for each in hear_the_walk(tmp_path, times=3, **layout))
    [moved] = hear_the_walk(tmp_path, [3], 1, inputs={3: {"position_m": [1, 1, 1]}})
    [alone] = hear_the_walk(tmp_path, [3], 1)
    assert alone.self_calibrated and not moved.self_calibrated
