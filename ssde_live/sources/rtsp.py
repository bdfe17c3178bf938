"""The capture process of a camera: the only code of the daemon's that touches FFmpeg, through PyAV.

Its request is {"url": "rtsp://…", "name": it without the password, "channels": [1], "block_s": 0.25}.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av

from ssde_live.errors import SourceError
from ssde_live.sources import child
from ssde_live.sources.packets import Kind, pack, pack_json
from ssde_live.states import State

_NO_AUDIO = "The stream has no audio that the camera will play. Switch its audio on: AAC, Opus or G.711."
_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "audio",  # so the camera sends no video
    "timeout": "8000000",  # of the socket, in microseconds
    "probesize": "32",  # the description says all that is needed; probing would hold audio back
    "analyzeduration": "0",
}


def _packets(request: dict[str, Any]) -> Iterator[bytes]:
    # PyAV's error text holds the URL, so none of it is passed on.
    try:
        with av.open(request["url"], format="rtsp", options=_OPTIONS) as camera:
            yield from _decode(camera, request["name"], request["channels"], request["block_s"])
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        raise SourceError("The camera refuses the user or password. Check them in url.") from None
    except av.HTTPNotFoundError:
        raise SourceError("The camera has no such stream. Check the path in url.", State.NO_DEVICE) from None
    except (av.InvalidDataError, av.HTTPError):  # a request to play no track at all gets an error status
        raise SourceError(_NO_AUDIO) from None
    except av.FFmpegError as error:
        raise SourceError(
            f"Cannot reach the camera: {error.strerror}. Check its power, the network and url.",
            State.NO_DEVICE,
        ) from None
    raise SourceError("The camera closed the stream.", State.NO_DEVICE)


def _decode(
    camera: av.container.InputContainer, name: str, channels: list[int], block_s: float
) -> Iterator[bytes]:
    if not camera.streams.audio or not camera.streams.audio[0].codec_context:
        raise SourceError(_NO_AUDIO)
    blocker = None
    for packet in camera.demux(camera.streams.audio[0]):
        frames = []
        with suppress(av.InvalidDataError):  # one damaged packet is not worth a new connection
            frames = packet.decode()
        for frame in frames:
            if blocker is None:
                if max(channels) > (count := len(frame.layout.channels)):
                    raise SourceError(
                        f"The stream has no channel {max(channels)}: it has {count}. "
                        "Choose another with --channels.",
                        lasting=True,
                    )
                blocker = av.AudioResampler("fltp", frame_size=round(block_s * frame.sample_rate))
                yield pack_json(Kind.OPENED, [name, frame.sample_rate])
            frame.pts = None  # cameras' time stamps jump
            for block in blocker.resample(frame):
                planes = (bytes(block.planes[channel - 1])[: 4 * block.samples] for channel in channels)
                yield pack(Kind.AUDIO, b"".join(planes), time.monotonic())


if __name__ == "__main__":
    child.serve(_packets)
