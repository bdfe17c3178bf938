"""Room responses at the model's rate, and the acoustic measures that are read from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

Doubles = NDArray[np.float64]

DIRECT_AT = 16  # every response has its direct sound on this sample, so delay never gives distance away
DIRECT_END = DIRECT_AT + 24  # 1.5 ms, not the usual 2.5, which would take in a desk's or a far floor's echo
OCTAVES_HZ = np.array([125, 250, 500, 1000, 2000, 4000, 8000])

_BLOCK = 32  # 2 ms
ECHO_GRAIN = 24  # samples of echo that move together: about one reflection
_NOISE_BLOCK = 320
_DECAY_EDGES = np.array([0, 1, 3, 8, 20, 50, 125])  # in blocks: the direct sound, then ever later echoes
_DECAY_BANDS = np.array([0, 3, 7, 15])  # in bins of 500 Hz
DECAY_PROFILE_SIZE = (len(_DECAY_EDGES) - 1) * (len(_DECAY_BANDS) - 1)


@dataclass(frozen=True)
class Response:
    samples: Floats
    distance_m: float
    rt60_s: float


def octave_weights(size: int) -> Floats:
    """Octave x bin of an FFT of `size`. Columns sum to 1, so gains per octave become a smooth curve."""
    octave = np.log2(np.maximum(np.fft.rfftfreq(size, 1 / RATE_HZ), 1) / OCTAVES_HZ[0])
    distance = octave.clip(0, len(OCTAVES_HZ) - 1) - np.arange(len(OCTAVES_HZ))[:, None]
    weights: Floats = np.maximum(0, 1 - abs(distance)).astype(np.float32)
    return weights


def decay_profile(samples: Floats) -> Floats:
    """Energy in three bands and six spans of delay against the direct sound's, in units of 10 dB."""
    aligned = samples[DIRECT_END - _BLOCK :]
    blocks = np.zeros((max(len(aligned) // _BLOCK + 1, _DECAY_EDGES[-1] + 1), _BLOCK), np.float32)
    blocks.ravel()[: len(aligned)] = aligned
    power = np.abs(np.fft.rfft(blocks, norm="forward")) ** 2
    energy = np.add.reduceat(np.add.reduceat(power, _DECAY_EDGES), _DECAY_BANDS, axis=1)[:, :-1]
    profile: Floats = np.log10(energy[1:] / energy[0] + 3e-3).ravel() + 1
    return profile


def measure_drr_db(samples: Floats) -> float:
    """The direct-to-reverberant ratio from 700 Hz to 5.6 kHz."""
    size = max(len(samples), RATE_HZ)
    band = slice(700 * size // RATE_HZ, 5600 * size // RATE_HZ)
    direct, rest = (
        np.sum(np.abs(np.fft.rfft(part, size)[band]) ** 2)
        for part in (samples[:DIRECT_END], samples[DIRECT_END:])
    )
    return float(10 * np.log10(direct / rest))


def measure_rt60_s(samples: Floats) -> float:
    """T20 from 700 Hz to 5.6 kHz, by Schroeder's backward integration, cut where the noise floor begins."""
    size = max(len(samples), RATE_HZ)
    spectrum = np.fft.rfft(samples[DIRECT_END:], size)
    spectrum[: 700 * size // RATE_HZ] = spectrum[5600 * size // RATE_HZ :] = 0
    power = np.fft.irfft(spectrum, size)[: len(samples) - DIRECT_END].astype(float) ** 2
    blocks = np.add.reduceat(power, np.arange(0, len(power), _NOISE_BLOCK)) / _NOISE_BLOCK
    noise = np.median(blocks[len(blocks) * 3 // 4 :])
    loudest = int(blocks.argmax())
    cut = loudest + 1 + int(np.argmax(np.append(blocks[loudest + 1 :], 0) <= 2 * noise))
    remaining = np.cumsum(power[: cut * _NOISE_BLOCK][::-1])[::-1]
    early, late = np.searchsorted(-remaining, -remaining[0] * np.array([10**-0.5, 10**-2.5]))
    return max(float(3 * (late - early) / RATE_HZ), 0.05)


def align(samples: Floats) -> Floats:
    """Moves the direct sound, the first peak to reach half of the highest, to `DIRECT_AT`."""
    height = np.abs(samples)
    first = int(np.argmax(height >= height.max() / 2))
    peak = first + int(np.argmax(height[first : first + 4]))
    return np.pad(samples, (DIRECT_AT, 0))[peak:]
