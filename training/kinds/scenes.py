"""Mixes the frames that teach kinds: a sound, perhaps a weaker one, a room, noise and a recording chain.

Nothing but the sound itself depends on the class. No recording comes from events/ or noise/, which hold
some of the test clips of sounds/.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import fft
from ssde_live.training.corpus import Split, recordings
from ssde_live.training.kinds import synthesis
from ssde_live.training.kinds.clips import ClipBank, labelled_recordings
from ssde_live.training.simulation.backgrounds import random_background, random_eq
from ssde_live.training.simulation.codecs import Codec, through_codec
from ssde_live.training.simulation.measured_rooms import MeasuredRooms
from ssde_live.training.simulation.scenes import random_microphone
from ssde_live.training.simulation.simulated_rooms import random_room
from ssde_live.training.simulation.sounds import LOOP_SAMPLES, SoundBank, Spectrum, notes

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

SHARES = {
    "speech": 0.16,
    "scream": 0.045,
    "cry": 0.05,
    "dog": 0.07,
    "glass": 0.07,
    "bang": 0.05,
    "knock": 0.05,
    "steps": 0.05,
    "alarm": 0.07,
    "music": 0.08,
    "cat": 0.03,
    "voice": 0.06,
    "machine": 0.035,
    "other": 0.135,
    "noise": 0.045,
}
"""The network's classes, and each one's share of the scenes."""
CLASSES = tuple(SHARES)

_SCENES_PER_CHAIN = 8
_CODECS: tuple[Codec, ...] = ("aac", "aac", "opus", "mp3", "g711", "g711", "g711")
_CODEC_SHARE = 0.14
_SECOND_SOUNDS = {"speech": 0.35, "music": 0.35, "other": 0.12, "steps": 0.06, "machine": 0.12}
_REPEATED_EVERY_S = {"steps": (0.35, 0.8), "knock": (0.14, 0.35)}
_FREQUENCIES_HZ = fft.rfftfreq(LOOP_SAMPLES, 1 / RATE_HZ).astype(np.float32) + 1


def _music(rng: Generator) -> Floats:
    samples: Floats = fft.irfft(notes(rng, voices=int(rng.integers(2, 6))))
    return samples


_SYNTHESISED: dict[str, tuple[float, list[Callable[[Generator], Floats]]]] = {
    "alarm": (0.35, [synthesis.alarm]),
    "glass": (0.1, [synthesis.shatter]),
    "music": (0.08, [_music]),
    "other": (0.15, [synthesis.clinks, synthesis.jingle, synthesis.rustle]),
    "noise": (1.0, [synthesis.wind, synthesis.wind, synthesis.clicks, synthesis.motor]),
}
"""For a class: the share of it that is synthesised, and how."""


class KindMixer:
    def __init__(
        self, data_dir: Path, split: Split, rng: Generator, *, stock: int, holds_out: bool = True
    ) -> None:
        """Rooms, noises and synthesised sounds are slow to make, so the scenes share `stock` of each."""
        found = labelled_recordings(data_dir, split, holds_out=holds_out)
        clips = {name: [recording.read(RATE_HZ) for recording in found[name]] for name in found}
        # Every other recording is Opus, so uncoded speech could be told by that alone.
        clips["speech"] = [through_codec(clip / np.abs(clip).max() / 2, "opus") for clip in clips["speech"]]
        for name, every_s in _REPEATED_EVERY_S.items():
            clips[name] += [synthesis.repeated(rng, clip, every_s=every_s) for clip in clips[name]]
        self._recorded = {name: _bank(name, clips[name]) for name in clips}
        self._synthesised = {
            name: _bank(name, [makers[number % len(makers)](rng) for number in range(stock // 4 + 4)])
            for name, (_, makers) in _SYNTHESISED.items()
        }
        measured = MeasuredRooms(recordings(data_dir, "rooms", split))
        rooms = (
            measured.random_room(rng) if measured and rng.random() < 0.3 else random_room(rng)
            for _ in range(stock)
        )
        self._responses = [fft.rfft(room.response(rng).samples, LOOP_SAMPLES) for room in rooms]
        self._microphones = [random_microphone(rng) for _ in range(stock)]
        speech, machines = SoundBank(found["speech"]), SoundBank(found["machine"])
        self._backgrounds = [random_background(rng, speech, machines)[0] for _ in range(stock // 4 + 1)]

    def scenes(self, rng: Generator) -> list[tuple[Floats, int]]:
        """A few frames that went through one codec or none, each with its place in `CLASSES`."""
        classes = rng.choice(len(CLASSES), _SCENES_PER_CHAIN, p=list(SHARES.values()))
        frames = np.stack([self._frame(rng, CLASSES[number]) for number in classes])
        if rng.random() < _CODEC_SHARE:
            codec, bits_per_s = _CODECS[rng.integers(len(_CODECS))], int(rng.integers(16_000, 48_000))
            frames = through_codec(frames.ravel() * np.float32(0.25), codec, bits_per_s=bits_per_s).reshape(
                frames.shape
            )
        return list(zip(frames, classes.tolist(), strict=True))

    def _frame(self, rng: Generator, name: str) -> Floats:
        microphone = self._microphones[rng.integers(len(self._microphones))]
        if name == "noise" and rng.random() < 0.2:
            # So little of a sound is in the frame that only the next one can tell what it is.
            frame = self._heard(rng, CLASSES[rng.integers(len(CLASSES))], microphone)
            length = int(rng.uniform(0.01, 0.07) * RATE_HZ)
            start = max(int(np.abs(frame).argmax()) - length, 0)
            frame = np.pad(frame[start : start + length], (RATE_HZ - length, 0))
        else:
            frame = self._heard(rng, name, microphone)
        if rng.random() < (0.4 if name == "glass" else 0.27):
            second = str(rng.choice(list(_SECOND_SOUNDS), p=list(_SECOND_SOUNDS.values())))
            # The louder sound names the frame, but speech and glass win a tie.
            under_db = rng.uniform(-1 if name in ("speech", "glass") else 3, 20)
            frame += self._heard(rng, second, microphone) * 10 ** (-under_db / 20)
        background = self._backgrounds[rng.integers(len(self._backgrounds))]
        start = int(rng.integers(LOOP_SAMPLES - RATE_HZ))
        frame += background[start : start + RATE_HZ] * 10 ** (-rng.triangular(2, 17, 52) / 20)
        frame /= np.abs(frame).max()
        if rng.random() < (0.15 if name == "noise" else 0.03):
            frame = _through_noise_gate(rng, frame)
        return (frame * rng.uniform(1.5, 6)).clip(-1, 1) if rng.random() < 0.05 else frame

    def _heard(self, rng: Generator, name: str, microphone: Spectrum) -> Floats:
        """One second of unit power."""
        synthesised = name in _SYNTHESISED and rng.random() < _SYNTHESISED[name][0]
        bank = (self._synthesised if synthesised else self._recorded)[name]
        piece = bank.piece(rng)
        if name not in ("speech", "alarm", "noise") and rng.random() < 0.2:
            piece += bank.piece(rng) * 10 ** rng.uniform(-0.7, 0)
        spectrum = fft.rfft(piece) * microphone * random_eq(rng, 3.5)
        if rng.random() < 0.12:  # a small loudspeaker, or a cheap microphone
            low_hz, high_hz = np.exp(rng.uniform(np.log([80, 3000]), np.log([500, 8000]))).tolist()
            spectrum /= (1 + 1j * _FREQUENCIES_HZ / high_hz) ** 2 * (1 - 1j * low_hz / _FREQUENCIES_HZ) ** 2
        if rng.random() < (0.5 if name == "noise" else 0.93):  # outdoors there is no room
            spectrum *= self._responses[rng.integers(len(self._responses))]
        frame: Floats = fft.irfft(spectrum)[-RATE_HZ:]
        frame /= frame.std() + 1e-12
        return frame


def _bank(name: str, clips: list[Floats]) -> ClipBank:
    # A voice that is sped up too far becomes another kind of voice. Objects come in every size.
    voiced = name in ("speech", "scream", "cry", "cat", "voice")
    struck = name in ("glass", "bang", "knock", "steps")
    return ClipBank(clips, speed_spread=0.3 if voiced else 0.42, cut_share=0.05 if struck else 0.25)


def _through_noise_gate(rng: Generator, frame: Floats) -> Floats:
    """As a camera turns down whatever is under its threshold."""
    level = np.square(frame).reshape(100, -1).mean(axis=1)
    is_open = (
        np.convolve(level >= np.quantile(level, rng.uniform(0.4, 0.97)), np.ones(rng.integers(3, 15)))[:100]
        > 0
    )
    gains = np.interp(
        np.linspace(0, 99, RATE_HZ), np.arange(100), np.where(is_open, 1, 10 ** rng.uniform(-2, -0.5))
    )
    return frame * gains.astype(np.float32)
