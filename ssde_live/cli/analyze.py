"""`ssde-live analyze`: distances, events and alerts for recordings."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ssde_live.cli import options
from ssde_live.cli.gc_freeze import freezing_imports
from ssde_live.errors import AudioError, ConfigError

if TYPE_CHECKING:
    from ssde_live.analysis.plot import Plot
    from ssde_live.core.setup import Setup

_STANDARD_INPUT = ("-", "/dev/stdin")


def analyze(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Audio or video files, folders, or - for standard input."),
    ],
    events: Annotated[bool, Option("--events", help="Give events, zone crossings and alerts.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one message a line.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print rows for a spreadsheet.")] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw distance against time: .png, .svg or .pdf.")
    ] = None,
    channels: options.Channels = None,
    model: options.Model = None,
    calibration: options.Calibration = None,
    hop_s: options.Hop = None,
    threshold_dbfs: options.Threshold = None,
    config: options.Config = None,
    source: options.Source = None,
) -> None:
    """Hear recordings at full speed, as the daemon would. Nothing is stored, and nobody is notified."""
    if as_json and as_csv:
        raise ConfigError("Give either --json or --csv.")
    with freezing_imports():
        from ssde_live.analysis.analyzer import Analyzer
        from ssde_live.analysis.workers import share_out, usable_cores
        from ssde_live.cli.results import Form, ResultPrinter

        analyzer = Analyzer(options.settings_of(context))
    paths = [path for given in files for path in _recordings(given)]
    picture = _plot(plot, analyzer.setup, len(paths)) if plot else None
    cores = 1 if set(paths) & set(_STANDARD_INPUT) else usable_cores()  # a worker has no standard input
    form: Form = "json" if as_json else "csv" if as_csv else "table"
    with (
        closing(ResultPrinter(form, len(paths), picture, has_events=events)) as printer,
        closing(share_out(analyzer.batches, paths, cores)) as results,
    ):
        for path, batches in zip(paths, results, strict=True):
            printer.print_file(path, batches)
    if picture:
        picture.save()
    raise typer.Exit(int(printer.has_failed))


def _recordings(given: str) -> list[str]:
    from ssde_live.analysis.listings import audio_files

    if given in _STANDARD_INPUT or not given or not Path(given).is_dir():
        return [given]
    if not (found := audio_files(Path(given))):
        raise AudioError(f"{given}: this folder holds no recordings. If their suffix is unusual, name them.")
    return [str(path) for path in found]


def _plot(path: Path, setup: "Setup", files: int) -> "Plot":
    try:
        from ssde_live.analysis.plot import Plot
    except ImportError:
        raise ConfigError("--plot needs matplotlib. Install it with `uv sync --extra plot`.") from None
    return Plot(path, setup, files)
