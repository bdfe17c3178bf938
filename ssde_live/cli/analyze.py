"""`ssde-live analyze`: distances for recordings."""

from contextlib import closing
from typing import Annotated

import typer

from ssde_live.cli import options
from ssde_live.cli.collector import loading_for_good


def analyze(
    context: typer.Context,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="WAV, FLAC, Ogg or MP3.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one prediction message a line.")] = False,
    channels: options.Channels = None,
    model: options.Model = None,
    calibration: options.Calibration = None,
    hop_s: options.Hop = None,
    threshold_dbfs: options.Threshold = None,
    config: options.Config = None,
    source: options.Source = None,
) -> None:
    """Estimate the distances in recordings, at full speed."""
    with loading_for_good():
        from ssde_live.analysis.analyzer import Analyzer
        from ssde_live.analysis.workers import analyze_all, usable_cores
        from ssde_live.cli.results import ResultPrinter

        analyzer = Analyzer(options.settings_of(context))
    printer = ResultPrinter(as_json=as_json)
    with closing(analyze_all(analyzer, files, usable_cores())) as results:
        for path, batches in zip(files, results, strict=True):
            printer.print_file(path, batches)
    raise typer.Exit(int(printer.has_failed))
