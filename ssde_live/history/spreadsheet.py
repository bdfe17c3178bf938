"""Messages as CSV that a spreadsheet opens rightly."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

BYTE_ORDER_MARK = "\ufeff"  # makes Excel read UTF-8
# Users' formulas count on these places, so a new column goes at the end.
EVENT_COLUMNS = (
    *("id", "source", "started", "ended", "duration_s", "channels", "nearest_channel", "nearest_name"),
    *("tracked_m", "closest_m", "peak_dbfs", "motion", "uncertain", "zones"),
    *("kind", "known_source", "minor", "alerts", "x_m", "y_m", "z_m", "radius_m", "visits"),
)
ALERT_COLUMNS = (
    *("id", "time", "alert", "source", "channel", "kind", "zone", "distance_m", "x_m", "y_m", "z_m"),
    *("uncertain", "event_id", "text"),
)
_STAMPS = ("time", "started", "ended")
_PAIRS = {"position_m": ("x_m", "y_m", "z_m"), "interval_m": ("from_m", "to_m")}


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def cells(message: Mapping[str, Any], columns: Sequence[str], timezone: tzinfo | None = None) -> list[object]:
    """`message` is as on the wire. With a timezone, its stamps become local times that read as dates."""
    values = dict(message)
    for name, parts in _PAIRS.items():
        values.update(zip(parts, values.get(name) or (), strict=False))
    values["visits"] = [_described(visit) for visit in values.get("visits", ())]
    for name in _STAMPS if timezone else ():
        if stamp := values.get(name):
            values[name] = f"{datetime.fromisoformat(stamp).astimezone(timezone):%Y-%m-%d %H:%M:%S}"
    return [_cell(values.get(column)) for column in columns]


def _described(visit: Mapping[str, Any]) -> str:
    who = f"{visit['kind']}, " if visit["kind"] else ""
    return f"{visit['zone']} ({who}{visit['closest_m']} m from {visit['name']}, after {visit['after_s']:g} s)"


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    # A spreadsheet would run a name such as "=1+1".
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value
