"""Options that several commands share. One that is named after a setting overrides it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

if TYPE_CHECKING:
    from ssde_live.config.settings import Settings

Config = Annotated[
    Path | None, Option(metavar="FILE", envvar="SSDE_LIVE_CONFIG", help="Read settings from this TOML file.")
]
Device = Annotated[str | None, Option(metavar="NAME", help="The input's name, or a part of it.")]
Url = Annotated[
    list[str] | None,
    Option(metavar="rtsp://...", help="A camera. Repeat it for more."),
]
Source = Annotated[str | None, Option(metavar="NAME", help="Use only this one of the config's [sources].")]
Channels = Annotated[str | None, Option(metavar="N,N", help="Inputs to use, counted from 1. Default: 1.")]
Model = Annotated[Path | None, Option(metavar="FILE", help="An ONNX model in place of the shipped one.")]
Calibration = Annotated[Path | None, Option(metavar="FILE", help="A file from `ssde-live calibrate`.")]
Hop = Annotated[
    float | None, Option("--hop", metavar="SECONDS", help="Time between frames, 0.05 to 1. Default: 1.")
]
Threshold = Annotated[
    float | None,
    Option("--threshold", metavar="DBFS", help="A fixed gate. Default: it follows the noise floor."),
]
Countdown = Annotated[int, Option(min=0, max=60, help="Seconds to get into place.")]
Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="Default: 127.0.0.1. Beyond it, a token is needed.")
]
Port = Annotated[int | None, Option(metavar="NUMBER", help="Default: 8765.")]
StateDir = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Holds the token, the history, the learned room and calibrations."),
]


def settings_of(context: typer.Context) -> "Settings":
    """The settings for this command. Flags count before the command's name as well as after it."""
    from ssde_live.config.layers import load_settings
    from ssde_live.config.settings import Settings

    flags = {
        key: value
        for each in (context.find_root(), context)
        for key, value in each.params.items()
        if value not in (None, ())
    }
    config = Path(flags["config"]) if "config" in flags else None
    given = {key: flags[key] for key in Settings.model_fields if key in flags}
    return load_settings(config, given, flags.get("source"))
