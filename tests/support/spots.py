"""Made-up spots in a room, and ever-changing sound to play from them."""

import numpy as np
import soxr

from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.frames.framing import Framer
from ssde_live.core.recognition.learning import Learner

TV, DOOR = 1, 2


def played(spot, seconds, *, seed=0, level_dbfs=-35, warmer_k=0):
    """Bursts of noise, as long as syllables, through the spot's own reflections."""
    response = np.random.default_rng(spot).normal(0, 0.08, 2400) * np.exp(-np.arange(2400) / 400)
    response[0] = 1
    response = soxr.resample(np.pad(response, (32, 0)), RATE_HZ, RATE_HZ / (1 + 0.00172 * warmer_k))
    rng, length = np.random.default_rng([spot, seed]), seconds * RATE_HZ
    dry = rng.normal(size=length) * np.resize(np.repeat([1, 0.5, 0, 0, 0.8], RATE_HZ // 5), length)
    wet = np.fft.irfft(np.fft.rfft(dry) * np.fft.rfft(response, length))
    return wet / wet.std() * 10 ** (level_dbfs / 20) + quiet(seconds, seed)


def quiet(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 10 ** (-60 / 20), seconds * RATE_HZ)


def moments(*parts, hop_s=1.0):
    """Each part is (samples,) or (channels, samples)."""
    samples = np.atleast_2d(np.concatenate(parts, axis=-1)).astype(np.float32)
    return Framer(dict.fromkeys(range(1, len(samples) + 1)), hop_s).push(samples, RATE_HZ)


def learned(*parts, name="TV", position_m=None):
    learner = Learner()
    for frames in moments(*parts):
        learner.push(frames, position_m)
    return learner.result(name)
