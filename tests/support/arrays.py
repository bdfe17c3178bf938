"""What several microphones record of a sound in a small echoing room, and what a listener makes of it."""

import itertools

import numpy as np

from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.listener import Listener
from ssde_live.core.setup import InputSetup, Setup

ROOM_M = (6.0, 5.0, 2.8)
WALLS = {1: (1.5, 0.1, 2.0), 2: (5.9, 1.2, 2.2), 3: (3.2, 4.9, 1.9), 4: (0.1, 3.9, 2.1)}
BAR = {1: (2.0, 0.6, 1.4), 2: (2.3, 0.6, 1.4), 3: (2.7, 0.6, 1.4), 4: (3.0, 0.6, 1.4)}
PAIR = {1: (2.35, 0.6, 1.4), 2: (2.65, 0.6, 1.4)}


def syllables(seconds, seed=0):
    """Bursts of noise, four a second."""
    times_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    return np.random.default_rng(seed).normal(size=len(times_s)) * np.exp(-((times_s - 0.08) % 0.25) / 0.03)


def clap():
    times_s = np.arange(RATE_HZ) / RATE_HZ - 0.5
    return np.random.default_rng(0).normal(size=RATE_HZ) * (times_s >= 0) * np.exp(-abs(times_s) / 0.005)


def heard(dry, place_m, microphones=WALLS, room_m=ROOM_M, *, echo=0.6):
    """Input x sample: the direct sound, one echo from each surface, and noise."""
    images_m = np.tile(np.array(place_m, float), (7, 1))
    for row, (axis, side) in enumerate(itertools.product(range(3), (0, 1)), 1):
        images_m[row, axis] = 2 * side * room_m[axis] - place_m[axis]
    paths_m = np.linalg.norm(np.array(list(microphones.values()))[:, None] - images_m, axis=2)[..., None]
    size = 4096
    phases = np.exp(-2j * np.pi * np.fft.rfftfreq(size) * (paths_m / 343 * RATE_HZ + 32))
    responses = np.fft.irfft((phases / paths_m * np.array([1] + [echo] * 6)[:, None]).sum(axis=1))
    size += len(dry)
    samples = np.fft.irfft(np.fft.rfft(responses, size) * np.fft.rfft(dry, size))[:, : len(dry)]
    noise = np.random.default_rng(1).normal(0, 3e-4, samples.shape)
    return (samples * 0.02 / samples.std() + noise).astype(np.float32)


def walked(start_m, end_m, seconds, microphones=WALLS):
    """In a straight line, with one syllable from each place."""
    shares = (np.arange(4 * seconds) + 0.5) / (4 * seconds)
    places_m = np.add(start_m, np.outer(shares, np.subtract(end_m, start_m)))
    return np.hstack([heard(syllables(0.25, seed), at_m, microphones) for seed, at_m in enumerate(places_m)])


def listener_at(model, microphones=WALLS, room_m=ROOM_M, **setup):
    inputs = {channel: InputSetup(position_m=at_m) for channel, at_m in microphones.items()}
    return Listener(Setup(model=model, inputs=inputs, room_m=room_m, **setup))


def moments(listener, *parts):
    """Those with sound in them."""
    found = []
    listener.observers = [found.append]
    listener.hear(np.hstack(parts), RATE_HZ)
    return [moment for moment in found if moment.estimates]


def fixes(listener, *parts):
    return [moment.fix for moment in moments(listener, *parts)]
