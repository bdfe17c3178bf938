"""The choice of features, as a model's file states it."""

from functools import cache
from typing import Literal

import numpy as np
from pydantic import BaseModel

from ssde_live.core.features.log_mel import LogMelExtractor
from ssde_live.core.features.pattern import PatternExtractor
from ssde_live.core.features.smear import FeatureExtractor

FeatureKind = Literal["smear-1", "pattern-1", "log-mel-1"]
AnyExtractor = FeatureExtractor | PatternExtractor | LogMelExtractor

_EXTRACTORS: dict[FeatureKind, type[AnyExtractor]] = {
    "smear-1": FeatureExtractor,
    "pattern-1": PatternExtractor,
    "log-mel-1": LogMelExtractor,
}


class FeatureSettings(BaseModel):
    kind: FeatureKind
    mel_filters: list[list[float]]

    def extractor(self) -> AnyExtractor:
        """Equal settings share one, so that a frame computes their features once."""
        filters = np.array(self.mel_filters, np.float32)
        return _extractor(self.kind, filters.tobytes(), len(filters))


@cache
def _extractor(kind: FeatureKind, filters: bytes, bands: int) -> AnyExtractor:
    return _EXTRACTORS[kind](np.frombuffer(filters, np.float32).reshape(bands, -1))
