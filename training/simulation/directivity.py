"""How a source's or a microphone's gain falls away from its axis, in each octave."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator
from ssde_live.training.simulation.responses import OCTAVES_HZ, Doubles

from ssde_live.errors import DataError

MOUTH_FILE = "voice-directivity.csv"
ANGLES_DEG = np.arange(0, 181, 5)

# Directivity index per octave, in dB. The mouth's follows the levels of Kocon and Monson (2018);
# the loudspeaker's is that of a small two-way monitor, the kind that rooms are measured with.
_MOUTH_INDEX_DB = np.array([1.4, 2.0, 2.0, 2.8, 4.0, 5.4, 6.8])
LOUDSPEAKER_INDEX_DB = np.array([1.0, 2.2, 3.5, 5.5, 7.5, 7.8, 8.8])


@dataclass(frozen=True)
class Directivity:
    """A pattern that is the same all round its axis."""

    levels_db: Doubles
    """`ANGLES_DEG` x `OCTAVES_HZ`, against the level on the axis."""

    def gains(self, cosines: Doubles) -> Doubles:
        """Path x octave: the amplitude along paths with these cosines to the axis."""
        place = np.degrees(np.arccos(np.clip(cosines, -1, 1))) / ANGLES_DEG[1]
        below = np.minimum(place.astype(int), len(ANGLES_DEG) - 2)
        share = (place - below)[:, None]
        gains: Doubles = 10 ** (
            (self.levels_db[below] * (1 - share) + self.levels_db[below + 1] * share) / 20
        )
        return gains

    @cached_property
    def index_db(self) -> Doubles:
        """The directivity index per octave: the level on the axis against the mean over the sphere."""
        rings = np.sin(np.radians(ANGLES_DEG))
        index_db: Doubles = -10 * np.log10(rings @ 10 ** (self.levels_db / 10) / rings.sum())
        return index_db

    def varied(self, rng: Generator) -> "Directivity":
        """Another individual: a little more or less directional, overall and octave by octave."""
        return Directivity(self.levels_db * np.exp(rng.normal(0, 0.1) + rng.normal(0, 0.08, len(OCTAVES_HZ))))


def cardioid_power(index_db: Doubles) -> Directivity:
    """A power of a cardioid with about that directivity index per octave, and no perfect null behind."""
    exponent = (10 ** (np.maximum(index_db, 0) / 10) - 1) / 2
    cardioid = (1.001 + np.cos(np.radians(ANGLES_DEG))[:, None]) / 2.001
    return Directivity(
        20 * np.log10(np.maximum(cardioid**exponent, (0.3 / (1 + exponent)) ** np.minimum(4 * exponent, 1)))
    )


ANALYTIC_MOUTH = cardioid_power(_MOUTH_INDEX_DB)
LOUDSPEAKER = cardioid_power(LOUDSPEAKER_INDEX_DB)


def read_mouth(data_dir: Path) -> Directivity:
    """The data folder's measured mouth, or `ANALYTIC_MOUTH` if it has none.

    The file has a header of `hz` and angles from 0 to 180 degrees, then a row of dB for each band.
    """
    path = data_dir / MOUTH_FILE
    if not path.exists():
        return ANALYTIC_MOUTH
    try:
        header, *rows = path.read_text(encoding="utf-8-sig").split()
        angles_deg = np.array(header.split(",")[1:], float)
        table = np.array([row.split(",") for row in rows], float)
        by_band = np.array([np.interp(ANGLES_DEG, angles_deg, 10 ** (row / 10)) for row in table[:, 1:]])
    except (ValueError, IndexError) as error:
        raise DataError(
            f"{path} is not a table of levels. Give it a header such as hz,0,90,180, then rows of dB."
        ) from error
    # Each octave is the mean power of the bands within it, or the nearest band where it has none.
    apart = np.abs(np.log2(table[:, 0] / OCTAVES_HZ[:, None]))
    within = apart <= np.maximum(apart.min(axis=1, keepdims=True), 0.5)
    levels_db = 10 * np.log10(within @ by_band / within.sum(axis=1, keepdims=True)).T
    return Directivity(levels_db - levels_db[0])


@dataclass(frozen=True)
class Source:
    """What makes a sound, and which way it faces."""

    directivity: Directivity = ANALYTIC_MOUTH
    turn_rad: float = 0.0
    """About the vertical, away from the microphone."""
    tilt_share: float = 0.75
    """How much of the way it looks up or down to the microphone."""


FACING = Source()


def random_person(rng: Generator, mouth: Directivity) -> Source:
    """Someone who talks towards the microphone, or who takes no notice of it."""
    if rng.random() < 0.45:
        return Source(mouth.varied(rng), rng.normal(0, 0.3), rng.uniform(0.3, 1))
    return Source(mouth.varied(rng), rng.uniform(-np.pi, np.pi), rng.uniform(-0.1, 0.3))


def random_loudspeaker(rng: Generator) -> Source:
    """From a phone's, which is nearly omnidirectional, to a studio monitor. Most face the listener."""
    index_db = LOUDSPEAKER_INDEX_DB * rng.triangular(0.2, 1, 1.2) + rng.normal(0, 0.4, len(OCTAVES_HZ))
    turn_rad = rng.normal(0, 0.25) if rng.random() < 0.85 else rng.uniform(-np.pi, np.pi)
    return Source(cardioid_power(index_db), turn_rad)


def random_object(rng: Generator) -> Source:
    """Something struck or breaking: it radiates all round, with weak lobes that point anywhere."""
    index_db = np.abs(rng.normal(0, 1, len(OCTAVES_HZ))) * np.linspace(0.5, 1.5, len(OCTAVES_HZ))
    return Source(cardioid_power(index_db), rng.uniform(-np.pi, np.pi))
