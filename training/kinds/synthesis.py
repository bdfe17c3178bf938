"""Sounds that the recordings lack: smoke alarms, wind, clicks, fridges, and things that sound like glass.

Each function returns a few seconds of dry sound at `RATE_HZ`, at any level.
"""

import numpy as np
from numpy.random import Generator
from scipy import signal

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

_LENGTH = 3 * RATE_HZ
_TIME_S = np.arange(_LENGTH) / RATE_HZ


def alarm(rng: Generator) -> Floats:
    """A sounder that is steady, beeps, sweeps or changes between two tones."""
    # Smoke alarms sound near 3.1 kHz or, in bedrooms, as a 520 Hz square wave (NFPA 72).
    pitch_hz = rng.choice(
        [rng.uniform(2700, 3900), rng.normal(520, 15), _log_uniform(rng, 600, 2800)], p=[0.5, 0.1, 0.4]
    )
    pattern = rng.choice(["steady", "beeps", "sweeps", "two tones"], p=[0.25, 0.4, 0.25, 0.1])
    cycle = _TIME_S * _log_uniform(rng, 0.7, 9) % 1
    bend: np.ndarray = np.zeros(_LENGTH)
    on = np.ones(_LENGTH)
    if pattern == "beeps":
        on = signal.lfilter([0.02], [1, -0.98], cycle < rng.uniform(0.35, 0.8))
    elif pattern == "sweeps":
        bend = signal.sawtooth(2 * np.pi * cycle, rng.choice([0, 0.5, 1])) * rng.uniform(0.03, 0.35)
    elif pattern == "two tones":
        bend = (cycle < 0.5) * rng.uniform(0.1, 0.3)
    phase = 2 * np.pi * np.cumsum(pitch_hz * np.exp(bend)) / RATE_HZ
    harmonics = np.arange(1, max(int(7900 / (pitch_hz * np.exp(bend.max()))), 1) + 1, rng.integers(1, 3))
    gains = harmonics ** -rng.uniform(0.5, 3) * np.exp(rng.normal(0, 0.5, len(harmonics)))
    return _floats(gains @ np.sin(np.outer(harmonics, phase).astype(np.float32)) * on)


def wind(rng: Generator) -> Floats:
    """Gusts on the microphone, a passing car, or wind that whistles in a gap."""
    corner_hz = _log_uniform(rng, 30, 900)
    sound = _noise(rng, signal.butter(rng.integers(1, 4), corner_hz, fs=RATE_HZ))
    if rng.random() < 0.3:
        sound += _noise(rng, signal.iirpeak(_log_uniform(rng, 200, 1200), rng.uniform(2, 15), fs=RATE_HZ))
    return _floats(sound * _swells(rng))


def clicks(rng: Generator) -> Floats:
    """A relay, a cooling pipe or a fault in the cable."""
    sound = np.zeros(_LENGTH)
    length = int(_log_uniform(rng, 2, 200))
    for start in rng.integers(_LENGTH - length, size=rng.integers(1, 7)):
        decay = np.exp(-np.arange(length) / length * rng.uniform(0, 4))
        sound[start : start + length] = rng.standard_normal(length) * decay * rng.uniform(0.3, 1)
    return _floats(sound)


def motor(rng: Generator) -> Floats:
    """A fridge, a fan or mains buzz."""
    harmonics = np.arange(1, rng.integers(4, 40))
    pitch_hz = rng.choice([50, 60, 100, 120, rng.uniform(25, 160)]) * rng.uniform(0.96, 1.01)
    phases = np.outer(harmonics, 2 * np.pi * pitch_hz * _TIME_S) + rng.uniform(0, 6, (len(harmonics), 1))
    gains = harmonics ** -rng.uniform(0.2, 1.6) * np.exp(rng.normal(0, 0.6, len(harmonics)))
    hum = gains @ np.sin(phases.astype(np.float32))
    rush = _noise(rng, signal.butter(1, _log_uniform(rng, 200, 4000), fs=RATE_HZ))
    return _floats(hum / hum.std() + rush * _log_uniform(rng, 0.03, 3))


def clinks(rng: Generator) -> Floats:
    """A cup or a glass that is struck and stays whole, so that it rings the same way each time."""
    ring = _ring(rng, modes=int(rng.integers(2, 7)), lowest_hz=900, ring_s=_log_uniform(rng, 0.01, 0.25))
    sound = np.zeros(_LENGTH)
    for start in rng.integers(_LENGTH - len(ring), size=rng.integers(1, 8)):
        sound[start : start + len(ring)] += ring * _log_uniform(rng, 0.2, 1)
    return _floats(sound)


def jingle(rng: Generator) -> Floats:
    """Keys, coins or chimes: a few things that strike each other again and again, without a crash."""
    ring_s = _log_uniform(rng, 0.01, 0.3)
    rings = [_ring(rng, modes=3, lowest_hz=1500, ring_s=ring_s) for _ in range(rng.integers(2, 6))]
    sound, shaking = np.zeros(_LENGTH), _swells(rng)
    for start in rng.integers(_LENGTH - len(rings[0]), size=int(_log_uniform(rng, 0.5, 2) / ring_s) + 3):
        ring = rings[rng.integers(len(rings))]
        sound[start : start + len(ring)] += ring * shaking[start] * rng.normal()
    return _floats(sound)


def rustle(rng: Generator) -> Floats:
    """Paper, plastic, a spray or a broom: bright like glass, but nothing in it rings."""
    hiss = _noise(rng, signal.butter(1, _log_uniform(rng, 300, 5000), "high", fs=RATE_HZ))
    grain = int(_log_uniform(rng, 20, 400))
    crackle = np.exp(rng.normal(0, rng.uniform(0, 1.5), _LENGTH // grain + 1)).repeat(grain)[:_LENGTH]
    return _floats(hiss * crackle * _swells(rng) ** 2)


def shatter(rng: Generator) -> Floats:
    """A crash, then ever fewer shards that each ring in their own way."""
    crash = _noise(rng, signal.butter(1, _log_uniform(rng, 500, 4000), "high", fs=RATE_HZ))
    sound = crash * np.exp(-_TIME_S / _log_uniform(rng, 0.015, 0.15)) * _log_uniform(rng, 0.3, 2)
    thud = _noise(rng, signal.butter(2, _log_uniform(rng, 100, 800), fs=RATE_HZ))
    sound += thud * np.exp(-_TIME_S / _log_uniform(rng, 0.01, 0.06)) * _log_uniform(rng, 0.05, 2)
    fall_s = _log_uniform(rng, 0.08, 0.45)
    for at_s in np.minimum(rng.exponential(fall_s, rng.integers(15, 80)), 2):
        ring = _ring(
            rng, modes=int(rng.integers(2, 6)), lowest_hz=1800, ring_s=_log_uniform(rng, 0.004, 0.06)
        )
        start = int(at_s * RATE_HZ)
        sound[start : start + len(ring)] += ring * np.exp(rng.normal(-0.5, 0.8) - at_s / fall_s / 2)
    return _floats(sound)


def repeated(rng: Generator, clip: Floats, *, every_s: tuple[float, float]) -> Floats:
    """A clip's loudest stroke, again and again: one step makes a walk, and one knock a knocking."""
    period = int(_log_uniform(rng, *every_s) * RATE_HZ)
    first = max(int(np.abs(clip).argmax()) - int(0.05 * RATE_HZ), 0)
    stroke = clip[first : first + int(1.2 * period)]
    stroke = stroke * signal.windows.tukey(len(stroke), 0.1)
    sound = np.zeros(_LENGTH + 2 * len(stroke) + period)
    for start in range(0, _LENGTH, period):
        varied = signal.resample(stroke, int(len(stroke) * rng.uniform(0.94, 1.06)))
        sound[start + int(rng.uniform(0, 0.12) * period) :][: len(varied)] += varied * rng.uniform(0.5, 1)
    return _floats(sound)


def _swells(rng: Generator) -> Floats:
    knots_s = np.arange(0, 4, _log_uniform(rng, 0.08, 1))
    gains_db = np.interp(_TIME_S, knots_s, rng.normal(0, rng.uniform(2, 9), len(knots_s)))
    return _floats(10 ** (gains_db / 20))


def _ring(rng: Generator, *, modes: int, lowest_hz: float, ring_s: float) -> Floats:
    time_s = _floats(_TIME_S[: int(min(6 * ring_s, 1) * RATE_HZ)])
    modes_hz = _floats(rng.uniform(lowest_hz, 7800, (modes, 1)))
    tones = rng.normal(0, 0.6, modes) @ np.sin(2 * np.pi * modes_hz * time_s)
    strike = rng.standard_normal(len(time_s)) * np.exp(-time_s / 0.002)
    return _floats(tones * np.exp(-time_s / ring_s) + strike)


def _noise(rng: Generator, coefficients: tuple[Floats, Floats]) -> Floats:
    noise = signal.lfilter(*coefficients, rng.standard_normal(_LENGTH))
    return _floats(noise / noise.std())


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _floats(values: np.ndarray) -> Floats:
    return values.astype(np.float32)
