"""The manual's recipe, in a real nginx."""

import json
import re
import socket
import ssl
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

from support.certificates import make_certificate
from support.servers import NGINX, Proxy

pytestmark = pytest.mark.skipif(not NGINX, reason="needs nginx, which tests/run installs")


def test_the_dashboards_requests_get_through_and_need_the_token(start_daemon, configure, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/install.md").read_text()
    [recipe] = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
    daemon = start_daemon("--demo", *configure(re.search(r"allowed_hosts = \[.*?\]", manual)[0]))
    token = (daemon.state_dir / "token").read_text().strip()
    certificate, _ = make_certificate(tmp_path, "hall", host="DNS:hall.example.org,IP:127.0.0.1")
    trust = ssl.create_default_context(cafile=certificate)
    with Proxy(tmp_path) as proxy:
        proxy.server_block = (
            recipe.replace("listen 443", f"listen 127.0.0.1:{proxy.port}")
            .replace("/etc/nginx", str(tmp_path))
            .replace(":8765", f":{daemon.port}")
        )
        host = f"hall.example.org:{proxy.start().port}"
        headers = {"Host": host, "Origin": f"https://{host}"}
        with httpx.Client(
            base_url=f"https://127.0.0.1:{proxy.port}", headers=headers, verify=trust, trust_env=False
        ) as page:
            assert [page.get(path).status_code for path in ("/", "/web/main.js", "/api/pause")] == [
                200,
                200,
                401,
            ]
            assert page.get("/api/pause", headers={"Authorization": f"Bearer {token}"}).status_code == 200
        wire = socket.create_connection(("127.0.0.1", proxy.port))
        with connect(
            f"wss://{host}/ws", sock=wire, ssl=trust, origin=headers["Origin"], proxy=None
        ) as websocket:
            websocket.send(json.dumps({"type": "auth", "token": token}))
            assert json.loads(websocket.recv(40))["type"] == "hello"
    assert "Behind a proxy" not in daemon.log
