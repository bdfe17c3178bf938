"""Rooms with several microphones in them: the project's own simulator, and pyroomacoustics to check it."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyroomacoustics
from numpy.random import Generator
from scipy import fft
from ssde_live.training.simulation.directivity import Directivity, Source
from ssde_live.training.simulation.responses import DIRECT_AT, Doubles
from ssde_live.training.simulation.simulated_rooms import SOUND_M_PER_S, SimulatedRoom, random_room

from ssde_live.core.frames.frame import RATE_HZ, Floats

_FARTHEST_SAMPLES = 1600  # 34 m
_PEER_ORDER = 24  # reflections; more cost seconds and add only the faint end of the tail
_PEER_MOUTH = (
    0.63  # the share of the pattern that is omnidirectional: 12 dB weaker behind, as a voice at 2 kHz
)


class ArrayRoom(Protocol):
    @property
    def size_m(self) -> Doubles: ...

    @property
    def microphones_m(self) -> Doubles: ...

    def responses(self, source_m: Doubles, facing_rad: float) -> Floats:
        """Microphone x sample at `RATE_HZ`, on one clock. `facing_rad` is anticlockwise from +x."""


@dataclass(frozen=True)
class OwnRoom:
    """Each microphone has its own furniture and diffuse field, so this suits those that stand apart."""

    room: SimulatedRoom
    microphones_m: Doubles
    directivity: Directivity
    seed: int

    @property
    def size_m(self) -> Doubles:
        return self.room.size_m

    def responses(self, source_m: Doubles, facing_rad: float) -> Floats:
        aligned = []
        for number, microphone_m in enumerate(self.microphones_m):
            x, y, _ = microphone_m - source_m
            source = Source(self.directivity, facing_rad - np.arctan2(y, x), tilt_share=0)
            room = replace(self.room, microphone_m=microphone_m, desk_below_m=None)
            # The same draws at every place, so that the furniture stays put while someone walks.
            rng = np.random.default_rng([self.seed, number])
            aligned.append(room.response_from(rng, source_m, source).samples)
        return after_travel(aligned, np.linalg.norm(self.microphones_m - source_m, axis=1))


def after_travel(aligned: list[Floats], distances_m: Doubles) -> Floats:
    """Gives responses that start with their direct sound the delay and the loss of those distances."""
    size = fft.next_fast_len(max(map(len, aligned)) + _FARTHEST_SAMPLES, real=True)
    delays = distances_m / SOUND_M_PER_S * RATE_HZ + DIRECT_AT
    angles = (-2 * np.pi * np.outer(delays, fft.rfftfreq(size))).astype(np.float32)
    spectra = np.stack([fft.rfft(samples, size) for samples in aligned])
    delayed = fft.irfft(spectra * (np.cos(angles) + 1j * np.sin(angles)), size) / distances_m[:, None]
    responses: Floats = delayed.astype(np.float32)
    return responses


def living_space(rng: Generator, largest_m2: float = 60) -> SimulatedRoom:
    """A random room that four microphones could be asked to cover: no booth, corridor or church."""
    while True:
        room = random_room(rng)
        x, y, _ = room.size_m
        if 12 < x * y < largest_m2 and x < 2 * y and room.rt60_s[3] < 0.9:
            return room


def round_the_room(rng: Generator, size_m: Doubles, count: int = 4) -> Doubles:
    """One microphone on each wall in turn, or near each corner, at or above head height."""
    along = rng.uniform(0.25, 0.75, count) if rng.random() < 0.6 else rng.uniform(0.03, 0.1, count)
    gap = rng.uniform(0.02, 0.3, count) / size_m[:2].min()
    x = np.choose(np.arange(count) % 4, [along, 1 - gap, 1 - along, gap])
    y = np.choose(np.arange(count) % 4, [gap, along, 1 - gap, 1 - along])
    heights_m = np.minimum(rng.uniform(1.3, 2.3) + rng.normal(0, 0.15, count), size_m[2] - 0.05)
    return np.stack([x * size_m[0], y * size_m[1], heights_m], axis=1)


@dataclass(frozen=True)
class PeerRoom:
    """pyroomacoustics' image-source model. Its field is the same for every microphone, however close."""

    size_m: Doubles
    rt60_s: float
    microphones_m: Doubles

    def responses(self, source_m: Doubles, facing_rad: float) -> Floats:
        absorption, order = pyroomacoustics.inverse_sabine(self.rt60_s, self.size_m)
        room = pyroomacoustics.ShoeBox(
            self.size_m,
            RATE_HZ,
            materials=pyroomacoustics.Material(absorption),
            max_order=min(order, _PEER_ORDER),
        )
        facing = pyroomacoustics.directivities.DirectionVector(facing_rad, np.pi / 2, degrees=False)
        mouth = pyroomacoustics.directivities.CardioidFamily(facing, p=_PEER_MOUTH)
        room.add_source(source_m, directivity=mouth)
        room.add_microphone_array(self.microphones_m.T)
        room.compute_rir()
        length = min(len(each[0]) for each in room.rir)
        return np.array([each[0][:length] for each in room.rir], np.float32)
