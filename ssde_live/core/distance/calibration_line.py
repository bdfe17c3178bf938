"""A calibration: a line from the model's frame term to log distance, and the file that holds it."""

import math
from collections.abc import Container
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ssde_live.core.distance.belief import Belief
from ssde_live.core.distance.model import Model, Observation
from ssde_live.errors import CalibrationError
from ssde_live.urls import is_same_input, upgraded_name

Verdict = Literal["good", "poor", "untested"]
"""Whether the microphone, where it is, has been seen to tell near from far."""

_POOR_PLACEMENT = (
    "This placement cannot tell near from far. Move the microphone away from walls, corners and large "
    "surfaces, point it at where people will be, switch off its noise reduction, and calibrate again."
)
_UNTESTED = (
    "It is not yet known whether this placement can tell near from far. "
    "Do the walk test, or calibrate with a near take and one at least twice as far."
)
# In log metres: what a take cannot show of other talkers, and of other spots at its distance.
TALKER_SPREAD, SPOT_SPREAD = 0.1, 0.2
POOR_SPREAD = 0.55  # of log distance between 1 and 3 m, all of which a poor placement may read alike


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: Literal[1, 2] = 2
    """Version 1 lacks `misfit_spread` and the fields after it."""
    model_id: str
    input_name: Annotated[str, AfterValidator(upgraded_name)] | None = None
    channel: int | None = None
    distances_m: Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=1)]
    slope: Annotated[float, Field(gt=0, le=4)]
    intercept: Annotated[float, Field(gt=-10, lt=10)]
    """Log distance is `slope` x frame term + `intercept`."""
    slope_spread: Annotated[float, Field(ge=0)]
    room_term: float
    log_rt60: float
    """With `room_term`, how the room sounded, so that a move to another one can be noticed."""
    expected_error: float
    expected_frame_accuracy: float
    misfit_spread: Annotated[float, Field(ge=0)] = 0.0
    """In log metres: how much further than usual the takes lay from the line."""
    is_of_processed_sound: bool = False
    """The takes came through processing, so the line allows for it."""
    takes_verdict: Verdict = "untested"
    walk_verdict: Verdict = "untested"
    """Of the latest walk test."""

    @property
    def verdict(self) -> Verdict:
        """A good walk does not clear poor takes, nor the reverse: people stand at all of those places."""
        found = {self.takes_verdict, self.walk_verdict}
        return "poor" if "poor" in found else "good" if "good" in found else "untested"

    @property
    def advice(self) -> str:
        """What to tell the installer. It gives the forecast only where the takes have earned one."""
        if self.verdict != "good":
            return _POOR_PLACEMENT if self.verdict == "poor" else _UNTESTED
        return (
            f"This placement tells near from far. Expect an error of about {self.expected_error:.0%}, "
            f"and {self.expected_frame_accuracy:.0%} of frames in the right class, for people who face it."
        )

    def log_m(self, frame_term: float) -> float:
        return self.slope * frame_term + self.intercept

    def belief(self, observation: Observation) -> Belief:
        """Widens away from the distances that were measured."""
        log_m = self.log_m(observation.frame_term)
        reach = log_m - sum(map(math.log, self.distances_m)) / len(self.distances_m)
        # The line carries the quirks of the talker and of the spots that it was measured with.
        variance = observation.frame_spread**2 + TALKER_SPREAD**2 + SPOT_SPREAD**2 / len(self.distances_m)
        misfit_spread = max(self.misfit_spread, POOR_SPREAD) if self.verdict == "poor" else self.misfit_spread
        variance = self.slope**2 * variance + (self.slope_spread * reach) ** 2 + misfit_spread**2
        return Belief(log_m, math.sqrt(variance))

    def for_model(self, model: Model) -> Self:
        """Itself, or what it becomes for a model that was fine-tuned from its own. Any other is refused."""
        if self.model_id == model.id:
            return self
        if not (carry := model.earlier.get(self.model_id)):
            raise CalibrationError(
                f"The calibration was made for model {self.model_id}, but this is {model.name} ({model.id}). "
                "Calibrate again, or give the earlier model with --model."
            )
        sound, slope = (self.room_term, self.log_rt60), self.slope / carry.frame_gain
        return self.model_copy(
            update={
                "format_version": 2,
                "model_id": model.id,
                "slope": slope,
                "intercept": self.intercept - slope * carry.frame_shift.at(*sound),
                "room_term": carry.room_term.at(*sound),
                "log_rt60": carry.log_rt60.at(*sound),
            }
        )

    def check(self, model: Model, input_name: str | None = None, channel: int | None = None) -> None:
        """Refuses an unrelated model, or another input where both sides name one."""
        self.for_model(model)
        if self.input_name and input_name and not is_same_input(self.input_name, input_name):
            raise _another("input", self.input_name, input_name)
        if self.channel and channel and self.channel != channel:
            raise _another("channel", self.channel, channel)

    def serves(self, channel: int, channels: Container[int]) -> bool:
        """Given for a whole source, it serves the channel that it was made on, or else all."""
        return self.channel == channel or self.channel is None or self.channel not in channels

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        try:
            return cls.model_validate_json(data.decode("utf-8-sig", "replace"))
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("format_version",):
                raise CalibrationError(
                    "The calibration is from a later release. Upgrade ssde-live."
                ) from error
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise CalibrationError(
                f"The calibration is damaged ({cause}). Restore it, or run `ssde-live calibrate` again."
            ) from error


def _another(what: str, made_on: object, used_on: object) -> CalibrationError:
    return CalibrationError(
        f"The calibration was made on {what} {made_on!r}, but this is {what} {used_on!r}. "
        f"Calibrate this {what}, or listen to that one."
    )
