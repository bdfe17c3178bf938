"""The sections of the config file. Each description ends the sentence "Give ...", for a bad value."""

import tomllib
from typing import Annotated, Self

from pydantic import BaseModel, Field, SecretStr, StringConstraints, model_validator

from ssde_live.config.values import (
    CameraUrl,
    Channel,
    ClockHours,
    Coordinate,
    Distinct,
    FilePath,
    Length,
    Listed,
    Metres,
    Name,
    Number,
    OneOrMore,
    Table,
    Text,
    Threshold,
)
from ssde_live.models import DEMO_WALK_LAYOUT

AUDIO_KEYS = ("device", "url", "file", "demo")

_CALIBRATION = "the path of a file from `ssde-live calibrate`"
_SOURCE = "the name of a section under [sources], in quotes"


class InputSettings(BaseModel, extra="forbid"):
    """What one channel has of its own."""

    name: Name | None = Field(default=None, description="a name of up to 64 characters, in quotes")
    threshold_dbfs: Threshold = None
    calibration: FilePath | None = Field(default=None, description=_CALIBRATION)
    position_m: tuple[Coordinate, Coordinate, Coordinate] | None = Field(
        default=None, description="x, y and height in metres, not centimetres, such as [1.9, 0, 2]"
    )
    noise_gated: bool = Field(default=False, description="true or false")


class SourceSettings(BaseModel, extra="forbid"):
    """A sound card, a camera or a recording."""

    device: Text | None = Field(default=None, description="a name from `ssde-live devices`, in quotes")
    url: CameraUrl | None = Field(
        default=None, description="an address such as rtsp://user:password@camera.local/stream"
    )
    camera_ca: FilePath | None = Field(default=None, description="the path of a PEM certificate")
    file: FilePath | None = Field(default=None, description="the path of a recording")
    demo: bool = Field(default=False, description="true or false")
    loop: bool = Field(default=False, description="true or false")
    speed: Number = Field(default=1, ge=0.1, le=10_000, description="a factor from 0.1 to 10000")
    channels: Annotated[tuple[Channel, ...], Listed, Distinct] = Field(
        default=(1,), min_length=1, description="input numbers, counted from 1, such as [1]"
    )
    calibration: FilePath | None = Field(default=None, description=_CALIBRATION)
    threshold_dbfs: Threshold = None
    room_m: Annotated[tuple[Length, Length, Length], Listed] | None = Field(
        default=None, description="the room's size along x and y and its height, in metres: [4.5, 4.8, 2.7]"
    )
    inputs: Annotated[dict[Channel, InputSettings], Table] = Field(
        default={}, description='a section for each, such as [inputs.1] above name = "Door"'
    )

    @model_validator(mode="after")
    def _check_audio(self) -> Self:
        if len(chosen := [key for key in AUDIO_KEYS if getattr(self, key)]) > 1:
            raise ValueError(
                f"{' and '.join(chosen)} are both set. Choose one, or give each a [sources.NAME]."
            )
        if "channels" not in self.model_fields_set:  # whoever measured an input's place means to use it
            self.__dict__["channels"] = tuple(sorted(self.positions_m)) or self.channels
        if self.is_demo_walk:  # it was made in one room, whatever the user's own is like
            layout = SourceSettings.model_validate(tomllib.loads(DEMO_WALK_LAYOUT.read_text()))
            self.__dict__.update(room_m=layout.room_m, inputs=layout.inputs)
        return self

    @property
    def is_demo_walk(self) -> bool:
        """With more than its first channel, the demo is a walk between four microphones."""
        return self.demo and self.channels != (1,)

    @property
    def is_recording(self) -> bool:
        return bool(self.demo or self.file)

    @property
    def positions_m(self) -> dict[int, tuple[float, float, float]]:
        return {channel: each.position_m for channel, each in self.inputs.items() if each.position_m}

    def input_of(self, channel: int) -> InputSettings:
        return self.inputs.get(channel) or InputSettings()

    def threshold_of(self, channel: int) -> float | None:
        own_dbfs = self.input_of(channel).threshold_dbfs
        return self.threshold_dbfs if own_dbfs is None else own_dbfs


class ZoneSettings(BaseModel, extra="forbid"):
    source: Name | None = Field(None, description=_SOURCE)
    over_m: Metres | None = Field(None, description="metres, up to 20")
    under_m: Metres | None = Field(None, description="metres, up to 20")
    channel: Channel | None = Field(None, description="an input's number, counted from 1")
    area_m: tuple[tuple[Coordinate, Coordinate], ...] | None = Field(
        None,
        min_length=3,
        max_length=100,
        description="3 to 100 corners on the floor in metres, such as [[0, 0], [1.5, 0], [1.5, 2], [0, 2]]",
    )

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        is_band = self.under_m is not None or self.over_m is not None
        if is_band == bool(self.area_m):
            raise ValueError("Give under_m, over_m or both, or else area_m.")
        if self.under_m is not None and self.under_m <= (self.over_m or 0):
            raise ValueError("under_m must be more than over_m, and than 0.")
        if self.area_m:
            import shapely  # only where there are areas

            if not shapely.Polygon(self.area_m).is_valid:
                raise ValueError(
                    "The sides of area_m cross or enclose nothing. List its corners going round."
                )
        return self


class AlertSettings(BaseModel, extra="forbid"):
    source: Name | None = Field(None, description=_SOURCE)
    zone: Name | None = Field(None, description="the name of a section under [zones], in quotes")
    kinds: Annotated[tuple[Annotated[str, StringConstraints(to_lower=True)], ...], Listed] | None = Field(
        None, min_length=1, description='kinds of sound, such as ["speech", "glass"]'
    )
    hours: ClockHours | None = Field(
        None, description='two times of the 24-hour clock, such as "22:00-06:00", or leave it out for all day'
    )
    cooldown_s: Number = Field(60, ge=0, le=86_400, description="seconds, up to 86400")
    not_hearing_s: Number | None = Field(None, ge=1, le=86_400, description="seconds, from 1 to 86400")
    notify: Annotated[tuple[SecretStr, ...], OneOrMore] = Field(
        (), max_length=16, description='up to 16 Apprise addresses, such as ["ntfy://host/topic"]'
    )
