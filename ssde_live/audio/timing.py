"""Where live audio is cut into blocks, so that a frame is heard soon after its end, with few wake-ups."""

import dataclasses
import math

from ssde_live.audio.source import Block

# The most that the resampler holds back, from 44.1 or 48 kHz. A frame is whole this long after its end.
RESAMPLER_LAG_S = 0.042
_BLOCKS_S = (0.25, 0.2, 0.1, 0.05)  # each divides a frame


def block_s_for(hop_s: float) -> float:
    """The longest block that divides the hop: every frame then ends at the same place in its block."""
    return next((each for each in _BLOCKS_S if abs(math.remainder(hop_s, each)) < 1e-9), _BLOCKS_S[-1])


def lag_samples(rate_hz: int) -> int:
    return round(RESAMPLER_LAG_S * rate_hz)


def aligned(first: Block) -> Block:
    """The end of a stream's first block. Frames that start there are whole just as a later block arrives."""
    return dataclasses.replace(first, samples=first.samples[:, -lag_samples(first.rate_hz) :])
