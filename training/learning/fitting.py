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

from ssde_live.core.features.smear import STEPS
from ssde_live.core.frames.frame import Floats

ROOMS_PER_STEP = 16

_TOWERS = 2  # parts of a batch, side by side: one operation is too small to share between cores
_MOST_SHIFT_STEPS = 2
_STEPS_PER_CHECKPOINT = 1000
_PREDICTION_BATCH = 256
_WATCHED_ROOMS = 400  # of the validation set, at each checkpoint


def fit(
    network: keras.Model,
    train: Dataset,
    validation: Dataset,
    checkpoints: Path,
    *,
    steps: int,
    peak_rate: float,
    seed: int,
    earlier: keras.Model | None = None,
    report: Callable[[int, dict[str, float] | None], None],
) -> None:
    """`report` gets each finished step's number and, at checkpoints, the validation errors.

    `earlier` is the network that this one started as, if it is being fine-tuned.
    """
    optimiser = build_optimiser(steps, peak_rate)
    optimiser.build(network.trainable_variables)
    state = tf.train.Checkpoint(variables=[v.value for v in [*network.variables, *optimiser.variables]])
    manager = tf.train.CheckpointManager(state, str(checkpoints), max_to_keep=2)
    state.restore(manager.latest_checkpoint)

    def gradients(batch: dict[str, Tensor]) -> Tensor:
        with tf.GradientTape() as tape:
            outputs = network(
                [tf.cast(batch[name], "float32") for name in ("planes", "cepstra")], training=True
            )
            loss = objective.loss(batch, outputs)
            if earlier:
                loss += objective.drift(batch, outputs, earlier)
        return tape.gradient(loss, network.trainable_variables)

    def take_step(batches: list[dict[str, Tensor]]) -> None:
        by_variable = zip(*map(gradients, batches), strict=True)
        optimiser.apply([tf.add_n(parts) / _TOWERS for parts in by_variable], network.trainable_variables)

    compiled_step = tf.function(take_step)
    for step in range(int(optimiser.iterations.numpy()) + 1, steps + 1):
        rng = np.random.default_rng([seed, step])
        compiled_step([_batch(rng, train) for _ in range(_TOWERS)])
        if step % _STEPS_PER_CHECKPOINT and step < steps:
            report(step, None)
        else:
            manager.save()
            report(step, _mean_misses(network, validation))


def _batch(rng: np.random.Generator, train: Dataset) -> dict[str, Tensor]:
    rows = train.sample(rng, ROOMS_PER_STEP // _TOWERS)
    # A small shift changes how the strided convolutions meet a scene, so it is new to them.
    shifted = np.arange(STEPS) + rng.integers(-_MOST_SHIFT_STEPS, _MOST_SHIFT_STEPS)
    columns = {name: rows[name] for name in rows.dtype.names or ()}
    return columns | {"planes": rows["planes"].take(shifted, axis=1, mode="clip")}


def predict(network: keras.Model, rows: Rows) -> Floats:
    batches = np.split(rows, range(_PREDICTION_BATCH, len(rows), _PREDICTION_BATCH))
    return np.concatenate([network(list(inputs(network, batch).values())) for batch in batches])


def inputs(network: keras.Model, rows: Rows) -> dict[str, Floats]:
    return {tensor.name: rows[tensor.name].astype(np.float32) for tensor in network.inputs}


def _mean_misses(network: keras.Model, dataset: Dataset) -> dict[str, float]:
    rows = dataset.rows(np.arange(min(len(dataset), _WATCHED_ROOMS)))
    misses = objective.misses(rows["log_m"], predict(network, rows))
    return {name: float(np.abs(miss).mean()) for name, (miss, _) in misses.items()}
