"""From settings to a daemon that is being served."""

import asyncio
import logging
import signal
import socket

from ssde_live import systemd
from ssde_live.audio.card import CardSource
from ssde_live.audio.files import AudioFile
from ssde_live.audio.replay import ReplaySource
from ssde_live.audio.source import Source
from ssde_live.config import Settings
from ssde_live.daemon import Daemon
from ssde_live.estimate.calibration import Calibration
from ssde_live.estimate.model import Model
from ssde_live.loading import load_calibration, load_model
from ssde_live.models import DEMO_CLIP
from ssde_live.serve import server
from ssde_live.serve.access import Access
from ssde_live.serve.app import create_app
from ssde_live.state_dir import load_token

log = logging.getLogger(__name__)


def build_daemon(settings: Settings) -> Daemon:
    """Check every file that the settings name. It opens no card or port, and writes nothing."""
    server.check_tls(settings.tls_cert, settings.tls_key)
    model = load_model(settings.model)
    return Daemon(settings, choose_source(settings), model, named_calibrations(settings, model))


def choose_source(settings: Settings) -> Source:
    path = DEMO_CLIP if settings.demo else settings.file
    if path is None:
        return CardSource(settings.device, settings.channels)
    with AudioFile(path, settings.channels):
        name = "demo" if settings.demo else str(path)
        return ReplaySource(name, path, settings.channels, settings.demo or settings.loop, settings.speed)


def named_calibrations(settings: Settings, model: Model) -> dict[int, Calibration]:
    """The `calibration` setting, by channel: it serves the channel that it was made on, else all of them."""
    if not settings.calibration:
        return {}
    calibration = load_calibration(settings.calibration, model)
    if calibration.channel in settings.channels:
        return {calibration.channel: calibration}
    return dict.fromkeys(settings.channels, calibration)


async def serve(daemon: Daemon, settings: Settings) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    with server.bind(settings.host, settings.port) as listener:
        app = create_app(daemon, _access(settings, listener), settings.max_clients)
        async with server.serving(
            app,
            listener,
            max_clients=settings.max_clients,
            tls_cert=settings.tls_cert,
            tls_key=settings.tls_key,
        ):
            log.info("Serving %s", server.websocket_url(listener, has_tls=bool(settings.tls_cert)))
            systemd.notify("READY=1", "STATUS=starting")
            try:
                await daemon.run(stop)
            finally:
                systemd.notify("STOPPING=1")
            await asyncio.sleep(0.05)  # for the last messages to go out


def _access(settings: Settings, listener: socket.socket) -> Access:
    token = settings.token.get_secret_value() if settings.token else None
    # Another host name on loopback means a proxy in front, and so the network.
    if token is None and (settings.allowed_hosts or not server.is_loopback(listener)):
        token = load_token(settings.state_dir)
    return Access(token, settings.allowed_hosts, settings.allowed_origins)
