"""Fits a recipe's network to labelled frames, and shapes its output for the daemon."""

import math
from collections.abc import Callable
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from scipy.optimize import minimize
from scipy.special import log_softmax
from ssde_live.training.learning.dataset import Rows
from ssde_live.training.learning.fitting import inputs, predict
from ssde_live.training.learning.network import Tensor
from ssde_live.training.own.recipes import Recipe

from ssde_live.core.frames.frame import Floats

_LEAST_STEPS_PER_EPOCH = 10
_LEAST_SPREAD = 0.08  # in log metres: nobody stands exactly on the mark


class Score(NamedTuple):
    loss: float
    accuracy: float


class Classifier:
    def __init__(self, recipe: Recipe, labels_m: list[float], seed: int) -> None:
        keras.utils.set_random_seed(seed)
        self.labels_m = np.array(sorted(labels_m))
        self.network = recipe.network(len(labels_m))
        self._trust = np.ones(self.network.output.shape[1], np.float32)
        self._recipe = recipe
        self._rng = np.random.default_rng(seed)

    def fit(self, rows: Rows, epochs: int, after_epoch: Callable[[], object] = lambda: None) -> None:
        """Every label is drawn equally often, so that a long take does not become the default answer."""
        recipe, network = self._recipe, self.network
        steps = max(math.ceil(len(rows) / recipe.batch), _LEAST_STEPS_PER_EPOCH)
        optimiser = recipe.optimiser(steps * epochs)
        optimiser.build(network.trainable_variables)
        surprise = keras.losses.CategoricalCrossentropy(
            from_logits=True, label_smoothing=recipe.label_smoothing
        )

        def take_step(features: list[Tensor], classes: Tensor) -> None:
            with tf.GradientTape() as tape:
                logits = network(features, training=True)
                truth = ops.broadcast_to(ops.one_hot(classes, len(self.labels_m))[:, None], logits.shape)
                loss = surprise(truth, logits) + sum(network.losses)
            optimiser.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)

        compiled_step = tf.function(take_step)
        classes = self.classes(rows)
        chances = 1 / np.bincount(classes)[classes]
        for _ in range(epochs):
            for batch in self._rng.choice(len(rows), (steps, recipe.batch), p=chances / chances.sum()):
                compiled_step(list(inputs(network, rows[batch]).values()), classes[batch])
            after_epoch()

    def classes(self, rows: Rows) -> np.ndarray:
        return np.searchsorted(self.labels_m, rows["distance_m"])

    def predict_m(self, rows: Rows) -> Floats:
        predicted_m: Floats = self.labels_m[(self._trust @ predict(self.network, rows)).argmax(axis=1)]
        return predicted_m

    def score(self, rows: Rows) -> Score:
        logits, classes = self._trust @ predict(self.network, rows), self.classes(rows)
        return Score(_loss(logits, classes), float(np.mean(logits.argmax(axis=1) == classes)))

    def weigh_experts(self, held_out: Rows) -> None:
        """Trusts each as far as new takes bear it out, which also makes the probabilities hold."""
        logits, classes = predict(self.network, held_out).astype(float), self.classes(held_out)
        bounds = [(0.01, 1.5)] * len(self._trust)
        best = minimize(lambda trust: _loss(trust @ logits, classes), np.ones(len(bounds)), bounds=bounds)
        self._trust = best.x.astype(np.float32)

    def observation(self, novelty: Tensor) -> dict[str, Tensor]:
        """The fields of `Observation`. The room is already in the weights, so its term is nil."""
        probabilities = ops.softmax(ops.sum(self.network.output * self._trust[:, None], axis=1))
        log_m = np.log(self.labels_m).astype(np.float32)
        mean = ops.sum(probabilities * log_m, axis=1, keepdims=True)
        variance = ops.sum(probabilities * ops.square(mean - log_m), axis=1, keepdims=True)
        nil = mean * 0
        return {
            "frame_term": mean,
            "room_term": nil,
            "frame_spread": ops.sqrt(variance + _LEAST_SPREAD**2),
            "room_spread": nil + 0.01,
            "bias_spread": nil,
            "log_rt60": nil,
            "novelty": novelty,
            "probabilities": probabilities,
        }


def _loss(logits: Floats, classes: np.ndarray) -> float:
    return float(-log_softmax(logits, axis=1)[np.arange(len(classes)), classes].mean())
