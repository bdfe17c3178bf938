"""One second of one input: the unit that every stage works on."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
import soxr
from numpy.typing import NDArray

FRAME_S = 1.0
RATE_HZ = 16_000
SILENCE_DBFS = -120.0

Floats = NDArray[np.float32]
Fault = Literal["dead", "clipping", "broken"]
"""`broken`: the source held NaN or infinite samples, which are zeros in the frame."""

_Features = TypeVar("_Features", covariant=True)


class Extractor(Protocol[_Features]):
    rate_hz: int

    def __call__(self, samples: Floats) -> _Features: ...


class Gating(NamedTuple):
    level_dbfs: float
    threshold_dbfs: float
    """The level that this frame had to reach."""
    snr_db: float
    """Against the noise floor, rumble aside."""

    @property
    def passed(self) -> bool:
        return self.level_dbfs >= self.threshold_dbfs and self.level_dbfs > SILENCE_DBFS


@dataclass(frozen=True, slots=True)
class Frame:
    samples: Floats
    """At `RATE_HZ`, without any DC offset."""
    native: Floats
    """At the source's own rate."""
    native_rate_hz: int
    offset_s: float
    """Its start, from the start of the stream. Gaps count, so it never runs backwards."""
    hop_s: float
    """How much of it is new: frames may overlap."""
    gating: Gating
    fault: Fault | None = None
    _features: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def at(self, rate_hz: int) -> Floats:
        if rate_hz == RATE_HZ:
            return self.samples
        if rate_hz == self.native_rate_hz:
            return self.native
        resampled: Floats = soxr.resample(without_dc(self.native), self.native_rate_hz, rate_hz)
        return resampled

    def features(self, extractor: Extractor[_Features]) -> _Features:
        """Computed once, however many networks ask."""
        if extractor not in self._features:
            self._features[extractor] = extractor(self.at(extractor.rate_hz))
        found: _Features = self._features[extractor]
        return found


def without_dc(samples: Floats) -> Floats:
    mean: np.float32 = samples.sum() / len(samples)  # twice as quick as numpy's mean
    return samples - mean
