"""Resamples each frame alone, so that none has to wait for the audio that follows it."""

import math

import numpy as np
import soxr

from ssde_live.core.frames.frame import Floats

_FLUSH_S = 0.03  # longer than the filter, so that one frame does not ring into the next


class Resampler:
    """Pushes each frame out of one stream with silence. A new stream for each would take 40% longer."""

    def __init__(self, from_hz: int, to_hz: int) -> None:
        self._stream = soxr.ResampleStream(from_hz, to_hz, 1)
        self._ratio = to_hz / from_hz
        # A whole number of samples at both rates, so that the next frame starts on a sample.
        common_hz = math.gcd(from_hz, to_hz)
        self._silence = np.zeros(math.ceil(_FLUSH_S * common_hz) * from_hz // common_hz, np.float32)
        self._held = 0  # samples of earlier silence that have yet to come out

    def __call__(self, samples: Floats) -> Floats:
        start, end = self._held, self._held + round(len(samples) * self._ratio)
        parts = [self._stream.resample_chunk(block) for block in (samples, self._silence)]
        while sum(map(len, parts)) < end:
            parts.append(self._stream.resample_chunk(self._silence))
        resampled: Floats = np.concatenate(parts)
        self._held = end + (len(parts) - 1) * round(len(self._silence) * self._ratio) - len(resampled)
        return resampled[start:end]
