"""Sixteen cameras in one daemon, against a daemon for each. All of them hear speech all the time."""

import asyncio
import time
from contextlib import ExitStack

import numpy as np

from benchmarks.speed import Row
from benchmarks.speed.latency import late_ms
from benchmarks.speed.material import hall_config
from benchmarks.speed.programs import cpu_percent, processes_of, pss_mb
from support import sounds
from support.daemon import RunningDaemon
from support.load import follow
from support.servers import Camera
from support.waiting import wait_for

CAMERAS = 16
SPAN_S = 25


def settled(daemons):
    for daemon in daemons:
        daemon.wait_for_state("listening")
        wait_for(lambda: min(each["heard_s"] for each in daemon.health()["channels"]) > 3, "audio")  # noqa: B023
    return processes_of(*daemons)


def measure(folder):
    config = ("--config", hall_config(folder))
    with Camera(folder).start() as camera:
        camera.publish("hall", "aac", 16_000, sounds.talk(4))
        urls = [("--url", camera.url(f"hall?camera={number}")) for number in range(CAMERAS)]
        with RunningDaemon(folder, *config, *(part for url in urls for part in url)) as daemon:
            processes = settled([daemon])
            with cpu_percent(processes) as shares:
                [delays_ms] = asyncio.run(follow(daemon.url, 1, CAMERAS * SPAN_S, note=late_ms))
            together_mb = pss_mb(*processes)
            daemon.stop()
        with ExitStack() as stack:
            daemons = []
            for number, url in enumerate(urls):
                (own := folder / f"camera-{number}").mkdir()
                daemons.append(stack.enter_context(RunningDaemon(own, *config, *url)))
            processes = settled(daemons)
            with cpu_percent(processes) as shares_apart:
                time.sleep(SPAN_S)
            apart_mb = pss_mb(*processes)
    apart = f"{CAMERAS} daemons"
    yield Row(
        f"{CAMERAS} cameras in one daemon: memory",
        f"{together_mb:.0f} MB ({together_mb / apart_mb:.2f}x)",
        f"{apart}: {apart_mb:.0f} MB",
    )
    yield Row(
        "Their CPU",
        f"{sum(shares):.1f}% of a core; capture's part: {sum(shares[1:]):.1f}%",
        f"{apart}: {sum(shares_apart):.1f}%",
    )
    median_ms, high_ms = np.percentile(delays_ms, [50, 99])
    yield Row(
        "Their last sample to a subscriber, 99th percentile",
        f"{high_ms:.0f} ms",
        f"median: {median_ms:.0f} ms",
    )
