"""`ssde-train fit-position` and `demo-walk`. Each imports its heavy parts when it runs."""

from pathlib import Path
from typing import Annotated

from ssde_live.training.options import DataDir, require_extra
from typer import Argument, Option

from ssde_live.storage import check_writable


def fit_position(
    data_dir: DataDir,
    output: Annotated[Path, Option(help="The module to write: ssde_live/core/position/weights.py.")],
    scenes: Annotated[int, Option(min=2, help="Simulated scenes; 1000 take 1 GB of memory.")] = 2000,
    steps: Annotated[int, Option(min=1, help="Training steps, of four frames each.")] = 3000,
) -> None:
    """Fit the two small networks that find a sound's first arrival at each microphone."""
    require_extra()
    check_writable(output)
    from ssde_live.training.position.fitting import fit_weights

    fit_weights(data_dir, output, scene_count=scenes, steps=steps)


def demo_walk(
    sentences: Annotated[list[Path], Argument(exists=True, help="Dry sentences, about 20 s in all.")],
    output: Annotated[Path, Option(help="The Ogg file to write.")],
) -> None:
    """Make the demo's four-microphone walk."""
    require_extra()
    check_writable(output)
    from ssde_live.training.position.demo_walk import make_demo_walk

    make_demo_walk(sentences, output)
