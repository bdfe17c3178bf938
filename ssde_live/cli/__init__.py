"""The `ssde-live` command. Each command imports its heavy parts when it runs, so that --help is quick."""

import io
import os
import sys

import typer

from ssde_live.cli import analyze, calibrate, devices, doctor, learn, record, run, score
from ssde_live.cli.passwords import hide_url_argument
from ssde_live.cli.terminal import print_error
from ssde_live.errors import SsdeError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.callback(invoke_without_command=True)(run.run)
for command in (
    analyze.analyze,
    calibrate.calibrate,
    devices.devices,
    doctor.doctor,
    learn.learn,
    record.record,
    score.score,
):
    app.command()(command)


def main() -> None:
    hide_url_argument()
    # A frame's matrices are too small to share out, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the locale cannot spell
    try:
        app(prog_name="ssde-live")
    except SsdeError as error:
        print_error(error)
        raise SystemExit(error.exit_code) from None
