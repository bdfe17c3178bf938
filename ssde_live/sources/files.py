"""Decodes a recording with FFmpeg, block by block, so that its length costs no memory."""

import io
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.stream import Discard, Disposition
from numpy.typing import NDArray

from ssde_live.errors import AudioError
from ssde_live.limits import MAX_RATE_HZ, MIN_RATE_HZ
from ssde_live.sources import containers
from ssde_live.sources.decoding import BlockCutter, decodable_tracks

STANDARD_INPUT = "-"
# For finding recordings in a folder. A file that is named outright may be of any kind that FFmpeg reads.
SUFFIXES = frozenset({
    ".3gp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".au", ".avi", ".caf", ".flac", ".flv", ".m2ts",
    ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mts", ".oga", ".ogg", ".opus",
    ".rf64", ".ts", ".w64", ".wav", ".webm", ".wma", ".wv",
})  # fmt: skip
_TOLERANCE_S = 0.25  # an encoder's padding, or the few packets that are torn at a joint
_STATE_THEIR_LENGTH = ("aiff", "au", "flac")  # for most others, FFmpeg guesses it from the bit rate
_SILENCE_DBFS = -200.0


class AudioFile:
    """An open recording of any kind that FFmpeg plays, and the channels (counted from 1) to read from it.

    The path `-` is standard input. Video is skipped. `duration_s` may be a guess, or None.
    """

    def __init__(self, path: str | Path, channels: Sequence[int] = (1,)) -> None:
        self._path = path
        self._rows = [channel - 1 for channel in channels]
        with ExitStack() as stack:
            self._file = stack.enter_context(self._open())
            self.is_pipe = not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
            self._open_part(0)
            stack.callback(lambda: self._container.close())
            self.rate_hz: int = self._track.rate
            self._layout = self._track.layout
            self.channel_count: int = self._layout.nb_channels
            self.duration_s = self._stated_duration_s()
            self._peaks = np.zeros(self.channel_count, np.float32)
            self._check_usable()
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def peak_dbfs(self) -> list[float]:
        """For every channel of the file, chosen or not, over the blocks so far."""
        return [20 * float(np.log10(peak)) if peak > 0 else _SILENCE_DBFS for peak in self._peaks]

    def blocks(self, block_s: float = 10.0) -> Iterator[NDArray[np.float32]]:
        """Yield arrays of shape (channels, samples), full scale 1.

        A damaged file yields what it holds, and then raises AudioError.
        """
        self._is_damaged, read_s = False, 0.0
        for block in self._decode_parts(BlockCutter(self.rate_hz, self._layout, block_s)):
            read_s += block.shape[1] / self.rate_hz
            self._peaks = np.fmax(self._peaks, np.fmax(block.max(axis=1), -block.min(axis=1)))
            yield block if self._rows == list(range(len(block))) else block[self._rows]
        if self.is_pipe and not read_s and "mp4" in self._format:
            raise self._error("this MP4 has its index at its end, so it cannot be piped. Name the file.")
        if self._is_damaged or read_s < self._promised_s() - _TOLERANCE_S:
            raise self._error(f"truncated or damaged after {read_s:.1f} s. Copy or export it again.")
        if not read_s:
            raise self._error("it has a header but no audio.")

    def read(self) -> NDArray[np.float32]:
        """All of it at once, as (channels, samples)."""
        return np.hstack(list(self.blocks()))

    def _open(self) -> io.FileIO:
        try:
            return io.FileIO(0, closefd=False) if str(self._path) == STANDARD_INPUT else io.FileIO(self._path)
        except OSError as error:
            raise self._error(f"{error.strerror}.") from None

    def _open_part(self, start: int) -> None:
        """Open the recording that begins at this byte. Only a file that was joined from several has more."""
        if self._file.isatty():
            raise self._error("this is a terminal. Pipe a recording in, or name a file.")
        self._start = start
        self._first_byte: int | None = None
        self._is_unsized = self.is_pipe or containers.is_stale_wav(self._file, start)
        options = {
            "protocol_whitelist": "fd,file",  # a playlist may name addresses
            "skip_initial_bytes": str(start),
            "ignore_length": str(int(self._is_unsized)),  # only WAV has this option
        }
        if self.is_pipe or str(self._path) == STANDARD_INPUT:
            address, options["fd"] = "fd:", str(self._file.fileno())
        else:  # the suffix helps FFmpeg with formats that have no signature
            address = f"file:{self._path}"
        if self.is_pipe:  # it may be live, and FFmpeg would first study 4 s of a WAV
            options |= {"max_probe_packets": "1", "max_ts_probe": "0"}
        else:
            self._file.seek(0)
        try:
            self._container = av.open(address, container_options=options, metadata_errors="replace")
        except av.FFmpegError as error:
            raise self._error(self._why_unreadable(error)) from None
        self._format = self._container.format.name
        tracks = [track for track in decodable_tracks(self._container) if track.rate and track.channels]
        if not tracks:
            self._container.close()
            raise self._error("not audio that can be read: it has no audio track in a known codec.")
        self._track = max(tracks, key=lambda track: Disposition.default in track.disposition)
        for stream in self._container.streams:
            if stream is not self._track:
                stream.discard = Discard.all

    def _decode_parts(self, cutter: BlockCutter) -> Iterator[NDArray[np.float32]]:
        while True:
            undecoded_s, last, has_failed = 0.0, None, False
            try:
                for packet in self._container.demux(self._track):
                    if packet.size:
                        if last is None:
                            self._first_byte = packet.pos
                        last = packet
                    try:
                        frames = packet.decode()
                    except av.FFmpegError:  # players go on too
                        undecoded_s += float((packet.duration or 0) * packet.time_base)
                        continue
                    for frame in frames:
                        yield from cutter.push(frame)
            except av.FFmpegError:
                has_failed = True
            yield from cutter.flush()
            self._is_damaged |= undecoded_s > _TOLERANCE_S
            start = None
            if not self.is_pipe:
                self._is_damaged |= containers.is_cut_short(self._file, self._format, self._start)
                if last is not None and last.pos is not None:
                    start = containers.next_start(self._file, self._format, max(last.pos, self._start + 1))
            if start is None:
                self._is_damaged |= has_failed
                return
            self._container.close()
            self._open_part(start)

    def _stated_duration_s(self) -> float | None:
        if self._format == "wav" and self._is_unsized:
            return None
        if self._track.duration and self._track.time_base:
            return float(self._track.duration * self._track.time_base)
        return self._container.duration / av.time_base if self._container.duration else None

    def _promised_s(self) -> float:
        """The length that the file states, where that is all there is to tell a cut by."""
        duration_s = self.duration_s or 0.0
        if self._format == "mp3" and not self.is_pipe:
            # A guessed length accounts for just the bytes that are there.
            held_bytes = os.fstat(self._file.fileno()).st_size - (self._first_byte or 0)
            return duration_s if duration_s * (self._track.bit_rate or 0) / 8 > 1.02 * held_bytes else 0.0
        return duration_s if self._format in _STATE_THEIR_LENGTH else 0.0

    def _check_usable(self) -> None:
        if max(self._rows) >= self.channel_count:
            raise self._error(
                f"there is no channel {max(self._rows) + 1}: the file has {self.channel_count}. "
                "Choose another with --channels."
            )
        if not MIN_RATE_HZ <= self.rate_hz <= MAX_RATE_HZ:
            raise self._error(
                f"its rate, {self.rate_hz} Hz, is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz. Resample it."
            )

    def _why_unreadable(self, error: av.FFmpegError) -> str:
        if not self.is_pipe and not os.fstat(self._file.fileno()).st_size:
            return "the file is empty."
        return f"not audio that can be read ({error.strerror}). Check that a player can play it."

    def _error(self, problem: str) -> AudioError:
        return AudioError(f"{self._path}: {problem}")
