"""The CRNN: convolutions and a GRU over the planes, and a small branch over the cepstra."""

from typing import Any

import keras
from keras import layers, ops
from ssde_live.training.simulation.responses import DECAY_PROFILE_SIZE

from ssde_live.estimate.features import CEPSTRA_SHAPE, PLANES_SHAPE

Tensor = Any

# Columns of the output, in log metres unless named otherwise. The decay profile follows; it only teaches.
FRAME_TERM, ROOM_TERM, LOG_FRAME_SPREAD, LOG_ROOM_SPREAD, LOG_BIAS_SPREAD, LOG_RT60 = range(6)
EMBEDDING_LAYER = "summary"


def build_network(
    planes_shape=PLANES_SHAPE, cepstra_shape=CEPSTRA_SHAPE, w=(24, 32, 48), norm=False, c=32
) -> keras.Model:
    planes = keras.Input(planes_shape, name="planes")
    cepstra = keras.Input(cepstra_shape, name="cepstra")
    joined = layers.Concatenate()([_planes_branch(planes, w), _cepstra_branch(cepstra, c)])
    joined = layers.LayerNormalization()(joined)
    hidden = layers.Dense(192, activation="relu")(joined)
    summary = layers.Dense(96, activation="relu", name=EMBEDDING_LAYER)(hidden)
    outputs = layers.Dense(LOG_RT60 + 1 + DECAY_PROFILE_SIZE, kernel_initializer="zeros", name="head")(
        summary
    )
    return keras.Model([planes, cepstra], outputs)


def _planes_branch(planes: Tensor, w) -> Tensor:
    x = layers.Conv2D(w[0], (4, 2), strides=(2, 2), activation="relu")(planes)
    x = layers.Conv2D(w[1], (3, 2), strides=(2, 2), activation="relu")(x)
    x = layers.Conv2D(w[2], (3, 1), strides=(2, 1), activation="relu")(x)
    x = layers.Conv2D(w[2], (3, 1), padding="same", activation="relu")(x) + x
    steps = layers.Dense(96, activation="relu")(layers.Reshape((x.shape[1], -1))(x))
    steps = layers.Concatenate()([steps, layers.GRU(64, return_sequences=True, unroll=True)(steps)])
    attention = ops.softmax(layers.Dense(steps.shape[-1])(steps), axis=1)
    return layers.Concatenate()([ops.sum(steps * attention, axis=1), layers.Flatten()(ops.mean(x, axis=1))])


def _cepstra_branch(cepstra: Tensor, c) -> Tensor:
    x = layers.Conv1D(c, 4, strides=2, activation="relu")(cepstra)
    x = layers.Conv1D(c, 3, strides=2, activation="relu")(x)
    return layers.Dense(96, activation="relu")(layers.Flatten()(x))
