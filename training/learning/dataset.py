"""Scenes as features and targets on disk, in shards of float16 that are each made once."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.simulation.responses import DECAY_PROFILE_SIZE, Doubles, decay_profile
from ssde_live.training.simulation.scenes import Hearings, Scene, SceneMixer

from ssde_live.core.distance.processing import CAUSES
from ssde_live.core.features import smear

Part = Literal["validation", "train"]

_ROOMS_PER_SHARD = 1000
_FOCUS_OCTAVES = [2, 4, 5]  # 500 Hz, 2 kHz and 4 kHz, between which a mouth's pattern changes most
FACING_BELS = 0.3  # in the last teaching column: above it, the source faces the microphone
TEACHING_SIZE = 1 + DECAY_PROFILE_SIZE + len(_FOCUS_OCTAVES)
ROW = np.dtype(
    [
        ("planes", np.float16, smear.PLANES_SHAPE),
        ("cepstra", np.float16, smear.CEPSTRA_SHAPE),
        ("log_m", np.float32),
        # Log RT60, the decay profile, and the source's directivity factor towards the microphone in bels.
        ("teaching", np.float32, TEACHING_SIZE),
        ("causes", np.float32, len(CAUSES)),
        ("is_twin_processed", np.float32),
    ]
)
Rows = NDArray[np.void]


class Dataset:
    """Rooms, each with the scenes of its two hearings, read from disk as they are needed."""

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
    sizes = [min(_ROOMS_PER_SHARD, rooms - first) for first in range(0, rooms, _ROOMS_PER_SHARD)]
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
    mixer = _mixer(data_dir, part)
    mixer.renew_backgrounds(rng, rooms)
    extract = feature_settings("smear-1").extractor()

    def rows(hearings: Hearings) -> Rows:
        return np.array(
            [
                (
                    *extract(scene.samples),
                    np.log(scene.response.distance_m),
                    teaching,
                    [cause in scene.causes for cause in CAUSES],
                    hearings.is_processed,
                )
                for scene, teaching in zip(
                    hearings.first + hearings.second, [*map(_teaching, hearings.first)] * 2, strict=True
                )
            ],
            ROW,
        )

    partial = path.with_suffix(".partial.npy")
    np.save(partial, np.stack([rows(mixer.room(rng)) for _ in range(rooms)]))
    partial.replace(path)


def _teaching(scene: Scene) -> Doubles:
    pattern, response = scene.source.directivity, scene.response
    focus = 2 * np.log10(pattern.gains(np.cos([scene.source.turn_rad]))[0]) + pattern.index_db / 10
    return np.concatenate([np.log([response.rt60_s]), decay_profile(response.samples), focus[_FOCUS_OCTAVES]])
