"""The accuracy protocols: test files made from measured responses, run through the product's pipeline."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal
from ssde_live.training.corpus import Kind, Recording, Split, recordings

from ssde_live.core.distance.calibration import CALIBRATION_HOP_S, Calibration, Take, fit_calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import FRAME_S, Floats
from ssde_live.core.listener import Listener
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.errors import DataError

FILE_RATE_HZ = 44_100
LEAD_S, SOUND_S = 1, 8
FRONT_DEG = 30
SNR_DB = 20

_TAKE_S = 20
_CALIBRATION_MIC = "head_left"

Channel = Callable[[Floats], Floats]
"""Something between the microphone and the pipeline, such as a codec. Works at `RATE_HZ`."""


@dataclass(frozen=True)
class Trial:
    """One test file's readings, the first of them of noise alone."""

    room: str
    distance_m: float
    readings: list[Reading]


class Bench:
    """Makes and runs test files. Talkers and noise come from `split`."""

    def __init__(self, model: Model, data_dir: Path, split: Split, *, files_per_response: int) -> None:
        self.model = model
        self._data_dir = data_dir
        self._split = split
        self._files_per_response = files_per_response

    def responses(self, split: Split) -> list[Recording]:
        """Those from the front."""
        found = recordings(self._data_dir, "rooms", split)
        return [response for response in found if abs(response.azimuth_deg) <= FRONT_DEG]

    def trials(
        self,
        responses: list[Recording],
        *,
        kind: Kind = "speech",
        snr_db: float = SNR_DB,
        calibration: Calibration | None = None,
        channel: Channel | None = None,
    ) -> Iterator[Trial]:
        """Each file starts a fresh pipeline, and the same responses always give the same files."""
        for place, response in enumerate(responses):
            for number in range(self._files_per_response):
                rng = _rng(response, number)
                heard = signal.oaconvolve(self.dry(rng, kind, place + number), _read(response))
                samples, rate_hz = self.record(rng, heard, snr_db=snr_db), FILE_RATE_HZ
                if channel:
                    samples, rate_hz = channel(soxr.resample(samples, rate_hz, RATE_HZ)), RATE_HZ
                readings = self.listen(samples, rate_hz=rate_hz, calibration=calibration)
                yield Trial(response.room, response.distance_m, readings)

    def calibrated_trials(self, responses: list[Recording]) -> Iterator[Trial]:
        """Each room is calibrated by one validation talker at a time, then tested on its other responses."""
        talkers = [
            talker
            for talker in self._sources("speech", "validation")
            if len(_read(talker)) >= _TAKE_S * FILE_RATE_HZ
        ]
        for room in sorted({response.room for response in responses}):
            here = [response for response in responses if response.room == room]
            used = [r for r in here if r.mic == _CALIBRATION_MIC and r.azimuth_deg == 0]
            if not (used and talkers):
                continue
            calibrations = [self._calibrate(used, talker) for talker in talkers]
            others = [response for response in here if response not in used]
            for number, response in enumerate(others):
                for turn in range(2):
                    calibration = calibrations[(2 * number + turn) % len(calibrations)]
                    yield from self.trials([response], calibration=calibration)

    def dry(self, rng: Generator, kind: Kind, number: int) -> Floats:
        """The sources take turns, so that each counts equally."""
        sources = self._sources(kind, self._split)
        return excerpt(rng, _read(sources[number % len(sources)]), SOUND_S)

    def record(
        self, rng: Generator, heard: Floats, *, snr_db: float = SNR_DB, seconds: int = SOUND_S
    ) -> Floats:
        noises = self._sources("noise", self._split)
        noise = excerpt(rng, _read(noises[rng.integers(len(noises))]), LEAD_S + seconds)
        return mix_file(rng, heard[: seconds * FILE_RATE_HZ], noise, snr_db)

    def listen(
        self,
        samples: Floats,
        *,
        rate_hz: int = FILE_RATE_HZ,
        hop_s: float = FRAME_S,
        calibration: Calibration | None = None,
    ) -> list[Reading]:
        listener = Listener(
            Setup(model=self.model, inputs={1: InputSetup(calibration=calibration)}, hop_s=hop_s)
        )
        readings: list[Reading] = []
        listener.observers.append(lambda moment: readings.append(moment.readings[1]))
        listener.hear(samples[None], rate_hz)
        return readings

    def _calibrate(self, responses: list[Recording], talker: Recording) -> Calibration:
        takes = []
        for response in responses:
            rng = _rng(response, zlib.crc32(talker.path.name.encode()))
            heard = signal.oaconvolve(excerpt(rng, _read(talker), _TAKE_S), _read(response))
            samples = self.record(rng, heard, seconds=_TAKE_S)
            takes.append(Take(response.distance_m, self.listen(samples, hop_s=CALIBRATION_HOP_S)))
        return fit_calibration(takes, self.model)

    def _sources(self, kind: Kind, split: Split) -> list[Recording]:
        found = _recordings(self._data_dir, kind, split)
        if not found:
            raise DataError(f"{self._data_dir / kind} has no {split} rows in its index.csv. Add some.")
        return [recording for recording in found if recording.dry != "fair"] or found


def excerpt(rng: Generator, samples: Floats, seconds: int) -> Floats:
    """From a random start; a recording that is too short repeats."""
    length = seconds * FILE_RATE_HZ
    start = rng.integers(max(len(samples) - length, 0) + 1)
    return np.resize(samples[start : start + length], length)


def mix_file(rng: Generator, heard: Floats, noise: Floats, snr_db: float = SNR_DB) -> Floats:
    """Noise alone for `LEAD_S`, then the sound over it, at a random level."""
    mixed = noise / noise.std() * 10 ** (-snr_db / 20)
    mixed[LEAD_S * FILE_RATE_HZ :] += heard / heard.std()
    levelled: Floats = (mixed * 10 ** (rng.uniform(-42, -26) / 20)).clip(-1, 1)
    return levelled


_recordings = cache(recordings)


@cache
def _read(recording: Recording) -> Floats:
    return recording.read(FILE_RATE_HZ)


def _rng(response: Recording, number: int) -> Generator:
    return np.random.default_rng([zlib.crc32(response.path.name.encode()), number])
