"""CPU for one frame, samples to messages. The pipelines take turns, so a busy machine slows all alike."""

import statistics
import time

import numpy as np
import soxr
from ssde_live.models import DEMO_CLIP

import ssde_live
from benchmarks.speed import Row
from benchmarks.speed.material import hall_config
from benchmarks.speed.plain import RATE_HZ, plain_pipeline
from benchmarks.speed.programs import plain_network
from support import sounds

ROUNDS = 15
CAMERA_RATE_HZ = 16_000
WALLS_M = [(2, 0, 2), (4.5, 2, 2), (2.5, 4.8, 2), (0, 3, 2)]
TALKER_M = (1.5, 2, 1.6)


def ours(config, rate_hz=RATE_HZ):
    """With the gate held open, so that every frame pays for every stage."""
    listener = ssde_live.Listener(rate_hz, config=config, threshold_dbfs=-100)
    return lambda samples: [ssde_live.encode(message) for message in listener.push(samples)]


def four_inputs(folder, samples):
    """A config with a microphone on each wall, and the samples as they reach each."""
    places = "".join(f"inputs.{n}.position_m = {list(at_m)}\n" for n, at_m in enumerate(WALLS_M, 1))
    config = folder / "walls.toml"
    config.write_text(
        f"{hall_config(folder).read_text()}channels = [1, 2, 3, 4]\nroom_m = [4.5, 4.8, 2.7]\n{places}"
    )
    delays = np.linalg.norm(np.subtract(WALLS_M, TALKER_M), axis=1) / 343 * RATE_HZ
    return config, np.stack([np.roll(samples, round(delay)) for delay in delays], axis=1)


def cpu_ms_per_frame(pipeline, frames):
    start_s = time.process_time()
    for samples in frames:
        pipeline(samples)
    return (time.process_time() - start_s) * 1000 / len(frames)


def measure(folder):
    samples, config = sounds.read(DEMO_CLIP)[: 25 * RATE_HZ], hall_config(folder)
    walls, at_walls = four_inputs(folder, samples)
    subjects = [
        (plain_pipeline(plain_network(folder, "wide")), samples),
        (plain_pipeline(plain_network(folder, "narrow")), samples),
        (ours(config), samples),
        (ours(None), samples),
        (ours(config, CAMERA_RATE_HZ), soxr.resample(samples, RATE_HZ, CAMERA_RATE_HZ)),
        (ours(walls), at_walls),
    ]
    rounds = [
        [cpu_ms_per_frame(pipeline, np.split(audio, 25)) for pipeline, audio in subjects]
        for _ in range(1 + ROUNDS)
    ]
    wide_ms, narrow_ms, our_ms, bare_ms, camera_ms, walls_ms = map(
        statistics.median, zip(*rounds[1:], strict=True)
    )
    yield Row(
        "CPU for a frame, with its kind, a known source, zones and an alert",
        f"{our_ms:.2f} ms",
        f"plain, wide: {wide_ms:.2f} ms ({wide_ms / our_ms:.1f}x); "
        f"narrow: {narrow_ms:.2f} ms ({narrow_ms / our_ms:.1f}x)",
    )
    yield Row("The same with no config", f"{bare_ms:.2f} ms", f"plain, wide: {wide_ms / bare_ms:.1f}x")
    yield Row("The same from a 16 kHz camera", f"{camera_ms:.2f} ms")
    yield Row(
        "The same for four inputs, with positions",
        f"{walls_ms:.2f} ms",
        f"plain, wide, four times: {4 * wide_ms / walls_ms:.1f}x",
    )
