"""A talker's pitch, which tells two people who speak in turn from one who walks."""

from collections import deque
from statistics import median

import numpy as np

from ssde_live.core.frames.frame import FRAME_S, RATE_HZ, Floats, Frame

_WINDOW, _HOP, _FFT = 800, 400, 2048  # 50 ms holds three periods of a low voice
_LOWEST_HZ, _HIGHEST_HZ = 70, 380
_HARMONICS_HZ = (60, 120, 1200, 2000)  # the band, with its slopes, in which they stand out in a room
_LEAST_PERIODICITY = 0.2
_LEAST_WINDOWS = 4
_REMEMBERED_FRAMES = 3
# In log pitch. One talker changes by more in 4% of seconds, and half of all pairs of talkers differ by more.
_OTHER_TALKER = 0.27


class Voice:
    """Holds a talker's last seconds, and finds their pitch only when it is asked to compare."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque(maxlen=_REMEMBERED_FRAMES)

    def add(self, frame: Frame) -> None:
        if not self._frames or frame.offset_s - self._frames[-1].offset_s > FRAME_S - 1e-6:
            self._frames.append(frame)

    def is_unlike(self, frame: Frame) -> bool:
        own = [pitch for each in self._frames for pitch in each.features(_PITCHES)]
        new = frame.features(_PITCHES)
        return min(len(own), len(new)) >= _LEAST_WINDOWS and abs(median(own) - median(new)) > _OTHER_TALKER


class _PitchExtractor:
    rate_hz = RATE_HZ

    def __init__(self) -> None:
        self._window = np.hanning(_WINDOW).astype(np.float32)
        self._lags = np.arange(RATE_HZ // _HIGHEST_HZ, RATE_HZ // _LOWEST_HZ)
        # The inverse transform of the band alone, at lag 0 and at the lags of a voice.
        hz = np.arange(0, _HARMONICS_HZ[-1], RATE_HZ / _FFT)
        band = np.interp(hz, _HARMONICS_HZ, [0, 1, 1, 0])
        cosines = np.cos(2 * np.pi * np.outer(hz, [0, *self._lags]) / RATE_HZ)
        self._to_lags = (band[:, None] * cosines).astype(np.float32)

    def __call__(self, samples: Floats) -> list[float]:
        """Log pitch in Hz for each window that is loud and voiced, by generalised autocorrelation."""
        windows = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW)[::_HOP]
        powers = np.vecdot(windows, windows)
        loud = windows[powers >= 0.1 * powers.max()]
        # Only a scaled transform stays in single precision.
        spectra = np.fft.rfft(loud * self._window, _FFT, norm="forward")[:, : len(self._to_lags)]
        correlations = np.abs(spectra) @ self._to_lags
        by_lag = correlations[:, 1:]
        is_voiced = by_lag.max(axis=1) > _LEAST_PERIODICITY * correlations[:, 0]
        pitches: list[float] = np.log(RATE_HZ / self._lags[by_lag.argmax(axis=1)[is_voiced]]).tolist()
        return pitches


_PITCHES = _PitchExtractor()
