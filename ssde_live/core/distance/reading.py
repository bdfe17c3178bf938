"""What the distance stage makes of a frame."""

from dataclasses import dataclass
from typing import Literal

from ssde_live.core.distance.model import Observation
from ssde_live.core.frames.frame import Fault

Method = Literal["reverberation", "geometry"]


@dataclass(frozen=True, slots=True)
class Estimate:
    class_m: float
    """The most probable label."""
    probabilities: dict[float, float]
    """By label."""
    distance_m: float
    interval_m: tuple[float, float]
    """Holds the true distance 80% of the time."""
    tracked_m: float
    uncertain: bool
    method: Method = "reverberation"


@dataclass(frozen=True, slots=True)
class Reading:
    offset_s: float
    level_dbfs: float
    threshold_dbfs: float
    fault: Fault | None = None
    room_changed: bool = False
    """The room has stopped sounding as it did, so its term is being learnt anew."""
    observation: Observation | None = None
    """This and `estimate` are None when the gate held the frame back."""
    estimate: Estimate | None = None
    calibration_set_aside: bool = False
    """The room does not sound like the calibration's, so estimates ignore that."""
    usable: bool = False
    """A sound clean and familiar enough to learn the room from, or to calibrate with."""
    processing: str | None = None
    """What seems to be done to the audio that spoils distances, and the fix."""
