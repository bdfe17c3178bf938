"""Random recording chains, in the order that a device has them: buzz, suppressor, gate, gain control, codec.

FFmpeg's anlmdn and afwtdn are left out, so that the evaluation has suppressors that the model never met.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from ssde_live.training.simulation import processors
from ssde_live.training.simulation.codecs import saved_as, through_codec

from ssde_live.core.distance.processing import Cause
from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

# Each chain has one main stage, drawn by these shares, and each other stage by the second figure.
_STAGES: dict[Cause, tuple[float, float]] = {
    "buzz": (0.13, 0.02),
    "suppression": (0.43, 0.05),
    "gate": (0.09, 0.04),
    "gain_control": (0.09, 0.12),
    "codec": (0.26, 0.14),
}
_LOW_BITS_PER_S = 36_000  # at or under this, a codec is worth telling the user about


class Processed(NamedTuple):
    samples: Floats
    causes: frozenset[Cause]


def random_chain(rng: Generator, samples: Floats, noise: Floats) -> Processed:
    """`samples` begins with a second of noise alone, and is within full scale. `noise` is the noise in it."""
    shares, also = np.array(list(_STAGES.values())).T
    chosen = rng.random(len(_STAGES)) < also
    chosen[rng.choice(len(_STAGES), p=shares)] = True
    causes = {cause for cause, used in zip(_STAGES, chosen, strict=True) if used}
    if "buzz" in causes:
        buzz = _buzz(rng, len(samples)) * np.float32(samples.std() * 10 ** (rng.uniform(-28, -6) / 20))
        samples, noise = samples + buzz, noise + buzz
    if "suppression" in causes:
        samples = _suppress(rng, samples, noise)
    if "gate" in causes:
        samples = _gate(rng, samples)
    if "gain_control" in causes:
        samples = _control_gain(rng, samples)
    if "codec" in causes:
        samples, is_coarse = _code(rng, samples / max(1, 1.5 * float(np.abs(samples).max())))
        if not is_coarse:
            causes.remove("codec")
    return Processed(samples, frozenset(causes))


def _buzz(rng: Generator, length: int) -> Floats:
    """A ground loop's or a dimmer's: many harmonics, often in phase, which makes a train of clicks."""
    mains_hz = rng.choice([50, 60]) * rng.choice([1, 1, 2]) * rng.uniform(0.997, 1.003)
    harmonics = np.arange(1, int(rng.uniform(1200, 7800) / mains_hz))
    gains = harmonics ** -rng.uniform(0, 1.1) * np.exp(rng.normal(0, rng.uniform(0, 0.7), len(harmonics)))
    if rng.random() < 0.3:
        gains[1::2] *= rng.uniform(0, 0.3)
    phases = rng.uniform(0, 2 * np.pi) + rng.normal(0, rng.choice([0, 0.5, 3]), len(harmonics))
    return processors.mains_buzz(length, mains_hz=mains_hz, gains=gains * np.exp(1j * phases))


def _suppress(rng: Generator, samples: Floats, noise: Floats) -> Floats:
    draw = rng.random()
    if draw < 0.33:
        return processors.webrtc(samples, suppression=int(rng.integers(1, 5)))
    if draw < 0.45:
        floor_db = np.clip(20 * np.log10(noise.std()) + rng.uniform(-3, 15), -80, -20)
        options = f"nr={rng.uniform(8, 35):.1f}:nf={floor_db:.1f}:tn={rng.integers(2)}"
        return processors.ffmpeg_filter(samples, "afftdn", options)
    if draw < 0.75:
        return processors.spectral_suppressor(rng, samples)
    return processors.band_suppressor(rng, samples, noise)


def _gate(rng: Generator, samples: Floats) -> Floats:
    noise, sound = samples[RATE_HZ // 2 : RATE_HZ].std() + 1e-6, samples[RATE_HZ:].std()
    threshold = min(noise * 1.5 * max(sound / noise / 2, 1) ** rng.uniform(0.1, 1), 1)
    ratio, floor, attack_ms, release_ms = np.exp(
        rng.uniform(np.log([2, 1e-3, 1, 15]), np.log([30, 0.2, 20, 300]))
    )
    options = f"threshold={threshold:.6f}:ratio={ratio}:range={floor}:attack={attack_ms}:release={release_ms}"
    return processors.ffmpeg_filter(samples, "agate", options)


def _control_gain(rng: Generator, samples: Floats) -> Floats:
    draw = rng.random()
    if draw < 0.15:
        return processors.webrtc(samples, gain_dbfs=int(rng.integers(3, 20)))
    if draw < 0.35:
        options = f"f={rng.integers(10, 200)}:g={2 * rng.integers(1, 6) + 1}:m={rng.uniform(10, 100)}"
        return processors.ffmpeg_filter(samples, "dynaudnorm", options)
    if draw < 0.5:
        return processors.ffmpeg_filter(
            samples, "speechnorm", f"e={rng.uniform(5, 50)}:r={10 ** rng.uniform(-3, -1)}"
        )
    threshold = np.clip(samples.std() * 10 ** rng.uniform(-1, 0.1), 0.001, 1)
    ratio, attack_ms, release_ms = np.exp(rng.uniform(np.log([2, 1, 30]), np.log([20, 30, 800])))
    options = f"threshold={threshold:.6f}:ratio={ratio}:attack={attack_ms}:release={release_ms}"
    return processors.ffmpeg_filter(samples, "acompressor", options)


def _code(rng: Generator, samples: Floats) -> tuple[Floats, bool]:
    """Also says whether the codec is a coarse one."""
    draw, full_band = rng.random(), rng.random() < 0.55
    bits_per_s = int(rng.choice([16, 24, 24, 32, 32, 32, 48, 64])) * 1000
    is_coarse = bits_per_s <= _LOW_BITS_PER_S
    if draw < 0.42:
        return through_codec(samples, "opus", bits_per_s=bits_per_s, full_band=full_band), is_coarse
    if draw < 0.62:
        return through_codec(
            samples, "aac", bits_per_s=bits_per_s, full_band=full_band and bits_per_s > 24_000
        ), is_coarse
    if draw < 0.68:
        return through_codec(samples, "mp3", bits_per_s=bits_per_s), is_coarse
    if draw < 0.76:
        return saved_as(samples, "OGG", compression=rng.uniform(0.5, 0.8)), False
    if draw < 0.82:
        return saved_as(samples, "MP3", compression=rng.uniform(0.3, 0.7)), False
    return through_codec(samples, "g711" if draw < 0.96 else "g722"), False
