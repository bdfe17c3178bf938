"""`calibrate` on three clips of 20 s, from start to exit."""

import statistics

import numpy as np
from ssde_live.models import DEMO_CLIP

from benchmarks.speed import Row
from benchmarks.speed.programs import cost_of
from support import sounds

ROUNDS = 3


def measure(folder):
    arguments = ["calibrate", "--output", folder / "room.json"]
    # The demo's talker walks from 1 to 3 m.
    for distance_m, part in enumerate(np.array_split(sounds.read(DEMO_CLIP), 3), 1):
        path = sounds.write(folder / f"{distance_m}m.wav", np.resize(part, 20 * sounds.RATE_HZ))
        arguments += ["--clip", f"{distance_m}={path}"]
    took_s = statistics.median(cost_of(*arguments).wall_s for _ in range(ROUNDS))
    yield Row("`calibrate` on 60 s of audio", f"{took_s:.2f} s")
