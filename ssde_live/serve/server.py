"""uvicorn, on a socket that we bind, with the signals left to the daemon."""

import asyncio
import errno
import ipaddress
import logging
import math
import resource
import socket
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from ssde_live import tls
from ssde_live.errors import ListenError

MAX_MESSAGE_BYTES = 4096
SPARE_CONNECTIONS = 100  # for HTTP, beside the subscribers
REQUEST_DEADLINE_S = 5.0
_SEND_BUFFER_BYTES = 65_536
_UNREAD_DEADLINE_MS = 30_000
_CLOSE_GRACE_S = 0.3
_OWN_DESCRIPTORS = 96  # kept free for capture processes, the history, the broker and notifications
_FULL_LOG_EVERY_S = 60

log = logging.getLogger(__name__)


class _Listener(socket.socket):
    """Hangs up on connections that would take the last file descriptors, which the daemon itself needs."""

    _logged_at_s = -math.inf

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        # The kernel hands out the lowest free descriptor, so its number tells how many are in use.
        if connection.fileno() < limit - min(_OWN_DESCRIPTORS, limit // 4):
            return connection, address
        connection.close()
        if time.monotonic() - self._logged_at_s > _FULL_LOG_EVERY_S:
            self._logged_at_s = time.monotonic()
            log.warning("Refusing connections: the limit of %d open files is near. Raise `ulimit -n`.", limit)
        raise ConnectionAbortedError  # asyncio passes over this one in silence


def bind(host: str, port: int) -> socket.socket:
    host = host.strip("[]")
    try:
        plain = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ListenError(f"Port {port} is in use. Stop the other program, or set --port.") from None
        reason = str(error.strerror).partition(" (while")[0]
        raise ListenError(f"Cannot listen on {host} port {port}: {reason}. Check host and port.") from None
    listener = _Listener(fileno=plain.detach())
    # Connections inherit these. They bound what the kernel holds for a peer that does not read.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNREAD_DEADLINE_MS)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def websocket_url(listener: socket.socket, *, has_tls: bool) -> str:
    host, port = listener.getsockname()[:2]
    return f"{'wss' if has_tls else 'ws'}://{f'[{host}]' if ':' in host else host}:{port}/ws"


def check_tls(cert: Path | None, key: Path | None) -> None:
    if cert:
        tls.load_own_certificate(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), cert, key, "tls")


class _ImpatientHttp(H11Protocol):
    """uvicorn waits for a request for ever, so over months silent connections would use up the limit."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._expect_request()

    def _expect_request(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(REQUEST_DEADLINE_S, self._close_unless_busy)

    def _close_unless_busy(self) -> None:
        is_answering = self.cycle and not self.cycle.more_body and not self.cycle.response_complete
        if self in self.connections and not is_answering:  # one that became a WebSocket has left the set
            self.transport.close()


@asynccontextmanager
async def serving(
    app: ASGIApp, listener: socket.socket, *, max_clients: int, tls_cert: Path | None, tls_key: Path | None
) -> AsyncIterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < (needed := max_clients + SPARE_CONNECTIONS + _OWN_DESCRIPTORS):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(needed, hard), hard))
    config = uvicorn.Config(
        app,
        http=_ImpatientHttp,
        lifespan="off",
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,
        proxy_headers=False,
        limit_concurrency=max_clients + SPARE_CONNECTIONS,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,  # it would compress each message once for every subscriber
        timeout_graceful_shutdown=1,
        ssl_certfile=tls_cert,
        ssl_keyfile=tls_key,
    )
    config.load()
    server = uvicorn.Server(config)
    # Server.serve() would take over the signals, and wake ten times a second to look at them.
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])

    def cut_off_stragglers() -> None:
        for connection in tuple(server.server_state.connections):
            connection.transport.abort()

    try:
        yield
    finally:
        asyncio.get_running_loop().call_later(_CLOSE_GRACE_S, cut_off_stragglers)
        await server.shutdown([listener])
