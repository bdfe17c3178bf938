"""An RTSP camera with the habits of real ones, which no real server can be set to copy.

The path of its address names the habit. It sends a 1 kHz tone as 16-bit samples at 8 kHz.
"""

import re
import socket
import socketserver
import struct
import threading
import time
from contextlib import suppress

import numpy as np

RATE_HZ = 8000
_TONE = (6000 * np.sin(2 * np.pi * 1000 * np.arange(160) / RATE_HZ)).astype(">i2").tobytes()  # 20 ms
_PICTURE = b"\x65\x88" + bytes(range(1, 200))  # the start of an H.264 key frame, then nonsense
_AUDIO = "m=audio 0 RTP/AVP 97\r\na=rtpmap:97 {codec}/8000\r\na=control:{track}\r\n"


class QuirkyCamera(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Session)
        self.tls = tls
        self.played = []  # the tracks of each session
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def url(self, habit):
        return f"{'rtsps' if self.tls else 'rtsp'}://127.0.0.1:{self.server_address[1]}/{habit}"


class _Session(socketserver.BaseRequestHandler):
    def handle(self):
        self.habit, self.tracks, self.sending = None, {}, threading.Lock()
        with suppress(OSError):
            if self.server.tls:
                self.request = self.server.tls.wrap_socket(self.request, server_side=True)
            with self.request.makefile("rb") as stream:
                while head := self._read_request(stream):
                    self._answer(head)
        self.request.close()

    def _read_request(self, stream):
        while stream.peek(1).startswith(b"$"):  # the viewer's reports
            stream.read(int.from_bytes(stream.read(4)[2:], "big"))
        return b"".join(iter(lambda: stream.readline().lstrip(b"\r\n"), b"")).decode()

    def _answer(self, head):
        self.server.requests.append(head)
        method, address, _ = head.split(maxsplit=2)
        self.habit = self.habit or address.split("/")[3]
        if self.habit == "hung":
            return
        status, headers, body = 200, "Session: 7\r\n", ""
        if method == "DESCRIBE":
            status, body = 503 if self.habit == "unavailable" else 200, self._description()
        elif method == "SETUP":
            status, transport = self._set_up(address.rpartition("/")[2], head)
            headers += f"Transport: {transport}\r\n"
        number = re.search(r"CSeq: (\d+)", head)[1]
        headers += f"CSeq: {number}\r\nContent-Length: {len(body)}\r\n"
        self._send(f"RTSP/1.0 {status} Said\r\n{headers}\r\n{body}".encode())
        if method == "PLAY":
            self.server.played.append(set(self.tracks))
            threading.Thread(target=self._play, daemon=True).start()

    def _description(self):
        tracks = ["m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"]
        if self.habit.startswith("first-track"):
            tracks.append(_AUDIO.format(codec="G7221" if "unknown" in self.habit else "L16", track="first"))
        if self.habit != "no-audio":
            tracks.append(_AUDIO.format(codec="L16", track="audio"))
        return "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=-\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n" + "".join(tracks)

    def _set_up(self, track, head):
        asked = re.search(r"Transport: (.*)\r", head)[1]
        is_tcp = "interleaved" in asked
        if self.habit == "too-many-viewers":
            return 453, asked
        if self.habit == "refuses-audio-alone" and "video" not in {track, *self.tracks}:
            return 455, asked
        if self.habit == "no-transport" or (self.habit == "udp-only" and is_tcp):
            return 461, asked
        if self.habit == "answers-udp" and is_tcp:
            return 200, "RTP/AVP;unicast;client_port=2-3"
        self.tracks[track] = (is_tcp, int(re.search(r"(?:interleaved|client_port)=(\d+)", asked)[1]))
        return 200, asked

    def _play(self):
        is_alone = "video" not in self.tracks
        payloads = {} if is_alone else {"video": _PICTURE}
        if self.habit in ("first-track-flat", "first-track-unknown"):
            payloads["first"] = bytes(len(_TONE))
        if self.habit not in ("mute", "no-audio") and not (is_alone and self.habit == "needs-video"):
            payloads["audio"] = _TONE
        began_at_s = time.monotonic()
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as udp:
            for number in range(2**16):
                if self.request.fileno() < 0 or (
                    is_alone and self.habit == "drops-audio-alone" and number > 25
                ):
                    return self.request.shutdown(socket.SHUT_RDWR)
                for track, payload in payloads.items():
                    is_tcp, place = self.tracks[track]
                    kind = 96 if track == "video" else 97
                    packet = struct.pack("!BBHII", 0x80, kind, number, 160 * number, place) + payload
                    if is_tcp:
                        self._send(struct.pack("!cBH", b"$", place, len(packet)) + packet)
                    else:
                        udp.sendto(packet, ("127.0.0.1", place))
                time.sleep(max(began_at_s + 0.02 * number - time.monotonic(), 0))

    def _send(self, data):
        with self.sending:
            self.request.sendall(data)
