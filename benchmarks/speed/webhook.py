"""From the last sample that an alert needs, as PortAudio hands it over, to a webhook on loopback."""

import queue
import statistics
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np

from benchmarks.speed import Row
from support import sounds
from support.card import NAME, RATE_HZ, VirtualCard
from support.daemon import RunningDaemon
from support.waiting import PATIENCE_S

ALERTS = 15
_CONFIG = 'quiet_s = 1\nalerts.any = {{cooldown_s = 0, notify = ["json://127.0.0.1:{}"]}}'


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.arrivals_s.put(time.time())
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def measure(folder):
    with HTTPServer(("127.0.0.1", 0), _Webhook) as server, VirtualCard().plug() as card:
        server.arrivals_s = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (config := folder / "webhook.toml").write_text(_CONFIG.format(server.server_port))
        env = card.env | {"no_proxy": "127.0.0.1"}
        with (
            RunningDaemon(folder, "--device", NAME, "--config", config, env=env) as daemon,
            daemon.subscribe() as subscriber,
        ):
            words = np.pad(sounds.talk(1), (3 * RATE_HZ, 0)) + sounds.noise(4, -65)
            card.play(np.tile(words, 2 * ALERTS))
            delays_ms = []
            for _ in range(ALERTS):
                last_sample_s = datetime.fromisoformat(subscriber.next("alert")["time"]).timestamp()
                delays_ms.append((server.arrivals_s.get(timeout=PATIENCE_S) - last_sample_s) * 1000)
        server.shutdown()
    yield Row(
        "An alert's last sample to a webhook",
        f"{max(delays_ms):.0f} ms at worst",
        f"median: {statistics.median(delays_ms):.0f} ms; the first: {delays_ms[0]:.0f} ms",
    )
