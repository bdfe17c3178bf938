"""Cuts one channel's stream into frames at the model's rate."""

import numpy as np
import soxr

from ssde_live.estimate.frame import FRAME_S, Floats, Frame

_CLIP_LEVEL = 0.985
_FLAT_SLOPE = 0.01
_LOUDEST = 1e6  # float files may pass full scale, but only garbage passes this


class Framer:
    """Takes blocks of any size; the frames do not depend on how the stream was cut into them."""

    def __init__(self, source_rate_hz: float, model_rate_hz: int, hop_s: float = FRAME_S) -> None:
        self._resampler = (
            soxr.ResampleStream(source_rate_hz, model_rate_hz, 1) if source_rate_hz != model_rate_hz else None
        )
        self._source_rate_hz = source_rate_hz
        self._rate_hz = model_rate_hz
        self._length = round(FRAME_S * model_rate_hz)
        self._hop_s = hop_s
        self._frames_made = 0
        self._pending: Floats = np.empty(0, np.float32)
        self._pending_from = 0
        # Resampling hides clipped and broken samples, so their places in the source are noted first.
        self._samples_taken = 0
        self._clipped_at = self._broken_at = np.empty(0, np.int64)

    def push(self, block: Floats) -> list[Frame]:
        """The frames that this block of mono samples completes."""
        if not len(block):
            return []
        block = np.ascontiguousarray(block, np.float32)
        if not (block.max() < _CLIP_LEVEL and block.min() > -_CLIP_LEVEL):
            block = self._note_faults(block)
        self._samples_taken += len(block)
        return self._cut(self._resampler.resample_chunk(block) if self._resampler else block)

    def flush(self) -> list[Frame]:
        """The frames still inside the resampler at the end of a stream. A last part-frame is dropped."""
        if not self._resampler:
            return []
        return self._cut(self._resampler.resample_chunk(np.empty(0, np.float32), last=True))

    def _note_faults(self, block: Floats) -> Floats:
        broken = ~(np.abs(block) < _LOUDEST)
        block = np.where(broken, np.float32(0), block)
        # Float audio can pass full scale unharmed; only clipping leaves flat tops there.
        height, slope = np.abs(block), np.abs(np.diff(block, prepend=block[:1]))
        clipped = (height >= _CLIP_LEVEL) & (slope <= np.where(height <= 1, _FLAT_SLOPE, 0))
        self._clipped_at = np.append(self._clipped_at, np.flatnonzero(clipped) + self._samples_taken)
        self._broken_at = np.append(self._broken_at, np.flatnonzero(broken) + self._samples_taken)
        return block

    def _cut(self, samples: Floats) -> list[Frame]:
        self._pending = np.concatenate([self._pending, samples])
        frames = []
        while True:
            offset_s = self._frames_made * self._hop_s
            start = round(offset_s * self._rate_hz) - self._pending_from
            first, end = offset_s * self._source_rate_hz, (offset_s + FRAME_S) * self._source_rate_hz
            if len(self._clipped_at) or len(self._broken_at):
                self._clipped_at = self._clipped_at[self._clipped_at.searchsorted(first) :]
                self._broken_at = self._broken_at[self._broken_at.searchsorted(first) :]
            if start + self._length > len(self._pending):
                break
            clipped_share = float(self._clipped_at.searchsorted(end) / (end - first))
            broken = bool(self._broken_at.searchsorted(end))
            frames.append(Frame(self._pending[start : start + self._length], offset_s, clipped_share, broken))
            self._frames_made += 1
        used = min(start, len(self._pending))
        self._pending, self._pending_from = self._pending[used:], self._pending_from + used
        return frames
