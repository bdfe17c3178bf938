"""Reads a data folder: speech, events, sounds, noise and measured rooms, each with or without an index."""

import re
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import soxr

from ssde_live.analysis.listings import audio_files, read_table
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import DataError
from ssde_live.sources.files import AudioFile

Kind = Literal["speech", "events", "sounds", "noise", "rooms"]
Split = Literal["train", "validation", "test"]

# A licence in the clip's own name counts; a remark in brackets is about the collection it came from.
_KEPT_OUT_OF_TRAINING = re.compile(r"^[^(]*(GPL|-SA|ODbL|not stated)|DEMAND", re.IGNORECASE)


@dataclass(frozen=True)
class Recording:
    path: Path
    split: Split
    licence: str = ""
    dry: str = ""
    label: str = ""
    """What kind of sound it is, such as glass or dog."""
    room: str = ""
    mic: str = ""
    distance_m: float = 0.0
    azimuth_deg: float = 0.0
    """From -180 to 180; 0 is the front."""

    def read(self, rate_hz: float) -> Floats:
        """The first channel, resampled."""
        with AudioFile(self.path) as file:
            resampled: Floats = soxr.resample(file.read()[0], file.rate_hz, rate_hz)
        return resampled


def recordings(data_dir: Path, kind: Kind, split: Split) -> list[Recording]:
    """One split of one kind. A folder with no `speech/` in it is itself the speech."""
    if not data_dir.is_dir():
        raise DataError(f"{data_dir} is not a folder. Give a folder of speech, or one that holds speech/.")
    folder = data_dir / kind
    if kind == "speech" and not folder.is_dir():
        folder = data_dir
    if (folder / "index.csv").exists():
        found = [_recording(folder, kind, row) for row in read_table(folder / "index.csv")]
    elif kind == "rooms" and folder.is_dir():
        raise DataError(f"{folder} has no index.csv. Add one with the columns file, room and distance_m.")
    else:
        found = _unindexed(folder)
    chosen = [recording for recording in found if recording.split == split]
    if split == "train":
        chosen = [recording for recording in chosen if not _KEPT_OUT_OF_TRAINING.search(recording.licence)]
    return chosen


def _recording(folder: Path, kind: Kind, row: dict[str, str]) -> Recording:
    where = f"{folder / 'index.csv'}, row '{row.get('file', '')}'"
    path = folder / row.get("file", "")
    if not path.is_file():
        raise DataError(f"{where}: there is no such file. Give its path from the index's own folder.")
    named = row.get("split", "").lower() or "train"
    split: Split | None = next((split for split in get_args(Split) if split == named), None)
    if split is None:
        raise DataError(f"{where}: the split is '{named}'. Use train, validation or test.")
    try:
        distance_m, azimuth_deg = (
            float(row.get(column, "").replace(",", ".") or 0) for column in ("distance_m", "azimuth_deg")
        )
    except ValueError as error:
        raise DataError(f"{where}: distance_m and azimuth_deg must be plain numbers ({error}).") from error
    if kind == "rooms" and not (distance_m > 0 and row.get("room")):
        raise DataError(f"{where}: a response needs a room and a distance_m above 0.")
    return Recording(
        path,
        split,
        licence=row.get("licence", ""),
        dry=row.get("dry", "").lower(),
        label=row.get("kind", "").lower(),
        room=row.get("room", ""),
        mic=row.get("mic", ""),
        distance_m=distance_m,
        azimuth_deg=(azimuth_deg + 180) % 360 - 180,
    )


def _unindexed(folder: Path) -> list[Recording]:
    """Every audio file, with one in ten held out. The choice hangs on names alone, so it is repeatable."""
    paths = sorted(
        audio_files(folder), key=lambda path: zlib.crc32(path.relative_to(folder).as_posix().encode())
    )
    return [Recording(path, "validation" if n % 10 == 1 else "train") for n, path in enumerate(paths)]


@cache
def dry_recordings(data_dir: Path, kind: Kind, split: Split) -> list[Recording]:
    """Only the dry ones, if there are any."""
    found = recordings(data_dir, kind, split)
    if not found:
        raise DataError(f"{data_dir / kind} has no {split} rows in its index.csv. Add some.")
    return [recording for recording in found if recording.dry != "fair"] or found


def random_stretch(rng: np.random.Generator, samples: Floats, length: int) -> Floats:
    """From a random start; a recording that is too short repeats."""
    start = rng.integers(max(len(samples) - length, 0) + 1)
    return np.resize(samples[start : start + length], length)
