"""What cameras and conference microphones do to sound: suppressors, gates and gain controls.

Each takes and returns samples at `RATE_HZ`, and needs a second of the room's noise before the sound.
"""

from fractions import Fraction

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft, ndimage, signal
from ssde_live.training.simulation.sounds import Spectrum
from webrtc_noise_gain import AudioProcessor

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

_WEBRTC_BLOCK = RATE_HZ // 100
_FULL_SCALE = 32767


def webrtc(samples: Floats, *, suppression: int = 0, gain_dbfs: int = 0) -> Floats:
    """WebRTC's suppressor (level 1 to 4) and gain control (target 1 to 31 dB under full scale); 0 is off."""
    processor = AudioProcessor(gain_dbfs, suppression)
    padded = np.pad(samples, (0, -len(samples) % _WEBRTC_BLOCK)).clip(-1, 1)
    blocks = (padded * _FULL_SCALE).astype("<i2").reshape(-1, _WEBRTC_BLOCK)
    processed = b"".join(processor.Process10ms(block.tobytes()).audio for block in blocks)
    return np.frombuffer(processed, "<i2")[: len(samples)].astype(np.float32) / np.float32(_FULL_SCALE)


def ffmpeg_filter(samples: Floats, name: str, options: str = "") -> Floats:
    """One of FFmpeg's audio filters, such as afftdn, agate or acompressor."""
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_abuffer(sample_rate=RATE_HZ, format="flt", layout="mono", time_base=Fraction(1, RATE_HZ)),
        graph.add(name, options),
        graph.add("aformat", "sample_fmts=flt"),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None], np.float32), "flt", "mono")
    frame.sample_rate, frame.pts = RATE_HZ, 0
    graph.push(frame)
    graph.push(None)
    parts = []
    while True:
        try:
            parts.append(graph.pull().to_ndarray()[0])
        except av.EOFError:
            return np.resize(np.concatenate(parts), len(samples))


def spectral_suppressor(rng: Generator, samples: Floats) -> Floats:
    """With random settings: Boll's spectral subtraction, or Ephraim and Malah's decision-directed rule."""
    size = int(rng.choice([128, 256, 320, 512, 512, 1024]))
    spectra = _stft(samples, size)
    power = np.abs(spectra) ** 2
    noise = power[1 : 2 * RATE_HZ // size - 2].mean(axis=0) * 10 ** rng.uniform(-0.1, 0.7) + 1e-14
    snr = power / noise.astype(np.float32)
    if rng.random() < 0.5:
        gains, memory, last = np.empty_like(snr), rng.uniform(0.85, 0.99), snr[0]
        for step, excess in enumerate((1 - memory) * np.maximum(snr - 1, 0)):
            prior = memory * last + excess
            gains[step] = prior / (1 + prior)
            last = gains[step] ** 2 * snr[step]
    else:
        snr = ndimage.uniform_filter(snr, rng.integers(1, 4, 2)).clip(1e-6)
        gains = np.maximum(1 - snr ** -rng.uniform(0.5, 1), 0) if rng.random() < 0.7 else np.float32(snr > 3)
    gains = ndimage.uniform_filter(gains, rng.choice([1, 1, 3, 5], 2))
    return _istft(spectra * np.maximum(gains, 10 ** rng.uniform(-2, -0.45)), len(samples))


def band_suppressor(rng: Generator, samples: Floats, noise: Floats) -> Floats:
    """Stands in for neural suppressors: a noisy ideal ratio mask in bands, which may take out echoes too.

    `noise` is the part of `samples` that is noise. Echoes are estimated as by Lebart et al. (2001).
    """
    size = int(rng.choice([320, 320, 512]))
    count = int(rng.integers(16, 48))
    place = np.log1p(np.arange(size // 2 + 1) / (size / 40))
    bands = np.maximum(1 - abs(place / place[-1] * (count - 1) - np.arange(count)[:, None]), 0).astype(
        np.float32
    )
    spectra, unwanted = _stft(samples, size), _stft(noise, size)
    wanted = np.abs(spectra - unwanted) ** 2 @ bands.T
    rest = np.abs(unwanted) ** 2 @ bands.T * 10 ** rng.uniform(0, 1)
    if rng.random() < 0.6:
        fading = rng.uniform(0.6, 0.9)
        rest += signal.lfilter(
            [0, 0, 0, (1 - fading) * 10 ** rng.uniform(-1.5, -0.2)], [1, -fading], wanted, 0
        )
    errors = ndimage.uniform_filter(rng.normal(0, rng.uniform(0, 4), wanted.shape), 3)
    gains = (wanted / (wanted + rest * np.exp(errors) + 1e-14)) ** rng.uniform(0.5, 1.3)
    gains = np.maximum(gains, 10 ** rng.uniform(-2.5, -0.8)).astype(np.float32)
    return _istft(spectra * (gains @ bands), len(samples))


def mains_buzz(length: int, *, mains_hz: float, gains: Spectrum) -> Floats:
    """Harmonics of the mains with these complex gains, at unit power."""
    points = 8192  # of one period, enough to read between them without interpolating
    period = fft.irfft(np.append(0, gains), points).astype(np.float32)
    buzz: Floats = period[(np.arange(length) * (mains_hz * points / RATE_HZ)).astype(int) % points]
    buzz /= buzz.std()
    return buzz


def _stft(samples: Floats, size: int) -> Spectrum:
    padded = np.pad(samples, (size // 2, size))
    spectra: Spectrum = fft.rfft(sliding_window_view(padded, size)[:: size // 2] * _sine_window(size))
    return spectra


def _istft(spectra: Spectrum, length: int) -> Floats:
    windows = fft.irfft(spectra)
    first, second = np.split(windows * _sine_window(windows.shape[1]), 2, axis=1)
    samples: Floats = (first[1:] + second[:-1]).ravel()[:length].astype(np.float32)
    return samples


def _sine_window(size: int) -> Floats:
    return np.sin(np.pi * (np.arange(size, dtype=np.float32) + 0.5) / size)
