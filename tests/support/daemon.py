"""The real command in a process of its own, and a real WebSocket client."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

import httpx
import psutil
from websockets.sync.client import connect

from support.waiting import PATIENCE_S, wait_for

COMMAND = (sys.executable, "-m", "ssde_live")


def environment(extra=None):
    ours = ("SSDE_LIVE_", "ORT_")  # the command must set what it needs itself
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | (extra or {})


def run(*arguments, env=None, stdin=""):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], env=environment(env), input=stdin, capture_output=True, text=True
    )


class RunningDaemon:
    """It serves a free port, and keeps its state and log in `folder`."""

    def __init__(self, folder, *arguments, env=None, command=COMMAND):
        self.state_dir = Path(folder, "state")
        self._log_path = Path(folder, f"daemon-{time.monotonic_ns()}.log")
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--port", "0", "--state-dir", self.state_dir, *map(str, arguments)],
                env=environment(env),
                cwd=folder,
                stdout=log,
                stderr=log,
            )
        try:
            self.port = int(self.wait_for_log(r"Serving wss?://\S*:(\d+)/ws")[1])
        except BaseException:
            self.process.kill()
            raise
        self.url = f"ws://127.0.0.1:{self.port}/ws"
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", trust_env=False, verify=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log_path.read_text()

    @property
    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def wait_for_log(self, pattern):
        wait_for(lambda: re.search(pattern, self.log) or self.process.poll() is not None, pattern)
        found = re.search(pattern, self.log)
        assert found, self.log
        return found

    def health(self):
        return self.http.get("/healthz").json()

    def wait_for_state(self, *states):
        wait_for(lambda: self.health()["state"] in states, f"the state {states}")

    def subscribe(self, query="", **options):
        return Subscriber(connect(self.url + query, proxy=None, max_queue=None, **options))

    def subscribe_without_reading(self):
        """A socket that finishes the handshake, and then takes nothing."""
        deaf = socket.socket()
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", self.port))
        deaf.sendall(
            b"GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        assert deaf.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 101"
        return deaf

    def stop(self, number=signal.SIGTERM):
        """The seconds that a clean exit took."""
        started_s = time.monotonic()
        self.process.send_signal(number)
        assert self.process.wait(PATIENCE_S) == 0, self.log
        took_s = time.monotonic() - started_s
        assert "Traceback" not in self.log, self.log
        return took_s


class Subscriber:
    def __init__(self, connecting):
        self._connecting = connecting
        self.heard = deque(maxlen=10_000)

    def __enter__(self):
        self.websocket = self._connecting.__enter__()
        return self

    def __exit__(self, *details):
        self._connecting.__exit__(*details)

    def next(self, kind=None, *, states=None, **fields):
        """The next message of this type with these fields, and for a status, in one of these states."""
        deadline_s = time.monotonic() + PATIENCE_S
        while True:
            message = json.loads(self.websocket.recv(max(deadline_s - time.monotonic(), 0)))
            self.heard.append(message)
            is_wanted = kind in (None, message["type"]) and fields.items() <= message.items()
            if is_wanted and (states is None or message["state"] in states):
                return message

    def predictions(self, count):
        return [self.next("prediction") for _ in range(count)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
