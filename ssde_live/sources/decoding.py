"""From FFmpeg's packets to blocks of samples, for files and cameras alike."""

from collections.abc import Iterator

import av
import numpy as np
from av.audio.stream import AudioStream
from numpy.typing import NDArray


def decodable_tracks(container: av.container.InputContainer) -> list[AudioStream]:
    return [track for track in container.streams.audio if track.codec_context]


class BlockCutter:
    """Cuts decoded frames into blocks of (channels, samples), at one rate and layout whatever theirs are.

    A frame is only about 20 ms long, so frames are gathered in FFmpeg's own queue, and converted in bulk.
    """

    def __init__(self, rate_hz: int, layout: av.AudioLayout, block_s: float) -> None:
        self._rate_hz = rate_hz
        self._layout = layout
        self._block_size = max(round(block_s * rate_hz), 1)
        self._start()

    def push(self, frame: av.AudioFrame) -> list[NDArray[np.float32]]:
        frame.pts = None  # time stamps jump, in cameras' streams and at a joint
        try:
            self._gathered.write(frame)
        except ValueError:  # the rate, layout or sample format has changed
            return self.flush() + self.push(frame)
        self._waiting += frame.samples
        if self._waiting < self._block_size:
            return []
        self._waiting %= self._block_size
        return list(self._convert(self._gathered.read()))

    def flush(self) -> list[NDArray[np.float32]]:
        """What is left, of which the last block may be short."""
        blocks = list(self._convert(self._gathered.read())) if self._gathered.samples else []
        blocks += self._convert(None)
        self._start()
        return blocks

    def _start(self) -> None:
        self._gathered, self._waiting = av.AudioFifo(), 0
        self._resampler = av.AudioResampler("fltp", self._layout, self._rate_hz, self._block_size, threads=1)

    def _convert(self, frame: av.AudioFrame | None) -> Iterator[NDArray[np.float32]]:
        for block in self._resampler.resample(frame):
            yield block.to_ndarray().astype(np.float32, copy=False)
