"""The clips of each class, and the many ways in which one is played so that a few stand for many."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from ssde_live.training.corpus import Recording, Split, recordings
from ssde_live.training.simulation.sounds import LOOP_SAMPLES

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats
from ssde_live.core.recognition.kinds import KINDS, MERGED, Kind
from ssde_live.errors import DataError

FOLDERS = (
    *("scream", "cry", "dog", "glass", "bang", "knock", "steps", "alarm", "music"),
    *("cat", "voice", "machine", "other"),
)
"""Of sounds/. The last four are all reported as `other`; `voice` is coughs, laughs and snores."""

_BLOCK = 160  # 10 ms
_FRAME_START = LOOP_SAMPLES - RATE_HZ


def kind_of(name: str) -> Kind:
    """What the product calls a class of the network."""
    return next((kind for kind in KINDS if kind == name), MERGED.get(name, "other"))


def labelled_recordings(
    data_dir: Path, split: Split, *, holds_out: bool = True
) -> dict[str, list[Recording]]:
    """Speech, and the clips in each of `FOLDERS`. Unless it `holds_out` the validation clips, they join."""
    found = defaultdict(list, speech=recordings(data_dir, "speech", split))
    extra = [] if holds_out else recordings(data_dir, "sounds", "validation")
    for recording in recordings(data_dir, "sounds", split) + extra:
        found[recording.label or recording.path.parent.name].append(recording)
    if missing := [name for name in ("speech", *FOLDERS) if not found[name]]:
        raise DataError(
            f"{data_dir} has no {split} clips of: {', '.join(missing)}. Put speech in speech/, "
            "and every other sound in a folder of sounds/ that is named after its kind."
        )
    return {name: found[name] for name in ("speech", *FOLDERS)}


class ClipBank:
    def __init__(self, clips: list[Floats], *, speed_spread: float, cut_share: float) -> None:
        """`cut_share` of the pieces start or stop within the frame, where the clip itself does not."""
        self._clips = [
            np.pad(clip, (0, -len(clip) % _BLOCK)) / np.abs(clip).max() for clip in clips if clip.any()
        ]
        self._speed_spread, self._cut_share = speed_spread, cut_share
        self._levels = [np.sqrt(np.square(clip).reshape(-1, _BLOCK).mean(axis=1)) for clip in self._clips]
        # What is 22 dB under a clip's loudest moment is mostly the background of its recording.
        self._moments = [np.cumsum(np.sqrt(level) * (level > level.max() * 0.08)) for level in self._levels]
        self._shares = np.cumsum([len(clip) ** 0.4 for clip in self._clips])

    def piece(self, rng: Generator) -> Floats:
        """A loop whose last second holds one of a clip's louder moments, at a random speed."""
        number = _draw(rng, self._shares)
        clip, speed = self._clips[number], np.exp(rng.triangular(-1, 0, 1) * self._speed_spread)
        # The features barely see a frame's last 60 ms.
        lands_at = _FRAME_START + int(rng.uniform(0.02, 0.9) * RATE_HZ)
        start = _draw(rng, self._moments[number]) * _BLOCK - int(lands_at * speed)
        piece = np.zeros(int(LOOP_SAMPLES * speed) + _BLOCK, np.float32)
        part = clip[max(start, 0) : start + len(piece)]
        if rng.random() < 0.35:  # as a third of the recordings have, so that hiss tells nothing
            part = part + rng.standard_normal(len(part), np.float32) * 10 ** rng.uniform(-3, -2.2)
        piece[max(-start, 0) :][: len(part)] = part
        piece = soxr.resample(piece, RATE_HZ * speed, RATE_HZ, quality="LQ")[:LOOP_SAMPLES]
        if rng.random() < 0.5:
            piece = _other_dynamics(rng, piece)
        if rng.random() < self._cut_share:
            piece = _cut(rng, piece, lands_at)
        scaled: Floats = piece / (np.abs(piece).max() + 1e-9)
        return scaled


def _draw(rng: Generator, cumulative: Floats) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))


def _other_dynamics(rng: Generator, piece: Floats) -> Floats:
    """Compresses the piece, or expands it, which also takes away the recording's own room and noise."""
    blocks = piece.reshape(-1, 256)
    level = np.sqrt(np.vecdot(blocks, blocks))
    level = np.maximum(level, np.roll(level, -1))  # looks ahead, so that onsets stay sharp
    gains = (level / (level.max() + 1e-9) + 0.02) ** rng.uniform(-0.3, 0.7)
    smooth = np.linspace(np.roll(gains, 1), gains, blocks.shape[1], axis=1, dtype=np.float32)
    return (blocks * smooth).ravel()


def _cut(rng: Generator, piece: Floats, kept: int) -> Floats:
    """Silences what comes well before the sample `kept`, or well after it."""
    at = np.arange(LOOP_SAMPLES, dtype=np.float32)
    gap, fade = int(rng.uniform(0.1, 0.4) * RATE_HZ), rng.uniform(0.01, 0.08) * RATE_HZ
    inside = at - (kept - gap) if rng.random() < 0.6 else kept + gap - at
    faded: Floats = piece * (inside / fade).clip(0, 1)
    return faded
