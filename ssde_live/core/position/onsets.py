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

BINS_PER_BAND = 4
FEATURES = 14
ATTACK_STEP = 4

_HOP = 128  # windows of 16 ms placed more sounds in simulation than those of 8 or 32 ms
_WINDOW = np.sin(np.pi * (np.arange(2 * _HOP) + 0.5) / (2 * _HOP)).astype(np.float32)
_STEPS = round(FRAME_S * RATE_HZ) // _HOP - 1
_BANDS = 29
_BINS = slice(2, 2 + _BANDS * BINS_PER_BAND)  # 125 Hz to 7.4 kHz
_ATTACK_STEPS = 3, 32
_ORDINARY_RISE = 1.5
_NOISE_STEPS = 6  # the quietest 48 ms of a band is taken for its noise
# Within a band, a bin counts for more if it is loud and was not a moment ago. Fitted in simulation.
_OWN_LEVEL, _EARLIER_LEVEL = 1.45, -1.1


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
_TO_BANDS = _means(np.repeat(np.eye(_BANDS), BINS_PER_BAND, axis=1)).T.copy()
_TO_BINS = (_TO_BANDS.T * BINS_PER_BAND).copy()
_NEIGHBOURS = _means(np.maximum(2.5 - abs(np.arange(_BANDS)[:, None] - np.arange(_BANDS)), 0)).T.copy()
_ALL_BANDS = np.full((_BANDS, _BANDS), 1 / _BANDS, np.float32)
_NOISE_SPANS = _means(1.0 * (np.arange(_STEPS) // _NOISE_STEPS == np.arange(_STEPS // _NOISE_STEPS)[:, None]))
_HEIGHT = np.linspace(0, 1, _BANDS, dtype=np.float32)
_BAND_FEATURES = np.stack([2 * _HEIGHT - 1, np.exp(-10 * _HEIGHT), np.ones_like(_HEIGHT)])[:, None, None]


def stft(samples: Floats) -> Spectra:
    """Input x step x bin, from input x sample."""
    windows = sliding_window_view(samples, 2 * _HOP, axis=1)[:, ::_HOP] * _WINDOW
    # With the default norm, numpy works in double precision and takes 8 times as long.
    return np.fft.rfft(windows, norm="ortho")[..., _BINS].astype(np.complex64, copy=False)


def inverse_stft(spectra: Spectra) -> Floats:
    whole = np.zeros((len(spectra), _STEPS, _HOP + 1), np.complex64)
    whole[..., _BINS] = spectra
    windows = np.fft.irfft(whole, norm="ortho") * _WINDOW
    samples = np.zeros((len(spectra), _STEPS + 1, _HOP), np.float32)
    samples[:, :-1] = windows[..., :_HOP]
    samples[:, 1:] += windows[..., _HOP:]
    return samples.reshape(len(spectra), -1)


class Spectrogram:
    """One frame of every input. No feature depends on an input's gain."""

    def __init__(self, samples: Floats) -> None:
        self.spectra = stft(samples)
        self.magnitudes = np.abs(self.spectra) + np.float32(1e-9)
        power = self.magnitudes**2
        bands = power @ _TO_BANDS
        # Digital silence has no noise, so the noise is never taken to be more than 60 dB under the sound.
        spans = _NOISE_SPANS @ bands
        noise = (spans.min(axis=1) + 1e-6 * spans.max(axis=1))[:, None]
        bands /= noise
        self.features = _band_features(bands)
        within = _level(power / (noise @ _TO_BINS)) - self.features[0] @ _TO_BINS
        self._bin_logits = _OWN_LEVEL * within + _EARLIER_LEVEL * _delayed(within, 1)

    def weights(self, band_logits: Floats) -> Floats:
        """From 0 to 1 for each cell, given the perceptron's answer to `features`."""
        logits = band_logits @ _TO_BINS + self._bin_logits
        weights: Floats = 1 / (1 + np.exp(np.clip(2 - logits, -20, 20)))
        return weights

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
    slopes = np.diff(samples, prepend=samples[:, :1])
    power = (slopes * slopes).reshape(len(samples), -1, ATTACK_STEP) @ np.ones(ATTACK_STEP, np.float32)
    summed = power.cumsum(axis=1, dtype=float)
    now, before = _ATTACK_STEPS
    ahead = summed[:, before + now :] - summed[:, before:-now]
    behind = summed[:, before:-now] - summed[:, : -before - now] + 1e-5 * summed[:, -1:] + 1e-20
    rises = np.zeros_like(power)
    rises[:, before:-now] = ahead * (before / now) / behind
    rises = np.log(rises + _ORDINARY_RISE) ** 3
    return rises - rises.mean(axis=1, keepdims=True)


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


def _level(power: Floats) -> Floats:
    level: Floats = np.log(power + 0.5) / 2
    return level


def _delayed(values: Floats, steps: int) -> Floats:
    return values.take(np.arange(_STEPS) - steps, axis=1, mode="clip")
