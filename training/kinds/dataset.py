"""Scenes as features and classes on disk, in shards that are each made once."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from ssde_live.training.corpus import Split
from ssde_live.training.kinds.scenes import KindMixer
from ssde_live.training.learning.feature_settings import feature_settings

from ssde_live.core.features import smear

ROW = np.dtype(
    [
        ("planes", np.float16, smear.PLANES_SHAPE),
        ("cepstra", np.float16, smear.CEPSTRA_SHAPE),
        ("class", np.int32),
    ]
)
Rows = NDArray[np.void]

_SCENES_PER_SHARD = 80_000
_SCENES_PER_RESPONSE = 40


def mixed_shards(
    data_dir: Path,
    split: Split,
    folder: Path,
    *,
    scenes: int,
    seed: int,
    holds_out: bool,
    advance: Callable[[int], None],
) -> list[Rows]:
    """Makes the shards that `folder` lacks. `advance` is told how many scenes each has added."""
    folder.mkdir(parents=True, exist_ok=True)
    shards = []
    for number, first in enumerate(range(0, scenes, _SCENES_PER_SHARD)):
        size = min(_SCENES_PER_SHARD, scenes - first)
        path = folder / f"{split}-seed{seed}-{number:03}-{size}.npy"
        if not path.exists():
            partial = path.with_suffix(".partial.npy")
            np.save(partial, _mix(data_dir, split, np.random.default_rng([seed, number]), size, holds_out))
            partial.replace(path)
        shards.append(np.load(path, mmap_mode="r"))
        advance(size)
    return shards


def _mix(data_dir: Path, split: Split, rng: Generator, size: int, holds_out: bool) -> Rows:
    mixer = KindMixer(data_dir, split, rng, stock=size // _SCENES_PER_RESPONSE + 1, holds_out=holds_out)
    extract = feature_settings("smear-1").extractor()
    rows = np.empty(size, ROW)
    scenes = (scene for _ in range(size) for scene in mixer.scenes(rng))
    for number, (samples, class_number) in zip(range(size), scenes, strict=False):
        rows[number] = (*extract(samples), class_number)
    return rows
