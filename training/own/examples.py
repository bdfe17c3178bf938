"""Labelled frames, cut and gated by the daemon's own code."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np
from ssde_live.training.learning.dataset import Rows

from ssde_live.core.distance.estimator import fault_of
from ssde_live.core.frames.frame import Floats
from ssde_live.core.frames.framing import Framer
from ssde_live.core.frames.gate import Gate


def sound_frames(
    blocks: Iterable[Floats], source_rate_hz: int, rate_hz: int, hop_s: float
) -> Iterator[Floats]:
    """The frames of one recording that pass the gate and have no fault."""
    framer, gate = Framer(source_rate_hz, rate_hz, hop_s), Gate(rate_hz)
    for frame in chain.from_iterable(map(framer.push, blocks)):
        gating = gate.judge(frame.samples, frame.offset_s)
        if gating.passed and not fault_of(frame, gating):
            yield frame.samples


def as_row(features: Mapping[str, Floats], distance_m: float) -> Rows:
    """One frame's features, with its distance as the target."""
    fields = [(name, np.float16, value.shape) for name, value in features.items()]
    return np.array([(*features.values(), distance_m)], [*fields, ("distance_m", np.float64)])
