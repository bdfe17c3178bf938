"""The rooms and sounds of one split, and a stage on which to play them at real levels."""

import argparse
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from scipy import signal
from ssde_live.training.corpus import Recording, recordings
from ssde_live.training.kinds import synthesis
from ssde_live.training.kinds.clips import labelled_recordings
from ssde_live.training.simulation.directivity import LOUDSPEAKER, Source, read_mouth
from ssde_live.training.simulation.simulated_rooms import random_room

import ssde_live
from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.frames.framing import Framer
from ssde_live.core.listener import Listener
from ssde_live.core.recognition.learning import Learner
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.errors import CalibrationError
from ssde_live.loading import load_kinds, load_model

FULL_SCALE_DB_SPL = 114
NOISE_DB_SPL = 32
TALK_DB_SPL = 60
TV_DB_SPL = 54
STRETCH_PER_KELVIN = -0.00172

# Near, middle and far, then the TV. No room was measured at two near spots. So the TV takes another
# microphone's response to the near one, in a room scaled by this much, which moves every reflection.
_TV_SCALE = 1.08
_MEASURED = {
    "test": {
        "AIR office": [f"air/office_{d}m_az0_omni_left" for d in (1, 2, 3)]
        + ["air/office_1m_az0_omni_right"],
        "AIR stairway": [f"air/stairway_{d}m_az0_head_left" for d in (1, 2, 3)]
        + ["air/stairway_1m_az30_head_right"],
    },
    "validation": {
        "Delft": [f"delft/closed_ls{n}_mic5" for n in (4, 5, 3)] + ["delft/closed_ls4_mic1"],
        "DIRHA": ["dirha/T3_O3_L3L", "dirha/T2_O5_L3L", "dirha/T1_O6_L3L", "dirha/T3_O3_L3R"],
    },
}


@dataclass(frozen=True)
class Spot:
    response: np.ndarray
    distance_m: float


@dataclass(frozen=True)
class Room:
    name: str
    near: Spot
    middle: Spot
    far: Spot
    tv: Spot

    @property
    def zone_m(self):
        return (self.near.distance_m + self.middle.distance_m) / 2


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, metavar="DATA_DIR")
    made.add_argument("--split", choices=_MEASURED, default="test", help="Tune on validation only.")
    made.add_argument("--seed", type=int, default=0)
    made.add_argument("--model", type=Path, help="A distance model in place of the shipped one.")
    made.add_argument("--kinds", type=Path, help="A kinds model in place of the shipped one.")
    return made


class Material:
    def __init__(self, arguments):
        self.data_dir, self.split, self.model_path = arguments.data, arguments.split, arguments.model
        self.model, self.kinds = load_model(arguments.model), load_kinds(arguments.kinds)
        found = labelled_recordings(self.data_dir, self.split)
        self.clips = {name: [each.read(RATE_HZ) for each in found[name]] for name in found}
        self.noises = [each.read(RATE_HZ) for each in recordings(self.data_dir, "noise", self.split)]
        # Whoever calibrates is not one of the test's talkers.
        self.installers = [
            each.read(RATE_HZ)
            for each in recordings(self.data_dir, "speech", "validation")
            if each.dry == "studio"
        ]
        self.mouth = read_mouth(self.data_dir)

    def measured_rooms(self):
        by_name = {
            each.path.relative_to(self.data_dir / "rooms").with_suffix("").as_posix(): each
            for each in recordings(self.data_dir, "rooms", self.split)
        }
        return [
            Room(
                name,
                *(_measured_spot(by_name[file]) for file in files),
                _measured_spot(by_name[tv], _TV_SCALE),
            )
            for name, (*files, tv) in _MEASURED[self.split].items()
        ]

    def simulated_room(self, rng):
        """Talkers face the microphone at 1, 2 and 3 m. The TV is half a metre from the nearest."""
        while True:
            room = random_room(rng)
            places = [room.place(rng, distance_m) for distance_m in (1, 2, 3)]
            besides = (room.place(rng, rng.uniform(0.9, 1.4)) for _ in range(200))
            if any(place is None for place in places):
                continue
            tv_m = next(
                (p for p in besides if p is not None and abs(np.linalg.norm(p - places[0]) - 0.5) < 0.05),
                None,
            )
            if tv_m is not None:
                spots = [self.simulated_spot(rng, room, place) for place in places]
                tv = room.response_from(rng, tv_m, Source(LOUDSPEAKER))
                return Room("simulated", *spots, Spot(tv.samples, tv.distance_m))

    def simulated_spot(self, rng, room, place_m):
        response = room.response_from(rng, place_m, Source(self.mouth))
        return Spot(response.samples, response.distance_m)

    def clip(self, rng, kind):
        """It starts at once."""
        return _from_onset(pick(rng, self.clips[kind]))

    def talk(self, rng, seconds, voice=None):
        voice = pick(rng, self.clips["speech"]) if voice is None else voice
        return _from_onset(stretch_of(rng, voice, seconds + 4))[: round(seconds * RATE_HZ)]

    def programme(self, rng, seconds):
        """Speech, speech over music and music, in turns of 5 s, through a small loudspeaker."""
        parts = []
        for _ in range(int(seconds) // 5 + 1):
            speech, music = (stretch_of(rng, pick(rng, self.clips[kind]), 5) for kind in ("speech", "music"))
            speech_gain, music_gain = pick(rng, [(1, 0), (1, 0), (1, 0.25), (1, 0.25), (0, 1)])
            mixed = speech / speech.std() * speech_gain + music / music.std() * music_gain
            parts.append(mixed * 10 ** (rng.uniform(-2, 2) / 20))
        band = signal.butter(2, (150, 7000), "band", fs=RATE_HZ, output="sos")
        return signal.sosfilt(band, np.concatenate(parts))[: round(seconds * RATE_HZ)]

    def fridge(self, rng, seconds):
        """A relay's click, then a compressor."""
        motor = synthesis.motor(rng)
        sound = np.resize(np.concatenate([motor, motor[::-1]]), round(seconds * RATE_HZ)) / motor.std()
        sound *= signal.windows.tukey(len(sound), 1 / seconds)
        click = _from_onset(synthesis.clicks(rng))[:800]
        sound[: len(click)] += click / np.abs(click).max() * 40
        return sound

    def calibration(self, rng, room):
        """From 20 s of one talker at each of the three distances, or at two if those are refused."""
        voice, takes = pick(rng, self.installers), []
        for spot in (room.near, room.middle, room.far):
            stage = Stage(rng, self, 22)
            stage.play(1, self.talk(rng, 20, voice), spot, TALK_DB_SPL)
            takes.append((spot.distance_m, stage.samples))
        for kept in (takes, takes[:2]):
            with suppress(CalibrationError):
                return ssde_live.calibrate(kept, RATE_HZ, model=self.model_path)
        return None

    def learned_tv(self, rng, room):
        stage, learner = Stage(rng, self, 62), Learner()
        stage.play(1, self.programme(rng, 60), room.tv, TV_DB_SPL)
        for frames in Framer({1: None}).push(stage.samples[None], RATE_HZ):
            learner.push(frames)
        return learner.result("TV")

    def listener(self, calibration=None, **setup):
        inputs = {1: InputSetup(calibration=calibration)}
        return Listener(Setup(model=self.model, kinds=self.kinds, inputs=inputs, **setup))


class Stage:
    """One microphone's audio, which starts as noise."""

    def __init__(self, rng, material, seconds, *, warmer_k=0.0):
        noise = pick(rng, material.noises)
        self.samples = _at_level(stretch_of(rng, np.concatenate([noise, noise[::-1]]), seconds), NOISE_DB_SPL)
        self._stretch = 1 + STRETCH_PER_KELVIN * warmer_k

    def play(self, start_s, dry, spot, db_spl):
        """`db_spl` is the level of the whole sound at 1 m. Half of its power there is reverberation."""
        response = soxr.resample(spot.response, RATE_HZ, RATE_HZ * self._stretch)
        db_spl += 10 * np.log10((1 + spot.distance_m**-2) / 2)
        whole = signal.oaconvolve(dry.astype(np.float32), response)
        gain = 10 ** ((db_spl - FULL_SCALE_DB_SPL) / 20) / whole[: len(dry)].std()
        room_left = self.samples[round(start_s * RATE_HZ) :]
        room_left[: len(whole)] += whole[: len(room_left)] * gain

    def heard_by(self, listener):
        blocks = np.split(self.samples, range(60 * RATE_HZ, len(self.samples), 60 * RATE_HZ))
        return [each for block in blocks for each in listener.hear(block[None], RATE_HZ)] + listener.end()


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def stretch_of(rng, samples, seconds):
    return np.resize(np.roll(samples, -rng.integers(len(samples))), round(seconds * RATE_HZ))


def _measured_spot(recording: Recording, scale=1.0):
    return Spot(recording.read(RATE_HZ * scale)[: 3 * RATE_HZ // 2], recording.distance_m * scale)


def _from_onset(samples):
    return samples[max(np.argmax(np.abs(samples) > 0.1 * np.abs(samples).max()) - RATE_HZ // 50, 0) :]


def _at_level(samples, db_spl):
    return (samples / samples.std() * 10 ** ((db_spl - FULL_SCALE_DB_SPL) / 20)).astype(np.float32)
