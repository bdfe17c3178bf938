"""The pattern of reflections between one spot and one microphone, and how much of it a frame holds.

Reflections put a fine ripple on the spectrum of whatever is played. The pattern is the cepstrum of that
ripple, in which each reflection is a peak at its delay. No audio can be rebuilt from it.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ssde_live.core.frames.frame import RATE_HZ, Floats, Frame

# In samples. Delays under 2.5 ms describe the voice and the microphone's mount, which all spots share.
# Those over 75 ms add little.
FIRST_DELAY, DELAYS = 40, 1160

_FFT = 16_384
_BINS = 2048  # four of the FFT's bins in each
_BAND_BINS = 32
_PASSBAND = np.interp(np.linspace(0, RATE_HZ / 2, _BINS), [100, 300, 6800, 7300], [0, 1, 1, 0]).astype(
    np.float32
)
_QUIET_EVERY_S = 3.0  # the noise changes slowly, so most quiet frames need no spectrum
# Sound is 0.17% faster for each kelvin, which shortens every delay. These cover 10 K either way, in steps
# that move the longest delay by a third of a sample.
_STRETCHES = 1 + 0.0003 * np.arange(-58, 59)
_UPSAMPLING = 16
_VARIANCE_DELAYS = 20
_TONAL_ERROR_GROWTH = 4.0

# At these sizes, a product with a matrix is quicker than numpy's own mean or interpolation.
_MEANS = {length: np.full(length, 1 / length, np.float32) for length in (8, _BAND_BINS, _VARIANCE_DELAYS)}
_NEIGHBOURS = (np.arange(_BINS // _BAND_BINS + 1)[:, None] + [-1, 0]).clip(0, _BINS // _BAND_BINS - 1)
_RISE = (np.arange(_BAND_BINS, dtype=np.float32) + 0.5) / _BAND_BINS
_SLOPES = np.stack([1 - _RISE, _RISE])


class _Spectrum(NamedTuple):
    ripple: Floats
    """By bin: log power, less the envelope."""
    envelope: Floats
    """By band: mean log power."""


class _SpectrumExtractor:
    """One transform of the whole frame, so that at each frequency the loudest source leaves its ripple."""

    rate_hz = RATE_HZ

    def __init__(self) -> None:
        edges = [0, 800, RATE_HZ - 800, RATE_HZ]
        self._window = (
            np.sin(np.interp(np.arange(RATE_HZ), edges, [0, 1, 1, 0]) * np.pi / 2).astype(np.float32) ** 2
        )

    def __call__(self, samples: Floats) -> _Spectrum:
        spectrum = np.fft.rfft(samples * self._window, _FFT, norm="forward")
        power = _block_means(np.square(spectrum[:-1].view(np.float32)), 8)  # real and imaginary parts
        log_power = np.log(power + np.float32(1e-20))
        envelope = _block_means(log_power, _BAND_BINS)
        return _Spectrum(log_power - _by_bin(envelope), envelope)


_SPECTRUM = _SpectrumExtractor()


def broadband_db(frame: Frame) -> float:
    """The mean log power from 250 Hz to 5 kHz, which a tone hardly raises."""
    envelope = frame.features(_SPECTRUM).envelope[2:40]
    return 4.343 * float(envelope.sum()) / len(envelope)


class PatternReader:
    """Reads one source's moments."""

    def __init__(self) -> None:
        self._inputs: dict[int, _Input] = defaultdict(_Input)

    def read(self, frames: Mapping[int, Frame]) -> dict[int, Floats]:
        """The pattern of each frame that holds a sound, by channel."""
        patterns = {channel: self._inputs[channel].read(frame) for channel, frame in frames.items()}
        return {channel: pattern for channel, pattern in patterns.items() if pattern is not None}


class _Input:
    """Follows the noise, to listen where the sound stands above it."""

    def __init__(self) -> None:
        self._noise: Floats | None = None
        self._quiet_at_s = -np.inf

    def read(self, frame: Frame) -> Floats | None:
        """The frame's pattern, by delay from `FIRST_DELAY`. A frame without sound tells only the noise."""
        if frame.fault in ("dead", "broken"):
            return None
        if not frame.gating.passed:
            if frame.offset_s - self._quiet_at_s >= _QUIET_EVERY_S:
                self._noise, self._quiet_at_s = frame.features(_SPECTRUM).envelope, frame.offset_s
            return None
        ripple, envelope = frame.features(_SPECTRUM)
        # Until a quiet frame comes, what is 50 dB under the strongest band is taken for noise.
        noise: Floats = envelope.max() - 11.5
        if self._noise is not None:
            noise = self._noise = np.minimum(self._noise, envelope + 1)
        # The square of a Wiener gain, leaning a little towards the strong bands.
        by_band = np.maximum(1 - np.exp(noise - envelope), 0.1) ** 2 * np.exp(0.1 * envelope)
        weights = _by_bin(by_band) * _PASSBAND
        weighted = ripple * weights * (_BINS / weights.sum())
        return np.fft.irfft(weighted, 2 * _BINS)[FIRST_DELAY : FIRST_DELAY + DELAYS].astype(np.float32)


class Match(NamedTuple):
    share: float
    """The learned pattern's strength in the frame: about 1 from its spot alone, and 0 from elsewhere."""
    error: float
    """The standard error of `share`. It is large for tones, which sample the ripple at few frequencies."""
    stretch: int
    """Which of the temperatures fitted best."""


class Template:
    """A learned pattern as it would be at each temperature."""

    def __init__(self, pattern: Floats) -> None:
        size = 2 * _BINS
        spectrum = np.fft.rfft(np.pad(pattern, (FIRST_DELAY, 0)), size)
        fine = np.fft.irfft(spectrum, size * _UPSAMPLING) * _UPSAMPLING
        delays = (FIRST_DELAY + np.arange(DELAYS)) * _UPSAMPLING
        self._stretched = np.empty((len(_STRETCHES), DELAYS), np.float32)
        for row, stretch in zip(self._stretched, _STRETCHES, strict=True):
            row[:] = fine[np.rint(delays * stretch).astype(int)]

    def match(self, pattern: Floats, near_stretch: int | None = None) -> Match:
        """Tries every temperature, or those next to `near_stretch`."""
        first, last = (0, None) if near_stretch is None else (max(near_stretch - 1, 0), near_stretch + 2)
        weights = precision(pattern)
        stretch = first + int((self._stretched[first:last] @ (pattern * weights)).argmax())
        share, error = regress(pattern, self._stretched[stretch], weights)
        # A tone's pattern repeats itself from delay to delay, so it fits by chance more often than this says.
        return Match(share, error * (1 + _TONAL_ERROR_GROWTH * error), stretch)


def precision(pattern: Floats) -> Floats:
    """The weight of each delay: low where the sound itself makes peaks, as a voice does at its pitch."""
    variance = _block_means(pattern * pattern, _VARIANCE_DELAYS)
    return np.repeat(
        1 / (variance + 0.3 * np.sort(variance)[len(variance) // 2] + np.float32(1e-12)), _VARIANCE_DELAYS
    )


def regress(pattern: Floats, learned: Floats, weights: Floats) -> tuple[float, float]:
    """The slope of `pattern` on `learned` by weighted least squares, and its standard error."""
    weighted = learned * weights
    norm = float(weighted @ learned) + 1e-12
    slope = float(weighted @ pattern) / norm
    residual = _block_means(np.square(pattern - slope * learned), _VARIANCE_DELAYS)
    variance = float(residual @ _block_means(weighted * weighted, _VARIANCE_DELAYS)) * _VARIANCE_DELAYS
    return slope, (variance**0.5 + 1e-9) / norm


def _block_means(values: Floats, length: int) -> Floats:
    return values.reshape(-1, length) @ _MEANS[length]


def _by_bin(by_band: Floats) -> Floats:
    """Straight lines between the middles of the bands."""
    lines: Floats = by_band[_NEIGHBOURS] @ _SLOPES
    return lines.ravel()[_BAND_BINS // 2 : -_BAND_BINS // 2]
