"""The features of a frame. Training and serving both call `FeatureExtractor`.

Distance shows in how much the room smears a sound. So beside log-mel the network gets measures of smear in
long windows, which resolve a voice's harmonics, and in short ones, which resolve its pulses. It also gets
cepstra, in which each reflection is a peak at its delay.

At these sizes, a product with a matrix is quicker than numpy's own mean, and than a short FFT.
"""

from typing import NamedTuple

import numpy as np

from ssde_live.core.frames.frame import RATE_HZ as RATE_HZ
from ssde_live.core.frames.frame import Floats, without_dc

# Nothing above TOP_HZ is used, so every source of 16 kHz or more gives the same features.
BOTTOM_HZ = 80.0
TOP_HZ = 7_300.0
LONG_FFT = 1024
STEP = 256
STEPS = 57
BANDS = 24
PLANES_SHAPE = (STEPS, BANDS, 8)
CEPSTRA_SHAPE = (64, 8)

_BINS = int(TOP_HZ / RATE_HZ * LONG_FFT) + 1
_POWER_FLOOR = np.float32(4e-10)  # 60 dB under the mean bin
_QUIET_RANK = STEPS // 10
_SHORT_FFT, _SHORT_HOP, _SHORT_BINS = 32, 16, 14
_SUBSTEPS = STEP // 2 // _SHORT_HOP  # in half a step
_PRE_EMPHASIS = 0.9
# In bins of LONG_FFT: four bands, each 2 kHz wide.
_CEPSTRAL_FIRST_BIN, _CEPSTRAL_BAND_HOP, _CEPSTRAL_BAND_BINS = 4, 110, 128


class Features(NamedTuple):
    planes: Floats
    """Step x band x (log-mel, flatness, steadiness of phase, level over the noise, four of `_Pulses`)."""
    cepstra: Floats
    """0.5 ms of delay x (the ripple in four bands, then the full band's signed cepstrum in four phases)."""


class FeatureExtractor:
    """Turns one second at `RATE_HZ` into `Features` that depend on neither gain nor DC offset."""

    rate_hz = RATE_HZ

    def __init__(self, mel_filters: Floats) -> None:
        """`mel_filters` is `BANDS` x (`LONG_FFT` / 2 + 1), as librosa makes it."""
        self._window = _hann(LONG_FFT)
        self._mel = np.ascontiguousarray((mel_filters / mel_filters.sum(1, keepdims=True)).T[:_BINS])
        self._step_mean = _mean_of(STEPS)
        self._pulses = _Pulses(self._mel)
        self._cepstra = _Cepstra(self._mel)

    def __call__(self, samples: Floats) -> Features:
        centred = without_dc(samples)
        centred *= np.float32(1 / np.sqrt(centred @ centred / len(centred) + 1e-20))
        # A window more at each end, because a step is compared with its neighbours.
        windows = _windows(centred, LONG_FFT, hop=STEP, count=STEPS + 2) * self._window
        # Only a scaled transform stays in single precision, which is a third faster.
        spectra = np.fft.rfft(windows, norm="forward")[:, :_BINS].copy()
        magnitude = np.abs(spectra)
        powers = np.square(magnitude) @ self._mel + _POWER_FLOOR
        power, log_mel = powers[1:-1], np.log(powers[1:-1])

        # Echoes fill the gaps between harmonics, and push each harmonic's phase off its course.
        # Flatness sets mean magnitude against RMS: a mean of logarithms would jump at a codec's holes.
        flatness = (np.square(magnitude[1:-1] @ self._mel) + _POWER_FLOOR) / power
        turns = spectra[:-1].conj()
        turns *= spectra[1:]
        turns[1:] *= turns[:-1].conj()
        on_course = magnitude[2:] * magnitude[:-2] + _POWER_FLOOR
        np.divide(turns[1:].real, on_course, out=on_course)

        planes = np.empty(PLANES_SHAPE, np.float32)
        # Half of each band's mean goes, so that the colour of a microphone counts for less.
        planes[..., 0] = (log_mel - (self._step_mean @ log_mel / 2 - 6)) * 0.5
        planes[..., 1] = 5 - 7 * flatness
        planes[..., 2] = on_course @ self._mel / power * 3 - 1.6
        planes[..., 3] = (log_mel - np.sort(log_mel, axis=0)[_QUIET_RANK]) * 0.5 - 1
        self._pulses.fill(planes[..., 4:], centred, log_mel)
        return Features(planes, self._cepstra(magnitude, powers))


class _Pulses:
    """From near by, each pulse of a voice or a knock strikes all bands in the same millisecond."""

    def __init__(self, long_mel: Floats) -> None:
        # Pre-emphasis keeps the strong low bins from leaking into the high ones.
        shape = (_SHORT_FFT + 1, _SHORT_FFT)
        emphasised = (np.eye(*shape, -1) - _PRE_EMPHASIS * np.eye(*shape)) * _hann(_SHORT_FFT)
        dft = np.fft.rfft(emphasised)[:, :_SHORT_BINS].T
        self._dft = np.vstack([dft.real, dft.imag]).astype(np.float32)
        bins = np.arange(_SHORT_BINS)
        nearness = (1 - abs(np.arange(_BINS) * _SHORT_FFT / LONG_FFT - bins[:, None])).clip(0) @ long_mel
        self._mel = (nearness / nearness.sum(axis=0)).astype(np.float32)
        gap = abs(bins - bins[:, None])
        others = (gap >= 2) * np.exp(-gap / 5)  # next neighbours overlap, so they agree even on noise
        self._others = (others / others.sum(axis=1, keepdims=True)).astype(np.float32)
        self._half_mean, self._step_mean = _mean_of(_SUBSTEPS), _mean_of(2 * _SUBSTEPS)
        self._frame_mean = _mean_of(2 * STEPS)

    def fill(self, planes: Floats, samples: Floats, log_mel: Floats) -> None:
        """How far the bands flicker together, how much each flickers, and the level of each half step."""
        # The short windows of a step sit in the middle of its long window.
        start = STEP + (LONG_FFT - STEP - _SHORT_HOP) // 2
        windows = _windows(samples[start:], _SHORT_FFT + 1, hop=_SHORT_HOP, count=STEPS * 2 * _SUBSTEPS)
        by_substep = windows.reshape(STEPS, 2, _SUBSTEPS, -1).transpose(2, 1, 0, 3).reshape(len(windows), -1)
        # Bin x substep x (half, step).
        real, imaginary = np.square(self._dft @ by_substep.T).reshape(2, _SHORT_BINS, _SUBSTEPS, -1)
        power = real + imaginary + np.float32(1e-5)
        height = np.sqrt(power)
        flicker = (height / (self._half_mean @ height)[:, None] - 1).reshape(_SHORT_BINS, -1)
        together, alone = (
            (self._step_mean @ (partner * flicker).reshape(_SHORT_BINS, -1, STEPS)).T
            for partner in (self._others @ flicker, flicker)
        )

        planes[..., 0] = _asinh(together @ self._mel * 16) - 0.4
        planes[..., 1] = np.sqrt(alone) @ self._mel * 7 - 3.3
        halves = np.log((self._half_mean @ power).T @ self._mel).reshape(2, STEPS, BANDS) - log_mel
        planes[..., 2], planes[..., 3] = halves - self._frame_mean @ halves.reshape(-1, BANDS)


class _Cepstra:
    def __init__(self, long_mel: Floats) -> None:
        bins = np.arange(_BINS)
        centres = bins @ long_mel
        self._band_shares = np.array([np.interp(bins, centres, one) for one in np.eye(BANDS)], np.float32)
        # Removes a band's mean, tapers it and transforms it, in one product.
        tapered = (np.eye(_CEPSTRAL_BAND_BINS) - 1 / _CEPSTRAL_BAND_BINS) * _hann(_CEPSTRAL_BAND_BINS)
        self._ripple_dft = np.fft.rfft(tapered, norm="forward")[:, :-1].astype(np.complex64).view(np.float32)
        self._taper, self._bin_mean = _hann(_BINS), _mean_of(_BINS)

    def __call__(self, magnitude: Floats, mel_power: Floats) -> Floats:
        # Quiet steps are raised, so that one loud vowel's own ripple does not drown the room's.
        by_band = (1 / np.sqrt(np.sqrt(mel_power))).T @ magnitude
        log_mean = np.log((by_band * self._band_shares).sum(axis=0) + 0.1)
        bands = _windows(log_mean[_CEPSTRAL_FIRST_BIN:], _CEPSTRAL_BAND_BINS, hop=_CEPSTRAL_BAND_HOP, count=4)
        ripple = np.abs((bands.copy() @ self._ripple_dft).view(np.complex64))
        signed = np.fft.irfft((log_mean - self._bin_mean @ log_mean) * self._taper, LONG_FFT)
        phases = _asinh(signed[: LONG_FFT // 2 : 2].astype(np.float32) * 100).reshape(-1, 4)
        return np.concatenate([np.log(ripple.T * 140 + 0.3), phases], axis=1)


def _hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def _mean_of(count: int) -> Floats:
    return np.full(count, 1 / count, np.float32)


def _asinh(values: Floats) -> Floats:
    """numpy vectorises these steps, and not its own `arcsinh`."""
    bent: Floats = np.log(values + np.sqrt(values * values + 1))
    return bent


def _windows(values: Floats, length: int, *, hop: int, count: int) -> Floats:
    """Overlapping views, without the checks that make numpy's own helpers slow."""
    return np.ndarray((count, length), np.float32, values, strides=(hop * values.itemsize, values.itemsize))
