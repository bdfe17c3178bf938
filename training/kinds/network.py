"""The convolutional network that tells kinds apart, and its training loop."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from numpy.random import Generator
from ssde_live.training.kinds.dataset import Rows
from ssde_live.training.kinds.scenes import CLASSES
from ssde_live.training.learning.network import Tensor
from ssde_live.training.learning.optimiser import build_optimiser

from ssde_live.core.features.smear import BANDS, CEPSTRA_SHAPE, PLANES_SHAPE, STEPS

BATCH = 128

_PEAK_RATE = 4e-3
_LABEL_SMOOTHING = 0.05


def build_network() -> keras.Model:
    """Gives a logit for each of `CLASSES`."""
    planes = keras.Input(PLANES_SHAPE, name="planes")
    cepstra = keras.Input(CEPSTRA_SHAPE, name="cepstra")
    x = layers.Conv2D(32, (3, 2), strides=2, activation="relu")(planes)
    x = layers.Conv2D(48, (3, 3), strides=2, padding="same", activation="relu")(x)
    x += layers.Conv2D(48, (3, 3), padding="same", activation="relu")(x)
    x = layers.Dense(96, activation="relu")(layers.Reshape((x.shape[1], -1))(x))
    x += layers.Conv1D(96, 5, padding="same", activation="relu")(x)
    # A bark may fill a tenth of the frame, so the strongest step counts as well as the mean.
    pooled = [ops.mean(x, axis=1), ops.max(x, axis=1)]
    pitch = layers.Conv1D(16, 4, strides=4, activation="relu")(cepstra)
    pooled.append(layers.Dense(24, activation="relu")(layers.Flatten()(pitch)))
    summary = layers.Dropout(0.15)(layers.LayerNormalization()(layers.Concatenate()(pooled)))
    hidden = layers.Dense(128, activation="relu")(summary)
    return keras.Model([planes, cepstra], layers.Dense(len(CLASSES), name="head")(hidden))


def fit(
    network: keras.Model, shards: list[Rows], *, steps: int, seed: int, report: Callable[[int], None]
) -> None:
    """`report` gets each finished step's number."""
    optimiser = build_optimiser(steps, _PEAK_RATE)
    optimiser.build(network.trainable_variables)

    def take_step(planes: Tensor, cepstra: Tensor, classes: Tensor, masks: Tensor) -> None:
        with tf.GradientTape() as tape:
            logits = network([tf.cast(planes, "float32") * masks, tf.cast(cepstra, "float32")], training=True)
            losses = keras.losses.categorical_crossentropy(
                tf.one_hot(classes, len(CLASSES)), logits, from_logits=True, label_smoothing=_LABEL_SMOOTHING
            )
            loss = ops.mean(losses)
        optimiser.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)

    compiled_step = tf.function(take_step)
    rng = np.random.default_rng(seed)
    sizes = np.array([len(shard) for shard in shards])
    for step in range(1, steps + 1):
        shard = shards[rng.choice(len(shards), p=sizes / sizes.sum())]
        rows = shard[rng.integers(len(shard), size=BATCH)]
        compiled_step(_at_another_tempo(rng, rows["planes"]), rows["cepstra"], rows["class"], _masks(rng))
        report(step)


def _at_another_tempo(rng: Generator, planes: Tensor) -> Tensor:
    """Unlike the speed of a clip, this leaves its pitch alone."""
    from_middle = (np.arange(STEPS) - STEPS // 2) * np.exp(rng.uniform(-0.25, 0.08))
    return planes.take(
        np.rint(from_middle + STEPS // 2 + rng.uniform(-2, 2)).astype(int), axis=1, mode="clip"
    )


def _masks(rng: Generator) -> Tensor:
    """Hides a few bands and planes, as SpecAugment does, so that no clip is known by one mark."""
    middles, widths = rng.uniform(0, BANDS, (BATCH, 1)), rng.uniform(-1, 2.5, (BATCH, 1))
    bands = abs(np.arange(BANDS) - middles) > widths
    planes = rng.random((BATCH, 1, PLANES_SHAPE[-1])) > 0.06
    return (bands[..., None] & planes)[:, None].astype(np.float32)
