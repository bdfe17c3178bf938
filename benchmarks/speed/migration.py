"""A daemon that listens while it copies a million events of release 0.1.0 into today's format."""

import shutil
import time

import numpy as np

from benchmarks.speed import Row
from benchmarks.speed.events import EVENTS, EVERY_S, KEEP_ALL
from benchmarks.speed.latency import HOP_S, late_ms
from support import sounds
from support.card import NAME, VirtualCard
from support.daemon import RunningDaemon
from support.events import write_released_history

AFTERWARDS = 50


def measure(folder):
    (folder := folder / "migration").mkdir()
    write_released_history(folder / "state/events.db", time.time() - EVERY_S * np.arange(EVENTS, 0, -1))
    arguments = ("--device", NAME, "--hop", HOP_S, "--threshold", -100)
    with VirtualCard().plug() as card:
        card.play(sounds.talk(400))
        with (
            RunningDaemon(folder, *arguments, env=card.env | KEEP_ALL) as daemon,
            daemon.subscribe() as subscriber,
        ):
            started_s, during_ms = time.monotonic(), []
            while "moved to today's format" not in daemon.log:
                during_ms.append(late_ms(subscriber.next("prediction")))
            took_s = time.monotonic() - started_s
            after_ms = [late_ms(subscriber.next("prediction")) for _ in range(AFTERWARDS)]
            assert daemon.http.get("/api/events").json()["count"] >= EVENTS
            dropped_s = daemon.health()["channels"][0]["dropped_s"]
    yield Row(
        "Migrating a million events while listening",
        f"{took_s:.0f} s; last sample to a subscriber: {max(during_ms):.0f} ms at worst; "
        f"{dropped_s:g} s of audio dropped",
        f"afterwards: {max(after_ms):.0f} ms at worst",
    )
    shutil.rmtree(folder)
