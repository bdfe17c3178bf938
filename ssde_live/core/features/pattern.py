"""Features for a model that is fitted to one room: the usual ones, and the pattern of reflections.

The pattern tells spots apart almost without fail, but says nothing in a room that the model has not heard.
"""

from typing import NamedTuple

import numpy as np

from ssde_live.core.features.smear import BOTTOM_HZ, RATE_HZ, TOP_HZ, FeatureExtractor
from ssde_live.core.frames.frame import Floats, without_dc

PATTERN_SHAPE = (1280,)  # 80 ms

_FFT = 16_384
_FIRST_DELAY = 12  # shorter ones describe the voice and the microphone


class PatternFeatures(NamedTuple):
    planes: Floats
    cepstra: Floats
    pattern: Floats
    """The whole frame's signed cepstrum, by delay in samples."""


class PatternExtractor:
    rate_hz = RATE_HZ

    def __init__(self, mel_filters: Floats) -> None:
        self._usual = FeatureExtractor(mel_filters)
        self._window = np.interp(np.arange(RATE_HZ), [0, 400, RATE_HZ - 400, RATE_HZ], [0, 1, 1, 0])
        edges_hz = [BOTTOM_HZ, BOTTOM_HZ + 400, TOP_HZ - 400, TOP_HZ]
        self._band = np.interp(np.fft.rfftfreq(_FFT, 1 / RATE_HZ), edges_hz, [0, 1, 1, 0])

    def __call__(self, samples: Floats) -> PatternFeatures:
        magnitude = np.abs(np.fft.rfft(without_dc(samples) * self._window, _FFT))
        log_magnitude = np.log(magnitude / (magnitude.mean() + 1e-20) + 1e-5)
        ripple = (log_magnitude - np.average(log_magnitude, weights=self._band)) * self._band
        cepstrum = np.fft.irfft(ripple)[_FIRST_DELAY : _FIRST_DELAY + PATTERN_SHAPE[0]]
        return PatternFeatures(*self._usual(samples), np.arcsinh(cepstrum * 100).astype(np.float32))
