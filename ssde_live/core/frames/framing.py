"""Cuts one channel's stream into frames at the model's rate."""

import numpy as np

from ssde_live.core.frames.frame import FRAME_S, Floats, Frame, without_offset
from ssde_live.core.frames.resampling import Resampler

_CLIP_LEVEL = 0.985
_FLAT_SLOPE = 0.01
_LOUDEST = 1e6  # float files may pass full scale, but only garbage passes this


class Framer:
    """Takes blocks of any size; the frames do not depend on how the stream was cut into them."""

    def __init__(self, source_rate_hz: int, model_rate_hz: int, hop_s: float = FRAME_S) -> None:
        self._source_rate_hz = source_rate_hz
        self._resample = Resampler(source_rate_hz, model_rate_hz) if source_rate_hz != model_rate_hz else None
        self._length = round(FRAME_S * source_rate_hz)
        self._hop_s = hop_s
        self._frames_made = 0
        self._pending: Floats = np.empty(0, np.float32)
        self._pending_from = 0

    def push(self, block: Floats) -> list[Frame]:
        """The frames that this block of mono samples completes."""
        self._pending = np.concatenate([self._pending, block], dtype=np.float32)
        frames = []
        while True:
            offset_s = self._frames_made * self._hop_s
            start = round(offset_s * self._source_rate_hz) - self._pending_from
            if start + self._length > len(self._pending):
                break
            frames.append(self._frame(self._pending[start : start + self._length], offset_s))
            self._frames_made += 1
        used = min(start, len(self._pending))
        self._pending, self._pending_from = self._pending[used:], self._pending_from + used
        return frames

    def _frame(self, samples: Floats, offset_s: float) -> Frame:
        # Resampling hides clipped and broken samples, so they are looked for first.
        clipped_share, broken = 0.0, False
        if not (samples.max() < _CLIP_LEVEL and samples.min() > -_CLIP_LEVEL):
            sound = np.abs(samples) < _LOUDEST
            samples, broken = np.where(sound, samples, np.float32(0)), not sound.all()
            # Float audio can pass full scale unharmed; only clipping leaves flat tops there.
            height, slope = np.abs(samples[1:]), np.abs(np.diff(samples))
            flat = slope <= np.where(height <= 1, _FLAT_SLOPE, 0)
            clipped_share = float(np.mean((height >= _CLIP_LEVEL) & flat))
        if self._resample:
            samples = self._resample(without_offset(samples))  # an offset would ring at the edges
        return Frame(samples, offset_s, clipped_share, broken)
