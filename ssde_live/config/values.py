"""The kinds of value that settings take, as people write them in a file, a variable or a flag."""

import json
import os
import re
from datetime import time
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, StringConstraints

from ssde_live.core.events.alerts import Hours
from ssde_live.distances import FARTHEST_M, parse_distance
from ssde_live.errors import ConfigError
from ssde_live.urls import CAMERA_SCHEMES, Url, parse_url

MOST_COORDINATE_M = 100

_CLOCK = r"(\d\d?)(?:[:.](\d\d))?"


def _as_list(value: object) -> object:
    """Flags and variables give a list as `1,2`, or as a TOML file would."""
    if isinstance(value, str):
        return [item.strip("\"'") for item in value.strip("[] ").replace(",", " ").split()]
    return [value] if isinstance(value, int) else value


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    return value


def _as_path(value: object) -> object:
    if value == "":
        raise ValueError("a path is needed")
    # Unlike Path.expanduser, this leaves an unknown ~user for the open to report.
    return os.path.expanduser(value) if isinstance(value, str | Path) else value  # noqa: PTH111


def _as_metres(value: object) -> object:
    try:
        return parse_distance(value) if isinstance(value, str) else _not_boolean(value)
    except ConfigError as error:
        raise ValueError(error) from None


def _as_hours(value: object) -> Hours:
    found = re.fullmatch(rf"\s*{_CLOCK}\s*(?:-|\u2013|to)\s*{_CLOCK}\s*", str(value))
    if not found:
        raise ValueError("not a span of the clock")
    clocks = [(int(found[n]), int(found[n + 1] or 0)) for n in (1, 3)]
    if clocks[0] == clocks[1]:
        raise ValueError("either no time or all day")
    return Hours(*(time() if each == (24, 0) else time(*each) for each in clocks))


def _url_of(*schemes: str) -> PlainValidator:
    def parse(value: object) -> Url:
        url = value if isinstance(value, Url) else parse_url(value) if isinstance(value, str) else None
        if url is None or url.scheme not in schemes:
            raise ValueError("not such an address")
        return url

    return PlainValidator(parse)


NotBoolean = BeforeValidator(_not_boolean)
Listed = BeforeValidator(_as_list)
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Distinct = AfterValidator(lambda items: tuple(dict.fromkeys(items)))
Table = BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)
"""A variable gives a table as JSON."""

Number = Annotated[float, NotBoolean]
Count = Annotated[int, NotBoolean]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64, pattern=r"^[^\p{Cc}]+$")]
Metres = Annotated[float, Field(ge=0, le=FARTHEST_M), BeforeValidator(_as_metres)]
Coordinate = Annotated[float, Field(ge=-MOST_COORDINATE_M, le=MOST_COORDINATE_M), NotBoolean]
Length = Annotated[Coordinate, Field(gt=0)]
FilePath = Annotated[Path, BeforeValidator(_as_path)]
Channel = Annotated[int, Field(ge=1, le=64), NotBoolean]
ClockHours = Annotated[Hours, PlainValidator(_as_hours)]
CameraUrl = Annotated[Url, _url_of(*CAMERA_SCHEMES)]
BrokerUrl = Annotated[Url, _url_of("mqtt", "mqtts")]
Threshold = Annotated[
    float | None,
    Field(ge=-120, le=0, description="a level from -120 to 0, or leave it out to follow the noise floor"),
    NotBoolean,
]
HostName = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[\w.-]+$")]
Origin = Annotated[
    str,
    StringConstraints(to_lower=True, pattern=r"^(?i)https?://[\w.:\[\]-]+/?$"),
    AfterValidator(lambda origin: origin.rstrip("/")),
]
