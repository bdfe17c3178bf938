"""`ssde-live`: the daemon."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ssde_live.cli import options
from ssde_live.cli.gc_freeze import freezing_imports
from ssde_live.cli.terminal import start_logging


def run(
    context: typer.Context,
    device: options.Device = None,
    url: options.Url = None,
    demo: Annotated[bool | None, Option("--demo", help="Play a built-in clip; needs no microphone.")] = None,
    file: Annotated[Path | None, Option("--file", metavar="FILE", help="Replay a recording, live.")] = None,
    loop: Annotated[bool | None, Option("--loop", help="Repeat the recording for ever.")] = None,
    speed: Annotated[float | None, Option(metavar="FACTOR", help="Replay this much faster.")] = None,
    channels: options.Channels = None,
    model: options.Model = None,
    calibration: options.Calibration = None,
    hop_s: options.Hop = None,
    threshold_dbfs: options.Threshold = None,
    host: options.Host = None,
    port: options.Port = None,
    tls_cert: Annotated[Path | None, Option(metavar="FILE", help="Serve TLS with this certificate.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's key.")] = None,
    config: options.Config = None,
    source: options.Source = None,
    state_dir: options.StateDir = None,
    log_level: Annotated[str | None, Option(metavar="LEVEL", help="debug, info, warning or error.")] = None,
    check: Annotated[bool, Option("--check", help="Check the settings and their files, then exit.")] = False,
    show_version: Annotated[bool, Option("--version", help="Print the version, then exit.")] = False,
) -> None:
    """Tell how far away a sound is, from one microphone.

    With no command, listen and publish distances at ws://127.0.0.1:8765/ws, and show them at
    http://127.0.0.1:8765/. Try --demo first.
    """
    if show_version:
        from importlib import metadata

        print("ssde-live", metadata.version("ssde-live"))
        raise typer.Exit
    if context.invoked_subcommand:
        return
    with freezing_imports():
        settings = options.settings_of(context)
        start_logging(settings.log_level)

        import asyncio

        from ssde_live.cli.monitor import monitoring
        from ssde_live.daemon.startup import build_daemon, serve

        daemon = build_daemon(settings)
    if check:
        print("The settings are valid.")
        return
    with monitoring(daemon.hub, is_recording=all(each.is_recording for each in settings.sources.values())):
        asyncio.run(serve(daemon, settings))
