"""Settings: one TOML file, overridden by SSDE_LIVE_* variables, overridden by flags."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, PydanticBaseSettingsSource

from ssde_live.errors import ConfigError

ENV_PREFIX = "SSDE_LIVE_"
SOURCE_KEYS = ("device", "file", "demo")
_PATH_KEYS = ("file", "model", "calibration", "state_dir", "tls_cert", "tls_key")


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


_Number = BeforeValidator(_not_boolean)
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Path = Annotated[Path, BeforeValidator(_as_path)]
_Channel = Annotated[int, Field(ge=1, le=64), _Number]
_HostName = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[\w.-]+$")]
_Origin = Annotated[
    str,
    StringConstraints(to_lower=True, pattern=r"^(?i)https?://[\w.:\[\]-]+/?$"),
    AfterValidator(lambda origin: origin.rstrip("/")),
]


class Settings(BaseSettings, env_prefix=ENV_PREFIX, env_ignore_empty=True, extra="forbid"):
    """Each description ends the sentence "Give ...", in the message for a bad value."""

    version: int = Field(1, ge=1, le=1, description="1, the only version that this release reads")

    device: _Text | None = Field(None, description="a name from `ssde-live devices`, in quotes")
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
    threshold_dbfs: Annotated[float | None, _Number] = Field(
        None, ge=-120, le=0, description="a level from -120 to 0, or leave it out to follow the noise floor"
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
        return self


def load_settings(path: Path | None, flags: Mapping[str, object]) -> Settings:
    """Stack the file, the environment and the flags. A flag that is None was not given."""
    layers: dict[str, Mapping[str, Any]] = {
        f"in {path}": _read_file(path) if path else {},
        "in the environment": _read_environment(),
        "on the command line": {key: value for key, value in flags.items() if value is not None},
    }
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, layer in layers.items():
        if unknown := [key for key in layer if key not in Settings.model_fields]:
            raise ConfigError(" ".join(_explain_unknown(key, layer[key], origin) for key in unknown))
        if any(layer.get(key) not in (None, False, "false", "0") for key in SOURCE_KEYS):
            # `--demo` takes the place of the file's device.
            values = {key: value for key, value in values.items() if key not in SOURCE_KEYS}
        values |= layer
        origins |= dict.fromkeys(layer, origin)
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = (_explain_invalid(problem, values, origins) for problem in error.errors())
        raise ConfigError(" ".join(dict.fromkeys(problems))) from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}. "
            'Write lines such as device = "US-4x4", with plain quotes and spaces.'
        ) from None
    # A service's working directory is nowhere near its config.
    for key in _PATH_KEYS:
        if isinstance(value := values.get(key), str) and value and not value.startswith("~"):
            values[key] = path.parent / value
    return values


def _read_environment() -> dict[str, Any]:
    named = {name.removeprefix(ENV_PREFIX).lower() for name in os.environ if name.startswith(ENV_PREFIX)}
    misspelt = named - {"config", *Settings.model_fields}
    return EnvSettingsSource(Settings)() | dict.fromkeys(sorted(misspelt))


def _explain_unknown(key: str, value: object, origin: str) -> str:
    if isinstance(value, dict):
        fix = f"The file has no sections: remove the line [{key}]."
    elif close := difflib.get_close_matches(key.lower(), Settings.model_fields, n=1):
        fix = f'Did you mean "{close[0]}"?'
    else:
        fix = f"The keys are: {', '.join(Settings.model_fields)}."
    return f'Unknown key "{key}" {origin}. {fix}'


def _explain_invalid(problem: Mapping[str, Any], values: dict[str, Any], origins: dict[str, str]) -> str:
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    key = problem["loc"][0]
    shown = "" if key == "token" else f": {values[key]!r}"
    return f'Bad value for "{key}" {origins[key]}{shown}. Give {Settings.model_fields[key].description}.'
