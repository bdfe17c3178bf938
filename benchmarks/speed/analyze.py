"""`analyze` on short and long recordings, and on many at once."""

import os
import re
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import soxr

from benchmarks.speed import Row
from benchmarks.speed.programs import cost_of
from ssde_live.sources.files import AudioFile
from support import sounds

RATE_HZ = 48_000
PIECE_S = 10
LAYOUTS = {"mono": (1,), "4 channels": (1, 2, 3, 4)}
_ARGUMENTS = ("analyze", "--json", "--threshold", -100)  # every frame pays for the model
_AU_HEADER = struct.Struct("<4s5I")  # magic, offset, length, encoding, rate, channels
_AU_UNKNOWN_LENGTH, _AU_16_BITS = 0xFFFFFFFF, 3


def write_talk(file, seconds, channels):
    """As 16-bit AU, which unlike WAV may be longer than 4 GB."""
    talk = soxr.resample(sounds.talk(PIECE_S), sounds.RATE_HZ, RATE_HZ)
    piece = (np.repeat(talk, len(channels)) * 2**15).astype("<i2").tobytes()
    file.write(
        _AU_HEADER.pack(b"dns.", _AU_HEADER.size, _AU_UNKNOWN_LENGTH, _AU_16_BITS, RATE_HZ, len(channels))
    )
    for _ in range(seconds // PIECE_S):
        file.write(piece)
    file.flush()


def talk_file(folder, seconds, channels):
    with (path := folder / "talk.au").open("wb") as file:
        write_talk(file, seconds, channels)
    return path


def decoding_ms_per_frame(folder, channels, seconds=120):
    with AudioFile(talk_file(folder, seconds, channels), channels) as file:
        start_s = time.process_time()
        frames = sum(block.size for block in file.blocks()) / RATE_HZ
        return (time.process_time() - start_s) * 1000 / frames


def streamed(seconds, channels):
    """The cost and the peak memory in MB. The audio comes through a pipe, so it needs no disk."""
    peaks_mb = []

    def feed(process):
        write_talk(process.stdin, seconds, channels)
        status = Path(f"/proc/{process.pid}/status").read_text()
        peaks_mb.append(int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 / 1e6)

    listed = ",".join(map(str, channels))
    cost = cost_of(
        *_ARGUMENTS, "--channels", listed, "/dev/stdin", meanwhile=feed, stdin=subprocess.PIPE, pipesize=2**20
    )
    return cost, peaks_mb[0]


def long_rows(folder, hours):
    for layout, channels in LAYOUTS.items():
        streamed(PIECE_S, channels)  # fills the caches
        (short, _), (_, minute_mb), (long, long_mb) = (
            streamed(seconds, channels) for seconds in (PIECE_S, 60, hours * 3600)
        )
        decoding_ms = decoding_ms_per_frame(folder, channels)
        frame_ms = (long.cpu_s - short.cpu_s) * 1000 / ((hours * 3600 - PIECE_S) * len(channels))
        yield Row(
            f"`analyze`, {hours} h, {layout}",
            f"{long.wall_s:.1f} s; {frame_ms:.2f} ms of CPU a frame; {long_mb:.0f} MB",
            f"10 s: {short.wall_s:.2f} s; decoding: {decoding_ms:.2f} ms a frame; 1 min: {minute_mb:.0f} MB",
            "a frame's CPU plus decoding; flat memory",
        )


def measure(folder):
    yield from long_rows(folder, hours=1)
    cores = os.sched_getaffinity(0)
    paths = [talk_file(folder, 300, (1,))] * 8 * len(cores)
    on_all = cost_of(*_ARGUMENTS, *paths)
    on_one = cost_of(*_ARGUMENTS, *paths, preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]))
    yield Row(
        f"`analyze`, {len(paths)} files of 5 min",
        f"{on_all.wall_s:.1f} s on {len(cores)} cores: {on_one.wall_s / on_all.wall_s:.1f}x faster",
        f"one core: {on_one.wall_s:.1f} s",
        "all cores",
    )
