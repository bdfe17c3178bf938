"""Runs an exported model. The ONNX file carries all that is needed to use it, and is checked on load."""

import hashlib
import math
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np
import onnxruntime
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ssde_live.core.features.log_mel import LogMelExtractor
from ssde_live.core.features.pattern import PatternExtractor
from ssde_live.core.features.smear import FeatureExtractor
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import ModelError

FeatureKind = Literal["smear-1", "pattern-1", "log-mel-1"]
Extractor = FeatureExtractor | PatternExtractor | LogMelExtractor

_EXTRACTORS: dict[FeatureKind, type[Extractor]] = {
    "smear-1": FeatureExtractor,
    "pattern-1": PatternExtractor,
    "log-mel-1": LogMelExtractor,
}
METADATA_KEY = "ssde_live"
_REBUILD = "Use a file that `ssde-train` exported, or leave --model out to use the shipped one."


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


class FeatureSettings(BaseModel):
    kind: FeatureKind
    mel_filters: list[list[float]]

    def extractor(self) -> Extractor:
        return _EXTRACTORS[self.kind](np.array(self.mel_filters, np.float32))


class Metadata(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1] = 1
    labels_m: Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=2)]
    features: FeatureSettings


class Model:
    """Holds no state between frames, so channels can share one."""

    def __init__(self, onnx_bytes: bytes, name: str) -> None:
        self.name = name
        self.id = hashlib.sha256(onnx_bytes).hexdigest()[:16]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(onnx_bytes, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"The model {name} is damaged or is not an ONNX file. {_REBUILD}") from error
        metadata = self._read_metadata()
        self.labels_m = tuple(sorted(metadata.labels_m))
        self.log_boundaries = [math.log((near + far) / 2) for near, far in pairwise(self.labels_m)]
        try:
            self._extract = metadata.features.extractor()
            self.rate_hz = self._extract.rate_hz
            trial = self.observe(np.random.default_rng(0).standard_normal(self.rate_hz, np.float32))
        except Exception as error:
            raise ModelError(f"The model {name} does not fit its own feature settings. {_REBUILD}") from error
        if not np.isfinite(trial[:_SCALARS]).all() or len(trial.probabilities) not in (0, len(self.labels_m)):
            raise ModelError(f"The model {name} has damaged weights. {_REBUILD}")

    def observe(self, samples: Floats) -> Observation:
        """`samples` is one frame at `rate_hz`."""
        inputs = {name: value[None] for name, value in self._extract(samples)._asdict().items()}
        values = self._session.run(None, inputs)[0][0].tolist()
        return Observation._make([*values[:_SCALARS], tuple(values[_SCALARS:])])

    def _read_metadata(self) -> Metadata:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if text is None:
            raise ModelError(f"The model {self.name} was not made for ssde-live. {_REBUILD}")
        try:
            return Metadata.model_validate_json(text)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise ModelError(
                f"The model {self.name} has a '{key}' that this release does not know. "
                "Upgrade ssde-live, or export the model again with this release."
            ) from error
