"""What goes on behind the talker: recorded noise, fans, hum, babble, television and music."""

import numpy as np
from numpy.random import Generator
from scipy import fft
from ssde_live.training.simulation.directivity import Source
from ssde_live.training.simulation.responses import OCTAVES_HZ, octave_weights
from ssde_live.training.simulation.simulated_rooms import random_room
from ssde_live.training.simulation.sounds import LOOP_SAMPLES, SoundBank, Spectrum, knocks, notes

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

_WEIGHTS = octave_weights(LOOP_SAMPLES)
_SHARES = {"recorded": 0.42, "fan": 0.28, "hum": 0.06, "babble": 0.1, "television": 0.05, "music": 0.09}
# A lone voice as loud as the talker would leave the label to chance.
_LEAST_SNR_DB = {"television": 8.0}


def random_eq(rng: Generator, spread_db: float) -> Floats:
    """A smooth gain for each bin of a loop's spectrum."""
    tilt_db = rng.normal(0, spread_db / 2) * np.arange(len(OCTAVES_HZ))
    gains_db = rng.normal(0, spread_db, len(OCTAVES_HZ)) + tilt_db - tilt_db.mean()
    gains: Floats = (10 ** (gains_db / 20)).astype(np.float32) @ _WEIGHTS
    return gains


def random_background(rng: Generator, speech: SoundBank, noise: SoundBank) -> tuple[Floats, float]:
    """A loop of unit power, and the lowest SNR in dB at which to use it."""
    kind = str(rng.choice(list(_SHARES), p=list(_SHARES.values())))
    if kind == "recorded" and noise:
        spectrum = noise.loop(rng)
    elif kind == "babble":
        spectrum = sum((_far_away(rng, speech.loop(rng)) for _ in range(rng.integers(4, 9))), _hiss(rng) * 0)
    elif kind == "television":
        spectrum = _far_away(rng, speech.loop(rng))
    elif kind == "music":
        spectrum = _far_away(rng, _unit(notes(rng, voices=4)) + _unit(knocks(rng)) * rng.uniform(0, 0.7))
    elif kind == "hum":
        spectrum = _hiss(rng) * rng.uniform(0.05, 0.5) + _tones(rng, rng.choice([50, 60, 100, 120]))
    else:
        spectrum = _hiss(rng) + _tones(rng, rng.uniform(40, 400)) * rng.uniform(0, 0.5)
    spectrum = _unit(spectrum * random_eq(rng, 3)) + _hiss(rng) * 10 ** rng.uniform(-2, -0.7)
    samples: Floats = fft.irfft(spectrum).astype(np.float32)
    return samples / samples.std(), _LEAST_SNR_DB.get(kind, 0.0)


def _unit(spectrum: Spectrum) -> Spectrum:
    scaled: Spectrum = spectrum / (np.linalg.norm(spectrum) + 1e-9)
    return scaled


def _hiss(rng: Generator) -> Spectrum:
    """Noise between white and brown."""
    slope = np.maximum(fft.rfftfreq(LOOP_SAMPLES, 1 / RATE_HZ), rng.uniform(40, 400)) ** -rng.uniform(0, 1.1)
    return _unit(fft.rfft(rng.standard_normal(LOOP_SAMPLES, np.float32)) * slope)


def _tones(rng: Generator, fundamental_hz: float) -> Spectrum:
    harmonics = np.arange(1, 16)
    spectrum = np.zeros(LOOP_SAMPLES // 2 + 1, np.complex64)
    gains = rng.normal(0, 1, (len(harmonics), 2)) @ [1, 1j] / harmonics ** rng.uniform(0.5, 2)
    spectrum[np.rint(harmonics * fundamental_hz * LOOP_SAMPLES / RATE_HZ).astype(int)] = gains
    return _unit(spectrum)


def _far_away(rng: Generator, spectrum: Spectrum) -> Spectrum:
    room = random_room(rng)
    response = room.response_from(
        rng, room.size_m * rng.uniform(0.1, 0.9, 3), Source(turn_rad=rng.normal(0, 1))
    )
    return _unit(spectrum * fft.rfft(response.samples, LOOP_SAMPLES))
