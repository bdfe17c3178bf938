"""The paper's features: a 128 x 128 log-mel image, equal to librosa's."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssde_live.core.frames.frame import Floats

RATE_HZ = 44_100
FFT = 2048
HOP = 345
BANDS = 128
IMAGE_SHAPE = (RATE_HZ // HOP + 1, BANDS)

_RANGE_DB = 80


class LogMel(NamedTuple):
    image: Floats
    """Step x band, in dB."""


class LogMelExtractor:
    rate_hz = RATE_HZ

    def __init__(self, mel_filters: Floats) -> None:
        """`mel_filters` is `BANDS` x (`FFT` / 2 + 1), as librosa makes it."""
        self._mel = np.ascontiguousarray(mel_filters.T)
        self._window = (np.hanning(FFT + 1)[:-1] * FFT).astype(np.float32)  # undoes the FFT's scaling

    def __call__(self, samples: Floats) -> LogMel:
        windows = sliding_window_view(np.pad(samples, FFT // 2), FFT)[::HOP]
        power = np.abs(np.fft.rfft(windows * self._window, norm="forward")) ** 2
        image = 10 * np.log10(np.maximum(power @ self._mel, 1e-10))
        return LogMel(np.maximum(image, image.max() - _RANGE_DB))
