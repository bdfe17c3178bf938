"""`ssde-live analyze`: distances for recordings."""

import sys
from typing import Annotated

import typer

from ssde_live.cli import options
from ssde_live.cli.terminal import print_error, printable
from ssde_live.errors import AudioError

_LONG_FILE_S = 120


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
) -> None:
    """Estimate the distances in recordings, at full speed."""
    from ssde_live.analysis.analyzer import Analyzer
    from ssde_live.cli.display import progress_bar
    from ssde_live.cli.table import print_table
    from ssde_live.serve.messages import encode

    analyzer = Analyzer(options.settings_of(context))
    bar = progress_bar(is_shown=sys.stderr.isatty(), above_stdout=sys.stdout.isatty())
    task = bar.add_task("")

    def show_progress(done_s: float, total_s: float | None) -> None:
        bar.update(task, completed=done_s, total=total_s)
        if (total_s or done_s) > _LONG_FILE_S:
            bar.start()

    has_failed = False
    for path in files:
        bar.reset(task, description=printable(path))
        predictions = analyzer.predictions(path, show_progress)
        try:
            if as_json:
                for prediction in predictions:
                    print(encode(prediction))
            else:
                print_table(path, predictions)
        except AudioError as error:
            sys.stdout.flush()
            print_error(error)
            has_failed = True
        finally:
            if bar.live.is_started:
                bar.stop()
    raise typer.Exit(int(has_failed))
