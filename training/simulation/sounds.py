"""Dry sounds to play in a room: recordings at a random speed, and synthetic knocks and tones."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from ssde_live.training.corpus import Recording

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import DataError

Spectrum = NDArray[np.complex64]

# Scenes are loops of this length, so that one FFT convolves them and no frame starts at an emission.
LOOP_SAMPLES = 24_576

_STORED_RATE_HZ = 20_000  # leaves the full band after slowing down by a fifth
_FADE = np.linspace(0, 1, 80, dtype=np.float32)


class SoundBank:
    """Recordings held in memory, drawn roughly by duration so that short ones are not learnt by heart."""

    def __init__(self, recordings: list[Recording]) -> None:
        loaded = [(recording, recording.read(_STORED_RATE_HZ)) for recording in recordings]
        loaded = [(recording, clip) for recording, clip in loaded if clip.any()]
        if recordings and not loaded:
            raise DataError(f"Every recording in {recordings[0].path.parent} is silent. Add real ones.")
        self._clips = [clip / clip.std() for _, clip in loaded]
        # A recording that is only fairly dry has a room of its own in it.
        weights = [len(clip) ** 0.75 * (0.3 if recording.dry == "fair" else 1) for recording, clip in loaded]
        self._cumulative = np.cumsum(weights)

    def __bool__(self) -> bool:
        return bool(self._clips)

    def loop(self, rng: Generator) -> Spectrum:
        """The spectrum of a loop with sound in its last second. Other speeds make other talkers."""
        size = fft.next_fast_len(int(LOOP_SAMPLES * 1.25 * np.exp(rng.uniform(-0.22, 0.22))), real=True)
        for _ in range(10):
            clip = self._clips[np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])]
            start = rng.integers(len(clip))
            piece = clip[start : start + size]
            piece = np.concatenate([piece, np.resize(clip[:size], size - len(piece))])
            first, last = 0, size
            if rng.random() < 0.12:  # a sound that starts or stops within the frame
                cut = int(size * rng.uniform(0.45, 0.85))
                first, last = (cut, size) if rng.random() < 0.6 else (0, cut)
            piece[:first] = piece[last:] = 0
            piece[first : first + len(_FADE)] *= _FADE
            piece[last - len(_FADE) : last] *= _FADE[::-1]
            if np.mean(piece[size * 3 // 8 :] ** 2) > 0.05:
                break
        spectrum: Spectrum = fft.rfft(piece)[: LOOP_SAMPLES // 2 + 1]
        return spectrum


def knocks(rng: Generator) -> Spectrum:
    """A few strikes on one object: damped modes over a burst of noise."""
    time_s = np.arange(4000, dtype=np.float32) / RATE_HZ
    modes_hz = np.exp(rng.uniform(np.log(90), np.log(7000), (rng.integers(2, 9), 1))).astype(np.float32)
    ring_s = np.exp(rng.uniform(np.log(0.002), np.log(0.08)) + rng.normal(0, 0.5, modes_hz.shape))
    modes = np.sin(2 * np.pi * modes_hz * time_s) * np.exp(-time_s / ring_s.astype(np.float32))
    burst_s, burst_gain = np.exp(rng.uniform([-7.5, -2], [-3, 1.5]))
    samples = np.zeros(LOOP_SAMPLES + len(time_s), np.float32)
    for start in rng.integers(LOOP_SAMPLES - RATE_HZ, LOOP_SAMPLES - 2000, rng.integers(1, 6)):
        burst = rng.standard_normal(len(time_s), np.float32) * np.exp(-time_s / burst_s) * burst_gain
        strike = (rng.normal(0, 1, len(modes)) @ modes + burst) * np.linspace(1, 0, len(time_s))
        samples[start : start + len(time_s)] += strike * rng.uniform(0.3, 1)
    spectrum: Spectrum = fft.rfft(samples[:LOOP_SAMPLES])
    return spectrum


def shards(rng: Generator) -> Spectrum:
    """Glass or crockery: a crash, then ever fewer pieces, whose high, long ring is not the room's."""
    time_s = np.arange(5000, dtype=np.float32) / RATE_HZ
    samples = np.zeros(2 * LOOP_SAMPLES, np.float32)
    crash = rng.integers(LOOP_SAMPLES - RATE_HZ - 3000, LOOP_SAMPLES - 4000)
    usual_ring_s, scatter = np.exp(rng.uniform([-5, 6.5], [-1.8, 8.5]))
    for delay in [0, *rng.exponential(scatter, rng.integers(0, 20)).clip(0, RATE_HZ).astype(int)]:
        modes_hz = np.exp(rng.uniform(np.log(900), np.log(7600), (3, 1))).astype(np.float32)
        ring_s = (usual_ring_s * np.exp(rng.normal(0, 0.6, (3, 1)))).astype(np.float32)
        piece = (np.sin(2 * np.pi * modes_hz * time_s) * np.exp(-time_s / ring_s)).sum(axis=0)
        burst_s = np.exp(rng.uniform(-7.5, -5 if delay else -2.5))
        piece += (
            rng.standard_normal(len(time_s), np.float32) * np.exp(-time_s / burst_s) * rng.uniform(0.3, 3)
        )
        gain = np.exp(rng.normal(0, 0.6) - delay / scatter / 2)
        samples[crash + delay : crash + delay + len(time_s)] += piece * time_s[::-1] * gain
    spectrum: Spectrum = fft.rfft(samples[:LOOP_SAMPLES])
    return spectrum


def notes(rng: Generator, *, voices: int) -> Spectrum:
    """Plucked or held harmonic notes: a beep or an instrument with one voice, music with several."""
    samples: Floats = np.zeros(LOOP_SAMPLES, np.float32)
    for _ in range(voices * rng.integers(1, 4)):
        time_s = np.arange(rng.integers(1500, 12_000), dtype=np.float32) / RATE_HZ
        pitch_hz = 440 * 2 ** (rng.integers(-30, 20) / 12)
        partials = np.arange(1, min(int(rng.integers(2, 20)), int(7500 / pitch_hz)) + 1, dtype=np.float32)
        gains = (partials ** -rng.uniform(0.5, 2) * rng.normal(0, 1, len(partials))).astype(np.float32)
        note = gains @ np.sin(np.outer(partials * np.float32(2 * np.pi * pitch_hz), time_s))
        note *= np.exp(-time_s * rng.uniform(0, 12)) * np.minimum(1, time_s / rng.uniform(0.001, 0.03))
        note *= np.minimum(1, time_s[::-1] / rng.uniform(0.005, 0.1))
        start = rng.integers(LOOP_SAMPLES - len(note))
        samples[start : start + len(note)] += note
    spectrum: Spectrum = fft.rfft(samples)
    return spectrum
