"""The distance model: what one frame of one microphone tells. Its file is checked on load."""

import math
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ssde_live.core.distance.carry_over import CarryOver
from ssde_live.core.distance.processing import CAUSES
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
    processing: tuple[float, ...] = ()
    """The probability of each of `CAUSES`, from a model that was taught them."""


_SCALARS = Observation._fields[: Observation._fields.index("probabilities")]


class Metadata(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1, 2] = 2
    """Version 2 has an output for each field of `Observation`, by name. Version 1 has them all in one."""
    labels_m: Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=2)]
    features: FeatureSettings
    uncertain_spread: Annotated[float, Field(gt=0)] = 0.35
    """A frame whose `frame_spread` is wider is uncertain."""
    earlier: dict[str, CarryOver] = {}
    """By the id of each model that this one was fine-tuned from."""


class Model:
    """Holds no state between frames, so channels can share one."""

    def __init__(self, onnx_bytes: bytes, name: str) -> None:
        self._network = Network(onnx_bytes, name)
        self.name, self.id = name, self._network.id
        metadata = self._network.metadata(Metadata)
        self.uncertain_spread, self.earlier = metadata.uncertain_spread, metadata.earlier
        self._has_named_outputs = metadata.format_version > 1
        self.labels_m = tuple(sorted(metadata.labels_m))
        self.log_boundaries = [math.log((near + far) / 2) for near, far in pairwise(self.labels_m)]
        try:
            self.extractor = metadata.features.extractor()
            noise = np.random.default_rng(0).standard_normal(self.extractor.rate_hz, np.float32)
            trial = self.observe(self.extractor(noise))
        except Exception as error:
            raise ModelError(f"The model {name} does not fit its own feature settings. {REBUILD}") from error
        if (
            not np.isfinite(trial[: len(_SCALARS)]).all()
            or len(trial.probabilities) not in (0, len(self.labels_m))
            or len(trial.processing) not in (0, len(CAUSES))
        ):
            raise ModelError(f"The model {name} has damaged weights. {REBUILD}")
        self.is_general = self._has_named_outputs and not trial.probabilities
        """Neither fitted to a user's own sounds, nor a version 1 file, which answers as it always did."""

    @property
    def earlier_ids(self) -> tuple[str, ...]:
        """The models whose calibrations and learned rooms this one can use, the latest first."""
        return tuple(self.earlier)

    def observe(self, features: object) -> Observation:
        """`features` are one frame's, from `extractor`."""
        outputs = self._network.run(features)
        if not self._has_named_outputs:
            [output] = outputs.values()
            values = output.tolist()
            return Observation._make([*values[: len(_SCALARS)], tuple(values[len(_SCALARS) :]), ()])
        lists = (
            tuple(outputs[name].tolist()) if name in outputs else ()
            for name in ("probabilities", "processing")
        )
        return Observation._make([*(outputs[name].item() for name in _SCALARS), *lists])
