"""Cuts a live stream into 1 s clips of all channels, and judges each as the daemon would."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ssde_live.core.distance.estimator import fault_of
from ssde_live.core.distance.reading import Fault
from ssde_live.core.frames.frame import FRAME_S, Floats
from ssde_live.core.frames.framing import Framer
from ssde_live.core.frames.gate import Gate, Gating
from ssde_live.sources.source import Block


class Clip(NamedTuple):
    """Each list is by channel."""

    samples: list[Floats]
    gatings: list[Gating]
    faults: list[Fault | None]

    @property
    def holds_sound(self) -> bool:
        return all(gating.passed for gating in self.gatings) and "broken" not in self.faults


class ClipCutter:
    def __init__(self, rate_hz: int, thresholds_dbfs: Sequence[float | None]) -> None:
        self._rate_hz = rate_hz
        self._gates = [Gate(rate_hz, threshold_dbfs=each) for each in thresholds_dbfs]
        self._framers: list[Framer] = []
        self._now_s = 0.0

    def push(self, block: Block) -> list[Clip]:
        if block.follows_gap or not self._framers:  # no clip spans a gap
            self._framers = [Framer(self._rate_hz, self._rate_hz) for _ in self._gates]
        by_channel = [framer.push(row) for framer, row in zip(self._framers, block.samples, strict=True)]
        clips = []
        for frames in zip(*by_channel, strict=True):
            self._now_s += FRAME_S
            gatings = [
                gate.judge(f.samples, self._now_s) for gate, f in zip(self._gates, frames, strict=True)
            ]
            clips.append(Clip([f.samples for f in frames], gatings, list(map(fault_of, frames, gatings))))
        return clips


def snr_db(power: float, noise_power: float) -> float | None:
    """The paper's formula. None where it has no value: no noise, or no more power than the noise."""
    return 10 * math.log10((power - noise_power) / noise_power) if power > noise_power > 0 else None
