"""The CRNN: convolutions and a GRU over the planes, and a small branch over the cepstra."""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import keras
import numpy as np
from keras import layers, ops
from ssde_live.training.learning.dataset import TEACHING_SIZE

from ssde_live.core.distance.processing import CAUSES
from ssde_live.core.features.smear import CEPSTRA_SHAPE, PLANES_SHAPE
from ssde_live.errors import ModelError

Tensor = Any

# Columns of the output, in log metres unless named otherwise. Those after RT60 only teach.
FRAME_TERM, ROOM_TERM, LOG_FRAME_SPREAD, LOG_ROOM_SPREAD, LOG_BIAS_SPREAD, LOG_RT60 = range(6)
TEACHING = slice(LOG_RT60, LOG_RT60 + TEACHING_SIZE)
CAUSE_LOGITS = slice(TEACHING.stop, TEACHING.stop + len(CAUSES))
JOINED_LAYER, EMBEDDING_LAYER = "joined", "summary"


class _BandBias(layers.Layer):  # type: ignore[misc]
    """A ReLU with its own bias in each band, since a plane means other things in low bands than in high."""

    def build(self, shape: tuple[int, ...]) -> None:
        # Flat, so that the optimiser does not take it for a kernel.
        self.bias = self.add_weight(shape=(shape[-2] * shape[-1],), initializer="zeros")

    def call(self, x: Tensor) -> Tensor:
        return ops.relu(x + 3 * ops.reshape(self.bias, x.shape[-2:]))


def build_network() -> keras.Model:
    planes = keras.Input(PLANES_SHAPE, name="planes")
    cepstra = keras.Input(CEPSTRA_SHAPE, name="cepstra")
    joined = layers.Concatenate()([*_planes_branch(planes), _cepstra_branch(cepstra)])
    hidden = layers.Dense(160, activation="relu")(layers.LayerNormalization(name=JOINED_LAYER)(joined))
    summary = layers.Dense(96, activation="relu", name=EMBEDDING_LAYER)(hidden)
    head = layers.Dense(CAUSE_LOGITS.stop, kernel_initializer="zeros", name="head")
    return keras.Model([planes, cepstra], head(summary))


def load_weights(network: keras.Model, path: Path) -> None:
    """From the .npz file beside a built model. Output columns that the file lacks start at zero."""
    try:
        with np.load(path) as stored:
            *body, kernel, bias = stored.values()
        lacking = (0, CAUSE_LOGITS.stop - len(bias))
        network.set_weights([*body, np.pad(kernel, ((0, 0), lacking)), np.pad(bias, lacking)])
    except (ValueError, TypeError, EOFError, BadZipFile) as error:
        raise ModelError(
            f"{path} does not hold this network's weights. Give the .npz beside a built model."
        ) from error


def _planes_branch(planes: Tensor) -> list[Tensor]:
    x = _BandBias()(layers.Conv2D(32, 2, strides=(1, 2), use_bias=False)(planes))
    x = _BandBias()(layers.Conv2D(48, (3, 2), strides=2, use_bias=False)(x))
    x = layers.Conv2D(64, (3, 2), strides=2, activation="relu")(x)
    x = layers.Conv2D(64, (3, 1), padding="same", activation="relu")(x) + x
    # What a moment means depends on the voice and the noise of the whole frame.
    whole = layers.Flatten()(layers.Concatenate()([ops.mean(x, axis=1), ops.max(x, axis=1)]))
    context = layers.Dense(x.shape[2] * x.shape[3])(layers.Dense(64, activation="relu")(whole))
    x += layers.Dense(64)(ops.relu(layers.Dense(64)(x) + layers.Reshape((1, *x.shape[2:]))(context)))
    steps = layers.Dense(96, activation="relu")(layers.Reshape((x.shape[1], -1))(x))
    steps = layers.Concatenate()([steps, layers.GRU(48, return_sequences=True, unroll=True)(steps)])
    # Onsets and decays tell the most, so each unit chooses the moments that it listens to.
    attention = ops.softmax(layers.Dense(steps.shape[-1])(layers.Dense(32)(steps)), axis=1)
    return [ops.sum(steps * attention, axis=1), layers.Flatten()(ops.mean(x, axis=1))]


def _cepstra_branch(cepstra: Tensor) -> Tensor:
    x = layers.Conv1D(32, 4, strides=2, activation="relu")(cepstra)
    x = layers.Conv1D(32, 3, strides=2, activation="relu")(x)
    return layers.Dense(64, activation="relu")(layers.Flatten()(x))
