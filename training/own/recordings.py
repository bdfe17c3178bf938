"""Finds a user's labelled audio: folders named by distance, as the recorder writes them, or a CSV file."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ssde_live.training.corpus import audio_files
from ssde_live.training.tables import read_table

from ssde_live.distances import parse_distance
from ssde_live.errors import ConfigError, DataError
from ssde_live.sources.files import AudioFile

_NOISE_FOLDER = "noise"
_LONGEST_CLIP_S = 2.0
_DISTANCE_UNITS = {"distance": "", "distance_m": "m", "metres": "m", "meters": "m", "distance_cm": "cm"}


@dataclass(frozen=True)
class Take:
    """Files that were recorded in one go, and so are held out together or not at all."""

    name: str
    distance_m: float
    paths: list[Path]
    duration_s: float


def find_takes(source: Path, channel: int) -> list[Take]:
    """In order of distance, with at least two takes at each of at least two distances."""
    if not source.exists():
        raise DataError(f"{source} does not exist. Give a folder of recordings, or a CSV file of them.")
    labelled = _from_folders(source) if source.is_dir() else _from_table(source)
    grouped: dict[tuple[float, str], list[tuple[Path, float]]] = defaultdict(list)
    for path, distance_m, take in labelled:
        with AudioFile(path, [channel]) as file:
            duration_s = file.duration_s or sum(block.shape[1] for block in file.blocks()) / file.rate_hz
        # Short files that differ only by a running number were cut from one take.
        name = re.sub(r"\d+$", "*", path.stem) if duration_s <= _LONGEST_CLIP_S else path.name
        grouped[distance_m, take or str(path.with_name(name))].append((path, duration_s))
    takes = [
        Take(name, distance_m, [path for path, _ in files], sum(seconds for _, seconds in files))
        for (distance_m, name), files in sorted(grouped.items())
    ]

    distances_m = sorted({take.distance_m for take in takes})
    if len(distances_m) < 2:
        raise DataError(
            f"{source} has audio at {f'{distances_m[0]:g} m only' if takes else 'no distance'}. Record at "
            "two or more with `ssde-live record`, or put recordings in folders named like 1m."
        )
    if lone := [f"{d:g} m" for d in distances_m if sum(take.distance_m == d for take in takes) < 2]:
        raise DataError(
            f"There is only one take at {', '.join(lone)}, so none can be held out to check the model. "
            "Record another there: as a second long file or, for short clips, in a subfolder for each take."
        )
    return takes


def _from_folders(source: Path) -> list[tuple[Path, float, str]]:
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
            labelled.append((path, distance_m, str(folder / subfolders[0]) if subfolders else ""))
    return labelled


def _from_table(source: Path) -> list[tuple[Path, float, str]]:
    labelled: dict[Path, tuple[Path, float, str]] = {}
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
        entry = (path, distance_m, row.get("take", ""))
        if labelled.setdefault(path, entry) != entry:
            raise DataError(f"{source} lists '{row['file']}' twice, differently. Remove one of the rows.")
    return list(labelled.values())
