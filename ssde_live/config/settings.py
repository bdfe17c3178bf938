"""Every setting, with its default and its bounds."""

import json
import math
import os
import socket
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PlainValidator,
    SecretStr,
    StringConstraints,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource

from ssde_live.core.events.zones import Zone
from ssde_live.distances import FARTHEST_M, parse_distance
from ssde_live.errors import ConfigError
from ssde_live.urls import Url, parse_url

ENV_PREFIX = "SSDE_LIVE_"
SOURCE_KEYS = ("device", "url", "file", "demo")


def _as_list(value: object) -> object:
    """Flags and variables give a list as `1,2`, or as a TOML file would."""
    if isinstance(value, str):
        return [item.strip("\"'") for item in value.strip("[] ").replace(",", " ").split()]
    return [value] if isinstance(value, int) else value


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    return value


def _distinct(channels: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(channels))


def _as_path(value: object) -> object:
    if value == "":
        raise ValueError("a path is needed")
    # Unlike Path.expanduser, this leaves an unknown ~user for the open to report.
    return os.path.expanduser(value) if isinstance(value, str | Path) else value  # noqa: PTH111


def _as_table(value: object) -> object:
    """A variable gives a table as JSON."""
    return json.loads(value) if isinstance(value, str) else value


def _as_metres(value: object) -> object:
    try:
        return parse_distance(value) if isinstance(value, str) else _not_boolean(value)
    except ConfigError as error:
        raise ValueError(error) from None


def _url_of(*schemes: str) -> PlainValidator:
    def parse(value: object) -> Url | None:
        if value is None:
            return None
        url = parse_url(value) if isinstance(value, str) else None
        if url is None or url.scheme not in schemes:
            raise ValueError("not such an address")
        return url

    return PlainValidator(parse)


_Number = BeforeValidator(_not_boolean)
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64, pattern=r"^[^\p{Cc}]+$")]
_Metres = Annotated[float, Field(ge=0, le=FARTHEST_M), BeforeValidator(_as_metres)]
_Threshold = Annotated[
    float | None,
    Field(ge=-120, le=0, description="a level from -120 to 0, or leave it out to follow the noise floor"),
    _Number,
]
_Path = Annotated[Path, BeforeValidator(_as_path)]
_Channel = Annotated[int, Field(ge=1, le=64), _Number]
_HostName = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[\w.-]+$")]
_Origin = Annotated[
    str,
    StringConstraints(to_lower=True, pattern=r"^(?i)https?://[\w.:\[\]-]+/?$"),
    AfterValidator(lambda origin: origin.rstrip("/")),
]


class InputSettings(BaseModel, extra="forbid"):
    """What one channel has of its own."""

    name: _Name | None = Field(default=None, description="a name of up to 64 characters, in quotes")
    threshold_dbfs: _Threshold = None
    calibration: _Path | None = Field(
        default=None, description="the path of a file from `ssde-live calibrate`"
    )


class ZoneSettings(BaseModel, extra="forbid"):
    over_m: _Metres | None = Field(None, description="metres, up to 20")
    under_m: _Metres | None = Field(None, description="metres, up to 20")
    channel: _Channel | None = Field(None, description="an input's number, counted from 1")

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.under_m is None and self.over_m is None:
            raise ValueError("Give under_m, over_m or both.")
        if self.under_m is not None and self.under_m <= (self.over_m or 0):
            raise ValueError("under_m must be more than over_m, and than 0.")
        return self


class Settings(BaseSettings, env_prefix=ENV_PREFIX, env_ignore_empty=True, extra="forbid"):
    """Each description ends the sentence "Give ...", in the message for a bad value."""

    version: int = Field(1, ge=1, le=1, description="1, the only version that this release reads")

    name: _Name = Field(
        default_factory=socket.gethostname, description="a name of up to 64 characters, in quotes"
    )

    device: _Text | None = Field(None, description="a name from `ssde-live devices`, in quotes")
    url: Annotated[Url | None, NoDecode, _url_of("rtsp", "rtsps")] = Field(
        None, description="an address such as rtsp://user:password@camera.local/stream"
    )
    file: _Path | None = Field(None, description="the path of a recording")
    demo: bool = Field(False, description="true or false")
    loop: bool = Field(False, description="true or false")
    speed: Annotated[float, _Number] = Field(1, ge=0.1, le=10_000, description="a factor from 0.1 to 10000")
    channels: Annotated[
        tuple[_Channel, ...], NoDecode, BeforeValidator(_as_list), AfterValidator(_distinct)
    ] = Field((1,), min_length=1, description="input numbers, counted from 1, such as [1]")

    model: _Path | None = Field(None, description="the path of an ONNX model")
    calibration: _Path | None = Field(None, description="the path of a file from `ssde-live calibrate`")
    hop_s: Annotated[float, _Number] = Field(1, ge=0.05, le=1, description="seconds, from 0.05 to 1")
    threshold_dbfs: _Threshold = None
    inputs: Annotated[dict[_Channel, InputSettings], NoDecode, BeforeValidator(_as_table)] = Field(
        {}, description='a section for each, such as [inputs.1] above name = "Door"'
    )

    zones: Annotated[dict[_Name, ZoneSettings], NoDecode, BeforeValidator(_as_table)] = Field(
        {}, max_length=32, description='up to 32 sections, such as [zones."at the door"] above under_m = 1.5'
    )
    quiet_s: Annotated[float, _Number] = Field(3, ge=1, le=600, description="seconds, from 1 to 600")
    history_days: Annotated[float, _Number] = Field(
        30, ge=0, le=36_500, description="days up to 36500, or 0 to keep no events"
    )
    history_events: Annotated[int, _Number] = Field(
        100_000, ge=1, le=10_000_000, description="a count from 1 to 10000000"
    )

    mqtt_url: Annotated[Url | None, NoDecode, _url_of("mqtt", "mqtts")] = Field(
        None, description="an address such as mqtt://user:password@broker.local"
    )
    mqtt_ca: _Path | None = Field(None, description="the path of a PEM certificate")
    mqtt_control: bool = Field(False, description="true or false")
    mqtt_discovery_prefix: str = Field(
        "homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$", description='a topic, such as "homeassistant"'
    )

    host: _Text = Field("127.0.0.1", description='an address, such as "127.0.0.1" or "0.0.0.0"')
    port: Annotated[int, _Number] = Field(8765, ge=0, le=65535, description="a whole number up to 65535")
    token: SecretStr | None = Field(None, min_length=16, description="at least 16 characters")
    allowed_hosts: Annotated[tuple[_HostName, ...], NoDecode, BeforeValidator(_as_list)] = Field(
        (), description='names with no scheme or port, such as ["hall.example.org"]'
    )
    allowed_origins: Annotated[tuple[_Origin, ...], NoDecode, BeforeValidator(_as_list)] = Field(
        (), description='origins with no path, such as ["https://panel.example.org"]'
    )
    tls_cert: _Path | None = Field(None, description="the path of a PEM certificate")
    tls_key: _Path | None = Field(None, description="the path of a PEM key")
    max_clients: Annotated[int, _Number] = Field(800, ge=1, le=10_000, description="a count from 1 to 10000")

    state_dir: _Path = Field(
        default_factory=lambda: platformdirs.user_state_path("ssde-live"), description="a folder's path"
    )
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
    ] = Field("info", description='"debug", "info", "warning" or "error"')

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # load_settings() stacks the layers itself, so that an error can say where a value came from.
        return (init_settings,)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if len(chosen := [key for key in SOURCE_KEYS if getattr(self, key)]) > 1:
            raise ValueError(f"{' and '.join(chosen)} are both set. Choose one source.")
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key is set without tls_cert. Set both.")
        if self.mqtt_ca and not (self.mqtt_url and self.mqtt_url.scheme == "mqtts"):
            raise ValueError("mqtt_ca is set, but mqtt_url does not start with mqtts://. Set both.")
        if len({name.lower().replace(" ", "_") for name in self.zones}) < len(self.zones):
            raise ValueError("Two zones have names that differ only in case or spacing. Rename one.")
        return self

    def input_of(self, channel: int) -> InputSettings:
        return self.inputs.get(channel) or InputSettings()

    def name_of(self, channel: int) -> str:
        return self.input_of(channel).name or f"Channel {channel}"

    def threshold_of(self, channel: int) -> float | None:
        own_dbfs = self.input_of(channel).threshold_dbfs
        return self.threshold_dbfs if own_dbfs is None else own_dbfs

    def watched_zones(self) -> list[Zone]:
        for name, zone in self.zones.items():
            if zone.channel and zone.channel not in self.channels:
                raise ConfigError(f'The zone "{name}" is on channel {zone.channel}. Add that to channels.')
        return [
            Zone(name, zone.over_m or 0, zone.under_m or math.inf, zone.channel)
            for name, zone in self.zones.items()
        ]
