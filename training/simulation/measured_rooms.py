"""Measured responses, varied so that a few rooms stand for many and no position can be learnt by heart."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft
from ssde_live.training.corpus import Recording
from ssde_live.training.simulation.directivity import FACING, Source
from ssde_live.training.simulation.responses import (
    DIRECT_AT,
    DIRECT_END,
    ECHO_GRAIN,
    Response,
    align,
    measure_rt60_s,
    octave_weights,
)
from ssde_live.training.simulation.simulated_rooms import FARTHEST_M, MAX_RESPONSE_SAMPLES, SOUND_M_PER_S

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

# Per octave: about how much less of the room a loudspeaker and a dummy head hear than a talker and an omni.
_FOCUS_DB = np.array([0, 0.5, 1.5, 3, 4.5, 5, 5])


@dataclass(frozen=True)
class MeasuredRoom:
    """A measured room and microphone, scaled in size, and given more or less absorption and directivity."""

    responses: list[Response]
    scale: float
    rt60_ratio: float
    focus_lost: float
    """As a share of `_FOCUS_DB`."""

    def response(self, rng: Generator, source: Source = FACING) -> Response:
        """The measurement faced the microphone, so a turned source loses direct sound by its own pattern."""
        measured = self.responses[rng.integers(len(self.responses))]
        # Stretching time is exactly what scaling the room and every distance in it does.
        samples = align(soxr.resample(measured.samples, RATE_HZ, RATE_HZ * self.scale, quality="MQ"))
        samples = samples[:MAX_RESPONSE_SAMPLES]
        rt60_s = measured.rt60_s * self.scale
        after_s = np.arange(len(samples), dtype=np.float32) / RATE_HZ
        # Growth stops at 0.7 of the old RT60, or it would raise the measurement's own noise.
        change_per_s = 6.9 / rt60_s * (1 - 1 / self.rt60_ratio)
        samples *= np.exp(change_per_s * (np.minimum(after_s, rt60_s * 0.7) if change_per_s > 0 else after_s))

        old_m = measured.distance_m * self.scale
        new_m = min(old_m * np.exp(rng.uniform(-0.9, 0.5)), FARTHEST_M)
        size = fft.next_fast_len(len(samples) + RATE_HZ // 25, real=True)
        parts = np.zeros((2, size), np.float32)
        parts[0, :DIRECT_END] = samples[:DIRECT_END]
        parts[1] = _moved_echoes(samples, old_m, new_m, size)
        turned = source.directivity.gains(np.cos([source.turn_rad]))[0]
        gains = np.array([turned, 10 ** (self.focus_lost * _FOCUS_DB / 20)], np.float32) @ octave_weights(
            size
        )
        samples = fft.irfft((fft.rfft(parts) * gains).sum(axis=0), size)[: len(samples)]
        return Response(samples, new_m, rt60_s * self.rt60_ratio)


def _moved_echoes(samples: Floats, old_m: float, new_m: float, size: int) -> Floats:
    """The echoes as they would arrive at `new_m`, taking each image source to lie abreast of the source."""
    index = np.arange(DIRECT_END, len(samples))
    middle = index - (index - DIRECT_END) % ECHO_GRAIN + ECHO_GRAIN // 2
    old_path_m = old_m + (middle - DIRECT_AT) * SOUND_M_PER_S / RATE_HZ
    new_path_m = np.sqrt(old_path_m**2 - old_m**2 + new_m**2)
    shift = np.rint((new_path_m - new_m - old_path_m + old_m) * RATE_HZ / SOUND_M_PER_S).astype(int)
    gains = new_m / new_path_m * old_path_m / old_m
    return np.bincount(index + shift, samples[DIRECT_END:] * gains, size)[:size].astype(np.float32)


class MeasuredRooms:
    def __init__(self, recordings: list[Recording]) -> None:
        self._by_room: dict[str, list[tuple[str, Response]]] = defaultdict(list)
        for recording in recordings:
            # A dummy head shades one ear from the side, which no single microphone does.
            shaded = recording.mic.startswith("head") and abs(recording.azimuth_deg) > 45
            if recording.distance_m <= FARTHEST_M and not shaded:
                self._by_room[recording.room].append((recording.mic, read_response(recording)))

    def __bool__(self) -> bool:
        return bool(self._by_room)

    def random_room(self, rng: Generator) -> MeasuredRoom:
        rooms = list(self._by_room.values())
        weights = np.sqrt([len(room) for room in rooms])
        room = rooms[rng.choice(len(rooms), p=weights / weights.sum())]
        microphone, anchor = room[rng.integers(len(room))]
        # One room may have been measured with several sets of absorbers.
        alike = [
            response
            for name, response in room
            if name == microphone and abs(np.log(response.rt60_s / anchor.rt60_s)) < 0.12
        ]
        scale, rt60_ratio = np.exp(rng.uniform([-0.3, -0.4], [0.25, 0.4]))
        return MeasuredRoom(alike, float(scale), float(rt60_ratio), rng.uniform(-0.3, 1))


def read_response(recording: Recording) -> Response:
    samples = align(recording.read(RATE_HZ))
    return Response(samples, recording.distance_m, measure_rt60_s(samples))
