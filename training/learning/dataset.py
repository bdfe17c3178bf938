"""Scenes as features and targets on disk, in shards of float16 that are each made once."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.simulation.responses import DECAY_PROFILE_SIZE, decay_profile
from ssde_live.training.simulation.scenes import Scene, SceneMixer

from ssde_live.core.features import smear

Part = Literal["validation", "train", "copies"]
"""A group is the scenes of one room or, in `copies`, one training scene in several file formats."""

_ROOMS_PER_SHARD = {"validation": 2000, "train": 2000, "copies": 250}
# Targets: log distance, log RT60, then the decay profile.
ROW = np.dtype(
    [
        ("planes", np.float16, smear.PLANES_SHAPE),
        ("cepstra", np.float16, smear.CEPSTRA_SHAPE),
        ("targets", np.float32, 2 + DECAY_PROFILE_SIZE),
    ]
)
Rows = NDArray[np.void]


class Dataset:
    """Groups of scenes, read from disk as they are needed."""

    def __init__(self, shards: list[Path]) -> None:
        arrays = [np.load(shard, mmap_mode="r") for shard in shards]
        self._groups = [(array, number) for array in arrays for number in range(len(array))]

    def __len__(self) -> int:
        return len(self._groups)

    def rows(self, groups: NDArray[np.int64]) -> Rows:
        """The scenes of those groups, group after group."""
        return np.concatenate([array[number] for array, number in (self._groups[index] for index in groups)])

    def sample(self, rng: Generator, groups: int) -> Rows:
        return self.rows(rng.integers(len(self), size=groups))


def build_dataset(
    data_dir: Path, part: Part, folder: Path, *, rooms: int, seed: int, advance: Callable[[int], None]
) -> Dataset:
    """Makes the shards that `folder` lacks, on every core. `advance` is told of each batch of rooms."""
    folder.mkdir(parents=True, exist_ok=True)
    most = _ROOMS_PER_SHARD[part]
    sizes = [min(most, rooms - first) for first in range(0, rooms, most)]
    shards = [folder / f"{part}-seed{seed}-{number:03}-{size}.npy" for number, size in enumerate(sizes)]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = [
            None if shard.exists() else pool.submit(_write_shard, data_dir, part, shard, size, [seed, number])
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


def _write_shard(data_dir: Path, part: Part, path: Path, rooms: int, seed: list[int]) -> None:
    rng = np.random.default_rng([*seed, get_args(Part).index(part)])
    mixer = _mixer(data_dir, "validation" if part == "validation" else "train")
    mixer.renew_backgrounds(rng, rooms)
    extract = feature_settings("smear-1").extractor()

    def row(scene: Scene) -> tuple[ArrayLike, ...]:
        response = scene.response
        targets = [np.log([response.distance_m, response.rt60_s]), decay_profile(response.samples)]
        return (*extract(scene.samples), np.concatenate(targets))

    groups = (
        group
        for _ in range(rooms)
        for group in (mixer.copies(rng) if part == "copies" else [mixer.room(rng)])
    )
    partial = path.with_suffix(".partial.npy")
    np.save(partial, np.stack([np.array([row(scene) for scene in group], ROW) for group in groups]))
    partial.replace(path)
