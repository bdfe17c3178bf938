"""Reads settings: one TOML file, overridden by SSDE_LIVE_* variables, overridden by flags."""

import difflib
import json
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ssde_live.config.sections import AUDIO_KEYS, AlertSettings, InputSettings, SourceSettings, ZoneSettings
from ssde_live.config.settings import Settings
from ssde_live.errors import ConfigError
from ssde_live.urls import is_address, parse_url

ENV_PREFIX = "SSDE_LIVE_"

_PATH_KEYS = (
    *("file", "model", "calibration", "known_sources", "state_dir"),
    *("camera_ca", "tls_cert", "tls_key", "mqtt_ca", "mqtt_cert", "mqtt_key"),
)
_SECRET_KEYS = ("token", "url", "mqtt_url", "notify")
_SECTIONS: dict[str, type[BaseModel]] = {
    "sources": SourceSettings,
    "inputs": InputSettings,
    "zones": ZoneSettings,
    "alerts": AlertSettings,
}

_Table = dict[str, Any]


def load_settings(path: Path | None, flags: Mapping[str, object], source: str | None = None) -> Settings:
    """Stack the file, the environment and the flags. A flag that is None was not given.

    With `source`, the other sources are left out, and so are their zones and alerts.
    """
    return _stack(
        {
            f"in {path}": _read_file(path) if path else {},
            "in the environment": _read_environment(),
            "on the command line": _read_flags(flags),
        },
        source,
    )


def settings_from(path: Path | None, arguments: Mapping[str, object], source: str | None = None) -> Settings:
    """The same for a program that calls the library, which no variable should surprise."""
    given = {key: value for key, value in arguments.items() if value is not None}
    return _stack({f"in {path}": _read_file(path) if path else {}, "in the arguments": given}, source)


def _stack(layers: Mapping[str, _Table], source: str | None) -> Settings:
    values: _Table = {}
    origins: dict[tuple[object, ...], str] = {}
    for origin, layer in layers.items():
        if unknown := [key for key in layer if key not in Settings.model_fields]:
            raise ConfigError(" ".join(_explain_unknown(key, layer[key], origin) for key in unknown))
        _refuse_misplaced_addresses(layer, origin)
        sections = _sections(values, "sources")
        if _chooses_audio(layer) and len(sections) + _chooses_audio(values) > 1:
            raise ConfigError(
                f"There are several sources, so the one {origin} cannot take their place. "
                "Say with --source which one it stands for."
            )
        # `--file` and `--channels` are meant for the one source that there is, wherever its keys stand.
        name = next(iter(sections)) if len(sections) == 1 and not _chooses_audio(values) else None
        own = values if name is None or "sources" in layer else sections[name]
        if _chooses_audio(layer) or "sources" in layer:
            for key in AUDIO_KEYS:
                own.pop(key, None)
        for key, value in layer.items():
            is_own = own is not values and key in SourceSettings.model_fields
            (own if is_own else values)[key] = value
            origins[("sources", name, key) if is_own else (key,)] = origin
        if source is not None and "sources" in layer:
            _narrow(values, source)
    try:
        settings = Settings(**values)
    except ValidationError as error:
        problems = (_explain_invalid(problem, values, origins) for problem in error.errors())
        raise ConfigError(" ".join(dict.fromkeys(problems))) from None
    if source is not None and source not in settings.sources:
        raise ConfigError(
            f'There is no source "{source}". Give a name under [sources], or leave --source out.'
        )
    return settings


def _chooses_audio(table: _Table) -> bool:
    return any(table.get(key) not in (None, False, "false", "0") for key in AUDIO_KEYS)


def _sections(table: _Table, key: str) -> dict[str, _Table]:
    """Those that are well formed: validation names the others."""
    found = table.get(key)
    return (
        {name: each for name, each in found.items() if isinstance(each, dict)}
        if isinstance(found, dict)
        else {}
    )


def _tables(table: _Table) -> Iterator[_Table]:
    yield table
    for key in _SECTIONS:
        for section in _sections(table, key).values():
            yield from _tables(section)


def _narrow(values: _Table, source: str) -> None:
    kept = _sections(values, "sources").get(source)
    values["sources"] = {} if kept is None else {source: kept}
    if kept is not None and _chooses_audio(values):
        for key in (*AUDIO_KEYS, "inputs", "calibration", "room_m"):
            values.pop(key, None)
    zones = _sections(values, "zones")
    gone = [name for name, zone in zones.items() if zone.get("source", source) != source]
    values["zones"] = {name: zone for name, zone in zones.items() if name not in gone}
    values["alerts"] = {
        name: rule
        for name, rule in _sections(values, "alerts").items()
        if rule.get("source", source) == source and rule.get("zone") not in gone
    }


def _refuse_misplaced_addresses(layer: _Table, origin: str) -> None:
    """Before one can be logged, published or made the name of a file."""
    for table in _tables(layer):
        for key in ("device", "name", "host", *_PATH_KEYS):
            if is_address(str(table.get(key))):
                raise ConfigError(f'"{key}" {origin} is an address. Give a camera\'s address as url.')


def _read_file(path: Path) -> _Table:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}. "
            'Write lines such as device = "US-4x4", with plain quotes and spaces.'
        ) from None

    def beside(value: Any) -> Any:
        """A service's working directory is nowhere near its config."""
        if isinstance(value, list):
            return [beside(each) for each in value]
        is_relative = isinstance(value, str) and value and not value.startswith("~") and not is_address(value)
        return str(path.parent / value) if is_relative else value

    for table in _tables(values):
        table |= {key: beside(table[key]) for key in _PATH_KEYS if key in table}
    return values


def _read_environment() -> _Table:
    values: _Table = {
        name[len(ENV_PREFIX) :].lower(): value
        for name, value in os.environ.items()
        if name.upper().startswith(ENV_PREFIX) and value and name.upper() != f"{ENV_PREFIX}CONFIG"
    }
    for key in (*_SECTIONS, "known_sources"):
        with suppress(KeyError, ValueError):  # validation names one that is not JSON
            values[key] = json.loads(values[key])
    return values


def _read_flags(flags: Mapping[str, object]) -> _Table:
    values = {key: value for key, value in flags.items() if value is not None}
    if isinstance(urls := values.get("url"), list | tuple):  # each further --url adds a camera
        del values["url"]
        cameras: dict[str, _Table] = {}
        for text in urls:
            name = url.public[:58] if (url := parse_url(str(text))) else "url"
            cameras[f"{name} ({len(cameras) + 1})" if name in cameras else name] = {"url": text}
        values |= {"sources": cameras} if len(urls) > 1 else {"url": urls[0]} if urls else {}
    return values


def _explain_unknown(key: str, value: object, origin: str, known: type[BaseModel] = Settings) -> str:
    close = difflib.get_close_matches(key.lower(), known.model_fields, n=1)
    if isinstance(value, dict) and known is Settings and not set(close) & set(_SECTIONS):
        fix = f"The only sections are {', '.join(_SECTIONS)}: remove the line [{key}]."
    elif known is not Settings and key in Settings.model_fields and key not in ("name", "sources"):
        is_of_source = known is InputSettings and key in SourceSettings.model_fields
        fix = f"Move that line above {'the sections of the inputs' if is_of_source else 'the first section'}."
    elif close:
        fix = f'Did you mean "{close[0]}"?'
    else:
        fix = f"The keys are: {', '.join(known.model_fields)}."
    return f'Unknown key "{key}" {origin}. {fix}'


def _explain_invalid(
    problem: Mapping[str, Any], values: _Table, origins: Mapping[tuple[object, ...], str]
) -> str:
    place = tuple(problem["loc"])
    if not place:
        return str(problem["ctx"]["error"])
    where, depth = origins.get(place[:3]) or origins[place[:1]], 0
    known: type[BaseModel] = Settings
    while len(place) > depth + 1 and place[depth] in _SECTIONS and place[depth + 2 :] != ("[key]",):
        section = {str(name): each for name, each in _sections(values, place[depth]).items()}
        if str(place[depth + 1]) not in section:
            break
        known, values, depth = _SECTIONS[place[depth]], section[str(place[depth + 1])], depth + 2
    if depth and place[:3] not in origins:
        where = f"under [{'.'.join(map(str, place[:depth]))}] {where}"
    if len(place) == depth:
        return f"Bad values {where}. {problem['ctx']['error']}"
    key = place[depth]
    if key not in known.model_fields:
        return _explain_unknown(key, problem["input"], where, known)
    # A secret that is typed below a section's heading lands in that section.
    shown = "" if key in _SECRET_KEYS or key in _SECTIONS else f": {values[key]!r}"
    return f'Bad value for "{key}" {where}{shown}. Give {known.model_fields[key].description}.'
