"""Mixes training scenes: a sound, through a room, over a background, through a recording chain.

Level, SNR, bandwidth, timing and processing are drawn without regard to distance, so none gives it away.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft
from ssde_live.training.corpus import Split, recordings
from ssde_live.training.simulation.backgrounds import random_background, random_eq
from ssde_live.training.simulation.chains import random_chain
from ssde_live.training.simulation.directivity import (
    Source,
    random_loudspeaker,
    random_object,
    random_person,
    read_mouth,
)
from ssde_live.training.simulation.measured_rooms import MeasuredRooms
from ssde_live.training.simulation.movement import heard_moving, sway_m, walk_m
from ssde_live.training.simulation.responses import Response
from ssde_live.training.simulation.simulated_rooms import random_room
from ssde_live.training.simulation.sounds import LOOP_SAMPLES, SoundBank, Spectrum, knocks, notes, shards

from ssde_live.core.distance.processing import Cause
from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import DataError

SCENES_PER_ROOM = 4

_MEASURED_SHARE = 0.14
_PROCESSED_SHARE = 0.6  # of second hearings; the others have other sounds
_BACKGROUNDS = 400
_SWAYING_SHARE, _WALKING_SHARE = 0.22, 0.1
_HEARD_SAMPLES = RATE_HZ + 3200  # a frame, after 0.2 s in which gates and codecs settle
_SHORT_SOUNDS = {"glass", "knock", "dog", "bang", "steps"}
# "sounds" are recordings with some room of their own in them. They teach doubt rather than distance.
_SOUND_SHARES = {
    "speech": 0.82,
    "events": 0.07,
    "sounds": 0.04,
    "knocks": 0.035,
    "shards": 0.025,
    "notes": 0.01,
}


@dataclass(frozen=True)
class Scene:
    samples: Floats
    response: Response
    source: Source
    causes: frozenset[Cause] = frozenset()
    """The processing that it went through."""


class Hearings(NamedTuple):
    """The same places in one room, heard twice."""

    first: list[Scene]
    second: list[Scene]
    is_processed: bool
    """The second has the first one's sounds, processed. Otherwise it has other sounds of the same kinds."""


class SceneMixer:
    def __init__(self, data_dir: Path, split: Split) -> None:
        self._speech = SoundBank(recordings(data_dir, "speech", split))
        if not self._speech:
            raise DataError(
                f"{data_dir} has no {split} speech. Give it at least two recordings of dry speech, "
                "or mark some rows of its index.csv train and some validation."
            )
        self._events = SoundBank(recordings(data_dir, "events", split))
        self._sounds = SoundBank(
            [r for r in recordings(data_dir, "sounds", split) if r.label in _SHORT_SOUNDS]
        )
        self._mouth = read_mouth(data_dir)
        self._noise = SoundBank(recordings(data_dir, "noise", split))
        # Validation rooms are kept for `ssde-train evaluate`, as they were measured.
        self._measured = MeasuredRooms(recordings(data_dir, "rooms", split) if split == "train" else [])
        self._backgrounds: list[tuple[Floats, float]] = []

    def renew_backgrounds(self, rng: Generator, rooms: int) -> None:
        """Backgrounds are slow to make, so many rooms share a stock of them."""
        count = min(rooms, _BACKGROUNDS)
        self._backgrounds = [random_background(rng, self._speech, self._noise) for _ in range(count)]

    def room(self, rng: Generator) -> Hearings:
        """Scenes from one room and microphone, each with its own sound and place.

        No two places share a distance, so the room term cannot learn to carry one from frame to frame.
        """
        measured = self._measured and rng.random() < _MEASURED_SHARE
        room = self._measured.random_room(rng) if measured else random_room(rng)
        microphone = random_microphone(rng)
        background, least_snr_db = self._backgrounds[rng.integers(len(self._backgrounds))]
        kinds = rng.choice(list(_SOUND_SHARES), SCENES_PER_ROOM, p=list(_SOUND_SHARES.values())).tolist()
        sources = [self._source(rng, kind) for kind in kinds]
        responses = [room.response(rng, source) for source in sources]
        snrs_db = np.maximum(rng.triangular(-3, 20, 45) + rng.normal(0, 4, SCENES_PER_ROOM), least_snr_db - 2)
        # The gate lets some noise through, and the model must then claim nothing.
        snrs_db[rng.random(SCENES_PER_ROOM) < 0.012] = -30

        def hear() -> tuple[Floats, Floats]:
            """A second of noise, then the scenes one after another; and the noise alone."""
            parts = [np.zeros(RATE_HZ, np.float32)]
            for kind, response, snr_db in zip(kinds, responses, snrs_db.tolist(), strict=True):
                heard = reverberate(rng, self._sound(rng, kind) * microphone, response, _HEARD_SAMPLES)
                parts.append(heard * np.float32(10 ** (snr_db / 20) / (heard[-RATE_HZ:].std() + 1e-12)))
            sound = np.concatenate(parts, dtype=np.float32)
            noise = np.resize(np.roll(background, rng.integers(LOOP_SAMPLES)), len(sound))
            gain = np.float32(10 ** rng.uniform(-1.2, -0.1) / np.abs(sound + noise).max())
            return (sound + noise) * gain, noise * gain

        def cut(stream: Floats, causes: frozenset[Cause] = frozenset()) -> list[Scene]:
            frames = stream[RATE_HZ:].reshape(SCENES_PER_ROOM, -1)[:, -RATE_HZ:]
            return [
                Scene(_now_and_then_clipped(rng, frame), response, source, causes)
                for frame, response, source in zip(frames, responses, sources, strict=True)
            ]

        stream, noise = hear()
        is_processed = rng.random() < _PROCESSED_SHARE
        second = cut(*random_chain(rng, stream, noise)) if is_processed else cut(hear()[0])
        return Hearings(cut(stream), second, is_processed)

    def _source(self, rng: Generator, kind: str) -> Source:
        draw = rng.random()
        if kind == "speech":
            return random_person(rng, self._mouth) if draw < 0.7 else random_loudspeaker(rng)
        # Among the recordings are barks, coughs and cries, which leave a mouth.
        if kind in ("events", "sounds") and draw < 0.4:
            return random_person(rng, self._mouth)
        return random_object(rng) if draw < 0.85 else random_loudspeaker(rng)

    def _sound(self, rng: Generator, kind: str) -> Spectrum:
        if kind == "speech":
            sound = self._speech.loop(rng)
        elif bank := {"events": self._events, "sounds": self._sounds}.get(kind):
            sound = bank.loop(rng)
        elif kind == "notes":
            sound = notes(rng, voices=2)
        else:
            sound = shards(rng) if kind == "shards" else knocks(rng)
        coloured: Spectrum = sound * random_eq(rng, 2) * int(rng.choice([-1, 1]))
        return coloured


def _now_and_then_clipped(rng: Generator, frame: Floats) -> Floats:
    if rng.random() > 0.015:
        return frame
    half = np.abs(frame).max() / 2
    return frame.clip(-half, half)


def random_microphone(rng: Generator) -> Spectrum:
    """Its colour and bass cut, the ringing of its housing, and a delay that differs with frequency."""
    taps = rng.normal(0, rng.uniform(0, 0.3), 24) * np.exp(-np.arange(24) / rng.uniform(2, 8))
    taps[0] = 1
    delay_s = np.log(random_eq(rng, 8)) * rng.uniform(0, 0.0004)
    phase = np.cumsum(delay_s) * (2 * np.pi * RATE_HZ / LOOP_SAMPLES)
    bass = 1j * fft.rfftfreq(LOOP_SAMPLES, 1 / RATE_HZ) / np.exp(rng.uniform(np.log(15), np.log(300)))
    response = fft.rfft(taps, LOOP_SAMPLES) * np.exp(-1j * phase) * random_eq(rng, 2.5) * bass / (1 + bass)
    spectrum: Spectrum = response.astype(np.complex64)
    return spectrum


def reverberate(rng: Generator, sound: Spectrum, response: Response, length: int = RATE_HZ) -> Floats:
    """The loop's last `length` samples in the room. In some scenes the source sways or walks."""
    draw = rng.random()
    if draw < _WALKING_SHARE:
        return heard_moving(rng, sound, response, walk_m(length, speed_m_per_s=rng.uniform(0.3, 1.3)))
    if draw < _WALKING_SHARE + _SWAYING_SHARE:
        return heard_moving(rng, sound, response, sway_m(rng, length, reach_m=rng.uniform(0, 0.07)))
    still: Floats = fft.irfft(sound * fft.rfft(response.samples, LOOP_SAMPLES))[-length:]
    return still
