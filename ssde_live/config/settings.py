"""Every setting, with its default and its bounds."""

import socket
from collections.abc import Iterable
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator

from ssde_live.config.sections import AUDIO_KEYS, AlertSettings, SourceSettings, ZoneSettings
from ssde_live.config.values import (
    BrokerUrl,
    Count,
    FilePath,
    HostName,
    Listed,
    Name,
    Number,
    OneOrMore,
    Origin,
    Table,
    Text,
)
from ssde_live.errors import ConfigError
from ssde_live.limits import QUIET_S

MOST_SOURCES = 64
# A source that does not set these takes them from the top of the file.
_INHERITED_KEYS = {"channels", "threshold_dbfs", "camera_ca", "loop", "speed"}
_PEM = "the path of a PEM certificate"


class Settings(SourceSettings):
    """The top of the config file. A source's keys may stand here, but only `sources` is to be read."""

    version: int = Field(1, ge=1, le=1, description="1, the only version that this release reads")
    name: Name = Field(
        default_factory=socket.gethostname, description="a name of up to 64 characters, in quotes"
    )
    sources: Annotated[dict[Name, SourceSettings], Table] = Field(
        {},
        max_length=MOST_SOURCES,
        description=f'up to {MOST_SOURCES} sections, such as [sources.shop] above device = "US-4x4"',
    )
    """All of them, by the name that messages carry. One whose keys stand at the top comes first."""

    model: FilePath | None = Field(None, description="the path of an ONNX model")
    hop_s: Number = Field(1, ge=0.05, le=1, description="seconds, from 0.05 to 1")
    known_sources: Annotated[tuple[FilePath, ...], OneOrMore] = Field(
        (), max_length=32, description='up to 32 files from `ssde-live learn`, such as ["tv.json"]'
    )

    zones: Annotated[dict[Name, ZoneSettings], Table] = Field(
        {},
        max_length=128,
        description='up to 128 sections, such as [zones."at the door"] above under_m = 1.5',
    )
    alerts: Annotated[dict[Name, AlertSettings], Table] = Field(
        {},
        max_length=128,
        description='up to 128 sections, such as [alerts.night] above hours = "22:00-06:00"',
    )
    quiet_s: Number = Field(QUIET_S, ge=1, le=600, description="seconds, from 1 to 600")
    history_days: Number | None = Field(
        None, ge=0, le=36_500, description="days up to 36500, or 0 to keep no events"
    )
    history_events: Count | None = Field(None, ge=1, le=10_000_000, description="a count from 1 to 10000000")

    mqtt_url: BrokerUrl | None = Field(
        None, description="an address such as mqtt://user:password@broker.local"
    )
    mqtt_ca: FilePath | None = Field(None, description=_PEM)
    mqtt_cert: FilePath | None = Field(None, description=_PEM)
    mqtt_key: FilePath | None = Field(None, description="the path of a PEM key")
    mqtt_control: bool = Field(False, description="true or false")
    mqtt_discovery_prefix: str = Field(
        "homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$", description='a topic, such as "homeassistant"'
    )

    host: Text = Field("127.0.0.1", description='an address, such as "127.0.0.1" or "0.0.0.0"')
    port: Count = Field(8765, ge=0, le=65535, description="a whole number up to 65535")
    token: SecretStr | None = Field(
        None, description="at least 16 characters: letters from a to z, digits and punctuation"
    )
    allowed_hosts: Annotated[tuple[HostName, ...], Listed] = Field(
        (), description='names with no scheme or port, such as ["hall.example.org"]'
    )
    allowed_origins: Annotated[tuple[Origin, ...], Listed] = Field(
        (), description='origins with no path, such as ["https://panel.example.org"]'
    )
    tls_cert: FilePath | None = Field(None, description=_PEM)
    tls_key: FilePath | None = Field(None, description="the path of a PEM key")
    max_clients: Count = Field(800, ge=1, le=10_000, description="a count from 1 to 10000")

    state_dir: FilePath = Field(
        default_factory=lambda: platformdirs.user_state_path("ssde-live"), description="a folder's path"
    )
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
    ] = Field("info", description='"debug", "info", "warning" or "error"')

    @field_validator("token")
    @classmethod
    def _check_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        text = token.get_secret_value().strip()  # HTTP drops the spaces round a header's value
        if len(text) < 16 or not (text.isascii() and text.isprintable()):
            raise ValueError("a header cannot carry it")
        return SecretStr(text)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self._gather_sources()
        for key, certificate in (("tls_key", "tls_cert"), ("mqtt_key", "mqtt_cert")):
            if getattr(self, key) and not getattr(self, certificate):
                raise ValueError(f"{key} is set without {certificate}. Set both.")
        for key in ("mqtt_ca", "mqtt_cert"):
            if getattr(self, key) and not (self.mqtt_url and self.mqtt_url.scheme == "mqtts"):
                raise ValueError(f"{key} is set, but mqtt_url does not start with mqtts://. Set both.")
        for what in ("sources", "zones", "alerts"):  # their MQTT topics would be the same
            if len({name.lower().replace(" ", "_") for name in getattr(self, what)}) < len(
                getattr(self, what)
            ):
                raise ValueError(f"Two {what} have names that differ only in case or spacing. Rename one.")
        for name, zone in self.zones.items():
            _check_known(f'The zone "{name}"', "source", zone.source, self.sources)
        for name, rule in self.alerts.items():
            _check_known(f'The alert "{name}"', "source", rule.source, self.sources)
            _check_known(f'The alert "{name}"', "zone", rule.zone, self.zones)
        return self

    @property
    def has_named_sources(self) -> bool:
        return list(self.sources) != [source_name(self)]

    def only_source(self) -> tuple[str, SourceSettings]:
        """For a command that hears one source."""
        if len(self.sources) > 1:
            raise ConfigError(
                f"There are several sources: {_listed(self.sources)}. Choose one with --source."
            )
        return next(iter(self.sources.items()))

    def _gather_sources(self) -> None:
        keys = self.model_fields_set & set(SourceSettings.model_fields)
        top = SourceSettings.model_validate({key: getattr(self, key) for key in keys})
        sources = {}
        if not self.sources or any(getattr(top, key) for key in AUDIO_KEYS):
            sources[source_name(top)] = top
        elif own := sorted(keys - _INHERITED_KEYS - set(AUDIO_KEYS)):
            raise ValueError(f"{own[0]} belongs to one source. Move it under that source's [sources.NAME].")
        for name, source in self.sources.items():
            if name in sources:
                raise ValueError(f'Two sources are named "{name}". Rename the one under [sources].')
            inherited = (keys & _INHERITED_KEYS) - source.model_fields_set
            inherited -= {"channels"} if source.positions_m else set()
            sources[name] = source.model_copy(update={key: getattr(top, key) for key in inherited})
        self.__dict__["sources"] = sources


def source_name(source: SourceSettings) -> str:
    """What a source is called that has no name of its own."""
    if source.url:
        return source.url.public
    return "demo" if source.demo else str(source.file or source.device or "default")


def _check_known(owner: str, what: str, name: str | None, known: Iterable[str]) -> None:
    if name is not None and name not in known:
        raise ValueError(f'{owner} names the {what} "{name}", but the {what}s are: {_listed(known)}.')


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names) or "none"
