"""The `ssde-train` command."""

import os

import typer
from ssde_live.training import commands
from ssde_live.training.kinds.commands import build_kinds, evaluate_kinds
from ssde_live.training.position.commands import demo_walk, fit_position

from ssde_live.errors import SsdeError

app = typer.Typer(
    help="Makes and evaluates models for ssde-live.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (*commands.COMMANDS, build_kinds, evaluate_kinds, fit_position, demo_walk):
    app.command()(command)


def main() -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # with a GPU in sight, Keras makes an op that tf2onnx lacks
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    try:
        app(prog_name="ssde-train")
    except (SsdeError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
