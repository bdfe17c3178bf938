import asyncio
import socket
import ssl
import subprocess
from contextlib import ExitStack

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from support.load import follow
from support.waiting import wait_for


def test_subscribers_that_do_not_read_delay_neither_the_others_nor_the_stop(start_daemon):
    daemon = start_daemon("--demo", "--speed", "300")
    with ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(daemon.subscribe_without_reading())
        assert asyncio.run(follow(daemon.url, 10, 300)) == [list(range(1, 301))] * 10
        wait_for(lambda: daemon.health()["dropped_subscribers"] == 5, "the five to be dropped", 120)
        assert daemon.stop() < 4


def test_the_client_limit_refuses_at_once_and_frees_up(start_daemon):
    daemon = start_daemon("--demo", env={"SSDE_LIVE_MAX_CLIENTS": "1"})
    with daemon.subscribe():
        with pytest.raises(InvalidStatus, match="503"), daemon.subscribe():
            pass
        page = daemon.subscribe(origin=str(daemon.http.base_url))
        with page, pytest.raises(ConnectionClosed, match=r"1013.*Too many clients"):
            page.next()
    wait_for(lambda: daemon.health()["subscribers"] == 0, "the first to leave")
    with daemon.subscribe() as subscriber:
        assert subscriber.next()["type"] == "hello"


def test_a_connection_that_never_finishes_a_request_is_closed_but_a_quiet_subscriber_is_not(start_daemon):
    daemon = start_daemon("--demo")
    with daemon.subscribe() as subscriber, socket.create_connection(("127.0.0.1", daemon.port), 30) as idle:
        idle.sendall(b"GET /hea")
        assert idle.recv(1) == b""
        assert subscriber.websocket.ping().wait(10)


def test_tls(start_daemon, tmp_path):
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    daemon = start_daemon("--demo", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
    trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")

    # The threaded client now and then loses its own handshake over TLS.
    async def subscribe_and_stop():
        async with connect(f"wss://localhost:{daemon.port}/ws", ssl=trust, proxy=None) as websocket:
            assert '"type":"hello"' in await websocket.recv()
            assert daemon.stop() < 4

    asyncio.run(subscribe_and_stop())
