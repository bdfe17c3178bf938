"""How an earlier model's terms map onto a later one's, so that what users stored outlives an upgrade."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class RoomPlane(BaseModel):
    """A linear function of how a room sounded to the earlier model."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    per_room_term: float
    per_log_rt60: float
    constant: float

    def at(self, room_term: float, log_rt60: float) -> float:
        return self.per_room_term * room_term + self.per_log_rt60 * log_rt60 + self.constant


class CarryOver(BaseModel):
    """Fitted when a model is built, to scenes that both models heard."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    frame_gain: Annotated[float, Field(gt=0)]
    frame_shift: RoomPlane
    """The later frame term is `frame_gain` x the earlier one + this."""
    room_term: RoomPlane
    log_rt60: RoomPlane
