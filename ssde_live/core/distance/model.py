"""The distance model: what one frame of one microphone tells. Its file is checked on load."""

import math
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ssde_live.core.features.settings import FeatureSettings
from ssde_live.core.network import REBUILD, Network
from ssde_live.errors import ModelError


class Observation(NamedTuple):
    """What one frame tells. Terms and spreads (standard deviations) are in log metres."""

    frame_term: float
    """Log distance, short of the room term."""
    room_term: float
    """This frame's vote on the room's scale."""
    frame_spread: float
    room_spread: float
    """Of the vote; it averages out over frames."""
    bias_spread: float
    """Of the room term after any number of votes; only a calibration removes it."""
    log_rt60: float
    novelty: float
    """Above 1, the sound is unlike the training data."""
    probabilities: tuple[float, ...] = ()
    """Of each label, from a model that was fitted to those very distances."""


_SCALARS = len(Observation._fields) - 1


class Metadata(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1] = 1
    labels_m: Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=2)]
    features: FeatureSettings


class Model:
    """Holds no state between frames, so channels can share one."""

    def __init__(self, onnx_bytes: bytes, name: str) -> None:
        self._network = Network(onnx_bytes, name)
        self.name, self.id = name, self._network.id
        metadata = self._network.metadata(Metadata)
        self.labels_m = tuple(sorted(metadata.labels_m))
        self.log_boundaries = [math.log((near + far) / 2) for near, far in pairwise(self.labels_m)]
        try:
            self.extractor = metadata.features.extractor()
            noise = np.random.default_rng(0).standard_normal(self.extractor.rate_hz, np.float32)
            trial = self.observe(self.extractor(noise))
        except Exception as error:
            raise ModelError(f"The model {name} does not fit its own feature settings. {REBUILD}") from error
        if not np.isfinite(trial[:_SCALARS]).all() or len(trial.probabilities) not in (0, len(self.labels_m)):
            raise ModelError(f"The model {name} has damaged weights. {REBUILD}")

    def observe(self, features: object) -> Observation:
        """`features` are one frame's, from `extractor`."""
        [output] = self._network.run(features).values()
        values = output.tolist()
        return Observation._make([*values[:_SCALARS], tuple(values[_SCALARS:])])
