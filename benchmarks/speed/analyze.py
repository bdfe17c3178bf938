"""An hour through `analyze --events` and through the library, and many recordings at once."""

import os
import sys

import numpy as np

from benchmarks.speed import Row
from benchmarks.speed.material import PIECE_S, RATE_HZ, hall_config, piece, write_mp4, write_wav
from benchmarks.speed.programs import cost_of

HOUR_S = 3600
SHORT_S = 2 * PIECE_S
ROUNDS = 2
_LIBRARY = f"""
import sys, numpy, ssde_live
samples = numpy.tile(numpy.load(sys.argv[1]), int(sys.argv[2]) // {PIECE_S})
for message in ssde_live.analyze(samples, {RATE_HZ}, config=sys.argv[3]):
    print(ssde_live.encode(message))
"""


def measure(folder):
    config = hall_config(folder)
    arguments = ("analyze", "--json", "--events", "--config", config)
    np.save(folder / "piece.npy", piece())
    files = {
        (write, seconds): write(folder / f"{seconds}.{suffix}", seconds)
        for write, suffix in ((write_wav, "wav"), (write_mp4, "mp4"))
        for seconds in (SHORT_S, HOUR_S)
    }

    def of_array(seconds):
        cost = cost_of(folder / "piece.npy", seconds, config, command=(sys.executable, "-c", _LIBRARY))
        return cost._replace(peak_mb=cost.peak_mb - seconds * RATE_HZ * 2 / 1e6)

    ways = {
        "An hour of WAV through `analyze --events`": lambda seconds: cost_of(
            *arguments, files[write_wav, seconds]
        ),
        "An hour of MP4 video, likewise": lambda seconds: cost_of(*arguments, files[write_mp4, seconds]),
        "An hour's array through the library": of_array,
    }
    shorts = [way(SHORT_S) for way in ways.values()]
    hours = list(map(min, zip(*([way(HOUR_S) for way in ways.values()] for _ in range(ROUNDS)), strict=True)))
    for what, short, hour in zip(ways, shorts, hours, strict=True):
        yield Row(
            what,
            f"{hour.wall_s:.1f} s ({hour.wall_s / hours[0].wall_s:.2f}x WAV); "
            f"{hour.cpu_s:.1f} s of CPU; {hour.peak_mb:.0f} MB",
            f"{SHORT_S} s of it: {short.wall_s:.2f} s; {short.peak_mb:.0f} MB",
        )
    for path in files.values():
        path.unlink()

    cores = os.sched_getaffinity(0)
    paths = [write_wav(folder / "talk.wav", 10 * PIECE_S)] * 8 * len(cores)
    on_all = cost_of(*arguments, *paths)
    on_one = cost_of(*arguments, *paths, preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]))
    yield Row(
        f"`analyze`, {len(paths)} files of {10 * PIECE_S // 60} min",
        f"{on_all.wall_s:.1f} s on {len(cores)} cores",
        f"one core: {on_one.wall_s:.1f} s",
    )
