"""Measures a kinds model: clips that it never heard, in rooms that it never heard, through the gate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal
from ssde_live.training.corpus import Recording, Split, recordings
from ssde_live.training.evaluation.places import FRONT_DEG
from ssde_live.training.kinds.clips import kind_of, labelled_recordings
from ssde_live.training.simulation.codecs import Codec, through_codec

from ssde_live.core.frames.frame import RATE_HZ, Floats, Frame
from ssde_live.core.frames.framing import Framer
from ssde_live.core.recognition.kinds import KINDS, Kind, KindModel, KindTracker
from ssde_live.errors import DataError

_SPEECH_S = 6
_SPEECH_PLAYS = 3  # times as many, since one recording holds much speech
_CAMERA_BITS_PER_S = 24_000


@dataclass
class Tally:
    """What the model called the sounds of one true kind."""

    clips: set[Path] = field(default_factory=set)
    frames: Counter[Kind] = field(default_factory=Counter)
    plays: Counter[Kind | None] = field(default_factory=Counter)
    """A play is one clip in one room. None: the gate let none of it through."""


def evaluate(
    model: KindModel,
    data_dir: Path,
    split: Split,
    *,
    plays: int,
    snr_db: float = 20,
    codec: Codec | None = None,
) -> dict[Kind, Tally]:
    tallies = {kind: Tally() for kind in KINDS}
    for kind, recording, frames in played_clips(data_dir, split, plays=plays, snr_db=snr_db, codec=codec):
        tracker = KindTracker(model)
        answers = [tracker.classify(frame) for frame in frames]
        tally = tallies[kind]
        tally.clips.add(recording.path)
        tally.frames.update(answer for answer, _ in answers)
        votes: dict[Kind, float] = defaultdict(float)
        for answer, probability in answers:
            votes[answer] += probability
        tally.plays[max(votes, key=votes.__getitem__, default=None)] += 1
    return tallies


def played_clips(
    data_dir: Path, split: Split, *, plays: int, snr_db: float, codec: Codec | None
) -> Iterator[tuple[Kind, Recording, list[Frame]]]:
    """Each play's frames that pass the gate, from the sound's first sample to the end of its echo."""
    rng = np.random.default_rng(0)
    rooms = defaultdict(list)
    for recording in recordings(data_dir, "rooms", split):
        if abs(recording.azimuth_deg) <= FRONT_DEG:
            rooms[recording.room].append(recording.read(RATE_HZ))
    noises = [recording.read(RATE_HZ) for recording in recordings(data_dir, "noise", split)]
    if not rooms or not noises:
        raise DataError(f"{data_dir} has no {split} rooms or no {split} noise. Mark some in their index.csv.")
    for name, found in labelled_recordings(data_dir, split).items():
        for recording in found:
            clip = recording.read(RATE_HZ)
            for play in range(plays * _SPEECH_PLAYS if name == "speech" else plays):
                room = list(rooms.values())[(play + rng.integers(len(rooms))) % len(rooms)]
                dry = _stretch_of(rng, clip, _SPEECH_S * RATE_HZ) if name == "speech" else clip
                noise = noises[rng.integers(len(noises))]
                samples, start_s = _scene(rng, dry, room[rng.integers(len(room))], noise, snr_db)
                if codec:
                    samples = through_codec(samples, codec, bits_per_s=_CAMERA_BITS_PER_S)
                frames = [moment[1] for moment in Framer({1: None}).push(samples[None], RATE_HZ)]
                yield (
                    kind_of(name),
                    recording,
                    [f for f in frames if f.gating.passed and f.offset_s + 1 > start_s],
                )


def report(tallies: dict[Kind, Tally]) -> str:
    """A Markdown table, and how often other sounds were taken for speech or glass."""
    lines = [
        "| Kind | Clips | Sounds right | Frames | Frames right | Most often taken for |",
        "|---" * 6 + "|",
    ]
    sounds_right, frames_right = [], []
    for kind, tally in tallies.items():
        # A steady sound that the gate holds back is rightly not reported.
        sounds_right.append((tally.plays[kind] + (kind == "other") * tally.plays[None]) / tally.plays.total())
        frames_right.append(tally.frames[kind] / max(tally.frames.total(), 1))
        wrong = next((answer for answer, _ in tally.frames.most_common() if answer != kind), "")
        lines.append(
            f"| {kind} | {len(tally.clips)} | {sounds_right[-1]:.0%} | {tally.frames.total()} "
            f"| {frames_right[-1]:.0%} | {wrong} |"
        )
    lines += [f"| mean | | {np.mean(sounds_right):.0%} | | {np.mean(frames_right):.0%} | |", ""]
    for kind in ("speech", "glass"):
        others = [tally for true, tally in tallies.items() if true != kind]
        plays, frames = sum((t.plays for t in others), Counter()), sum((t.frames for t in others), Counter())
        lines.append(
            f"Taken for {kind}: {plays[kind] / plays.total():.1%} of the other sounds, "
            f"and {frames[kind] / frames.total():.1%} of their frames."
        )
    return "\n".join(lines)


def _scene(
    rng: Generator, dry: Floats, response: Floats, noise: Floats, snr_db: float
) -> tuple[Floats, float]:
    """One to two seconds of noise, then the sound over it. Also gives the time at which the sound starts."""
    start = int(rng.uniform(1, 2) * RATE_HZ)
    wet = signal.oaconvolve(dry, response[:RATE_HZ])
    wet = np.pad(wet / wet[: len(dry)].std(), (start, RATE_HZ))[: start + len(dry) + 3 * RATE_HZ // 2]
    background = _stretch_of(rng, np.concatenate([noise, noise[::-1]]), len(wet))
    mixed = wet + background / background.std() * 10 ** (-snr_db / 20)
    return (mixed * 10 ** (rng.uniform(-42, -30) / 20)).astype(np.float32), start / RATE_HZ


def _stretch_of(rng: Generator, samples: Floats, length: int) -> Floats:
    return samples.take(rng.integers(len(samples)) + np.arange(length), mode="wrap")
