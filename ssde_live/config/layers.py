"""Reads settings: one TOML file, overridden by SSDE_LIVE_* variables, overridden by flags."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_settings import EnvSettingsSource

from ssde_live.config.settings import ENV_PREFIX, SOURCE_KEYS, InputSettings, Settings, ZoneSettings
from ssde_live.errors import ConfigError

_PATH_KEYS = ("file", "model", "calibration", "state_dir", "tls_cert", "tls_key", "mqtt_ca")
_SECRET_KEYS = ("token", "url", "mqtt_url")
_SECTIONS: dict[str, type[BaseModel]] = {"inputs": InputSettings, "zones": ZoneSettings}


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
    inputs = values.get("inputs")
    for table in (values, *(inputs.values() if isinstance(inputs, dict) else ())):
        for key in _PATH_KEYS if isinstance(table, dict) else ():
            if isinstance(value := table.get(key), str) and value and not value.startswith("~"):
                table[key] = path.parent / value
    return values


def _read_environment() -> dict[str, Any]:
    named = {name.removeprefix(ENV_PREFIX).lower() for name in os.environ if name.startswith(ENV_PREFIX)}
    misspelt = named - {"config", *Settings.model_fields}
    return EnvSettingsSource(Settings)() | dict.fromkeys(sorted(misspelt))


def _explain_unknown(key: str, value: object, origin: str, known: type[BaseModel] = Settings) -> str:
    if isinstance(value, dict) and known is Settings:
        fix = f"The only sections are [zones.NAME] and [inputs.N]: remove the line [{key}]."
    elif known is not Settings and key in Settings.model_fields and key != "name":
        fix = "Move that line above the first section."
    elif close := difflib.get_close_matches(key.lower(), known.model_fields, n=1):
        fix = f'Did you mean "{close[0]}"?'
    else:
        fix = f"The keys are: {', '.join(known.model_fields)}."
    return f'Unknown key "{key}" {origin}. {fix}'


def _explain_invalid(problem: Mapping[str, Any], values: dict[str, Any], origins: dict[str, str]) -> str:
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    key, *inner = problem["loc"]
    if key in _SECTIONS and inner and inner[-1] != "[key]":
        known, where = _SECTIONS[key], f"under [{key}.{inner[0]}] {origins[key]}"
        if problem["type"] == "extra_forbidden":
            return _explain_unknown(inner[1], problem["input"], where, known)
        if len(inner) > 1:
            return _explain_bad(inner[1], problem["input"], where, known)
        if problem["type"] == "value_error":
            return f"Bad values {where}. {problem['ctx']['error']}"
    return _explain_bad(key, values[key], origins[key], Settings)


def _explain_bad(key: str, value: object, origin: str, known: type[BaseModel]) -> str:
    # A secret that is typed below a section's heading lands in that section.
    shown = "" if key in _SECRET_KEYS or key in _SECTIONS else f": {value!r}"
    return f'Bad value for "{key}" {origin}{shown}. Give {known.model_fields[key].description}.'
