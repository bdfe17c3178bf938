"""The clips of one position, or of the room's noise, on disk. The files alone say how far it has got."""

import io
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from ssde_live import storage
from ssde_live.core.frames.frame import Floats
from ssde_live.recorder.manifest import NAME
from ssde_live.sources.files import AudioFile

NOISE = Path("noise")


class ClipFolder:
    def __init__(self, path: Path, channels: Sequence[int]) -> None:
        self._path = path
        self._channels = channels
        found = defaultdict(set)
        for file in path.glob("ch*.wav"):
            if named := re.fullmatch(r"ch(\d+)-(\d{4,})\.wav", file.name):
                found[int(named[2])].add(int(named[1]))
        # A crash between two channels' files leaves a clip that neither counts nor is written over.
        self._whole = [number for number, present in found.items() if present >= set(channels)]
        self._last = max(found, default=0)

    @property
    def count(self) -> int:
        return len(self._whole)

    def add(self, samples_by_channel: Sequence[Floats], rate_hz: int) -> None:
        self._last += 1
        for channel, samples in zip(self._channels, samples_by_channel, strict=True):
            wav = io.BytesIO()
            soundfile.write(wav, samples, rate_hz, "PCM_24", format="WAV")
            storage.write_atomically(self._file(channel, self._last), wav.getvalue())
        self._whole.append(self._last)

    def mean_power(self, channel: int) -> float:
        powers = []
        for number in self._whole:
            with AudioFile(self._file(channel, number)) as file:
                powers.append(float(np.hstack(list(file.blocks())).var()))
        return statistics.fmean(powers)

    def _file(self, channel: int, number: int) -> Path:
        return self._path / f"ch{channel}-{number:04}.wav"


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keeps the speech private, and keeps a second recorder out, which would take the same numbers."""
    with storage.claimed(
        path,
        own_names=rf"{re.escape(NAME)}|{NOISE}|[\d.]+m",
        refusal=f"Another recorder is writing to {path}. Stop it first.",
    ):
        storage.check_writable(path / NAME)
        yield
