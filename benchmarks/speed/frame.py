"""CPU for one frame, samples to message. The two pipelines take turns, so a busy machine slows both alike."""

import statistics
import time

from ssde_live.core.pipeline import Pipeline
from ssde_live.models import DEMO_CLIP

from benchmarks.speed import Row
from benchmarks.speed.plain import RATE_HZ, plain_pipeline
from benchmarks.speed.programs import plain_network
from ssde_live.core.distance.estimator import Estimator
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.messages import Prediction, encode
from ssde_live.loading import load_model
from support import sounds

ROUNDS = 15


def our_pipeline():
    """With the gate held open, so that every frame pays for the model."""
    model = load_model(None)
    pipeline = Pipeline(model, Estimator(model, threshold_dbfs=-100), FRAME_S)
    return lambda samples: [
        encode(Prediction.of(reading.estimate, reading.level_dbfs, 1, "clip", 1))
        for reading, _ in pipeline.push(samples, RATE_HZ)
    ]


def cpu_ms_per_frame(pipeline, frames):
    start_s = time.process_time()
    for samples in frames:
        pipeline(samples)
    return (time.process_time() - start_s) * 1000 / len(frames)


def measure(folder):
    samples = sounds.read(DEMO_CLIP)
    frames = samples[: len(samples) // RATE_HZ * RATE_HZ].reshape(-1, RATE_HZ)
    pipelines = [plain_pipeline(plain_network(folder)), our_pipeline()]
    rounds = [[cpu_ms_per_frame(pipeline, frames) for pipeline in pipelines] for _ in range(1 + ROUNDS)]
    plain_ms, our_ms = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    yield Row(
        "CPU for a frame, samples to message",
        f"{our_ms:.2f} ms: {plain_ms / our_ms:.1f}x less",
        f"plain: {plain_ms:.2f} ms",
        "5x less",
    )
