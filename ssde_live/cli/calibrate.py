"""`ssde-live calibrate`: fit the estimates to one room."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ssde_live.cli import options
from ssde_live.cli.terminal import printable
from ssde_live.distances import parse_distance
from ssde_live.errors import ConfigError
from ssde_live.limits import MAX_TAKE_S, MAX_TAKES, MIN_TAKE_S, TAKE_S


def calibrate(
    context: typer.Context,
    output: Annotated[Path, Option(metavar="FILE", help="Where to write it. An older file is kept as .bak.")],
    clip: Annotated[
        list[str] | None, Option(metavar="METRES=FILE", help="A recording, in place of the card. Repeat it.")
    ] = None,
    distances: Annotated[str, Option(metavar="M,M", help="Where to stand, live.")] = "1,2,3",
    seconds: Annotated[float, Option(min=MIN_TAKE_S, max=MAX_TAKE_S, help="Talking time at each.")] = TAKE_S,
    walk: Annotated[bool, Option(help="End with a walk test, when live in a terminal.")] = True,
    countdown: options.Countdown = 3,
    device: options.Device = None,
    url: options.Url = None,
    channels: options.Channels = None,
    model: options.Model = None,
    threshold_dbfs: options.Threshold = None,
    config: options.Config = None,
    source: options.Source = None,
) -> None:
    """Fit the estimates to this room: guided and live, or from recordings."""
    clips = [parse_clip(text) for text in clip or ()]
    distances_m = list(dict.fromkeys(parse_distance(text) for text in distances.split(",")))
    if len(clips or distances_m) > MAX_TAKES:
        raise ConfigError(f"Too many takes: the limit is {MAX_TAKES}.")

    from ssde_live import library, storage
    from ssde_live.cli.guide import Guide
    from ssde_live.daemon.state_dir import save_calibration
    from ssde_live.loading import load_model

    settings = options.settings_of(context)
    _, chosen = settings.only_source()
    if len(chosen.channels) > 1:
        raise ConfigError("A calibration is for one channel. Choose it with --channels.")
    [channel] = chosen.channels
    storage.check_writable(output)  # before anyone talks for a minute
    if clips:
        calibration = library.calibrate(
            clips, channel=channel, model=settings.model, threshold_dbfs=chosen.threshold_of(channel)
        )
    else:
        guide = Guide(chosen, load_model(settings.model), seconds, countdown)
        calibration = guide.calibrate(distances_m)
        if walk and sys.stdin.isatty():
            calibration = guide.walk(calibration)
    kept = save_calibration(output, calibration)

    print(calibration.advice)
    print(f"Wrote {printable(output)}. Use it with --calibration.")
    if kept:
        print(f"The file that was there is kept as {printable(kept)}.")


def parse_clip(text: str) -> tuple[float, Path]:
    distance, _, path = text.partition("=")
    if not path:
        raise ConfigError(f'Bad --clip "{text}". Give the distance and the file, such as --clip 2=b.wav')
    return parse_distance(distance), Path(path).expanduser()  # a shell leaves ~ alone after "2="
