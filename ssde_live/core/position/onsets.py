"""Keeps the part of a sound that came straight from its source, which is mostly its onsets.

Every cell of the spectrogram loses its level, as in the phase transform (PHAT), and gets a learned weight for
how far its phase can be trusted. The weighted cells become a waveform again, so that the windows can be much
shorter than the delay between two microphones.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ssde_live.core.frames.frame import FRAME_S, RATE_HZ, Floats
from ssde_live.core.position.perceptron import Perceptron

Spectra = NDArray[np.complex64]

FEATURES = 14
ATTACK_STEP = 8  # samples

_HOP = 128  # windows of 16 ms placed more sounds in simulation than those of 8 or 32 ms
_WINDOW = np.sin(np.pi * (np.arange(2 * _HOP) + 0.5) / (2 * _HOP)).astype(np.float32)
_STEPS = round(FRAME_S * RATE_HZ) // _HOP - 1
_BAND_EDGES = np.array(
    [2, 5, 8, 12, 16, 20, 24, 29, 34, 40, 47, 55, 64, 75, 88, 102, 118]
)  # 125 Hz to 7.4 kHz
_BANDS = len(_BAND_EDGES) - 1
_NOISE_STEPS = 6  # the quietest 48 ms of a band is taken for its noise
# Within a band, a bin counts for more if it is loud and was not a moment ago.
_EARLIER_LEVEL = -0.7
_ATTACK_STEPS = 16  # 8 ms: what a step is compared with
_ORDINARY_RISE = 1.5


def _means(weights: NDArray[np.float64]) -> Floats:
    means: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return means


def _mean_of_past(time_constant_s: float) -> Floats:
    back = np.arange(_STEPS)[:, None] - np.arange(_STEPS)
    # Cut off, since the far tail would be denormal numbers, which are slow.
    ages = back * _HOP / RATE_HZ / time_constant_s
    weights = np.where((back > 0) & (ages < 10), np.exp(-abs(ages)), 0)
    weights[0, 0] = 1
    return _means(weights)


_RECENT, _LONGER = _mean_of_past(0.03), _mean_of_past(0.15)
_BIN_BANDS = np.searchsorted(_BAND_EDGES, np.arange(_HOP + 1), "right") - 1
TO_BINS = np.equal(np.arange(_BANDS)[:, None], _BIN_BANDS).astype(np.float32)
"""Band x bin."""
_TO_BANDS = _means(TO_BINS.astype(float)).T.copy()
_IN_A_BAND = TO_BINS.sum(axis=0)
_NEIGHBOURS = _means(np.maximum(2 - abs(np.arange(_BANDS)[:, None] - np.arange(_BANDS)), 0)).T.copy()
_ALL_BANDS = np.full((_BANDS, _BANDS), 1 / _BANDS, np.float32)
_NOISE_SPANS = _means(1.0 * (np.arange(_STEPS) // _NOISE_STEPS == np.arange(_STEPS // _NOISE_STEPS)[:, None]))
_HEIGHT = np.linspace(0, 1, _BANDS, dtype=np.float32)
_BAND_FEATURES = np.stack([2 * _HEIGHT - 1, np.exp(-10 * _HEIGHT), np.ones_like(_HEIGHT)])[:, None, None]


def stft(samples: Floats) -> Spectra:
    """Input x step x bin, from input x sample."""
    windows = sliding_window_view(samples, 2 * _HOP, axis=1)[:, ::_HOP] * _WINDOW
    # With the default norm, numpy works in double precision and takes 8 times as long.
    return np.fft.rfft(windows, norm="ortho").astype(np.complex64, copy=False)


def inverse_stft(spectra: Spectra) -> Floats:
    windows = np.fft.irfft(spectra, norm="ortho")
    windows *= _WINDOW
    samples = np.empty((len(spectra), _STEPS + 1, _HOP), np.float32)
    samples[:, 0], samples[:, -1] = windows[:, 0, :_HOP], windows[:, -1, _HOP:]
    np.add(windows[:, 1:, :_HOP], windows[:, :-1, _HOP:], out=samples[:, 1:-1])
    return samples.reshape(len(spectra), -1)


class Spectrogram:
    """One frame of every input. No feature depends on an input's gain."""

    def __init__(self, samples: Floats) -> None:
        self.spectra = stft(samples)
        self.magnitudes = np.abs(self.spectra)
        self.magnitudes += 1e-9
        self._power = np.square(self.magnitudes) @ _TO_BANDS
        # Digital silence has no noise, so the noise is never taken to be more than 60 dB under the sound.
        spans = _NOISE_SPANS @ self._power
        self.features = _band_features(self._power / (spans.min(axis=1) + 1e-6 * spans.max(axis=1))[:, None])

    def weights(self, band_logits: Floats) -> Floats:
        """From 0 to 1 for each cell, given the perceptron's answer to `features`."""
        band_levels = _contrast(np.log(np.sqrt(self._power)))
        odds: Floats = np.add(2 - band_logits, band_levels).clip(-40, 40) @ TO_BINS
        odds -= _contrast(np.log(self.magnitudes))
        np.exp(odds, out=odds)
        odds += 1
        np.divide(_IN_A_BAND, odds, out=odds)
        return odds

    def waveforms(self, weights: Floats) -> Floats:
        return inverse_stft(self.spectra * (weights / self.magnitudes))


def onsets(samples: Floats, perceptron: Perceptron) -> Floats:
    """Input x sample, in and out."""
    spectrogram = Spectrogram(samples)
    return spectrogram.waveforms(spectrogram.weights(perceptron(spectrogram.features)))


def attacks(samples: Floats) -> Floats:
    """Input x step of `ATTACK_STEP` samples: how suddenly the treble rises over that of the last 8 ms.

    A clap or a knock sends a different waveform each way, so its phases agree poorly. Its start is the same.
    """
    slopes = np.zeros_like(samples)
    np.subtract(samples[:, 1:], samples[:, :-1], out=slopes[:, 1:])
    power = np.square(slopes, out=slopes).reshape(len(samples), -1, ATTACK_STEP) @ np.ones(
        ATTACK_STEP, np.float32
    )
    before = power
    for steps in 1, 2, 4, 8:  # a running sum over `_ATTACK_STEPS`, by doubling
        before = before[:, steps:] + before[:, :-steps]
    before += 1e-5 * power.sum(axis=1, keepdims=True) + 1e-20
    rises: Floats = np.zeros_like(power)
    now = power[:, _ATTACK_STEPS:-1] + power[:, _ATTACK_STEPS + 1 :]
    rises[:, _ATTACK_STEPS:-1] = now * (_ATTACK_STEPS / 2) / before[:, :-2]
    np.log(rises + _ORDINARY_RISE, out=rises)
    rises *= rises * rises
    rises -= rises.mean(axis=1, keepdims=True)
    return rises


def _band_features(power: Floats) -> Floats:
    """Feature x input x step x band: the level over the noise, and how it stands out in time and pitch."""
    features = np.empty((FEATURES, *power.shape), np.float32)
    features[0] = level = _level(power)
    broad = level @ _NEIGHBOURS
    contrasts = (
        (level, _delayed(level, 1)),
        (level, _delayed(level, -1)),
        (level, broad),
        (broad, _delayed(broad, 1)),
        (broad, _delayed(broad, 2)),
        (broad, _delayed(broad, -1)),
        (level, _level(_RECENT @ power)),
        (level, _level(_LONGER @ power)),
        (level, level.max(axis=1, keepdims=True)),
        (level, level @ _ALL_BANDS),
    )
    for feature, (one, other) in zip(features[1:], contrasts, strict=False):
        np.subtract(one, other, out=feature)
    features[-len(_BAND_FEATURES) :] = _BAND_FEATURES
    return features


def _contrast(levels: Floats) -> Floats:
    """In place: each step's level against the one before."""
    levels[:, 1:] += _EARLIER_LEVEL * levels[:, :-1]
    levels[:, 0] *= 1 + _EARLIER_LEVEL
    return levels


def _level(power: Floats) -> Floats:
    level: Floats = np.log(power + 0.5) / 2
    return level


def _delayed(values: Floats, steps: int) -> Floats:
    return values.take(np.arange(_STEPS) - steps, axis=1, mode="clip")
