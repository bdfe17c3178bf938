"""The training loop. Each step's batch hangs on the seed and the step alone, so a run resumes exactly."""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from ssde_live.training.learning import objective
from ssde_live.training.learning.dataset import Dataset, Rows
from ssde_live.training.learning.network import Tensor
from ssde_live.training.learning.optimiser import build_optimiser
from ssde_live.training.simulation.scenes import SCENES_PER_ROOM

from ssde_live.core.features.smear import STEPS
from ssde_live.core.frames.frame import Floats

ROOMS_PER_STEP = 32

_TOWERS = 2  # parts of a batch, side by side: one operation is too small to share between cores
_COPIED_SCENES_PER_TOWER = 3
_PEAK_RATE = 3.5e-3
_MOST_SHIFT_STEPS = 2
_STEPS_PER_CHECKPOINT = 1000
_PREDICTION_BATCH = 256


def fit(
    network: keras.Model,
    train: Dataset,
    copies: Dataset,
    validation: Dataset,
    checkpoints: Path,
    *,
    steps: int,
    seed: int,
    report: Callable[[int, dict[str, float] | None], None],
) -> None:
    """`report` gets each finished step's number and, at checkpoints, the validation errors."""
    optimiser = build_optimiser(steps, _PEAK_RATE)
    optimiser.build(network.trainable_variables)
    state = tf.train.Checkpoint(variables=[v.value for v in [*network.variables, *optimiser.variables]])
    manager = tf.train.CheckpointManager(state, str(checkpoints), max_to_keep=2)
    state.restore(manager.latest_checkpoint)

    def gradients(planes: Tensor, cepstra: Tensor, targets: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            outputs = network([tf.cast(planes, "float32"), tf.cast(cepstra, "float32")], training=True)
            scenes, copied = tf.split(outputs, [ROOMS_PER_STEP // _TOWERS * SCENES_PER_ROOM, -1])
            loss = objective.loss(targets[: len(scenes)], scenes) + objective.unsteadiness(copied)
        return tape.gradient(loss, network.trainable_variables)

    def take_step(batches: list[tuple[Tensor, ...]]) -> None:
        by_variable = zip(*(gradients(*batch) for batch in batches), strict=True)
        optimiser.apply([tf.add_n(parts) / _TOWERS for parts in by_variable], network.trainable_variables)

    compiled_step = tf.function(take_step)
    for step in range(int(optimiser.iterations.numpy()) + 1, steps + 1):
        rng = np.random.default_rng([seed, step])
        compiled_step([_batch(rng, train, copies) for _ in range(_TOWERS)])
        if step % _STEPS_PER_CHECKPOINT and step < steps:
            report(step, None)
        else:
            manager.save()
            report(step, _mean_misses(network, validation))


def _batch(rng: np.random.Generator, train: Dataset, copies: Dataset) -> tuple[Tensor, ...]:
    rows = np.concatenate(
        [train.sample(rng, ROOMS_PER_STEP // _TOWERS), copies.sample(rng, _COPIED_SCENES_PER_TOWER)]
    )
    # A small shift changes how the strided convolutions meet a scene, so it is new to them.
    shifted = np.arange(STEPS) + rng.integers(-_MOST_SHIFT_STEPS, _MOST_SHIFT_STEPS)
    return rows["planes"].take(shifted, axis=1, mode="clip"), rows["cepstra"], rows["targets"]


def predict(network: keras.Model, rows: Rows) -> Floats:
    batches = np.split(rows, range(_PREDICTION_BATCH, len(rows), _PREDICTION_BATCH))
    return np.concatenate([network(list(inputs(batch).values())) for batch in batches])


def inputs(rows: Rows) -> dict[str, Floats]:
    return {name: rows[name].astype(np.float32) for name in rows.dtype.names or () if name != "targets"}


def _mean_misses(network: keras.Model, dataset: Dataset) -> dict[str, float]:
    rows = dataset.rows(np.arange(len(dataset)))
    misses = objective.misses(rows["targets"], predict(network, rows))
    return {name: float(np.abs(miss).mean()) for name, (miss, _) in misses.items()}
