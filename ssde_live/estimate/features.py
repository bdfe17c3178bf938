"""The features of a frame. Training and serving both call `FeatureExtractor`.

Distance shows in how much the room smears a sound, so beside log-mel the network gets measures of smear
in frequency and in time, and cepstra, in which each reflection is a peak at its delay.
"""

from typing import NamedTuple

import numpy as np

from ssde_live.estimate.frame import Floats

# Nothing above TOP_HZ is used, so every source of 16 kHz or more gives the same features.
RATE_HZ = 16_000
BOTTOM_HZ = 80.0
TOP_HZ = 7_300.0
LONG_FFT = 512
STEP = 128
STEPS = 120
BANDS = 24
PLANES_SHAPE = (STEPS, BANDS, 4)
CEPSTRA_SHAPE = (32, 8)

_SHORT_FFT = 64
_SUBSTEPS = 4
_POWER_FLOOR = np.float32(1e-9)  # about 60 dB under the mean bin
# In bins of LONG_FFT: four bands, each 2 kHz wide.
_CEPSTRAL_FIRST_BIN, _CEPSTRAL_BAND_HOP, _CEPSTRAL_BAND_BINS = 2, 56, 64


class Features(NamedTuple):
    planes: Floats
    """Step x band x (log-mel, roughness in frequency, sharpness in time, roughness in time)."""
    cepstra: Floats
    """0.5 ms of delay x (the ripple in four bands, then the full band's signed cepstrum in four phases)."""


class FeatureExtractor:
    """Turns one second at `RATE_HZ` into `Features` that depend on neither gain nor DC offset."""

    rate_hz = RATE_HZ

    def __init__(self, mel_filters: Floats) -> None:
        """`mel_filters` is `BANDS` x (`LONG_FFT` / 2 + 1), as librosa makes it."""
        self._long_window = _hann(LONG_FFT)
        self._long_mel = np.ascontiguousarray((mel_filters / mel_filters.sum(1, keepdims=True)).T)
        self._step_mean = np.full(STEPS, 1 / STEPS, np.float32)

        # At this size a matrix is quicker than an FFT. Its columns are real parts, then imaginary ones.
        ratio = LONG_FFT // _SHORT_FFT
        dft = np.fft.rfft(np.diag(_hann(_SHORT_FFT)), norm="forward")[:, :-1] / np.sqrt(ratio)
        self._short_dft = np.hstack([dft.real, dft.imag]).astype(np.float32)
        nearness = 1 - abs(np.arange(LONG_FFT // 2 + 1) / ratio - np.arange(_SHORT_FFT // 2)[:, None])
        self._short_mel = np.tile(nearness.clip(0) @ self._long_mel, (2, 1)).astype(np.float32)
        self._substep_mean = np.full(_SUBSTEPS, 1 / _SUBSTEPS, np.float32)

        # Removes a band's mean, tapers it and transforms it, in one product.
        tapered = (np.eye(_CEPSTRAL_BAND_BINS) - 1 / _CEPSTRAL_BAND_BINS) * _hann(_CEPSTRAL_BAND_BINS)
        self._ripple_dft = np.fft.rfft(tapered, norm="forward")[:, :-1].astype(np.complex64).view(np.float32)
        used = np.arange(int(TOP_HZ / RATE_HZ * LONG_FFT))
        basis = (
            np.cos(2 * np.pi * np.outer(used, np.arange(0, 256, 2)) / LONG_FFT) * _hann(len(used))[:, None]
        )
        self._signed_basis = ((basis - basis.mean(axis=0)) / 4).astype(np.float32)

    def __call__(self, samples: Floats) -> Features:
        centred = samples - samples.mean()
        centred *= np.float32(1 / np.sqrt(centred @ centred / len(centred) + 1e-20))
        windows = _windows(centred, LONG_FFT, hop=STEP, count=STEPS) * self._long_window
        # Only a scaled transform stays in single precision, which is a third faster.
        magnitude = np.abs(np.fft.rfft(windows, norm="forward"))
        cepstra = self._cepstra(self._step_mean @ magnitude)
        return Features(self._planes(centred, magnitude), cepstra)

    def _planes(self, samples: Floats, magnitude: Floats) -> Floats:
        # Roughness sets mean magnitude against RMS. A mean of logarithms would jump at a codec's holes.
        mel_magnitude = magnitude @ self._long_mel
        mel = np.square(magnitude, out=magnitude) @ self._long_mel + _POWER_FLOOR
        log_mel = np.log(mel)

        # The short windows of a step sit in the middle of its long window.
        hop = STEP // _SUBSTEPS
        start = (LONG_FFT - STEP - hop) // 2
        windows = _windows(samples[start:], _SHORT_FFT, hop=hop, count=STEPS * _SUBSTEPS)
        by_substep = np.ascontiguousarray(windows.reshape(STEPS, _SUBSTEPS, -1).swapaxes(0, 1))
        short = by_substep.reshape(-1, _SHORT_FFT) @ self._short_dft
        substeps = (np.square(short, out=short) @ self._short_mel).reshape(_SUBSTEPS, -1)
        substeps += _POWER_FLOOR
        short_mel = (self._substep_mean @ substeps).reshape(STEPS, BANDS)
        short_magnitude = (self._substep_mean @ np.sqrt(substeps, out=substeps)).reshape(STEPS, BANDS)

        planes = np.empty(PLANES_SHAPE, np.float32)
        # Half of each band's mean goes, so that the colour of a microphone counts for less.
        planes[..., 0] = (log_mel - (self._step_mean @ log_mel / 2 - 5)) * 0.5
        planes[..., 1] = 5.4 - 7 * (mel_magnitude**2 + _POWER_FLOOR) / mel
        planes[..., 2] = np.log(short_mel) - log_mel
        planes[..., 3] = np.sqrt(np.abs(1 - short_magnitude**2 / short_mel)) * 7 - 2
        return planes

    def _cepstra(self, mean_magnitude: Floats) -> Floats:
        log_mean = np.log(mean_magnitude + 1e-5)
        bands = _windows(log_mean[_CEPSTRAL_FIRST_BIN:], _CEPSTRAL_BAND_BINS, hop=_CEPSTRAL_BAND_HOP, count=4)
        ripple = np.abs((bands.copy() @ self._ripple_dft).view(np.complex64))
        signed = log_mean[: len(self._signed_basis)] @ self._signed_basis
        return np.concatenate([np.log(ripple.T * 100 + 0.3), np.arcsinh(signed).reshape(-1, 4)], axis=1)


def _hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def _windows(values: Floats, length: int, *, hop: int, count: int) -> Floats:
    """Overlapping views, without the checks that make numpy's own helpers slow."""
    return np.ndarray((count, length), np.float32, values, strides=(hop * values.itemsize, values.itemsize))
