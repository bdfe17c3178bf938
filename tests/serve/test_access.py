import json
import socket
from contextlib import ExitStack

import psutil
import pytest
from starlette.datastructures import Headers
from websockets.exceptions import ConnectionClosed, InvalidStatus

from ssde_live.serve.access import Access
from support.daemon import COMMAND, RunningDaemon
from support.waiting import wait_for

PANEL = "https://panel.example.org"
TAKES = "/api/channels/1/calibration/takes"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8765"}, None),
        ({"host": "[::1]:8765", "origin": "http://[::1]:8765"}, None),
        ({"host": "HALL.example.org", "origin": "https://hall.example.org"}, None),
        ({"host": "127.0.0.1:8765", "origin": PANEL}, None),
        ({"host": "127.0.0.1:8765", "origin": "http://127.0.0.1:3000"}, 403),
        ({"host": "127.0.0.1:8765", "origin": "null"}, 403),
        ({"host": "127.0.0.1:8765", "origin": f"{PANEL}.example.com"}, 403),
        ({"host": "rebound.example.com", "origin": "http://rebound.example.com"}, 403),
        ({"host": "localhost.example.com"}, 403),
        ({"host": "[broken"}, 403),
        ({}, 403),
        ({"host": "localhost", "content-length": "16385"}, 413),
        ({"host": "localhost", "transfer-encoding": "chunked"}, 411),
    ],
)
def test_who_is_let_in(headers, status):
    refusal = Access(None, ("hall.example.org",), (PANEL,)).refusal(Headers(headers), is_websocket=False)
    assert (refusal and refusal[0]) == status


@pytest.fixture(scope="module")
def exposed(tmp_path_factory):
    env = {"SSDE_LIVE_ALLOWED_ORIGINS": PANEL}
    arguments = ("--demo", "--host", "0.0.0.0", "--log-level", "debug")
    with RunningDaemon(tmp_path_factory.mktemp("exposed"), *arguments, env=env) as daemon:
        daemon.token = (daemon.state_dir / "token").read_text().strip()
        daemon.bearer = {"Authorization": f"Bearer {daemon.token}"}
        yield daemon
        daemon.stop()
        assert daemon.token not in daemon.log


def handshake_status(daemon, **options):
    with pytest.raises(InvalidStatus) as caught, daemon.subscribe(**options):
        pass
    return caught.value.response.status_code


def test_beyond_loopback_http_needs_the_token_in_a_header(exposed):
    assert exposed.http.get("/healthz").status_code == 401
    assert exposed.http.get("/healthz", params={"token": exposed.token}).status_code == 401
    assert exposed.http.get("/healthz", headers={"Authorization": b"Bearer \xe9"}).status_code == 401
    assert exposed.http.get("/healthz", headers=exposed.bearer).json()["channels"]


def test_a_websocket_gives_the_token_in_a_header_or_its_first_message(exposed):
    assert handshake_status(exposed, additional_headers={"Authorization": "Bearer wrong"}) == 401
    with exposed.subscribe(additional_headers=exposed.bearer) as subscriber:
        assert subscriber.next()["type"] == "hello"
    with exposed.subscribe() as subscriber:
        subscriber.websocket.send(json.dumps({"type": "auth", "token": exposed.token}))
        assert subscriber.next()["type"] == "hello"


@pytest.mark.parametrize("first", [None, b"\0", '{"type": "auth", "token": "wrong"}'])
def test_a_websocket_without_the_token_hears_nothing(exposed, first):
    with exposed.subscribe() as subscriber, pytest.raises(ConnectionClosed, match="1008"):
        if first:
            subscriber.websocket.send(first)
        subscriber.next()


def test_a_foreign_page_can_neither_read_nor_change(exposed):
    foreign = "https://foreign.example.com"
    assert handshake_status(exposed, origin=foreign, additional_headers=exposed.bearer) == 403
    reply = exposed.http.post(TAKES, json={"distance_m": 1}, headers=exposed.bearer | {"Origin": foreign})
    assert reply.status_code == 403
    assert exposed.http.get("/api/channels/1/calibration", headers=exposed.bearer).json()["takes"] == []


def test_an_allowed_page_can_read(exposed):
    reply = exposed.http.get("/healthz", headers=exposed.bearer | {"Origin": PANEL})
    assert reply.headers["access-control-allow-origin"] == PANEL and reply.json()["channels"]


def test_large_requests_and_messages_are_refused(exposed):
    assert exposed.http.post(TAKES, content=bytes(20_000), headers=exposed.bearer).status_code == 413
    with exposed.subscribe(additional_headers=exposed.bearer) as subscriber:
        subscriber.websocket.send("x" * 5000)
        with pytest.raises(ConnectionClosed, match="1009"):
            subscriber.next("nothing")


def test_behind_a_proxy_that_changes_host_the_page_loads_and_the_cause_is_logged_once(exposed):
    proxied = {"Host": "127.0.0.1", "Origin": "http://127.0.0.1:8080"}
    assert exposed.http.get("/web/main.js", headers=proxied).status_code == 200
    for _ in range(2):
        assert "Host $http_host" in exposed.http.post("/healthz", headers=proxied).json()["detail"]
        assert exposed.http.get("/ws").status_code == 426
    assert exposed.log.count("http://127.0.0.1:8080. Behind a proxy") == exposed.log.count("Upgrade") == 1


def test_more_connections_than_descriptors_cost_one_line_and_the_stop_none(start_daemon):
    limited = ("sh", "-c", 'ulimit -n 128 && exec "$@"', "sh", *COMMAND)
    daemon = start_daemon("--demo", command=limited)
    with daemon.subscribe() as subscriber, ExitStack() as flood:
        for _ in range(200):
            flood.enter_context(socket.create_connection(("127.0.0.1", daemon.port)))
        daemon.wait_for_log("Refusing connections")
        subscriber.next("prediction")
    wait_for(lambda: psutil.Process(daemon.process.pid).num_fds() < 50, "the flood to ebb")
    daemon.wait_for_state("listening")
    daemon.stop()
    assert daemon.log.count("Refusing") == 1 and "nanobind" not in daemon.log
