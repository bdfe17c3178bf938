"""Decodes a recording block by block, so that its length costs no memory."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import numpy as np
import soundfile
from numpy.typing import NDArray

from ssde_live.errors import AudioError
from ssde_live.sources import mp3

MIN_RATE_HZ = 4_000
MAX_RATE_HZ = 768_000
_UNKNOWN_LENGTH = 2**48  # libsndfile takes a pipe for 2**63 bytes, and divides by the size of a sample
# Recorders that write to a pipe leave a placeholder of about 2 or 4 GiB in place of the size.
_PLACEHOLDER_SIZES = (range(0x7F000000, 0x80000100), range(0xFFFFF000, 2**32))


class _Decoder(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # soundfile seeks after every read if it can, and each seek garbles a few MP3 frames.
        return False


class AudioFile:
    """An open WAV, FLAC, Ogg or MP3 file, and the channels (counted from 1) to read from it."""

    def __init__(self, path: str | Path, channels: Sequence[int] = (1,)) -> None:
        self._path = path
        self._columns = [channel - 1 for channel in channels]
        self._resources = ExitStack()
        self._decoder = self._resources.enter_context(_open(path))
        if self._decoder.format == "MP3" and Path(path).is_file():
            pipe = self._resources.enter_context(mp3.piped(Path(path)))
            with suppress(soundfile.LibsndfileError):  # junk before the first frame needs the file itself
                self._decoder = self._resources.enter_context(_Decoder(pipe, closefd=False))
        self.rate_hz: int = self._decoder.samplerate
        self.duration_s = self._stated_duration_s()
        if problem := self._unusable():
            self._resources.close()
            raise AudioError(f"{path}: {problem}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def blocks(self, block_s: float = 10.0) -> Iterator[NDArray[np.float32]]:
        """Yield arrays of shape (channels, samples), full scale 1.

        A damaged file yields what it holds, and then raises AudioError.
        """
        size = round(block_s * self.rate_hz)
        read_s = 0.0
        try:
            while len(block := self._decoder.read(size, dtype="float32", always_2d=True)):
                read_s += len(block) / self.rate_hz
                yield np.ascontiguousarray(block.T[self._columns])
            damaged = self._is_cut_short(read_s)
        except soundfile.LibsndfileError:
            damaged = True
        if damaged:
            raise AudioError(
                f"{self._path}: truncated or damaged after {read_s:.1f} s. Copy or export it again."
            )
        if not read_s:
            raise AudioError(
                f"{self._path}: it has a header but no audio. If its recorder crashed, repair it with ffmpeg."
            )

    def _stated_duration_s(self) -> float | None:
        size = re.search(r"^data : (\d+)$", self._decoder.extra_info, re.MULTILINE)
        if self._decoder.frames >= _UNKNOWN_LENGTH or (size and _is_placeholder(int(size[1]))):
            return None
        return float(self._decoder.frames / self.rate_hz)

    def _unusable(self) -> str | None:
        if max(self._columns) >= self._decoder.channels:
            return (
                f"there is no channel {max(self._columns) + 1}: the file has {self._decoder.channels}. "
                "Choose another with --channels."
            )
        if not MIN_RATE_HZ <= self.rate_hz <= MAX_RATE_HZ:
            return f"its rate, {self.rate_hz} Hz, is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz. Resample it."
        return None

    def _is_cut_short(self, read_s: float) -> bool:
        # libsndfile shortens a cut file to what is there, and says so only in its log.
        log = self._decoder.extra_info
        if sizes := re.search(
            r"^\s*(?:data|SSND|Riff size|riff) : (\d+) \(should be (\d+)\)", log, re.MULTILINE
        ):
            stated, found = map(int, sizes.groups())
            return stated > found and not _is_placeholder(stated)
        if self._decoder.format == "OGG":
            return "end-of-stream" in log.lower()
        return self.duration_s is not None and read_s < 0.98 * self.duration_s - 0.1


def _is_placeholder(size: int) -> bool:
    return any(size in span for span in _PLACEHOLDER_SIZES)


def _open(path: str | Path) -> _Decoder:
    try:
        return _Decoder(bytes(Path(path).absolute()))
    except soundfile.LibsndfileError as error:
        reason = error.error_string.rstrip(".")
    except TypeError:  # soundfile asks for the rate of a file named *.raw
        reason = "no header"
    # libsndfile calls every failure to open a "system error", so ask the system.
    try:
        with Path(path).open("rb") as file:
            is_empty = not file.read(1)
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}.") from None
    if is_empty:
        raise AudioError(f"{path}: the file is empty.")
    raise AudioError(f"{path}: not audio that can be read ({reason}). Use WAV, FLAC, Ogg or MP3.")
