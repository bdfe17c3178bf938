"""`ssde-train build-kinds` and `evaluate-kinds`. Each imports its heavy parts when it runs."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from ssde_live.training.options import Output, WorkDir, require_extra
from typer import Argument, Option

if TYPE_CHECKING:
    from ssde_live.training.simulation.codecs import Codec

SoundsDir = Annotated[
    Path, Argument(metavar="DATA", help="A folder with speech/, sounds/, noise/ and rooms/.")
]


class CameraCodec(StrEnum):
    AAC = "aac"
    OPUS = "opus"
    G711 = "g711"


def build_kinds(
    data_dir: SoundsDir,
    output: Output,
    work_dir: WorkDir = Path("training-run"),
    scenes: Annotated[int, Option(min=16, help="Scenes to mix; 1000 take 23 MB of disk.")] = 160_000,
    steps: Annotated[int, Option(min=1, help="Training steps, of 128 scenes each.")] = 8000,
    seed: Annotated[int, Option(min=0)] = 0,
    hold_out: Annotated[
        bool, Option(help="Keep the validation clips out, to choose between models.")
    ] = False,
) -> None:
    """Mix scenes, fit the network that tells kinds of sound apart, and export it."""
    require_extra()
    from rich.progress import Progress
    from ssde_live.training.kinds.build import build

    with Progress() as progress:
        build(data_dir, output, work_dir, progress, scenes=scenes, steps=steps, seed=seed, holds_out=hold_out)


def evaluate_kinds(
    data_dir: SoundsDir,
    model: Annotated[Path | None, Option(help="An exported kinds model. [default: the shipped one]")] = None,
    test: Annotated[bool, Option(help="Use --no-test for a model built with --hold-out.")] = True,
    plays: Annotated[int, Option(min=1, help="Times that each clip is played, each in its own place.")] = 8,
    snr_db: Annotated[float, Option("--snr", metavar="DB", help="The sound against the noise.")] = 20,
    codec: Annotated[CameraCodec | None, Option(help="Also send it through a camera's codec.")] = None,
) -> None:
    """Measure a kinds model on clips and rooms that it was not trained on."""
    require_extra()
    from ssde_live.training.kinds.evaluation import evaluate, report

    from ssde_live.loading import load_kinds

    coding = cast("Codec | None", codec and codec.value)
    tallies = evaluate(
        load_kinds(model),
        data_dir,
        "test" if test else "validation",
        plays=plays,
        snr_db=snr_db,
        codec=coding,
    )
    print(report(tallies))
