"""The features of a frame. Training and serving both call `FeatureExtractor`.

Distance shows in how much the room smears a sound, so beside log-mel the network gets measures of smear
in frequency and in time, and cepstra, in which each reflection is a peak at its delay.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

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
CEPSTRA_SHAPE = (96, 16)

_SHORT_FFT = 64
_SUBSTEPS = 4
_WHOLE_FFT = 16_384
_FINE_DELAYS = 64  # of 0.5 ms each; later delays are pooled
_POWER_FLOOR = np.float32(1e-9)  # about 60 dB under the mean bin
_CEPSTRAL_BAND_STARTS = (2, 58, 114, 170)  # in bins of LONG_FFT; each band is 2 kHz wide
_CEPSTRAL_BAND_BINS = 64


class Features(NamedTuple):
    planes: Floats
    """Step x band x (log-mel, flatness in frequency, sharpness in time, peakedness in time)."""
    cepstra: Floats
    """Delay x (four bands of three cepstra, then one signed full-band cepstrum in four phases)."""


class FeatureExtractor:
    """Turns one second at `RATE_HZ` into `Features` that depend on neither gain nor DC offset."""

    rate_hz = RATE_HZ

    def __init__(self, mel_filters: Floats) -> None:
        """`mel_filters` is `BANDS` x (`LONG_FFT` / 2 + 1), as librosa makes it."""
        self._long_mel = np.ascontiguousarray((mel_filters / mel_filters.sum(1, keepdims=True)).T)
        ratio = LONG_FFT // _SHORT_FFT
        bins = np.arange(LONG_FFT // 2 + 1) / ratio
        nearness = np.maximum(0, 1 - abs(bins - np.arange(_SHORT_FFT // 2 + 1)[:, None]))
        self._short_mel = (nearness @ self._long_mel).astype(np.float32)
        self._long_window = _hann(LONG_FFT)
        self._short_window = _hann(_SHORT_FFT) / np.float32(np.sqrt(ratio))
        self._substep_mean = np.full(_SUBSTEPS, 1 / _SUBSTEPS, np.float32)
        self._step_mean = np.full(STEPS, 1 / STEPS, np.float32)
        edge = np.minimum(np.arange(RATE_HZ), np.arange(RATE_HZ)[::-1]) / 400
        self._whole_window = (np.sin(np.minimum(edge, 1) * np.pi / 2) ** 2).astype(np.float32)
        starts = np.array(_CEPSTRAL_BAND_STARTS)[:, None]
        self._coarse_bins = starts + np.arange(_CEPSTRAL_BAND_BINS)
        self._coarse_taper = _hann(_CEPSTRAL_BAND_BINS)
        fineness = _WHOLE_FFT // LONG_FFT
        self._fine_bins = starts * fineness + np.arange(_CEPSTRAL_BAND_BINS * fineness)
        self._fine_taper = _hann(_CEPSTRAL_BAND_BINS * fineness)
        edges = np.geomspace(_FINE_DELAYS, 1024, CEPSTRA_SHAPE[0] - _FINE_DELAYS + 1).astype(int)
        self._pool_starts = np.concatenate([np.arange(_FINE_DELAYS), edges[:-1]])
        self._pool_sizes = np.diff(self._pool_starts, append=1025).astype(np.float32)
        used = np.arange(int(TOP_HZ / RATE_HZ * LONG_FFT))
        basis = np.cos(2 * np.pi * np.outer(used, np.arange(256)) / LONG_FFT) * _hann(len(used))[:, None]
        self._signed_basis = (basis / 8).astype(np.float32)

    def __call__(self, samples: Floats) -> Features:
        centred = samples - samples.mean()
        centred *= np.float32(1 / np.sqrt(centred @ centred / len(centred) + 1e-20))
        magnitude = _magnitudes(centred, self._long_window, hop=STEP, count=STEPS)
        power = magnitude * magnitude
        power += _POWER_FLOOR
        log_power = np.log(power)
        return Features(self._planes(centred, power, log_power), self._cepstra(centred, magnitude, log_power))

    def _planes(self, samples: Floats, power: Floats, log_power: Floats) -> Floats:
        log_mel = np.log(power @ self._long_mel)
        # The short windows of a step sit in the middle of its long window.
        hop = STEP // _SUBSTEPS
        start = (LONG_FFT - STEP - hop) // 2
        short = _magnitudes(samples[start:], self._short_window, hop=hop, count=STEPS * _SUBSTEPS)
        short *= short
        short_mel = (short @ self._short_mel).reshape(STEPS, _SUBSTEPS, BANDS)
        short_mel += _POWER_FLOOR
        log_short_mel = np.log(self._substep_mean @ short_mel)

        planes = np.empty(PLANES_SHAPE, np.float32)
        # Half of each band's mean goes, so that the colour of a microphone counts for less.
        planes[..., 0] = (log_mel - (self._step_mean @ log_mel) / 2 + 5) * 0.5
        planes[..., 1] = (log_mel - log_power @ self._long_mel - 0.7) * 2
        planes[..., 2] = log_short_mel - log_mel
        planes[..., 3] = np.sqrt(np.abs(log_short_mel - self._substep_mean @ np.log(short_mel))) * 4 - 2
        return planes

    def _cepstra(self, samples: Floats, magnitude: Floats, log_power: Floats) -> Floats:
        cepstra = np.zeros(CEPSTRA_SHAPE, np.float32)
        whole = np.abs(np.fft.rfft(samples * self._whole_window, _WHOLE_FFT, norm="forward"))
        fine = _ripple(np.log(whole[self._fine_bins] + np.float32(1e-6)), self._fine_taper)
        pooled = np.add.reduceat(fine * fine, self._pool_starts, axis=1) / self._pool_sizes
        cepstra[:, :4] = np.log(pooled.T * 1e4 + 0.25) / 2

        # Averages over the steps lose the late delays, but weigh the syllables more evenly.
        averages = np.stack([np.log(self._step_mean @ magnitude + 1e-5), self._step_mean @ log_power / 2])
        coarse = _ripple(averages[:, self._coarse_bins].reshape(8, -1), self._coarse_taper)
        cepstra[: coarse.shape[1], 4:12] = np.log(coarse.T * 100 + 0.3)
        in_band = averages[0, : len(self._signed_basis)]
        signed = (in_band - in_band.mean()) @ self._signed_basis
        cepstra[:32, 12:] = np.arcsinh(signed[::2] * 2).reshape(32, 4)
        return cepstra


def _hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def _magnitudes(samples: Floats, window: Floats, *, hop: int, count: int) -> Floats:
    windows = as_strided(samples, (count, len(window)), (hop * samples.itemsize, samples.itemsize))
    # Only a scaled transform stays in single precision, which is a third faster.
    magnitudes: Floats = np.abs(np.fft.rfft(windows * window, norm="forward"))
    return magnitudes


def _ripple(log_spectra: Floats, taper: Floats) -> Floats:
    """How strongly each row ripples, by delay in steps of 0.5 ms."""
    centred = log_spectra - log_spectra.mean(axis=1, keepdims=True)
    ripple: Floats = np.abs(np.fft.rfft(centred * taper, norm="forward"))
    return ripple
