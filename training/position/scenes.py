"""People who stand, walk and talk in a room, and what its microphones record of them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal
from ssde_live.training.corpus import Kind, Recording, Split, dry_recordings, random_stretch
from ssde_live.training.position.rooms import ArrayRoom
from ssde_live.training.simulation.responses import Doubles

from ssde_live.core.frames.frame import RATE_HZ, Floats

LEAD_S = 1
"""Every recording starts with this much of noise alone."""

_STEP = RATE_HZ // 16  # a walker's responses are renewed this often, and cross-faded
_WALL_GAP_M = 0.5


@dataclass(frozen=True)
class Route:
    """Where a mouth is and which way it faces, from the start of its sound. Its legs are straight."""

    times_s: Doubles
    places_m: Doubles
    facings_rad: Doubles

    def place_m(self, time_s: float) -> Doubles:
        return np.array([np.interp(time_s, self.times_s, axis) for axis in self.places_m.T])

    def facing_rad(self, time_s: float) -> float:
        return float(self.facings_rad[np.searchsorted(self.times_s, time_s, "right") - 1])


def standing(place_m: Doubles, facing_rad: float = 0.0) -> Route:
    return Route(np.zeros(1), np.array([place_m]), np.array([facing_rad]))


def random_place(rng: Generator, size_m: Doubles) -> Doubles:
    """Of a mouth, seated or standing."""
    return np.array([*rng.uniform(_WALL_GAP_M, size_m[:2] - _WALL_GAP_M), rng.uniform(1.1, 1.75)])


def random_walk(rng: Generator, size_m: Doubles, seconds: float) -> Route:
    """Walks at 0.5 to 1.2 m/s, now and then stops, and faces any way, anew on each leg."""
    height_m = rng.uniform(1.4, 1.75)
    times_s, places_m = [0.0], [np.append(random_place(rng, size_m)[:2], height_m)]
    while times_s[-1] < seconds:
        if rng.random() < 0.25:
            place_m, takes_s = places_m[-1], rng.uniform(1, 3)
        else:
            place_m = np.append(random_place(rng, size_m)[:2], height_m)
            takes_s = float(np.linalg.norm(place_m - places_m[-1])) / rng.uniform(0.5, 1.2)
        times_s.append(times_s[-1] + takes_s)
        places_m.append(place_m)
    return Route(np.array(times_s), np.array(places_m), rng.uniform(0, 2 * np.pi, len(times_s)))


def reverberate(dry: Floats, responses: Floats) -> Floats:
    """Microphone x sample, as long as `dry`."""
    heard: Floats = signal.fftconvolve(dry[None], responses, axes=1)[:, : len(dry)]
    return heard


def along_route(dry: Floats, room: ArrayRoom, route: Route) -> Floats:
    """Microphone x sample, as long as `dry`."""
    steps: dict[tuple[float, ...], list[int]] = {}
    for centre in range(0, len(dry) + _STEP, _STEP):
        time_s = centre / RATE_HZ
        steps.setdefault((*route.place_m(time_s), route.facing_rad(time_s)), []).append(centre)
    heard = np.zeros((len(room.microphones_m), len(dry)), np.float32)
    for (*place_m, facing_rad), centres in steps.items():
        start, end = max(centres[0] - _STEP, 0), min(centres[-1] + _STEP, len(dry))
        edges = [centres[0] - _STEP, centres[0], centres[-1], centres[-1] + _STEP]
        faded = dry[start:end] * np.interp(np.arange(start, end), edges, [0, 1, 1, 0]).astype(np.float32)
        part = signal.fftconvolve(faded[None], room.responses(np.array(place_m), facing_rad), axes=1)
        heard[:, start : start + part.shape[1]] += part[:, : len(dry) - start]
    return heard


def claps(rng: Generator, seconds: int) -> Floats:
    """A burst of coloured noise in each second, as from hands, a knuckle or a dropped thing."""
    dry = np.zeros((seconds, RATE_HZ), np.float32)
    for second in dry:
        after_s = np.arange(RATE_HZ // 10) / RATE_HZ
        envelope = np.exp(-after_s / rng.uniform(0.001, 0.012)) * -np.expm1(
            -after_s / rng.uniform(1e-4, 1e-3)
        )
        low_hz = np.exp(rng.uniform(np.log(150), np.log(2500)))
        colour = signal.butter(1, [low_hz, min(3 * low_hz, 7000)], "bandpass", fs=RATE_HZ)
        start = rng.integers(RATE_HZ // 50, RATE_HZ - len(after_s))
        second[start : start + len(after_s)] = signal.lfilter(
            *colour, envelope * rng.normal(size=len(after_s))
        )
    return dry.ravel()


def from_an_object(rng: Generator, heard: Floats) -> Floats:
    """A thing that is larger than its sound's wavelengths sends a different waveform to each microphone."""
    taps = np.arange(RATE_HZ // 250)
    filters = (
        rng.normal(size=(len(heard), len(taps))) * np.exp(-taps / rng.uniform(2, 20)) * rng.uniform(0, 1.5)
    )
    filters[:, 0] += 1
    filtered: Floats = signal.fftconvolve(heard, filters.astype(np.float32), axes=1)[:, : heard.shape[1]]
    return filtered


class Material:
    """The dry sounds and the noise of one split of a data folder."""

    def __init__(self, data_dir: Path, split: Split) -> None:
        self._data_dir = data_dir
        self._split = split

    def dry(self, rng: Generator, seconds: float, kind: Kind = "speech") -> Floats:
        """From one talker, or one recording of another kind."""
        return random_stretch(rng, self._pick(rng, kind), round(seconds * RATE_HZ))

    def record(self, rng: Generator, heard: Floats, snr_db: float) -> Floats:
        """Adds `LEAD_S` and noise. Each input has its own noise and gain; `snr_db` is their mean."""
        length = LEAD_S * RATE_HZ + heard.shape[1]
        loop = self._pick(rng, "noise")
        # Evenly spread starts, so that no two inputs share a stretch of it at a delay that a room could give.
        starts = rng.integers(len(loop)) + np.arange(len(heard)) * (len(loop) // len(heard))
        mixed = loop.take(starts[:, None] + np.arange(length), mode="wrap")
        mixed *= 10 ** (-snr_db / 20) / mixed.std(axis=1, keepdims=True)
        mixed[:, LEAD_S * RATE_HZ :] += heard / (heard.std() + 1e-12)
        gains_db = rng.uniform(-39, -29) + rng.uniform(-3, 3, (len(heard), 1))
        recorded: Floats = (mixed * 10 ** (gains_db / 20)).clip(-1, 1).astype(np.float32)
        return recorded

    def _pick(self, rng: Generator, kind: Kind) -> Floats:
        found = dry_recordings(self._data_dir, kind, self._split)
        return _read(found[rng.integers(len(found))])


@cache
def _read(recording: Recording) -> Floats:
    return recording.read(RATE_HZ)
