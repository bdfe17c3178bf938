"""Cuts a source's stream into frames of all its inputs, and judges each one's level and faults."""

from collections.abc import Mapping

import numpy as np

from ssde_live.core.frames.frame import FRAME_S, RATE_HZ, SILENCE_DBFS, Fault, Floats, Frame, without_dc
from ssde_live.core.frames.gate import Gate
from ssde_live.core.frames.resampling import Resampler

_CLIP_LEVEL = 0.985  # converters and codecs clip a little under full scale
_FLAT_SLOPE = 0.01
_MOST_CLIPPED_SHARE = 0.001  # a millisecond of a frame
_LOUDEST = 1e6  # float files may pass full scale, but only garbage passes this


class Framer:
    """Takes blocks of any size; the frames do not depend on how the stream was cut into them."""

    def __init__(self, thresholds_dbfs: Mapping[int, float | None], hop_s: float = FRAME_S) -> None:
        """`thresholds_dbfs` is by channel, in the order of a block's rows. None follows the noise floor."""
        self._gates = {n: Gate(RATE_HZ, threshold_dbfs=each) for n, each in thresholds_dbfs.items()}
        self._hop_s = hop_s
        self._rate_hz = RATE_HZ
        self._resample: Resampler | None = None
        # A run is the audio since the last gap.
        self._run_from_s = 0.0
        self._run_samples = self._run_frames = 0
        self._pending: list[Floats] = []
        self._pending_from = 0

    @property
    def now_s(self) -> float:
        """The offset of the last sample that was pushed."""
        return self._run_from_s + self._run_samples / self._rate_hz

    def skip(self, gap_s: float) -> None:
        """Audio was lost. No frame spans the gap, because the splice would sound like a click."""
        self._run_from_s = self.now_s + gap_s
        self._run_samples = self._run_frames = self._pending_from = 0
        self._pending = []

    def push(self, samples: Floats, rate_hz: int) -> list[dict[int, Frame]]:
        """The moments that this block of (channels, samples) completes, each as its frames by channel."""
        if rate_hz != self._rate_hz:
            self.skip(0)
            self._rate_hz = rate_hz
            self._resample = Resampler(rate_hz, RATE_HZ) if rate_hz != RATE_HZ else None
        self._run_samples += samples.shape[1]
        length = round(FRAME_S * rate_hz)
        if self._next_start() + length > self._run_samples:
            self._pending.append(samples.astype(np.float32))  # a copy: callers reuse their buffers
            return []
        stream = np.concatenate([*self._pending, samples], axis=1, dtype=np.float32)
        moments = []
        while (start := self._next_start() - self._pending_from) + length <= stream.shape[1]:
            rows = zip(self._gates.items(), stream[:, start : start + length], strict=True)
            moments.append({channel: self._frame(row, gate) for (channel, gate), row in rows})
            self._run_frames += 1
        used = min(start, stream.shape[1])
        self._pending, self._pending_from = [stream[:, used:]], self._pending_from + used
        return moments

    def _next_start(self) -> int:
        return round(self._run_frames * self._hop_s * self._rate_hz)

    def _frame(self, native: Floats, gate: Gate) -> Frame:
        # Resampling hides clipped and broken samples, so they are looked for first.
        fault: Fault | None = None
        if not (native.max() < _CLIP_LEVEL and native.min() > -_CLIP_LEVEL):
            is_sound = np.abs(native) < _LOUDEST
            native = np.where(is_sound, native, np.float32(0))
            fault = "broken" if not is_sound.all() else "clipping" if _is_clipped(native) else None
        samples = without_dc(native)  # before resampling, which would make it ring at the edges
        samples = self._resample(samples) if self._resample else samples
        offset_s = self._run_from_s + self._run_frames * self._hop_s
        gating = gate.judge(samples, offset_s)
        if gating.level_dbfs <= SILENCE_DBFS and fault != "broken":
            fault = "dead"
        hop_s = min(self._hop_s, FRAME_S) if self._run_frames else FRAME_S
        return Frame(samples, native, self._rate_hz, offset_s, hop_s, gating, fault)


def _is_clipped(samples: Floats) -> bool:
    # Float audio can pass full scale unharmed; only clipping leaves flat tops there.
    height, slope = np.abs(samples[1:]), np.abs(np.diff(samples))
    is_flat = slope <= np.where(height <= 1, _FLAT_SLOPE, 0)
    return bool(np.mean((height >= _CLIP_LEVEL) & is_flat) > _MOST_CLIPPED_SHARE)
