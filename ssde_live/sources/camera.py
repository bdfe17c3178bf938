"""A camera's RTSP stream, heard through a capture process that can always be killed."""

from collections.abc import AsyncGenerator

from ssde_live.sources.process import CaptureProcess
from ssde_live.sources.source import Block
from ssde_live.urls import Url

_PROCESS = CaptureProcess(
    "ssde_live.sources.rtsp",
    open_deadline_s=15.0,
    stall_deadline_s=5.0,
    stall_message="The camera delivers no audio. Check its power and the network.",
    shows_errors=False,  # FFmpeg's lines can hold the password
)


class CameraSource:
    longest_retry_s = 10.0

    def __init__(self, url: Url, channels: tuple[int, ...], block_s: float) -> None:
        self._block_s = block_s
        self._url = url
        self._lasting_name = url.lasting_name
        self.name = url.public
        self.channels = channels

    def blocks(self) -> AsyncGenerator[Block, None]:
        request = {
            "url": self._url.secret,
            "name": self._lasting_name,
            "channels": self.channels,
            "block_s": self._block_s,
        }
        return _PROCESS.blocks(request, len(self.channels))
