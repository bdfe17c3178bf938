"""Real peers on loopback: an MQTT broker, a webhook, a proxy, and an RTSP server as a camera."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import soxr
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from support.card import RATE_HZ
from support.waiting import wait_for

_PATH = f"{os.environ['PATH']}:/usr/sbin:{Path(__file__).parents[2] / '.tools/bin'}"
MOSQUITTO, MEDIAMTX, NGINX = (shutil.which(name, path=_PATH) for name in ("mosquitto", "mediamtx", "nginx"))
USER, PASSWORD = "viewer", "s3cr@t#pw"


class Server:
    """It keeps its port across restarts."""

    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen(
            self._command(), cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        wait_for(self._answers, "the server's port")
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Broker(Server):
    extra_config = ""

    def _command(self):
        (self.folder / "passwords").write_text(f"{USER}:{PASSWORD}\n")
        subprocess.run(["mosquitto_passwd", "-U", self.folder / "passwords"], check=True, capture_output=True)
        (self.folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n"
            f"password_file passwords\n{self.extra_config}"
        )
        return [MOSQUITTO, "-c", "mosquitto.conf"]


class MqttListener:
    """Hears every topic."""

    def __init__(self, broker):
        self.messages = []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.username_pw_set(USER, PASSWORD)
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_message = lambda _, __, message: self.messages.append(message)
        self.client.connect("127.0.0.1", broker.port)

    def __enter__(self):
        is_subscribed = threading.Event()
        self.client.on_subscribe = lambda *_: is_subscribed.set()
        self.client.loop_start()
        assert is_subscribed.wait(30)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def payloads(self, topic):
        return [message.payload.decode() for message in list(self.messages) if message.topic == topic]

    def wait_for(self, topic, part=""):
        return wait_for(lambda: [each for each in self.payloads(topic) if part in each], f"{topic} {part}")[
            -1
        ]


class Proxy(Server):
    server_block = ""

    def _command(self):
        spools = "".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log off; {spools}\n{self.server_block} }}"
        )
        return [NGINX, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]


class Webhook(ThreadingHTTPServer):
    """It answers each POST with `status`, once `is_answering` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _WebhookHandler)
        self.status = 200
        self.is_answering = threading.Event()
        self.is_answering.set()
        self.received = []  # JSON bodies, also those that it refused
        self.arrivals = []  # time.time() of each
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *details):
        self.is_answering.set()
        self.shutdown()
        super().__exit__(*details)

    def address(self, scheme="json"):
        return f"{scheme}://{USER}:hunter2@127.0.0.1:{self.server_port}/hunter2"


class _WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        status = self.server.status
        self.server.arrivals.append(time.time())
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.is_answering.wait()
        with suppress(OSError):
            self.send_response(status)
            self.end_headers()

    def log_message(self, *_):
        pass


class Camera(Server):
    def url(self, path, password=PASSWORD):
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/{path}"

    def publish(self, path, codec, rate_hz, samples):
        """Stream these samples again and again, in real time, until the server stops."""
        is_up = threading.Event()
        arguments = (path, codec, rate_hz, soxr.resample(samples, RATE_HZ, rate_hz), is_up)
        threading.Thread(target=self._stream, args=arguments, daemon=True).start()
        assert is_up.wait(30)

    def _stream(self, path, codec, rate_hz, samples, is_up):
        url, size = f"rtsp://127.0.0.1:{self.port}/{path}", rate_hz // 10
        with suppress(av.FFmpegError), av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
            stream = output.add_stream(codec, rate_hz, layout="mono")
            started_s = time.monotonic()
            for start in range(0, 300 * rate_hz, size):
                block = samples.take(range(start, start + size), mode="wrap").astype(np.float32)
                frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
                frame.sample_rate, frame.pts = rate_hz, start
                output.start_encoding()
                output.mux(stream.encode(frame))
                is_up.set()
                time.sleep(max(started_s + start / rate_hz - time.monotonic(), 0))

    def _command(self):
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "60s",
            "authInternalUsers": users,
            "paths": {"all_others": {}},
        }
        (self.folder / "mediamtx.yml").write_text(json.dumps(config))
        return [MEDIAMTX, "mediamtx.yml"]
