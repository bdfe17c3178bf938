"""Tells how far away a sound is, from one ordinary microphone.

`analyze` hears a file or an array, `Listener` hears blocks as they come, and `calibrate` fits them to a room.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ssde_live.errors import AudioError, CalibrationError, ConfigError, ModelError, SsdeError

if TYPE_CHECKING:
    from ssde_live.core.distance.calibration import Calibration
    from ssde_live.core.messages import Alert, Event, Prediction, RoomChanged, ZoneCrossed, encode
    from ssde_live.library import Listener, analyze, calibrate

__all__ = [
    "Alert",
    "AudioError",
    "Calibration",
    "CalibrationError",
    "ConfigError",
    "Event",
    "Listener",
    "ModelError",
    "Prediction",
    "RoomChanged",
    "SsdeError",
    "ZoneCrossed",
    "analyze",
    "calibrate",
    "encode",
]

_HOMES = {
    "Calibration": "core.distance.calibration",
    **dict.fromkeys(
        ("Alert", "Event", "Prediction", "RoomChanged", "ZoneCrossed", "encode"), "core.messages"
    ),
    **dict.fromkeys(("Listener", "analyze", "calibrate"), "library"),
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `--help` and the capture processes start without numpy."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
