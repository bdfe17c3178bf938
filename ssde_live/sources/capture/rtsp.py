"""The capture process of a camera, which FFmpeg reads through PyAV.

Its request is {"url": "rtsp://…", "name": its lasting name, "ca": a path or null, "needs_video": false,
"channels": [1], "block_s": 0.25}. FFmpeg's error text holds the URL, so none of it is passed on.
"""

import errno
import itertools
import re
import socket
import ssl
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import av.logging
import certifi
import numpy as np
from av.audio.stream import AudioStream
from av.stream import Discard

from ssde_live import tls
from ssde_live.errors import SourceError
from ssde_live.sources.capture import child
from ssde_live.sources.capture.child import Kind, pack, pack_json
from ssde_live.sources.decoding import BlockCutter, decodable_tracks
from ssde_live.states import State
from ssde_live.urls import Url, parse_url

_ANSWER_S = 8  # a camera that was asleep, or a relay that must first reach one, takes several seconds
_FIRST_AUDIO_S = 4.0
_TRACK_CHOICE_S = 1.0  # how long an earlier audio track may lag behind a later one, and still be chosen
_RTSPS_PORT = 322
_BUSY = (429, 453, 503)  # too many requests, not enough bandwidth, service unavailable (RFC 7826)
_OPTIONS = {
    "timeout": f"{_ANSWER_S}000000",  # of the socket, in microseconds
    # The description says all that is needed; probing would hold audio back.
    "probesize": "32",
    "analyzeduration": "0",
    "max_ts_probe": "0",
}
_NO_AUDIO = "The stream has no audio that the camera will play. Switch its audio on: AAC, Opus or G.711."
_NOTHING_SENT = (
    "The camera starts the stream, but sends no audio in it. Restart it, and check its microphone."
)
_NO_TCP = (
    "The camera offers no TCP, and its UDP does not get through. "
    "Switch on RTSP over TCP in the camera, or let UDP pass the firewall."
)


class _TracksRefused(SourceError):
    """No audio came, but it may if other tracks are asked for."""


class _TransportRefused(SourceError):
    """The camera will not send this way."""


def _packets(request: dict[str, Any]) -> Iterator[bytes]:
    av.logging.set_level(av.logging.ERROR)  # only then does an error hold the camera's status code
    url = parse_url(request["url"])
    assert url
    options = _OPTIONS | (_tls_options(url, request["ca"]) if url.scheme == "rtsps" else {})
    try:
        camera, frames = _connect(url, options | {"rtsp_transport": "tcp"}, request["needs_video"])
    except _TransportRefused:
        try:
            camera, frames = _connect(url, options | {"rtsp_transport": "udp"}, request["needs_video"])
        except (_TransportRefused, _TracksRefused):
            raise SourceError(_NO_TCP) from None
    with camera, suppress(av.FFmpegError):
        yield from _blocks(frames, request["name"], request["channels"], request["block_s"])
    raise SourceError("The camera closed the stream.", State.NO_DEVICE)


def _connect(
    url: Url, options: dict[str, str], needs_video: bool
) -> tuple[av.container.InputContainer, Iterator[av.AudioFrame]]:
    """Audio alone spares the network, but some cameras serve it only beside their video."""
    first, second = ("video+audio", "audio") if needs_video else ("audio", "video+audio")
    try:
        return _play(url, options | {"allowed_media_types": first})
    except _TracksRefused:
        return _play(url, options | {"allowed_media_types": second})


def _play(url: Url, options: dict[str, str]) -> tuple[av.container.InputContainer, Iterator[av.AudioFrame]]:
    began_at_s = time.monotonic()
    try:
        camera = av.open(
            url.secret,
            format="rtsp",
            options=options,
            timeout=(None, _FIRST_AUDIO_S + 2),
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise _explained(error, time.monotonic() - began_at_s) from None
    for video in camera.streams.video:
        video.discard = Discard.all
    tracks = decodable_tracks(camera)
    with suppress(av.FFmpegError):
        if tracks and (track := _live_track(camera, tracks)):
            return camera, (frame for packet in camera.demux(track) for frame in _decoded(packet))
    camera.close()
    raise _TracksRefused(_NOTHING_SENT, State.STALLED) if tracks else _TracksRefused(_NO_AUDIO)


def _live_track(camera: av.container.InputContainer, tracks: list[AudioStream]) -> AudioStream | None:
    """The first track that has sound, or else the first that delivers silence."""
    deadline_s = time.monotonic() + _FIRST_AUDIO_S
    heard_s: dict[int, float] = defaultdict(float)
    with_sound = set()
    for packet in camera.demux():
        for frame in _decoded(packet) if packet.stream in tracks else ():
            heard_s[packet.stream.index] += frame.samples / frame.sample_rate
            if len(tracks) == 1 or np.ptp(frame.to_ndarray()):
                with_sound.add(packet.stream.index)
        if (
            tracks[0].index in with_sound
            or max(heard_s.values(), default=0) > _TRACK_CHOICE_S
            or time.monotonic() > deadline_s
        ):
            break
    chosen = min(with_sound or heard_s, default=None)
    return next((track for track in tracks if track.index == chosen), None)


def _decoded(packet: "av.Packet[Any]") -> list[av.AudioFrame]:
    try:
        return packet.decode()
    except av.FFmpegError:  # one damaged packet is not worth a new connection
        return []


def _blocks(
    frames: Iterator[av.AudioFrame], name: str, channels: list[int], block_s: float
) -> Iterator[bytes]:
    if (first := next(frames, None)) is None:
        return
    if max(channels) > (count := first.layout.nb_channels):
        raise SourceError(
            f"The stream has no channel {max(channels)}: it has {count}. Choose another with --channels.",
            lasting=True,
        )
    yield pack_json(Kind.OPENED, [name, first.sample_rate])
    cutter, rows = BlockCutter(first.sample_rate, first.layout, block_s), [number - 1 for number in channels]
    for frame in itertools.chain([first], frames):
        for block in cutter.push(frame):
            yield pack(Kind.AUDIO, block[rows].tobytes(), time.monotonic())


def _explained(error: av.FFmpegError, taken_s: float) -> SourceError:
    _, speaker, words = error.log or (0, "", "")  # type: ignore[misc]  # PyAV's stub is wrong
    status = int(found[1]) if (found := re.match(r"method \w+ failed: (\d+)", words)) else None
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return SourceError("The camera refuses the user or password. Check them in url.")
    if isinstance(error, av.HTTPNotFoundError):
        return SourceError("The camera has no such stream. Check the path in url.", State.NO_DEVICE)
    if status in _BUSY:
        return SourceError(
            f"The camera is busy (RTSP {status}): it has too many viewers, or is still starting. "
            "Close another viewer, or use its second stream.",
            State.DEVICE_BUSY,
        )
    if status == 461 or error.errno == errno.EPROTONOSUPPORT or words.startswith("Nonmatching transport"):
        return _TransportRefused(_NO_TCP)
    if speaker == "tcp":
        cause = "its name is unknown here" if "resolve" in words else error.strerror
        return SourceError(
            f"Cannot reach the camera: {cause}. Check its power, the network and url.",
            State.NO_DEVICE,
        )
    if taken_s >= _ANSWER_S:
        return SourceError("The camera takes the connection, but does not answer. Restart it.", State.STALLED)
    if speaker == "tls":
        return SourceError(
            "No secure connection to the camera. Check that its port serves rtsps://, and check camera_ca."
        )
    if status:
        return _TracksRefused(
            f"The camera refuses to play the stream (RTSP {status}). Check url, and its audio."
        )
    return _TracksRefused(
        "The camera hangs up, or does not speak RTSP. Check the port in url, or restart it."
    )


def _tls_options(url: Url, ca: str | None) -> dict[str, str]:
    """FFmpeg checks the certificate. Python has a look first, because only it tells what is wrong."""
    # PyAV's own TLS library looks for the system's certificates where Debian has none.
    ca_file = Path(ca or ssl.get_default_verify_paths().cafile or certifi.where())
    options, host = {"tls_verify": "1", "ca_file": str(ca_file)}, url.host.strip("[]")
    context = tls.client_context(ca_file, "camera_ca")
    address = (host, url.port or _RTSPS_PORT)
    try:
        context.check_hostname = False
        with context.wrap_socket(socket.create_connection(address, _ANSWER_S), server_hostname=host) as peer:
            own, described = peer.getpeercert(binary_form=True), peer.getpeercert()
        if own and described and _is_listed(own, ca_file):
            # A camera's own certificate is seldom for its address, and having that very one proves more.
            return options | {"verifyhost": _name_in(described) or host}
        context.check_hostname = True
        context.wrap_socket(socket.create_connection(address, _ANSWER_S), server_hostname=host).close()
    except ssl.SSLCertVerificationError as error:
        raise SourceError(
            f"The camera's certificate {tls.explain_refusal(error, host, 'camera_ca')}"
        ) from None
    except OSError:
        pass  # FFmpeg meets the same fault, or copes with an older TLS
    return options


def _is_listed(certificate: bytes, ca_file: Path) -> bool:
    body = "".join(ssl.DER_cert_to_PEM_cert(certificate).split())
    return body in "".join(ca_file.read_text(errors="replace").split())


def _name_in(certificate: dict[str, Any]) -> str | None:
    names = [*certificate.get("subjectAltName", ()), *itertools.chain(*certificate["subject"])]
    wanted = ("DNS", "IP Address", "commonName")
    return next((name.replace("*", "any") for kind, name in names if kind in wanted), None)


if __name__ == "__main__":
    child.serve(_packets)
