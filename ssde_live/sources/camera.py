"""A camera's RTSP stream, heard through a capture process that can always be killed."""

import dataclasses
import statistics
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from ssde_live.errors import SourceError
from ssde_live.sources.capture.parent import CaptureProcess
from ssde_live.sources.source import Block
from ssde_live.tls import client_context
from ssde_live.urls import Url

_PROCESS = CaptureProcess(
    "ssde_live.sources.capture.rtsp",
    open_deadline_s=30.0,  # the process tries several ways to ask, each with a deadline of its own
    stall_deadline_s=5.0,
    stall_message="The camera delivers no audio. If that lasts, check the network and restart the camera.",
    shows_errors=False,  # FFmpeg's lines can hold the password
)
# Some cameras hang up on a viewer who takes no video, at the latest when RTSP's 60 s session timer runs out.
_AUDIO_ALONE_PROVEN_S = 90.0
_PACE_WINDOW_S = 2.0
_PACE_WINDOWS = 3  # a burst after a stall upsets one or two, but a wrong rate upsets them all
_PACE_TOLERANCE = 1.25


class CameraSource:
    longest_retry_s = 10.0

    def __init__(self, url: Url, channels: tuple[int, ...], block_s: float, ca: Path | None = None) -> None:
        if ca:
            client_context(ca, "camera_ca")
        self._request = {
            "url": url.secret,
            "name": url.lasting_name,
            "ca": ca and str(ca),
            "channels": channels,
            "block_s": block_s,
        }
        self._needs_video: bool | None = None  # until the first stream has shown
        self.name = url.public
        self.channels = channels

    async def blocks(self) -> AsyncGenerator[Block, None]:
        request = self._request | {"needs_video": bool(self._needs_video)}
        pace, heard_s = PaceWatch(), 0.0
        try:
            async with aclosing(_PROCESS.blocks(request, len(self.channels))) as blocks:
                async for block in blocks:
                    heard_s += block.duration_s
                    yield dataclasses.replace(block, warning=pace.judge(block))
        except SourceError:
            if heard_s and self._needs_video is None:
                self._needs_video = heard_s < _AUDIO_ALONE_PROVEN_S
            raise


class PaceWatch:
    """Notices audio that arrives faster or slower than the rate that its stream states."""

    def __init__(self) -> None:
        self._began_at_s: float | None = None
        self._heard_s = 0.0
        self._paces: deque[float] = deque(maxlen=_PACE_WINDOWS)
        self._warning: str | None = None

    def judge(self, block: Block) -> str | None:
        """The warning that holds now. Its words do not change while it holds."""
        if self._began_at_s is None:
            self._began_at_s = block.ended_at_s
            return None
        self._heard_s += block.duration_s
        if (taken_s := block.ended_at_s - self._began_at_s) >= _PACE_WINDOW_S:
            self._paces.append(self._heard_s / taken_s)
            self._began_at_s, self._heard_s = block.ended_at_s, 0.0
            if len(self._paces) == _PACE_WINDOWS:
                self._review(block.rate_hz)
        return self._warning

    def _review(self, rate_hz: int) -> None:
        if min(self._paces) > _PACE_TOLERANCE or max(self._paces) < 1 / _PACE_TOLERANCE:
            pace = round(statistics.median(self._paces), 1)
            factor = {2.0: "twice", 0.5: "half"}.get(pace, f"{pace:g} times")
            self._warning = self._warning or (
                f"Audio arrives at {factor} its stated rate of {rate_hz} Hz, so distances are wrong. "
                "Choose another audio codec or sample rate in the camera, and check the network."
            )
        elif all(1 / _PACE_TOLERANCE <= pace <= _PACE_TOLERANCE for pace in self._paces):
            self._warning = None
