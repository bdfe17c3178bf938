"""Tells what kind of sound a frame holds, with a network of its own on the distance model's features."""

from collections import deque
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import BaseModel, Field

from ssde_live.core.features.settings import FeatureSettings
from ssde_live.core.frames.frame import FRAME_S, Floats, Frame
from ssde_live.core.network import Network

Kind = Literal["speech", "scream", "dog", "glass", "knock", "alarm", "music", "other"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MERGED: dict[str, Kind] = {"cry": "scream", "bang": "knock", "steps": "knock"}
"""Sounds that the model cannot tell from a neighbour 70% of the time, and so reports under its name."""

_REMEMBERED_S = 2.5
# The chance that a sound goes on from one second to the next, by the rise in level: a louder one is new.
_RISES_DB, _STAYING_SHARES = (-10.0, 0.0, 8.0), (0.96, 0.85, 0.2)


class KindMetadata(BaseModel):
    format_version: Literal[1] = 1
    least_probabilities: dict[Kind, Annotated[float, Field(ge=0, le=1)]]
    """For each kind, in the order of the network's output: under this, the model says `other`."""
    features: FeatureSettings


class KindModel:
    """Holds no state between frames, so all inputs can share one."""

    def __init__(self, onnx_bytes: bytes, name: str) -> None:
        self._network = Network(onnx_bytes, name)
        metadata = self._network.metadata(KindMetadata)
        self.kinds = tuple(metadata.least_probabilities)
        self._least = metadata.least_probabilities
        self._extractor = metadata.features.extractor()

    def classify(self, frame: Frame) -> tuple[Kind, float]:
        """The kind and its probability. A sound that is not clearly of any kind is `other`."""
        return self.decide(self.probabilities(frame))

    def probabilities(self, frame: Frame) -> Floats:
        """Of each of `kinds`."""
        return self._network.run(frame.features(self._extractor))["probabilities"]

    def decide(self, probabilities: Floats) -> tuple[Kind, float]:
        best = int(probabilities.argmax())
        if probabilities[best] < self._least[self.kinds[best]]:
            best = self.kinds.index("other")
        return self.kinds[best], float(probabilities[best])


class KindTracker:
    """Follows one source. A frame that holds only the tail of a sound is best judged with the one before."""

    def __init__(self, model: KindModel) -> None:
        self._model = model
        self._earlier: deque[tuple[float, float, Floats]] = deque()  # offset, level, probabilities
        self._known_source: str | None = None

    def classify(self, frame: Frame, known_source: str | None = None) -> tuple[Kind, float]:
        if known_source != self._known_source:  # what the TV plays says nothing of what drowns it
            self._known_source = known_source
            self._earlier.clear()
        now_s, level_dbfs = frame.offset_s, frame.gating.level_dbfs
        probabilities = self._model.probabilities(frame)
        while self._earlier and now_s - self._earlier[0][0] > _REMEMBERED_S:
            self._earlier.popleft()
        # Frames that overlap this one would count the same sound twice.
        if apart := [each for each in self._earlier if now_s - each[0] > FRAME_S - 1e-6]:
            _, earlier_dbfs, earlier = apart[-1]
            staying = float(np.interp(level_dbfs - earlier_dbfs, _RISES_DB, _STAYING_SHARES))
            probabilities *= staying * earlier + (1 - staying) / len(earlier)
            probabilities /= probabilities.sum()
        self._earlier.append((now_s, level_dbfs, probabilities))
        return self._model.decide(probabilities)
