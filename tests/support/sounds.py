"""Audio for tests, at the virtual card's rate."""

import numpy as np
import soundfile
import soxr
from ssde_live.models import DEMO_CLIP

from support.card import RATE_HZ


def read(path):
    samples, rate_hz = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, rate_hz, RATE_HZ)


def talk(seconds, *, is_far=False):
    """The start or the end of the demo's walk, repeated."""
    clip = read(DEMO_CLIP)
    part = clip[-5 * RATE_HZ : -RATE_HZ] if is_far else clip[RATE_HZ : 5 * RATE_HZ]
    return np.resize(part, round(seconds * RATE_HZ))


def noise(seconds, level_dbfs=-50):
    return np.random.default_rng(0).normal(0, 10 ** (level_dbfs / 20), round(seconds * RATE_HZ))


def visit():
    """Two channels: a talker near the second, whose gain is far lower, and then quiet."""
    far, near = (np.pad(talk(5, is_far=is_far), (0, 4 * RATE_HZ)) for is_far in (True, False))
    return np.stack(
        [far / far.std() * 0.02 + noise(9, -65), near / near.std() * 0.006 + noise(9, -75)], axis=1
    )


def in_the_office(data_dir, distance_m, seconds):
    """A test-split talker through a measured room that the model has not met, at the same level anywhere."""
    speech = read(data_dir / "speech/vctk_p232.flac")[: seconds * RATE_HZ]
    response = read(data_dir / f"rooms/air/office_{distance_m}m_az0_omni_left.flac")
    size = 1 << (len(speech) + len(response)).bit_length()
    heard = np.fft.irfft(np.fft.rfft(speech, size) * np.fft.rfft(response, size))[: len(speech)]
    return heard * 10 ** (-30 / 20) / heard.std() + noise(len(heard) / RATE_HZ, -55)


def write(path, samples, rate_hz=RATE_HZ, subtype=None):
    soundfile.write(path, samples, rate_hz, subtype)
    return path
