"""The two halves of `ssde-train build`, on a tiny run whose only speech is the demo clip."""

import os
import shutil
import time

import numpy as np
from ssde_live.models import DEMO_CLIP
from ssde_live.training.learning.dataset import build_dataset
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.learning.fitting import ROOMS_PER_STEP, fit
from ssde_live.training.learning.network import build_network
from ssde_live.training.simulation.scenes import SCENES_PER_ROOM, SceneMixer

from benchmarks.speed import Row

ROOMS = 50
WARM_UP_STEPS, STEPS = 5, 30


def scenes_row(data_dir):
    rng, mixer = np.random.default_rng(0), SceneMixer(data_dir, "train")
    extract = feature_settings("smear-1").extractor()
    started_s = time.process_time()
    mixer.renew_backgrounds(rng, ROOMS // 5)  # as in a shard, five rooms share each
    scenes = [scene for _ in range(ROOMS) for hearing in mixer.room(rng)[:2] for scene in hearing]
    mixed_s = time.process_time()
    for scene in scenes:
        extract(scene.samples)
    took_s = time.process_time() - started_s
    return Row(
        "Training: scenes, with features",
        f"{len(scenes) / took_s:.0f} a second on one core",
        f"mixing's part: {(mixed_s - started_s) / took_s:.0%}",
    )


def fitting_row(data_dir, folder):
    rooms = build_dataset(data_dir, "train", folder, rooms=ROOMS_PER_STEP, seed=0, advance=lambda _: None)
    clocks_s = {}

    def note(step, _):
        clocks_s[step] = np.array([time.monotonic(), time.process_time()])

    # One step more, because the last also saves and validates.
    steps = WARM_UP_STEPS + STEPS + 1
    fit(build_network(), rooms, rooms, folder, steps=steps, peak_rate=1e-3, seed=0, report=note)
    wall_s, cpu_s = clocks_s[WARM_UP_STEPS + STEPS] - clocks_s[WARM_UP_STEPS]
    samples = STEPS * ROOMS_PER_STEP * SCENES_PER_ROOM * 2  # each is heard twice
    return Row(
        "Training: samples fitted",
        f"{samples / wall_s:.0f} a second",
        f"{samples / cpu_s:.0f} a second of CPU",
    )


def measure(folder):
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")  # as the command does
    (data_dir := folder / "data").mkdir()
    for name in ("one.ogg", "two.ogg"):
        shutil.copy(DEMO_CLIP, data_dir / name)
    yield scenes_row(data_dir)
    yield fitting_row(data_dir, folder / "fitting")
