"""Fits the position stage's two perceptrons in simulated rooms, and writes them as a Python module.

Both are fitted to one aim: that the true lag of each pair of microphones is the likeliest. They are small and
the steps between them are linear, so the gradients are written out here and numpy is all that is needed.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from ssde_live.training.position import scenes
from ssde_live.training.position.rooms import OwnRoom, living_space, round_the_room
from ssde_live.training.simulation.directivity import LOUDSPEAKER, read_mouth
from ssde_live.training.simulation.responses import Doubles

from ssde_live.core.frames.frame import RATE_HZ, Floats
from ssde_live.core.position import correlation, onsets
from ssde_live.core.position.correlation import BLOCK_S, BLOCKS, SAMPLE_M
from ssde_live.core.position.perceptron import Perceptron

_FIRST, _SECOND = np.triu_indices(4, 1)
_SCENE_S = 3
_FFT_SIZE = 16_384
_SHARPNESS = 1.2  # of the softmax over a standardised correlation, which stands in for the second perceptron


@dataclass(frozen=True)
class _Scene:
    frames: NDArray[np.float16]
    """Second x microphone x sample."""
    differences_m: Doubles
    """The true path differences: edge of a block x pair."""
    reach: int
    is_object: bool

    @property
    def is_still(self) -> bool:
        return not np.ptp(self.differences_m, axis=0).any()


def fit_weights(data_dir: Path, output: Path, *, scene_count: int, steps: int) -> None:
    """Only the training split is read. `output` is the module to write, `core/position/weights.py`."""
    rng = np.random.default_rng(0)
    material = scenes.Material(data_dir, "train")
    found = [_scene(rng, material, data_dir, is_walking=number % 10 == 0) for number in range(scene_count)]
    still = [scene for scene in found if scene.is_still and not scene.is_object]
    onset = _random_perceptron(rng, [onsets.FEATURES, 16, 1])
    _descend(onset, lambda: _onset_gradients(rng, onset, still[rng.integers(len(still))]), steps, 0.03)
    examples = [example for scene in found for example in _lag_examples(rng, scene, onset)]
    lag = _random_perceptron(rng, [correlation.FEATURES, 16, 8, 1])
    _descend(lag, lambda: _lag_gradients(lag, *examples[rng.integers(len(examples))]), 2 * steps, 0.015)
    heading = '"""Written by `ssde-train fit-position`, from simulated rooms. Do not edit it."""\n'
    output.write_text(f'{heading}\nONSETS = """\\\n{_text(onset)}"""\n\nLAGS = """\\\n{_text(lag)}"""\n')


def _scene(rng: Generator, material: scenes.Material, data_dir: Path, *, is_walking: bool) -> _Scene:
    space = living_space(rng, 90)
    microphones_m = round_the_room(rng, space.size_m)
    directivity = read_mouth(data_dir) if rng.random() < 0.7 else LOUDSPEAKER
    room = OwnRoom(space, microphones_m, directivity, int(rng.integers(1 << 30)))
    route = scenes.standing(scenes.random_place(rng, space.size_m), rng.uniform(0, 2 * np.pi))
    if is_walking:
        route = scenes.random_walk(rng, space.size_m, _SCENE_S)
    is_object = not is_walking and rng.random() < 0.2
    if not is_object:
        heard = scenes.along_route(material.dry(rng, _SCENE_S), room, route)
    else:
        dry = material.dry(rng, _SCENE_S, "events") if rng.random() < 0.5 else scenes.claps(rng, _SCENE_S)
        heard = scenes.from_an_object(rng, scenes.along_route(dry, room, route))
    recorded = material.record(rng, heard, rng.uniform(0, 30))
    frames = recorded[:, scenes.LEAD_S * RATE_HZ :].reshape(4, _SCENE_S, RATE_HZ).swapaxes(0, 1)
    places_m = np.array([route.place_m(edge * BLOCK_S) for edge in range(_SCENE_S * BLOCKS + 1)])
    paths_m = np.linalg.norm(places_m[:, None] - microphones_m, axis=2)
    longest_m = np.linalg.norm(microphones_m[_FIRST] - microphones_m[_SECOND], axis=1).max()
    differences_m = paths_m[:, _FIRST] - paths_m[:, _SECOND]
    return _Scene(
        (30 * frames).astype(np.float16), differences_m, correlation.lag_reach(longest_m), is_object
    )


def _onset_gradients(rng: Generator, perceptron: Perceptron, scene: _Scene) -> list[Floats]:
    spectrogram = onsets.Spectrogram(scene.frames[rng.integers(_SCENE_S)].astype(np.float32))
    weights = spectrogram.weights(perceptron(spectrogram.features))
    spectra = np.fft.rfft(spectrogram.waveforms(weights), _FFT_SIZE, norm="ortho")
    lags = np.arange(-scene.reach, scene.reach)
    correlations = np.fft.irfft(spectra[_FIRST] * spectra[_SECOND].conj(), norm="ortho")[:, lags]
    sizes = np.sqrt(np.mean(correlations**2, axis=1, keepdims=True)) + 1e-15
    scores = correlations / sizes
    by_score = _softmax_gradient(
        _SHARPNESS * scores, abs(lags - scene.differences_m[0, :, None] / SAMPLE_M) <= 1
    )

    by_lag = np.zeros((len(scores), _FFT_SIZE), np.float32)
    by_lag[:, lags] = (by_score - scores * np.mean(by_score * scores, axis=1, keepdims=True)) / sizes
    by_spectrum = np.zeros_like(spectra)
    for by_pair, first, second in zip(np.fft.rfft(by_lag, norm="ortho"), _FIRST, _SECOND, strict=True):
        by_spectrum[first] += by_pair * spectra[second]
        by_spectrum[second] += by_pair.conj() * spectra[first]
    by_cell = onsets.stft(np.fft.irfft(by_spectrum, norm="ortho")[:, :RATE_HZ].astype(np.float32))
    by_logit = (by_cell * spectrogram.spectra.conj()).real / spectrogram.magnitudes * weights * (1 - weights)
    by_band = by_logit @ onsets.TO_BINS.T
    return _backpropagate(perceptron, spectrogram.features, by_band)


def _lag_examples(
    rng: Generator, scene: _Scene, onset: Perceptron
) -> list[tuple[NDArray[np.float16], NDArray[np.bool_]]]:
    """Features and true lag bins. Walkers are costly to simulate, so each of their frames is used."""
    examples = []
    total = np.zeros((len(_FIRST), 2 * scene.reach), np.float32)
    chosen = rng.integers(_SCENE_S)
    for number, frame in enumerate(scene.frames[: chosen + 1] if scene.is_still else scene.frames):
        samples = frame.astype(np.float32)
        waveforms = onsets.onsets(samples, onset)
        blocks = correlation.correlate(waveforms, scene.reach)
        total = total * scene.is_still + blocks.sum(axis=0)
        if number == chosen or not scene.is_still:
            edges_m = scene.differences_m[number * BLOCKS :][: BLOCKS + 1]
            spans = [*pairwise(edges_m), (edges_m.min(axis=0), edges_m.max(axis=0))]
            low = correlation.lag_bins(np.min(spans, axis=1) - SAMPLE_M, scene.reach)[..., None]
            high = correlation.lag_bins(np.max(spans, axis=1) + SAMPLE_M, scene.reach)[..., None]
            features = correlation.lag_features(blocks, total, waveforms, samples).astype(np.float16)
            examples.append((features, (low <= np.arange(scene.reach)) & (np.arange(scene.reach) <= high)))
    return examples


def _lag_gradients(
    perceptron: Perceptron, stored: NDArray[np.float16], truth: NDArray[np.bool_]
) -> list[Floats]:
    features = stored.astype(np.float32)
    by_logit = _softmax_gradient(perceptron(features), truth)
    by_logit[BLOCKS] *= 2  # the sum is one row against the blocks' four
    return _backpropagate(perceptron, features, by_logit)


def _softmax_gradient(logits: Floats, truth: NDArray[np.bool_]) -> Floats:
    """Of minus the logarithm of the share that falls on the true lags."""
    every = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -30))
    true = every * truth
    gradient: Floats = every / every.sum(axis=-1, keepdims=True) - true / true.sum(axis=-1, keepdims=True)
    return gradient


def _backpropagate(perceptron: Perceptron, features: Floats, by_output: Floats) -> list[Floats]:
    inputs = perceptron.activations(features.reshape(len(features), -1))
    by_sum = by_output.reshape(1, -1)
    gradients = [by_sum @ inputs[-1].T]
    for layer, (earlier, later) in zip(perceptron.layers[:0:-1], list(pairwise(inputs))[::-1], strict=True):
        by_sum = np.dot(layer.T, by_sum) * (later > 0)
        gradients.insert(0, by_sum @ earlier.T)
    return gradients


def _descend(perceptron: Perceptron, gradients: Callable[[], list[Floats]], steps: int, rate: float) -> None:
    """Adam on batches of four, with a rate that falls to nothing over the second half."""
    means = [np.zeros_like(layer) for layer in perceptron.layers]
    squares = [np.zeros_like(layer) for layer in perceptron.layers]
    for step in range(1, steps + 1):
        batch = zip(*(gradients() for _ in range(4)), strict=True)
        for layer, mean, square, parts in zip(perceptron.layers, means, squares, batch, strict=True):
            gradient = np.sum(parts, axis=0)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= rate * min(1, 2 - 2 * step / steps) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)


def _random_perceptron(rng: Generator, widths: list[int]) -> Perceptron:
    return Perceptron([rng.normal(0, 0.25, (out, into)).astype(np.float32) for into, out in pairwise(widths)])


def _text(perceptron: Perceptron) -> str:
    layers = (
        "; ".join(" ".join(f"{value:.3f}" for value in row) for row in each) for each in perceptron.layers
    )
    return "\n\n".join(textwrap.fill(layer, 106, break_on_hyphens=False) for layer in layers) + "\n"
