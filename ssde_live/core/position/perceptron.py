"""A multilayer perceptron small enough to run in numpy and to keep its weights in the source."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ssde_live.core.frames.frame import Floats


class Perceptron:
    """Rectified layers and one linear output. A feature that is always 1 stands in for the biases."""

    def __init__(self, layers: Sequence[Floats]) -> None:
        self.layers = list(layers)
        """Each is outputs x inputs."""

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Layers are parted by a blank line, and a layer's rows by semicolons."""
        return cls(
            [np.array([row.split() for row in layer.split(";")], np.float32) for layer in text.split("\n\n")]
        )

    def activations(self, features: Floats) -> list[Floats]:
        """What goes into each layer, given features x examples."""
        found = [features]
        for layer in self.layers[:-1]:
            summed = layer @ found[-1]
            # A row of zeros is several times quicker than the number 0.
            found.append(np.maximum(summed, np.zeros(summed.shape[1], np.float32), out=summed))
        return found

    def __call__(self, features: Floats) -> Floats:
        """Takes features along the first axis, and gives one value for each place along the others."""
        hidden = self.activations(features.reshape(len(features), -1))[-1]
        values: Floats = (self.layers[-1][0] @ hidden).reshape(features.shape[1:])
        return values
