"""Scenes as features and targets on disk, in shards of float16 that are each made once."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from ssde_live.training.corpus import Split
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.simulation.responses import DECAY_PROFILE_SIZE, decay_profile
from ssde_live.training.simulation.scenes import SCENES_PER_ROOM, SceneMixer

from ssde_live.estimate import features

ROOMS_PER_SHARD = 2000
# Targets: log distance, log RT60, then the decay profile.
ROW = np.dtype(
    [
        ("planes", np.float16, features.PLANES_SHAPE),
        ("cepstra", np.float16, features.CEPSTRA_SHAPE),
        ("targets", np.float32, 2 + DECAY_PROFILE_SIZE),
    ]
)
Rows = NDArray[np.void]


class Dataset:
    """Room x scene rows, read from disk as they are needed."""

    def __init__(self, shards: list[Path]) -> None:
        self._shards = [np.load(shard, mmap_mode="r") for shard in shards]
        self._rooms = [(shard, room) for shard in self._shards for room in range(len(shard))]

    def __len__(self) -> int:
        return len(self._rooms)

    def rows(self, rooms: NDArray[np.int64]) -> Rows:
        """The scenes of those rooms, room after room."""
        return np.concatenate([shard[room] for shard, room in (self._rooms[index] for index in rooms)])

    def sample(self, rng: Generator, rooms: int) -> Rows:
        return self.rows(rng.integers(len(self), size=rooms))


def build_dataset(
    data_dir: Path, split: Split, folder: Path, *, rooms: int, seed: int, advance: Callable[[int], None]
) -> Dataset:
    """Makes the shards that `folder` lacks, on every core. `advance` is told of each batch of rooms."""
    folder.mkdir(parents=True, exist_ok=True)
    sizes = [min(ROOMS_PER_SHARD, rooms - first) for first in range(0, rooms, ROOMS_PER_SHARD)]
    shards = [folder / f"{split}-seed{seed}-{number:03}-{size}.npy" for number, size in enumerate(sizes)]
    # The workers fill the cores themselves; threads inside each would only fight.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = [
            None
            if shard.exists()
            else pool.submit(_write_shard, data_dir, split, shard, size, [seed, number])
            for number, (shard, size) in enumerate(zip(shards, sizes, strict=True))
        ]
        try:
            for job, size in zip(jobs, sizes, strict=True):
                if job:
                    job.result()
                advance(size)
        finally:
            pool.shutdown(cancel_futures=True)
    return Dataset(shards)


_mixer = cache(SceneMixer)


def _write_shard(data_dir: Path, split: Split, path: Path, rooms: int, seed: list[int]) -> None:
    rng = np.random.default_rng([*seed, split == "train"])
    mixer = _mixer(data_dir, split)
    mixer.renew_backgrounds(rng, rooms)
    extract = feature_settings("smear-1").extractor()
    rows = np.empty((rooms, SCENES_PER_ROOM), ROW)
    for room in rows:
        for number, scene in enumerate(mixer.room(rng)):
            response = scene.response
            targets = [np.log([response.distance_m, response.rt60_s]), decay_profile(response.samples)]
            room[number] = (*extract(scene.samples), np.concatenate(targets))
    partial = path.with_suffix(".partial.npy")
    np.save(partial, rows)
    partial.replace(path)
