"""The two ways to fit a classifier of distances: ours, and the paper's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import keras
from keras import layers, ops
from ssde_live.models import SHIPPED_WEIGHTS
from ssde_live.training.learning.network import EMBEDDING_LAYER, build_network, load_weights
from ssde_live.training.learning.optimiser import build_optimiser

from ssde_live.core.features.log_mel import IMAGE_SHAPE
from ssde_live.core.features.pattern import PATTERN_SHAPE
from ssde_live.core.features.settings import FeatureKind

# The paper gives neither filter counts nor pooling, so it has two shapes here: (filters, time x band pool).
# The narrow one pools mostly over time, since a position shows in narrow bands. The wide one is usual.
PAPER_SHAPES = {
    "paper": ((8, (8, 1)), (16, (2, 1)), (32, (2, 2))),
    "paper-wide": ((32, (2, 2)), (64, (2, 2)), (128, (2, 2))),
}


@dataclass(frozen=True)
class Recipe:
    features: FeatureKind
    network: Callable[[int], keras.Model]
    """From the number of labels, a network that gives logits: frame x expert x label."""
    optimiser: Callable[[int], keras.optimizers.Optimizer]
    """From the number of steps."""
    batch: int
    epochs: int
    label_smoothing: float


def _our_network(labels: int, *, from_shipped: bool) -> keras.Model:
    general = build_network()
    if from_shipped:
        load_weights(general, SHIPPED_WEIGHTS)
    # Two experts: reverberation holds anywhere in the room, the pattern only at spots that were recorded.
    pattern = keras.Input(PATTERN_SHAPE, name="pattern")
    cues = [general.get_layer(EMBEDDING_LAYER).output, pattern]
    experts = [
        layers.Dense(labels, kernel_initializer="zeros", name=f"head{number}")(layers.Dropout(0.2)(cue))
        for number, cue in enumerate(cues)
    ]
    return keras.Model([*general.inputs, pattern], ops.stack(experts, axis=1))


def _paper_network(name: str, labels: int) -> keras.Model:
    """The paper gives the layers and their regularisation."""
    l2 = keras.regularizers.L2(0.001)
    image = keras.Input(IMAGE_SHAPE, name="image")
    x = layers.Reshape((*IMAGE_SHAPE, 1))(layers.Rescaling(1 / 15, 2.5)(image))
    for (filters, pool), dropout in zip(PAPER_SHAPES[name], (0.25, 0.25, 0.4), strict=True):
        x = layers.Conv2D(filters, 3, padding="same", kernel_regularizer=l2)(x)
        # Pooling and LeakyReLU commute, and this order does a fraction of the work.
        x = layers.Dropout(dropout)(layers.LeakyReLU()(layers.MaxPooling2D(pool)(x)))
    x = layers.Reshape((x.shape[1], -1))(x)
    x = layers.GRU(64, return_sequences=True, unroll=True, kernel_regularizer=l2, recurrent_regularizer=l2)(x)
    x = layers.Dense(128, activation="relu", name=EMBEDDING_LAYER)(x[:, -1])
    return keras.Model([image], layers.Reshape((1, labels))(layers.Dense(labels)(layers.Dropout(0.5)(x))))


def recipe_named(name: str, *, from_shipped: bool) -> Recipe:
    """The paper's recipe always starts from scratch."""
    if name in PAPER_SHAPES:
        network = partial(_paper_network, name)
        return Recipe("log-mel-1", network, lambda _: keras.optimizers.Adam(1e-4), 128, 40, 0)
    return Recipe(
        "pattern-1",
        lambda labels: _our_network(labels, from_shipped=from_shipped),
        lambda steps: build_optimiser(steps, 1.5e-3 if from_shipped else 4e-3),
        64,
        8,
        0.02,
    )
