"""Mixes training scenes: a sound, through a room, over a background, through a recording chain.

Level, SNR, bandwidth and timing are drawn without regard to distance, so none of them gives it away.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft
from ssde_live.training.corpus import Split, recordings
from ssde_live.training.simulation.backgrounds import random_background, random_eq
from ssde_live.training.simulation.codecs import Codec, saved_as, through_codec
from ssde_live.training.simulation.measured_rooms import MeasuredRooms
from ssde_live.training.simulation.responses import DIRECT_END, Response
from ssde_live.training.simulation.simulated_rooms import SOUND_M_PER_S, random_room
from ssde_live.training.simulation.sounds import LOOP_SAMPLES, SoundBank, Spectrum, knocks, notes

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import DataError

SCENES_PER_ROOM = 4
COPIES = 3

_MEASURED_SHARE = 0.22
_BACKGROUNDS = 400
_CODECS: tuple[Codec, ...] = ("aac", "opus", "mp3", "mp3", "g711")
_CODEC_SHARE = 0.09
_SINC_TAPS, _SINC_PHASES = 16, 64
_SINC_OFFSETS = (
    np.arange(_SINC_TAPS) - (_SINC_TAPS // 2 - 1) - np.arange(_SINC_PHASES)[:, None] / _SINC_PHASES
)
_SINC = (np.sinc(_SINC_OFFSETS) * np.cos(np.pi * _SINC_OFFSETS / _SINC_TAPS)).astype(np.float32)


@dataclass(frozen=True)
class Scene:
    samples: Floats
    response: Response


class SceneMixer:
    def __init__(self, data_dir: Path, split: Split) -> None:
        self._speech = SoundBank(recordings(data_dir, "speech", split))
        if not self._speech:
            raise DataError(
                f"{data_dir} has no {split} speech. Give it at least two recordings of dry speech, "
                "or mark some rows of its index.csv train and some validation."
            )
        self._events = SoundBank(recordings(data_dir, "events", split))
        self._noise = SoundBank(recordings(data_dir, "noise", split))
        # Validation rooms are kept for `ssde-train evaluate`, as they were measured.
        self._measured = MeasuredRooms(recordings(data_dir, "rooms", split) if split == "train" else [])
        self._backgrounds: list[tuple[Floats, float]] = []

    def renew_backgrounds(self, rng: Generator, rooms: int) -> None:
        """Backgrounds are slow to make, so many rooms share a stock of them."""
        count = min(rooms, _BACKGROUNDS)
        self._backgrounds = [random_background(rng, self._speech, self._noise) for _ in range(count)]

    def room(self, rng: Generator) -> list[Scene]:
        """Scenes from one room and microphone, each with its own sound and place.

        No two share a distance, so the room term cannot learn to carry one from frame to frame.
        """
        measured = self._measured and rng.random() < _MEASURED_SHARE
        room = self._measured.random_room(rng) if measured else random_room(rng)
        microphone = _random_microphone(rng)
        background, least_snr_db = self._backgrounds[rng.integers(len(self._backgrounds))]
        room_snr_db = rng.triangular(-3, 16, 42)
        responses = [room.response(rng) for _ in range(SCENES_PER_ROOM)]
        frames = []
        for response in responses:
            heard = reverberate(rng, self._sound(rng) * microphone, response.samples)
            snr_db = max(room_snr_db + rng.normal(0, 4), least_snr_db - 2)
            if rng.random() < 0.015:
                snr_db = -30  # the gate lets some noise through, and the model must then claim nothing
            noise = np.roll(background, rng.integers(LOOP_SAMPLES))[:RATE_HZ]
            frame = heard / (heard.std() + 1e-12) + noise * np.float32(10 ** (-snr_db / 20))
            frame /= np.abs(frame).max()
            frames.append(frame.clip(-0.5, 0.5) if rng.random() < 0.02 else frame)
        if rng.random() < _CODEC_SHARE:
            codec, bits_per_s = _CODECS[rng.integers(len(_CODECS))], int(rng.integers(20_000, 56_000))
            frames = [through_codec(frame / 4, codec, bits_per_s=bits_per_s) for frame in frames]
        return [Scene(frame, response) for frame, response in zip(frames, responses, strict=True)]

    def copies(self, rng: Generator) -> list[list[Scene]]:
        """For each scene of a room: itself, then as an Ogg file and as an MP3 file would give it back."""
        scenes = self.room(rng)
        joined = np.concatenate([scene.samples / np.abs(scene.samples).max() / 4 for scene in scenes])
        ogg = saved_as(joined, "OGG", compression=rng.uniform(0.5, 0.8))
        mp3 = saved_as(joined, "MP3", compression=rng.uniform(0.3, 0.7))
        frames = np.stack([joined, ogg, mp3]).reshape(COPIES, len(scenes), -1)
        return [
            [Scene(copy[number], scene.response) for copy in frames] for number, scene in enumerate(scenes)
        ]

    def _sound(self, rng: Generator) -> Spectrum:
        draw = rng.random()
        if draw < 0.09 and self._events:
            sound = self._events.loop(rng)
        elif draw < 0.14:
            sound = knocks(rng)
        elif draw < 0.155:
            sound = notes(rng, voices=2)
        else:
            sound = self._speech.loop(rng)
        coloured: Spectrum = sound * random_eq(rng, 2) * int(rng.choice([-1, 1]))
        return coloured


def _random_microphone(rng: Generator) -> Spectrum:
    """Its colour and bass cut, the ringing of its housing, and a delay that differs with frequency."""
    taps = rng.normal(0, rng.uniform(0, 0.3), 24) * np.exp(-np.arange(24) / rng.uniform(2, 8))
    taps[0] = 1
    delay_s = np.log(random_eq(rng, 8)) * rng.uniform(0, 0.0004)
    phase = np.cumsum(delay_s) * (2 * np.pi * RATE_HZ / LOOP_SAMPLES)
    bass = 1j * fft.rfftfreq(LOOP_SAMPLES, 1 / RATE_HZ) / np.exp(rng.uniform(np.log(15), np.log(300)))
    response = fft.rfft(taps, LOOP_SAMPLES) * np.exp(-1j * phase) * random_eq(rng, 2.5) * bass / (1 + bass)
    spectrum: Spectrum = response.astype(np.complex64)
    return spectrum


def reverberate(rng: Generator, sound: Spectrum, response: Floats) -> Floats:
    """The loop's last second in the room. In some scenes the talker sways, as people do."""
    if rng.random() > 0.35:
        still: Floats = fft.irfft(sound * fft.rfft(response, LOOP_SAMPLES))[-RATE_HZ:]
        return still
    direct, echoes = np.zeros((2, LOOP_SAMPLES), np.float32)
    direct[:DIRECT_END], echoes[DIRECT_END : len(response)] = response[:DIRECT_END], response[DIRECT_END:]
    direct, echoes = fft.irfft(sound * fft.rfft([direct, echoes]))
    path_m = sway_m(rng, RATE_HZ, reach_m=rng.uniform(0, 0.07))
    swayed: Floats = delayed(direct, LOOP_SAMPLES - RATE_HZ, path_m) + echoes[-RATE_HZ:]
    return swayed


def sway_m(rng: Generator, length: int, *, reach_m: float) -> Floats:
    """A slow swing of `reach_m` to either side, for each sample."""
    rate_hz, phase = rng.uniform([0.15, 0], [0.6, 2 * np.pi]).tolist()
    swing: Floats = reach_m * np.sin(
        np.arange(length, dtype=np.float32) * (2 * np.pi * rate_hz / RATE_HZ) + phase
    )
    return swing


def delayed(samples: Floats, start: int, extra_path_m: Floats) -> Floats:
    """Samples from `start` on, each late by its own extra path."""
    margin = 4 * _SINC_TAPS
    position = np.arange(len(extra_path_m)) + start + margin - extra_path_m * (RATE_HZ / SOUND_M_PER_S)
    whole, phase = np.divmod((position * _SINC_PHASES).astype(int), _SINC_PHASES)
    windows = sliding_window_view(np.pad(samples, margin, "wrap"), _SINC_TAPS)
    late: Floats = np.einsum("st,st->s", windows[whole - (_SINC_TAPS // 2 - 1)], _SINC[phase])
    return late
