"""`ssde-live record`: labelled clips, to fit a model of your own to."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ssde_live.cli import options
from ssde_live.errors import ConfigError
from ssde_live.limits import CLIPS, MAX_CLIPS
from ssde_live.recorder.positions import parse_positions

_DISTANCES, _ANGLES = "1,2,3", "0,30,60"  # the paper's


def record(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where the clips go. Name it again to resume.")
    ],
    distances: Annotated[str | None, Option(metavar="M,M", help=f"Default: {_DISTANCES}.")] = None,
    angles: Annotated[
        str | None, Option(metavar="DEG,DEG", help=f"At each distance. Default: {_ANGLES}.")
    ] = None,
    position: Annotated[
        list[str] | None, Option(metavar="M@PLACE", help="Your own list, such as 2@30 or 2@sofa. Repeat it.")
    ] = None,
    clips: Annotated[
        int | None, Option(min=1, max=MAX_CLIPS, help=f"Seconds of sound at each position. Default: {CLIPS}.")
    ] = None,
    noise_seconds: Annotated[int, Option(min=1, max=600, help="Of the quiet room, recorded first.")] = 10,
    countdown: options.Countdown = 3,
    device: options.Device = None,
    url: options.Url = None,
    channels: options.Channels = None,
    threshold_dbfs: options.Threshold = None,
    config: options.Config = None,
    source: options.Source = None,
) -> None:
    """Record labelled clips for `ssde-train fit`. This command stores audio."""
    if position and (distances or angles):
        raise ConfigError("Give either --position, or --distances and --angles.")
    grid = (
        f"{m}@{deg}" for m in (distances or _DISTANCES).split(",") for deg in (angles or _ANGLES).split(",")
    )
    positions = parse_positions(position or grid)

    from ssde_live.cli.record_guide import RecordGuide
    from ssde_live.recorder.folder import claimed
    from ssde_live.recorder.manifest import Manifest

    _, settings = options.settings_of(context).only_source()
    with claimed(folder):
        earlier = Manifest.load(folder)
        if earlier and not (position or distances or angles):
            positions = []
        try:
            RecordGuide(settings, folder, earlier, countdown).record(positions, clips, noise_seconds)
        except KeyboardInterrupt:
            print("\nStopped. The clips so far are kept: run the same command to go on.")
            raise typer.Exit(130) from None
