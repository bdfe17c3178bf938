"""The commands that make and measure distance models. Each imports its heavy parts when it runs."""

import os
import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from ssde_live.training.options import DataDir, Epochs, Output, WorkDir, require_extra
from typer import Argument, Option


class RecipeName(StrEnum):
    OURS = "ours"
    PAPER = "paper"


class MethodName(StrEnum):
    OURS = "ours"
    PAPER = "paper"
    PAPER_WIDE = "paper-wide"
    GMM = "gmm"


class PartName(StrEnum):
    ROOMS = "rooms"
    CALIBRATION = "calibration"
    PEOPLE = "people"
    PROCESSING = "processing"
    SOUNDS = "sounds"
    MOVEMENT = "movement"
    POSITION = "position"


class ExperimentName(StrEnum):
    PER_ROOM = "per-room"
    POOLED = "pooled"
    FIVE_FOLD = "five-fold"
    CROSS_ROOM = "cross-room"


def build(
    data_dir: DataDir,
    output: Output,
    work_dir: WorkDir = Path("training-run"),
    rooms: Annotated[int, Option(min=8, help="Rooms to mix; each takes 0.2 MB of disk.")] = 100_000,
    steps: Annotated[int, Option(min=1, help="Training steps, of 16 rooms each.")] = 100_000,
    seed: Annotated[int, Option(min=0)] = 0,
    start_from: Annotated[
        Path | None,
        Option(
            exists=True, dir_okay=False, help="Fine-tune these weights: the .npz file beside a built model."
        ),
    ] = None,
) -> None:
    """Simulate rooms, mix scenes, fit the CRNN and export it. Run it again to resume."""
    require_extra()
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")  # the cores each take a part of the batch instead
    from rich.progress import Progress
    from ssde_live.training.build import build

    with Progress() as progress:
        build(
            data_dir, output, work_dir, progress, rooms=rooms, steps=steps, seed=seed, start_from=start_from
        )


def evaluate(
    data_dir: DataDir,
    model: Annotated[Path | None, Option(help="An exported model. [default: the shipped one]")] = None,
    test: Annotated[bool, Option(help="Use --no-test while choosing between models.")] = True,
    part: Annotated[list[PartName] | None, Option(help="Repeat it. [default: all]")] = None,
    files: Annotated[int, Option(min=1, help="Test files for each room response.")] = 7,
    plot: Annotated[Path | None, Option(help="Also draw the results in this PNG file.")] = None,
) -> None:
    """Measure a model under the accuracy protocols."""
    require_extra()
    from rich.console import Console
    from ssde_live.training.evaluation import plots, report, suite
    from ssde_live.training.position.report import position_report

    from ssde_live.loading import load_model

    loaded = load_model(model)
    parts = list(dict.fromkeys(part or PartName))
    if one_input := [each for each in parts if each != PartName.POSITION]:
        with Console(stderr=True).status("Evaluating") as status:
            results = suite.evaluate(
                loaded,
                data_dir,
                parts=one_input,
                files_per_place=files,
                use_test=test,
                announce=status.update,
            )
        print(report.report(results, loaded.labels_m), end="\n\n")
        if plot:
            plots.plot(results, loaded.labels_m, plot)
    if PartName.POSITION in parts:
        with Console(stderr=True).status("Evaluating") as status:
            positions = position_report(loaded, data_dir, use_test=test, files=files, announce=status.update)
        print(positions)


def fit(
    source: Annotated[Path, Argument(metavar="DIR", help="Folders named by distance, or a CSV file.")],
    output: Output,
    recipe: Annotated[RecipeName, Option(help="Our features and network, or the paper's.")] = RecipeName.OURS,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Do not start from the shipped model.")
    ] = False,
    channel: Annotated[
        int | None, Option(min=1, help="Which input's audio to use. [default: the first]")
    ] = None,
    epochs: Epochs = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Fit a model to your own recordings, for one room and microphone."""
    require_extra()
    from ssde_live.training.own.held_out import check_enough

    from ssde_live.analysis.labelled import find_takes

    takes = find_takes(source, channel)
    check_enough(takes)  # before TensorFlow's slow start
    from rich.progress import Progress
    from ssde_live.training.own.fit import fit_own
    from ssde_live.training.own.recipes import recipe_named

    chosen = recipe_named(recipe, from_shipped=not from_scratch)
    with Progress() as progress:
        accuracy, report = fit_own(takes, chosen, output, progress, epochs=epochs or chosen.epochs, seed=seed)
    print(f"{accuracy:.1%} of the frames in the held-out takes were right. The report is {report}.")
    print(f"Wrote {output}. Use it with --model.")


def reproduce(
    data_dir: Annotated[
        Path | None, Argument(metavar="[DATA]", help="A data folder with the AIR rooms.")
    ] = None,
    air: Annotated[
        Path | None, Option(help="The AIR database as its authors distribute it, unpacked.")
    ] = None,
    speakers: Annotated[
        Path | None, Option(help="A folder with a file or subfolder for each speaker.")
    ] = None,
    method: Annotated[
        list[MethodName] | None, Option(help="Repeat it. [default: all but paper-wide]")
    ] = None,
    experiment: Annotated[list[ExperimentName] | None, Option(help="Repeat it. [default: all]")] = None,
    clips: Annotated[int, Option(min=16, max=5000, help="Training seconds at each distance.")] = 1000,
    epochs: Epochs = None,
    work_dir: WorkDir = Path("training-run"),
    plot: Annotated[Path | None, Option(help="Also draw confusion matrices in this PNG file.")] = None,
) -> None:
    """Run the paper's experiments. Run it again to resume."""
    require_extra()
    from ssde_live.training.paper.material import gather

    material = gather(data_dir, air, speakers)
    from ssde_live.training.paper.reproduce import draw_results, reproduce, results_table

    methods = [
        name.value for name in dict.fromkeys(method or (MethodName.OURS, MethodName.PAPER, MethodName.GMM))
    ]
    experiments = [name.value for name in experiment or ExperimentName]
    announce = partial(print, file=sys.stderr)
    results = reproduce(
        material, methods, experiments, work_dir, clips=clips, epochs=epochs, announce=announce
    )
    print(results_table(results, methods))
    if plot and results:
        draw_results(results, methods, plot)


def check_rooms(data_dir: DataDir) -> None:
    """Compare the room simulator with measured rooms."""
    require_extra()
    from ssde_live.training.simulation.room_check import check_rooms

    print(check_rooms(data_dir))


def demo_clip(
    sentences: Annotated[list[Path], Argument(help="Dry speech to say at 1 m, at 2 m, and so on.")],
    output: Annotated[Path, Option(help="The Ogg file to write.")],
) -> None:
    """Make a clip of a talker who walks away in a simulated room."""
    require_extra()
    from ssde_live.training.simulation.demo_clip import make_demo_clip

    make_demo_clip(sentences, output)


COMMANDS = (build, evaluate, fit, reproduce, check_rooms, demo_clip)
