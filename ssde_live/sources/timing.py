"""Where live audio is cut into blocks, so that a frame is heard soon after its end, with few wake-ups."""

import math

_BLOCKS_S = (0.25, 0.2, 0.1, 0.05)  # each divides a frame


def block_s_for(hop_s: float) -> float:
    """The longest block that divides the hop: every frame then ends with a block."""
    return next((each for each in _BLOCKS_S if abs(math.remainder(hop_s, each)) < 1e-9), _BLOCKS_S[-1])
