"""Cuts a live stream into 1 s clips of all channels, and judges each as the daemon would."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ssde_live.core.frames.frame import Fault, Floats, Gating
from ssde_live.core.frames.framing import Framer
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
        self._framer = Framer(dict(enumerate(thresholds_dbfs)))

    def push(self, block: Block) -> list[Clip]:
        if block.follows_gap:
            self._framer.skip(block.lost_s)
        moments = (each.values() for each in self._framer.push(block.samples, self._rate_hz))
        return [
            Clip([f.native for f in frames], [f.gating for f in frames], [f.fault for f in frames])
            for frames in moments
        ]


def snr_db(power: float, noise_power: float) -> float | None:
    """The paper's formula. None where it has no value: no noise, or no more power than the noise."""
    return 10 * math.log10((power - noise_power) / noise_power) if power > noise_power > 0 else None
