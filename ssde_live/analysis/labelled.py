"""Finds a user's labelled audio: folders named by distance, as the recorder writes them, or a CSV file."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ssde_live.analysis.listings import audio_files, read_table
from ssde_live.distances import parse_distance
from ssde_live.errors import ConfigError, DataError
from ssde_live.sources.files import AudioFile

LONGEST_CLIP_S = 2.0
_NOISE_FOLDER = "noise"
_RECORDER_CLIP = re.compile(r"ch(\d+)-\d{4,}\.wav")  # mono, and named after the input that it came from
_DISTANCE_UNITS = {"distance": "", "distance_m": "m", "metres": "m", "meters": "m", "distance_cm": "cm"}


@dataclass(frozen=True)
class Take:
    """Files that were recorded in one go."""

    name: str
    distance_m: float
    paths: list[Path]
    duration_s: float
    channel: int = 1
    """The one to read from its files."""


class _Labelled(NamedTuple):
    path: Path
    distance_m: float
    take: str  # empty if the layout does not say


def find_takes(source: Path, channel: int | None) -> list[Take]:
    """One microphone's takes, in order of distance: a label cannot be true of two. By default the first's."""
    if not source.exists():
        raise DataError(f"{source} does not exist. Give a folder of recordings, or a CSV file of them.")
    labelled = (
        _of_one_input(source, _from_folders(source), channel) if source.is_dir() else _from_table(source)
    )
    if not labelled:
        raise DataError(
            f"{source} has audio at no distance. Record some with `ssde-live record`, "
            "or put recordings in folders named like 1m."
        )
    grouped: dict[tuple[float, str, int], list[tuple[Path, float]]] = defaultdict(list)
    for path, distance_m, take in labelled:
        read = 1 if _input_of(path) else channel or 1
        with AudioFile(path, [read]) as file:
            duration_s = file.duration_s or sum(block.shape[1] for block in file.blocks()) / file.rate_hz
        # Short files that differ only by a running number were cut from one take.
        name = re.sub(r"\d+$", "*", path.stem) if duration_s <= LONGEST_CLIP_S else path.name
        grouped[distance_m, take or str(path.with_name(name)), read].append((path, duration_s))
    return [
        Take(name, distance_m, [path for path, _ in files], sum(seconds for _, seconds in files), read)
        for (distance_m, name, read), files in sorted(grouped.items())
    ]


def _input_of(path: Path) -> int | None:
    return int(named[1]) if (named := _RECORDER_CLIP.fullmatch(path.name)) else None


def _of_one_input(source: Path, labelled: list[_Labelled], channel: int | None) -> list[_Labelled]:
    recorded = sorted({number for each in labelled if (number := _input_of(each.path))})
    if not recorded:
        return labelled
    if channel not in (None, *recorded):
        listed = ", ".join(map(str, recorded))
        raise DataError(
            f"{source} has no clips of channel {channel}. Choose one that was recorded: {listed}."
        )
    return [each for each in labelled if _input_of(each.path) in (None, channel or recorded[0])]


def _from_folders(source: Path) -> list[_Labelled]:
    labelled = []
    for folder in sorted(source.iterdir()):
        if not folder.is_dir() or folder.name.startswith((".", "__")) or folder.name.lower() == _NOISE_FOLDER:
            continue
        paths = audio_files(folder)
        try:
            distance_m = parse_distance(folder.name)
        except ConfigError:
            if paths:
                raise DataError(
                    f"{folder} is not named by a distance. Rename it like 1.5m, or move it."
                ) from None
            continue
        if not paths:
            raise DataError(f"{folder} holds no audio. Record at {distance_m:g} m, or remove the folder.")
        for path in paths:
            *subfolders, _ = path.relative_to(folder).parts
            labelled.append(_Labelled(path, distance_m, str(folder / subfolders[0]) if subfolders else ""))
    return labelled


def _from_table(source: Path) -> list[_Labelled]:
    labelled: dict[Path, _Labelled] = {}
    for row in read_table(source):
        column = next((column for column in _DISTANCE_UNITS if column in row), None)
        if column is None:
            raise DataError(f"{source} has no column named 'distance'. Add one, in metres.")
        text, path = row[column], source.parent / row["file"]
        try:
            distance_m = parse_distance(
                text if text.lower().endswith("m") else text + _DISTANCE_UNITS[column]
            )
        except ConfigError as error:
            raise DataError(f"{source}, row '{row['file']}': {error}") from None
        if not path.is_file():
            raise DataError(
                f"{source}, row '{row['file']}': there is no such file. Give its path from the CSV."
            )
        # "Anna" and "anna" as two takes could put one recording on both sides of a check.
        entry = _Labelled(path, distance_m, row.get("take", "").casefold())
        if labelled.setdefault(path, entry) != entry:
            raise DataError(f"{source} lists '{row['file']}' twice, differently. Remove one of the rows.")
    return list(labelled.values())
