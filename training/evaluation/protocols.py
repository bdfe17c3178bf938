"""Makes test files from room responses, and hears them through the product's own `Listener`."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal
from ssde_live.training.corpus import Kind, Recording, Split, dry_recordings, random_stretch
from ssde_live.training.evaluation.places import FILE_RATE_HZ as FILE_RATE_HZ
from ssde_live.training.evaluation.places import Place

from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.distance.takes import CALIBRATION_HOP_S, Take
from ssde_live.core.frames.frame import FRAME_S, RATE_HZ, Floats
from ssde_live.core.listener import Listener
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.limits import TAKE_S
from ssde_live.loading import load_kinds

LEAD_S, SOUND_S = 1, 8
SNR_DB = 20

Effect = Callable[[Floats], Floats]
"""Something between the microphone and the listener, such as a codec. It works at `RATE_HZ`."""


@dataclass(frozen=True)
class Trial:
    """One test file's readings, the first of them of noise alone."""

    room: str
    distance_m: float
    readings: list[Reading]


class Bench:
    """Talkers, other sounds and noise come from `split`. The same places always give the same files."""

    def __init__(self, model: Model, data_dir: Path, split: Split, *, files_per_place: int) -> None:
        self.model = model
        self.data_dir = data_dir
        self.split: Split = split
        self._files_per_place = files_per_place

    def trials(
        self,
        places: Sequence[Place],
        *,
        sounds: Sequence[Recording] = (),
        snr_db: float = SNR_DB,
        calibration: Calibration | None = None,
        effect: Effect | None = None,
    ) -> Iterator[Trial]:
        """Each file has a fresh listener. `sounds` stand in for the talkers; they take turns, as those do."""
        sounds = sounds or self.sources("speech")
        for place in places:
            first = zlib.crc32(place.name.encode())
            for number in range(self._files_per_place):
                rng = np.random.default_rng([first, number])
                dry = excerpt(rng, read(sounds[(first + number) % len(sounds)]), SOUND_S)
                samples = self.record(rng, signal.oaconvolve(dry, place.response), snr_db=snr_db)
                rate_hz = FILE_RATE_HZ
                if effect:
                    samples, rate_hz = effect(soxr.resample(samples, rate_hz, RATE_HZ)), RATE_HZ
                readings = self.listen(samples, rate_hz=rate_hz, calibration=calibration)
                yield Trial(place.room, place.distance_m, readings)

    def take(self, place: Place, talker: Recording) -> Take:
        """A calibration take of the usual length."""
        rng = np.random.default_rng([zlib.crc32(name.encode()) for name in (place.name, talker.path.name)])
        heard = signal.oaconvolve(excerpt(rng, read(talker), round(TAKE_S)), place.response)
        samples = self.record(rng, heard, seconds=round(TAKE_S))
        return Take(place.distance_m, self.listen(samples, hop_s=CALIBRATION_HOP_S))

    def dry(self, rng: Generator, number: int) -> Floats:
        """Speech of the talker whose turn it is."""
        talkers = self.sources("speech")
        return excerpt(rng, read(talkers[number % len(talkers)]), SOUND_S)

    def record(
        self, rng: Generator, heard: Floats, *, snr_db: float = SNR_DB, seconds: int = SOUND_S
    ) -> Floats:
        noises = self.sources("noise")
        noise = excerpt(rng, read(noises[rng.integers(len(noises))]), LEAD_S + seconds)
        return mix_file(rng, heard[: seconds * FILE_RATE_HZ], noise, snr_db)

    def listen(
        self,
        samples: Floats,
        *,
        rate_hz: int = FILE_RATE_HZ,
        hop_s: float = FRAME_S,
        calibration: Calibration | None = None,
    ) -> list[Reading]:
        inputs = {1: InputSetup(calibration=calibration)}
        listener = Listener(Setup(model=self.model, kinds=_kinds(), inputs=inputs, hop_s=hop_s))
        readings: list[Reading] = []
        listener.observers.append(lambda moment: readings.append(moment.readings[1]))
        listener.hear(samples[None], rate_hz)
        return readings

    def sources(self, kind: Kind, split: Split | None = None) -> list[Recording]:
        return dry_recordings(self.data_dir, kind, split or self.split)


def excerpt(rng: Generator, samples: Floats, seconds: int) -> Floats:
    return random_stretch(rng, samples, seconds * FILE_RATE_HZ)


def mix_file(rng: Generator, heard: Floats, noise: Floats, snr_db: float = SNR_DB) -> Floats:
    """Noise alone for `LEAD_S`, then the sound over it, at a random level."""
    mixed = noise / noise.std() * 10 ** (-snr_db / 20)
    mixed[LEAD_S * FILE_RATE_HZ :] += heard / heard.std()
    levelled: Floats = (mixed * 10 ** (rng.uniform(-42, -26) / 20)).clip(-1, 1)
    return levelled


_kinds = cache(load_kinds)


@cache
def read(recording: Recording) -> Floats:
    return recording.read(FILE_RATE_HZ)
