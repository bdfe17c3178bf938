"""One second of one channel: the unit that the whole pipeline works on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FRAME_S = 1.0

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Frame:
    """Samples at the model's rate, with what only the source's own samples could show."""

    samples: Floats
    offset_s: float
    clipped_share: float = 0.0
    broken: bool = False
    """The source held NaN or infinite samples; they are zeros here."""


def without_offset(samples: Floats) -> Floats:
    offset: np.float32 = samples.sum() / len(samples)  # twice as quick as numpy's mean
    return samples - offset
