"""What the experiments are made of: the AIR responses, speakers and noise."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from scipy.io import loadmat
from ssde_live.training.corpus import Recording, Split, recordings
from ssde_live.training.evaluation.places import FILE_RATE_HZ, FRONT_DEG
from ssde_live.training.evaluation.protocols import SOUND_S

from ssde_live.analysis.listings import audio_files
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import DataError

TRAINING_SPEAKERS = 4

_AIR_NAME = re.compile(r"air_binaural_([a-z_]+)_[01]_[01]_\d+(?:_(\d+))?")
_LONGEST_RESPONSE_S = 2.5
_MOST_SPEECH_S = 600
_LEAST_TRAINING_SPEECH_S = 5 * SOUND_S


@dataclass(frozen=True)
class Material:
    """All audio is at `FILE_RATE_HZ`."""

    responses: dict[str, dict[float, list[Floats]]]
    """By room and distance; those from the front."""
    training_speakers: list[Floats]
    new_speakers: list[Floats]
    training_noise: list[Floats]
    test_noise: list[Floats]


def gather(
    data_dir: Path | None, air_dir: Path | None, speakers_dir: Path | None, test: Split = "test"
) -> Material:
    """`air_dir` and `speakers_dir` replace those parts of the data folder."""
    responses: dict[str, dict[float, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for room, distance_m, azimuth_deg, samples in _from_air(air_dir) if air_dir else _indexed(data_dir):
        if abs(azimuth_deg) <= FRONT_DEG:
            responses[room][distance_m].append(samples[: int(_LONGEST_RESPONSE_S * FILE_RATE_HZ)])
    if not responses:
        raise DataError("No AIR responses were found. Give --air the folder of air_binaural_*.mat files.")

    if speakers_dir or not data_dir:
        speakers = _longest_first(_from_speaker_folder(speakers_dir))
        training, new = speakers[:TRAINING_SPEAKERS], speakers[TRAINING_SPEAKERS:]
    else:
        training, new = (
            _longest_first([[r] for r in recordings(data_dir, "speech", split) if r.dry != "fair"])
            for split in ("train", test)
        )
    training = [s for s in training[:TRAINING_SPEAKERS] if len(s) >= _LEAST_TRAINING_SPEECH_S * FILE_RATE_HZ]
    if len(training) < TRAINING_SPEAKERS or not new:
        raise DataError(
            f"The experiments need {TRAINING_SPEAKERS} speakers with {_LEAST_TRAINING_SPEECH_S} s of speech "
            "each, and one more to test on. Give --speakers a folder with a file or subfolder for each."
        )
    noise = [
        [recording.read(FILE_RATE_HZ) for recording in recordings(data_dir, "noise", split)]
        if data_dir
        else []
        for split in ("train", test)
    ]
    hiss = [np.random.default_rng(0).standard_normal(60 * FILE_RATE_HZ, np.float32)]
    return Material(dict(responses), training, new, noise[0] or hiss, noise[1] or hiss)


def _indexed(data_dir: Path | None) -> list[tuple[str, float, float, Floats]]:
    if not data_dir:
        return []
    rooms = [*recordings(data_dir, "rooms", "train"), *recordings(data_dir, "rooms", "test")]
    return [
        (r.room.removeprefix("air_"), r.distance_m, r.azimuth_deg, r.read(FILE_RATE_HZ))
        for r in rooms
        if r.room.startswith("air_")
    ]


def _from_air(air_dir: Path) -> list[tuple[str, float, float, Floats]]:
    """The binaural MATLAB files of AIR 1.4, whose releases named and scaled the distance differently."""
    found = []
    for path in sorted(air_dir.rglob("air_binaural_*.mat")):
        if not (name := _AIR_NAME.match(path.stem)):
            continue
        try:
            content = loadmat(path, simplify_cells=True)
            info, samples = content["air_info"], content["h_air"].astype(np.float32)
        except Exception as error:  # scipy raises many kinds on a damaged file
            raise DataError(f"{path} is not an AIR response ({error}). Unpack the database again.") from error
        distance = info.get("d_speaker_mic") or info["distance"]
        distance_m = float(distance if "version" in info else distance / 100)
        resampled = soxr.resample(samples, info["fs"], FILE_RATE_HZ)
        found.append((name[1], distance_m, float(name[2] or 90) - 90, resampled))
    return found


def _from_speaker_folder(folder: Path | None) -> list[list[Recording]]:
    speakers = defaultdict(list)
    for path in audio_files(folder) if folder else []:
        speakers[path.relative_to(folder or "").parts[0]].append(Recording(path, "train"))
    return list(speakers.values())


def _longest_first(speakers: list[list[Recording]]) -> list[Floats]:
    joined = []
    for files in speakers:
        parts: list[Floats] = []
        for file in files:
            if sum(map(len, parts)) < _MOST_SPEECH_S * FILE_RATE_HZ:
                parts.append(file.read(FILE_RATE_HZ))
        joined.append(np.concatenate(parts))
    return sorted((speech for speech in joined if speech.any()), key=len, reverse=True)
