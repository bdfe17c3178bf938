"""A take: someone talking at a measured distance, as the estimator read it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ssde_live.core.distance.model import Observation
from ssde_live.core.distance.reading import Reading
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.distances import FARTHEST_M, NEAREST_M
from ssde_live.errors import CalibrationError

CALIBRATION_HOP_S = 0.5

_LEAST_SOUND_S = 4.0  # with less, the words that were said matter more than the spot
_MOST_CLIPPED_FRAMES = 0.25  # clipped frames are the loud ones, so leaving more out would skew the take


@dataclass(frozen=True)
class Take:
    distance_m: float
    readings: list[Reading]

    @property
    def hop_s(self) -> float:
        steps_s = [later.offset_s - earlier.offset_s for earlier, later in pairwise(self.readings)]
        return min([FRAME_S, *(step_s for step_s in steps_s if step_s > 0)])

    @property
    def observations(self) -> list[Observation]:
        """The usable ones."""
        return [reading.observation for reading in self.readings if reading.observation and reading.usable]


def check_take(take: Take, name: str | None = None) -> None:
    """Refuses a take that is too short, silent, clipped or drowned in noise."""
    name = name or f"The take at {take.distance_m:g} m"
    if not NEAREST_M <= take.distance_m <= FARTHEST_M:
        raise CalibrationError(f"{name} is out of range. Give metres, from {NEAREST_M:g} to {FARTHEST_M:g}.")
    heard = [reading for reading in take.readings if reading.observation]
    clipped = [reading for reading in take.readings if reading.fault == "clipping"]
    if len(clipped) > _MOST_CLIPPED_FRAMES * len(heard):
        raise CalibrationError(f"{name} is clipped. Turn the input's gain down and record it again.")
    if not heard and len(take.readings) * take.hop_s >= _LEAST_SOUND_S:
        raise CalibrationError(
            f"{name} is silent: nothing rose above the room's noise. "
            "Check the microphone and the channel, and talk throughout."
        )
    if len(heard) * take.hop_s < _LEAST_SOUND_S:
        raise CalibrationError(
            f"{name} is too short or mostly silent: it holds {len(heard) * take.hop_s:g} s of sound "
            f"and needs {_LEAST_SOUND_S:g}. Talk throughout, for longer if you can."
        )
    if len(take.observations) * take.hop_s < _LEAST_SOUND_S:
        raise CalibrationError(f"{name} is too noisy or is not speech. Quieten the room, and talk louder.")


def mean_frame_term(observations: list[Observation]) -> float:
    """Weighted by confidence."""
    weights = [observation.frame_spread**-2 for observation in observations]
    return float(np.average([observation.frame_term for observation in observations], weights=weights))
