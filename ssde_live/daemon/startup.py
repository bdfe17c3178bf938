"""From settings to a daemon that is being served."""

import asyncio
import logging
import signal
import socket
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ssde_live.config.settings import Settings
from ssde_live.config.setups import load_setups
from ssde_live.daemon import systemd
from ssde_live.daemon.box import Daemon
from ssde_live.daemon.sources import choose_source
from ssde_live.daemon.state_dir import claimed, load_token
from ssde_live.serve import server
from ssde_live.serve.access import Access
from ssde_live.serve.app import create_app

if TYPE_CHECKING:
    from ssde_live.serve.broker import Broker

_NOTIFY_GRACE_S = 1.0

log = logging.getLogger(__name__)


def build_daemon(settings: Settings) -> Daemon:
    """Check every file that the settings name. It opens no card or port, and writes nothing."""
    server.check_tls(settings.tls_cert, settings.tls_key)
    load_broker(settings)
    sources = {name: choose_source(each, settings.hop_s) for name, each in settings.sources.items()}
    return Daemon(settings, sources, load_setups(settings), _own_folder(settings))


def _own_folder(settings: Settings) -> Path | None:
    """Where the history and the pause are kept. A replay must not touch those of a microphone."""
    sources = settings.sources.values()
    if not all(each.is_recording for each in sources):
        return settings.state_dir
    if all(each.demo for each in sources) or "state_dir" not in settings.model_fields_set:
        return None
    return None if any(settings.state_dir.glob("inputs")) else settings.state_dir


async def serve(daemon: Daemon, settings: Settings) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    claim = claimed(daemon.folder) if daemon.folder else nullcontext()
    with server.bind(settings.host, settings.port) as listener, claim:
        app = create_app(daemon, _access(settings, listener), settings.max_clients)
        async with server.serving(
            app,
            listener,
            max_clients=settings.max_clients,
            tls_cert=settings.tls_cert,
            tls_key=settings.tls_key,
        ):
            url = server.websocket_url(listener, has_tls=bool(settings.tls_cert))
            log.info("Serving %s and the dashboard at http%s", url, url.removeprefix("ws").removesuffix("ws"))
            _start_mqtt(daemon, settings)
            systemd.notify("READY=1", "STATUS=starting")
            try:
                await daemon.run(stop)
            finally:
                systemd.notify("STOPPING=1")
            await daemon.notifier.finish(_NOTIFY_GRACE_S)
            await asyncio.sleep(0.05)  # for the last messages to go out


def load_broker(settings: Settings) -> "Broker | None":
    if not settings.mqtt_url:
        return None
    from ssde_live.serve.broker import Broker  # only a box with a broker loads paho

    return Broker.load(settings.mqtt_url, settings.mqtt_ca, settings.mqtt_cert, settings.mqtt_key)


def _start_mqtt(daemon: Daemon, settings: Settings) -> None:
    if broker := load_broker(settings):
        from ssde_live.serve.mqtt import MqttBridge

        prefix = settings.mqtt_discovery_prefix
        bridge = MqttBridge(daemon, broker, prefix, takes_commands=settings.mqtt_control)
        daemon.mqtt_health = bridge.health
        bridge.start()


def _access(settings: Settings, listener: socket.socket) -> Access:
    token = settings.token.get_secret_value() if settings.token else None
    # Another host name on loopback means a proxy in front, and so the network.
    if token is None and (settings.allowed_hosts or not server.is_loopback(listener)):
        token = load_token(settings.state_dir)
    return Access(token, settings.allowed_hosts, settings.allowed_origins)
