"""`ssde-live score`: accuracy on one's own labelled recordings."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ssde_live.cli import options
from ssde_live.cli.terminal import printable
from ssde_live.errors import ConfigError

if TYPE_CHECKING:
    from ssde_live.analysis.scoring import Figures, Score

_ROW = "{:<14}  {:>6}  {:>7}  {:>5}  {:>11}  {:>7}  {:>9}"


def score(
    context: typer.Context,
    recordings: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="Folders named like 1.5m, or a CSV file of file and distance."),
    ],
    as_json: Annotated[bool, Option("--json", help="Print the figures as one JSON object.")] = False,
    channels: Annotated[
        str | None, Option("--channels", "--channel", metavar="N", help="The microphone. Default: the first.")
    ] = None,
    model: options.Model = None,
    calibration: options.Calibration = None,
    hop_s: options.Hop = None,
    threshold_dbfs: options.Threshold = None,
    config: options.Config = None,
    source: options.Source = None,
) -> None:
    """Measure the accuracy on your own recordings, whose distances you know."""
    from ssde_live.analysis import scoring
    from ssde_live.analysis.analyzer import Analyzer
    from ssde_live.analysis.labelled import find_takes
    from ssde_live.analysis.workers import share_out, usable_cores
    from ssde_live.cli.display import progress_bar

    setup = Analyzer(options.settings_of(context)).setup
    if len(setup.inputs) > 1:
        raise ConfigError("A label is the distance to one microphone. Choose it with --channels.")
    [channel] = setup.inputs
    takes = find_takes(recordings, channel if channels or channel != 1 else None)
    with (
        progress_bar(is_shown=sys.stderr.isatty()) as bar,
        closing(share_out(partial(scoring.hear_take, setup), takes, usable_cores())) as answers,
    ):
        heard = bar.track(zip(takes, answers, strict=True), len(takes), description="Scoring")
        found = scoring.score(heard, setup.model.labels_m)
    if as_json:
        print(found.model_dump_json())
    else:
        _print(found)


def _print(found: "Score") -> None:
    from ssde_live.cli.table import print_row

    def shares(figures: "Figures") -> list[str]:
        return [
            f"{share:.0%}"
            for share in (figures.error, figures.right_class, figures.covered, figures.uncertain)
        ]

    print_row(_ROW, "distance", "frames", "median", "error", "right class", "covered", "uncertain")
    for each in found.distances:
        print_row(_ROW, f"{each.true_m:g} m", each.frames, f"{each.median_m:.2f} m", *shares(each))
    print_row(_ROW, "all", found.frames, "", *shares(found))
    guess = found.guess
    print_row(
        _ROW,
        "constant guess",
        "",
        f"{guess.distance_m:.2f} m",
        f"{guess.error:.0%}",
        f"{guess.right_class:.0%}",
        "",
        "",
    )
    print(
        "\nerror: the mean miss, as a share of the true distance."
        "\ncovered: how often the 80% interval holds the true distance."
        "\nconstant guess: the best that one fixed answer does on the same frames."
    )
    for name in found.unheard_takes:
        print(f"Not scored, because no sound passed the gate: {printable(name)}")
