"""Random shoebox rooms: image sources (Allen and Berkley, 1979), handing over to a diffuse field.

Real walls and furniture scatter, so each bounce moves part of a reflection's energy into the diffuse
field, which therefore starts within milliseconds. `ssde-train check-rooms` holds this to measurements.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import fft
from ssde_live.training.simulation.directivity import FACING, Directivity, Source, cardioid_power
from ssde_live.training.simulation.responses import DIRECT_AT, OCTAVES_HZ, Doubles, Response, octave_weights

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

SOUND_M_PER_S = 343.0
NEAREST_M, FARTHEST_M = 0.25, 12.0
MAX_RESPONSE_SAMPLES = 24_000

_OVERSAMPLING = 4
_EARLY_SAMPLES = 1280
_MAX_ORDER = 4
_ENVELOPE_BLOCK = 16
_WALL_GAP_M = 0.25
_DIFFUSE_GAIN_DB = -0.9  # measured rooms have less reverberation than diffuse-field theory gives
_LN_60_DB = 13.8  # the natural logarithm of the fall in energy that defines RT60
# Directivity index per octave, in dB: a bare capsule, one in a case, one in a camera or head, a cardioid.
_MICROPHONES_DB = {
    "omni": np.array([0, 0, 0, 0, 0.1, 0.3, 0.8]),
    "housed": np.array([0, 0, 0.2, 0.6, 1.4, 2.2, 3.0]),
    "baffled": np.array([0, 0.2, 1.0, 2.4, 4.0, 5.0, 5.8]),
    "cardioid": np.array([3.0, 4.0, 4.6, 4.8, 4.8, 5.0, 5.5]),
}
# The energy that air absorbs, per octave: near pyroomacoustics' table for 20 °C and 30 to 50% humidity.
_AIR_DECAY_PER_S = np.array([0, 0.1, 0.2, 0.4, 0.8, 2.3, 8.0])


@dataclass(frozen=True)
class SimulatedRoom:
    """A room with a fixed microphone in it."""

    size_m: Doubles
    rt60_s: Doubles
    """Per octave."""
    wall_reflection: Doubles
    """Amplitude kept by each wall (x0, x1, y0, y1, floor, ceiling) in each octave."""
    scattering: float
    microphone_m: Doubles
    microphone: Directivity
    desk_below_m: float | None
    diffuse_gain_db: float
    diffuse_fall_db_per_doubling: float
    annex_share: float = 0
    """Of the reverberation, what starts in a neighbouring space and dies away half as fast."""
    microphone_turn_rad: float = 0
    """How far the microphone looks past the usual place of a talker."""

    def response(self, rng: Generator, source: Source = FACING) -> Response:
        """From a random place."""
        return self.response_from(rng, self.random_place(rng), source)

    def random_place(self, rng: Generator) -> Doubles:
        """Far places often do not fit, so they are tried more often."""
        for _ in range(20):
            source_m = self.place(rng, rng.uniform(NEAREST_M**0.35, FARTHEST_M**0.35) ** (1 / 0.35))
            if source_m is not None:
                return source_m
        return self.size_m * rng.uniform(0.1, 0.9, 3)

    def place(self, rng: Generator, distance_m: float) -> Doubles | None:
        """A place for a mouth at that distance, if one is found."""
        heights_m = rng.uniform(1.05, 1.8, 24)
        if rng.random() < 0.3 and 0.9 < self.microphone_m[2] < 1.9:
            heights_m = self.microphone_m[2] + rng.normal(0, 0.05, 24)
        elif rng.random() < 0.06:
            heights_m = rng.uniform(0.3, 1.0, 24)
        rise_m = heights_m - self.microphone_m[2]
        across_m = np.sqrt(np.maximum(distance_m**2 - rise_m**2, 0))
        angle = rng.uniform(0, 2 * np.pi, 24)
        places = self.microphone_m + np.stack([across_m * np.cos(angle), across_m * np.sin(angle), rise_m], 1)
        fits = (across_m > 0) & ((places > _WALL_GAP_M) & (places < self.size_m - _WALL_GAP_M)).all(axis=1)
        return places[np.argmax(fits)] if fits.any() else None

    def response_from(self, rng: Generator, source_m: Doubles, source: Source = FACING) -> Response:
        """The direct sound would have a gain of 1 if source and microphone faced each other."""
        distance_m = float(np.linalg.norm(source_m - self.microphone_m))
        samples = self._diffuse(rng, distance_m, source.directivity.index_db)
        samples[:_EARLY_SAMPLES] += self._early(rng, source_m, source)
        return Response(samples, distance_m, float(self.rt60_s[3:6].mean()))

    def _early(self, rng: Generator, source_m: Doubles, source: Source) -> Floats:
        shifts, mirrors, hits = _lattice()
        order = hits.sum(axis=1)
        arrivals_m = 2 * shifts * self.size_m + mirrors * source_m - self.microphone_m
        gains = np.exp(hits @ np.log(self.wall_reflection))
        gains *= (1 - self.scattering) ** ((order - hits[:, 4] / 2) / 2)[:, None]  # floors are smoother
        # Furniture shades some paths and colours the others.
        gains[1:] *= np.exp(
            rng.normal(0, 0.2, gains[1:].shape) + rng.normal(-0.25, 0.35, (len(gains) - 1, 1))
        )
        arrivals_m[1:] += rng.normal(0, 0.02, arrivals_m[1:].shape)
        if self.desk_below_m is not None:
            image_m = arrivals_m[0] * [1, 1, -1] - [0, 0, 2 * self.desk_below_m]
            arrivals_m = np.vstack([arrivals_m, image_m])
            mirrors = np.vstack([mirrors, [1, 1, -1]])
            gains = np.vstack([gains, rng.uniform(0.2, 0.9) * np.array([0.3, 0.5, 0.8, 1, 1, 1, 1])])

        paths_m = np.linalg.norm(arrivals_m, axis=1)
        directions = arrivals_m / paths_m[:, None]
        source_aim = _aim(-directions[0], source.turn_rad, source.tilt_share)
        gains *= source.directivity.gains(-directions * mirrors @ source_aim)
        microphone_aim = _aim(directions[0], rng.normal(self.microphone_turn_rad, 0.45), 0.75)
        gains *= self.microphone.gains(directions @ microphone_aim)
        gains *= (paths_m[0] / paths_m)[:, None]
        gains *= np.exp(-np.outer(paths_m, _AIR_DECAY_PER_S) / (2 * SOUND_M_PER_S))
        gains[0] *= np.exp(rng.normal(0, 0.08, len(OCTAVES_HZ)))
        delays = (paths_m - paths_m[0]) / SOUND_M_PER_S * RATE_HZ

        # Surfaces are rough and things stand near the path, so every arrival trails a few weaker ones.
        trailing = np.concatenate([[0, 0], rng.integers(1, len(delays), 24), np.repeat(np.arange(1, 7), 3)])
        shares = rng.normal(0, 0.45 * np.sqrt(self.scattering), len(trailing))
        shares[:2] = rng.normal(0, 0.08, 2)
        gains = np.vstack([gains, gains[trailing] * shares[:, None]])
        delays = np.concatenate([delays, delays[trailing] + 1 + rng.exponential(9, len(trailing))])
        return _render(delays + DIRECT_AT, gains)

    def _diffuse(self, rng: Generator, distance_m: float, source_db: Doubles) -> Floats:
        length_s = self.rt60_s.max() * (1.2 if self.annex_share else 0.85)
        length = int(np.clip(length_s * RATE_HZ, _EARLY_SAMPLES, MAX_RESPONSE_SAMPLES))
        blocks = length // _ENVELOPE_BLOCK
        after_s = np.maximum((np.arange(blocks) * _ENVELOPE_BLOCK - DIRECT_AT) / RATE_HZ, 0)
        travelled_m = distance_m + after_s * SOUND_M_PER_S
        volume_m3, surface_m2 = _volume_and_surface(self.size_m)
        bounces = travelled_m / (4 * volume_m3 / surface_m2)
        specular = (1 - self.scattering) ** bounces / (1 + (bounces / (_MAX_ORDER - 0.5)) ** 6)
        specular *= after_s < (_EARLY_SAMPLES - DIRECT_AT) / RATE_HZ
        # Nothing scatters until the sound has reached something.
        share = (1 - specular) * -np.expm1(-((after_s / rng.uniform(0.002, 0.009)) ** 2))
        gain_db = self.diffuse_gain_db - self.diffuse_fall_db_per_doubling * np.log2(distance_m / 2)
        gain_db = gain_db + rng.normal(0, 0.3) - source_db - self.microphone.index_db
        # Image sources arrive with this energy per sample, against 1 for the direct sound.
        density = 4 * np.pi * SOUND_M_PER_S * distance_m**2 / volume_m3 / RATE_HZ * 10 ** (gain_db / 10)
        decay = np.exp(-_LN_60_DB / self.rt60_s[:, None] * travelled_m / SOUND_M_PER_S)
        decay += self.annex_share * np.sqrt(decay)
        lumps = np.exp(rng.normal(0, 0.5, blocks) / (1 + after_s / 0.03))
        power = density[:, None] * decay * share * lumps
        envelope = np.sqrt(power).astype(np.float32)
        noise = _octave_noise()
        start = rng.integers(noise.shape[1] - length)
        noise = noise[:, start : start + blocks * _ENVELOPE_BLOCK].reshape(len(OCTAVES_HZ), blocks, -1)
        samples: Floats = np.einsum("ob,obs->bs", envelope, noise).ravel()
        return samples


def random_room(rng: Generator) -> SimulatedRoom:
    size_m = _random_size_m(rng)
    volume_m3, surface_m2 = _volume_and_surface(size_m)
    octave = np.arange(len(OCTAVES_HZ)) - 3
    colour = rng.normal(0.03, 0.08) * octave + rng.normal(0, 0.1, len(octave))
    absorption = np.exp(np.clip(rng.normal(np.log(0.21), 0.55), np.log(0.045), np.log(0.8)) + colour)
    walls = absorption * np.exp(rng.normal(-0.2, 0.7, (6, 1)))
    if rng.random() < 0.4:
        carpet = rng.uniform(0.2, 1.2) * np.array([0, 0.05, 0.1, 0.3, 0.6, 0.9, 1.2])
        walls[4] += carpet
        absorption = absorption * 0.85 + -np.expm1(-carpet) * size_m[0] * size_m[1] / surface_m2
    # Sabine's formula, with the air's own absorption.
    rt60_s = _LN_60_DB / (SOUND_M_PER_S * surface_m2 * absorption / (4 * volume_m3) + _AIR_DECAY_PER_S)
    microphone_m, desk_below_m = _mount(rng, size_m)
    kind = rng.choice(list(_MICROPHONES_DB), p=[0.46, 0.2, 0.24, 0.1])
    return SimulatedRoom(
        size_m=size_m,
        rt60_s=rt60_s,
        wall_reflection=np.exp(-walls / 2),
        scattering=rng.uniform(0.15, 0.75),
        microphone_m=microphone_m,
        microphone=cardioid_power(_MICROPHONES_DB[kind]),
        desk_below_m=desk_below_m,
        diffuse_gain_db=rng.normal(_DIFFUSE_GAIN_DB, 0.5),
        diffuse_fall_db_per_doubling=rng.uniform(0.1, 0.8),
        annex_share=10 ** rng.uniform(-3, -1.3) if rng.random() < 0.3 else 0,
        microphone_turn_rad=rng.uniform(0, 0.5 if kind == "cardioid" else 1.3),
    )


def ordinary_room() -> SimulatedRoom:
    """A meeting room with the middle of each range that `random_room` draws from."""
    return SimulatedRoom(
        size_m=np.array([7.6, 5.4, 2.9]),
        rt60_s=_LN_60_DB / (28 + _AIR_DECAY_PER_S),
        wall_reflection=np.full((6, len(OCTAVES_HZ)), 0.9),
        scattering=0.45,
        microphone_m=np.array([2.1, 1.9, 1.4]),
        microphone=cardioid_power(_MICROPHONES_DB["omni"]),
        desk_below_m=None,
        diffuse_gain_db=_DIFFUSE_GAIN_DB,
        diffuse_fall_db_per_doubling=0.35,
    )


def _random_size_m(rng: Generator) -> Doubles:
    kind = rng.random()
    area_m2 = np.exp(np.clip(rng.normal(np.log(45), 0.85), np.log(4), np.log(600)))
    height_m = rng.uniform(2.3, 3.2) * max(1, area_m2 / 70) ** rng.uniform(0, 0.6)
    aspect = rng.uniform(1, 1.9)
    if kind < 0.06:  # corridor
        aspect = max(aspect, area_m2 / rng.uniform(1.6, 3.5) ** 2)
    elif kind < 0.16:  # high ceiling
        height_m *= rng.uniform(1.2, 2.5)
    return np.array([np.sqrt(area_m2 * aspect), np.sqrt(area_m2 / aspect), height_m])


def _mount(rng: Generator, size_m: Doubles) -> tuple[Doubles, float | None]:
    """The microphone's place and, if it stands on a desk, its height above that."""
    place_m = size_m * rng.uniform(0.12, 0.88, 3)
    mount = rng.choice(["stand", "desk", "wall", "ceiling"], p=[0.46, 0.19, 0.25, 0.1])
    if mount == "desk":
        above_m = rng.uniform(0.02, 0.5)
        place_m[2] = 0.75 + above_m
        return place_m, above_m
    if mount == "stand":
        place_m[2] = rng.uniform(1.0, 1.8)
    elif mount == "wall":
        place_m[rng.integers(2)] = rng.uniform(0.01, 0.15)
        place_m[2] = rng.uniform(1.2, min(size_m[2] - 0.1, 3))
    else:
        place_m[2] = min(size_m[2] - rng.uniform(0.01, 0.3), 4)
    return place_m, None


def _volume_and_surface(size_m: Doubles) -> tuple[float, float]:
    x, y, z = size_m
    return x * y * z, 2 * (x * y + y * z + x * z)


def _aim(direction: Doubles, turn_rad: float, tilt_share: float) -> Doubles:
    """`direction` turned about the vertical, with that share of its elevation."""
    x, y, z = direction.tolist()
    azimuth, elevation = math.atan2(y, x) + turn_rad, math.atan2(z, math.hypot(x, y)) * tilt_share
    level = math.cos(elevation)
    return np.array([level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)])


def _render(delays: Doubles, gains: Doubles) -> Floats:
    """Sums impulses that have a fractional delay in samples and a gain in each octave."""
    size = _EARLY_SAMPLES * _OVERSAMPLING
    slots = np.rint(delays * _OVERSAMPLING).astype(int)
    kept = (slots >= 0) & (slots < size - 256)
    trains = np.zeros((len(OCTAVES_HZ), size), np.float32)
    np.add.at(trains.T, slots[kept], gains[kept].astype(np.float32))
    spectra = fft.rfft(trains)[:, : _EARLY_SAMPLES // 2 + 1]
    samples: Floats = fft.irfft((spectra * _early_weights()).sum(axis=0))
    return samples


@cache
def _early_weights() -> Floats:
    return octave_weights(_EARLY_SAMPLES)


@cache
def _lattice() -> tuple[Doubles, Doubles, Doubles]:
    """Each image source's cell, its mirroring and its hits on the six walls, the direct sound first."""
    axis = [(cell, flip) for cell in range(-2, 3) for flip in (0, 1)]
    images = np.array(list(itertools.product(axis, repeat=3)), float)
    cells, flips = images[..., 0], images[..., 1]
    hits = np.stack([abs(cells - flips), abs(cells)], axis=2).reshape(-1, 6)
    order = np.argsort(hits.sum(axis=1), kind="stable")
    order = order[hits[order].sum(axis=1) <= _MAX_ORDER]
    return cells[order], 1 - 2 * flips[order], hits[order]


@cache
def _octave_noise() -> Floats:
    """White noise of unit variance, split into octaves that sum to it."""
    size = 1 << 19
    spectrum = fft.rfft(np.random.default_rng(0).standard_normal(size, np.float32))
    noise: Floats = fft.irfft(spectrum * octave_weights(size))
    return noise
