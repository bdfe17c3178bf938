"""From a frame's last sample, as PortAudio hands it over, to each subscriber."""

import asyncio
import time
from datetime import datetime

import numpy as np

from benchmarks.speed import Row
from ssde_live.core.frames.frame import FRAME_S
from support import sounds
from support.card import NAME, VirtualCard
from support.daemon import RunningDaemon
from support.load import follow

HOP_S = 0.2
FRAMES = 100
SUBSCRIBERS = (1, 500)


def late_ms(prediction):
    return (time.time() - datetime.fromisoformat(prediction["time"]).timestamp() - FRAME_S) * 1000


def measure(folder):
    arguments = ("--device", NAME, "--hop", HOP_S, "--threshold", -100)
    with VirtualCard().plug() as card, RunningDaemon(folder, *arguments, env=card.env) as daemon:
        for subscribers in SUBSCRIBERS:
            card.play(sounds.talk(FRAMES * HOP_S + 60))
            daemon.wait_for_state("listening")
            delays_ms = asyncio.run(follow(daemon.url, subscribers, FRAMES, note=late_ms))
            median_ms, high_ms = np.percentile(delays_ms, [50, 99])
            yield Row(
                f"Last sample to {subscribers} subscriber{'s' if subscribers > 1 else ''}, 99th percentile",
                f"{high_ms:.0f} ms",
                f"median: {median_ms:.0f} ms",
            )
