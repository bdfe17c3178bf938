"""What the commands of `ssde-train` share."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ssde_live.errors import SsdeError
from ssde_live.storage import check_writable


def _onnx_path(path: Path) -> Path:
    if path.suffix.lower() != ".onnx":
        raise typer.BadParameter("it must end in .onnx")
    check_writable(path)
    return path


Output = Annotated[
    Path, Option(callback=_onnx_path, help="The ONNX file to write. An older one is kept as .bak.")
]
WorkDir = Annotated[Path, Option(help="Where work in progress is kept, to resume from.")]
Epochs = Annotated[int | None, Option(min=1, help="Passes over the frames. [default: the recipe's]")]
DataDir = Annotated[
    Path,
    Argument(metavar="DATA", help="A folder of speech, or one with speech/, events/, noise/ and rooms/."),
]


def require_extra() -> None:
    if not find_spec("tensorflow"):
        raise SsdeError("ssde-train needs the train extra. In the checkout, run `uv sync --extra train`.")
