"""Labelled frames, cut and gated by the daemon's own code."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np
from ssde_live.training.learning.dataset import Rows

from ssde_live.core.frames.frame import Floats
from ssde_live.core.frames.framing import Framer


def sound_frames(
    blocks: Iterable[Floats], source_rate_hz: int, rate_hz: int, hop_s: float
) -> Iterator[Floats]:
    """The frames of one recording that pass the gate and have no fault."""
    framer = Framer({1: None}, hop_s)
    for frames in chain.from_iterable(framer.push(block[None], source_rate_hz) for block in blocks):
        if frames[1].gating.passed and not frames[1].fault:
            yield frames[1].at(rate_hz)


def as_row(features: Mapping[str, Floats], distance_m: float) -> Rows:
    """One frame's features, with its distance as the target."""
    fields = [(name, np.float16, value.shape) for name, value in features.items()]
    return np.array([(*features.values(), distance_m)], [*fields, ("distance_m", np.float64)])
