"""From FFmpeg's packets to blocks of samples, for files and cameras alike."""

from collections.abc import Iterator

import av
import numpy as np
from av.audio.stream import AudioStream
from numpy.typing import NDArray

_BATCH_SAMPLES = 16_384  # large enough to spread the cost of a call, small enough to stay in the cache


def decodable_tracks(container: av.container.InputContainer) -> list[AudioStream]:
    return [track for track in container.streams.audio if track.codec_context]


class BlockCutter:
    """Cuts decoded frames into blocks of (channels, samples), at one rate and layout whatever theirs are.

    A frame is only about 20 ms long, so frames are gathered in FFmpeg's own queue, and converted in bulk.
    """

    def __init__(self, rate_hz: int, layout: av.AudioLayout, block_s: float) -> None:
        self._rate_hz = rate_hz
        self._layout = layout
        self._shape = (layout.nb_channels, max(round(block_s * rate_hz), 1))
        self._start_block()
        self._start_stream()

    def push(self, frame: av.AudioFrame) -> list[NDArray[np.float32]]:
        frame.pts = None  # time stamps jump, in cameras' streams and at a joint
        try:
            self._gathered.write(frame)
        except ValueError:  # the rate, layout or sample format has changed
            return self.flush() + self.push(frame)
        if self._gathered.samples < self._wanted:
            return []
        return list(self._convert(self._gathered.read()))

    def flush(self) -> list[NDArray[np.float32]]:
        """What is left, of which the last block may be short."""
        blocks = list(self._convert(self._gathered.read())) if self._gathered.samples else []
        blocks += self._convert(None)
        if self._filled:
            blocks.append(self._block[:, : self._filled])
        self._start_block()
        self._start_stream()
        return blocks

    def _start_block(self) -> None:
        self._block, self._filled = np.empty(self._shape, np.float32), 0

    def _start_stream(self) -> None:
        self._gathered, self._wanted = av.AudioFifo(), 1
        self._resampler = av.AudioResampler("fltp", self._layout, self._rate_hz, threads=1)

    def _convert(self, frame: av.AudioFrame | None) -> Iterator[NDArray[np.float32]]:
        size = self._shape[1]
        for converted in self._resampler.resample(frame):
            samples = converted.to_ndarray()
            while count := min(samples.shape[1], size - self._filled):
                self._block[:, self._filled : self._filled + count] = samples[:, :count]
                samples, self._filled = samples[:, count:], self._filled + count
                if self._filled == size:
                    yield self._block
                    self._start_block()
        self._wanted = min(size - self._filled, _BATCH_SAMPLES)
