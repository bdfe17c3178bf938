"""`ssde-live doctor`: what is wrong, and how to put it right."""

import typer

from ssde_live.cli import options
from ssde_live.cli.terminal import printable
from ssde_live.urls import redacted


def doctor(
    context: typer.Context,
    device: options.Device = None,
    url: options.Url = None,
    channels: options.Channels = None,
    model: options.Model = None,
    calibration: options.Calibration = None,
    host: options.Host = None,
    port: options.Port = None,
    config: options.Config = None,
    source: options.Source = None,
    state_dir: options.StateDir = None,
) -> None:
    """Check everything that the daemon needs, and say how to fix it."""
    from ssde_live.cli.checks import Checks

    has_failed = False
    for name, (verdict, text) in Checks(options.settings_of(context)).findings():
        has_failed |= verdict == "FAIL"
        print(f"{verdict:4}  {name:11}  {printable(redacted(text))}", flush=True)
    raise typer.Exit(int(has_failed))
