"""A source that sways or walks: each path to the microphone lengthens or shortens at its own pace."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft
from ssde_live.training.simulation.responses import DIRECT_END, ECHO_GRAIN, Response
from ssde_live.training.simulation.simulated_rooms import SOUND_M_PER_S
from ssde_live.training.simulation.sounds import LOOP_SAMPLES, Spectrum

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

_ECHO_GROUPS = 2  # that move apart; real echoes each have their own pace, but every group costs a convolution
_MARGIN = 128  # samples: more than the longest extra path
_SINC_TAPS, _SINC_PHASES = 16, 64
_SINC_OFFSETS = (
    np.arange(_SINC_TAPS) - (_SINC_TAPS // 2 - 1) - np.arange(_SINC_PHASES)[:, None] / _SINC_PHASES
)
_SINC = (np.sinc(_SINC_OFFSETS) * np.cos(np.pi * _SINC_OFFSETS / _SINC_TAPS)).astype(np.float32)


def heard_moving(rng: Generator, sound: Spectrum, response: Response, moved_m: Floats) -> Floats:
    """The loop's last samples, one for each of `moved_m`: the source's place along a random heading."""
    samples, start = response.samples, LOOP_SAMPLES - len(moved_m)
    groups = np.repeat(rng.integers(1, _ECHO_GROUPS + 1, len(samples) // ECHO_GRAIN + 1), ECHO_GRAIN)[
        : len(samples)
    ]
    groups[:DIRECT_END] = 0
    parts = samples * (groups == np.arange(_ECHO_GROUPS + 1)[:, None])
    direct, *echoes = fft.irfft(sound * fft.rfft(parts, LOOP_SAMPLES))
    # The cosine between the heading and each path. Only differences between the paths' lengths can be heard.
    away, *cosines = rng.uniform(-1, 1, _ECHO_GROUPS + 1).tolist()
    heard: Floats = direct[start:] / np.maximum(1 + moved_m * (away / response.distance_m), 0.6)
    for echo, cosine in zip(echoes, cosines, strict=True):
        heard += delayed(echo, start, moved_m * (cosine - away))
    return heard


def sway_m(rng: Generator, length: int, *, reach_m: float) -> Floats:
    """A slow swing of `reach_m` to either side, for each sample."""
    rate_hz, phase = rng.uniform([0.15, 0], [0.6, 2 * np.pi]).tolist()
    swing: Floats = reach_m * np.sin(
        np.arange(length, dtype=np.float32) * (2 * np.pi * rate_hz / RATE_HZ) + phase
    )
    return swing


def walk_m(length: int, *, speed_m_per_s: float) -> Floats:
    """A steady walk that passes 0 in the middle of the last second."""
    return (np.arange(length, dtype=np.float32) - (length - RATE_HZ // 2)) * np.float32(
        speed_m_per_s / RATE_HZ
    )


def delayed(samples: Floats, start: int, extra_path_m: Floats) -> Floats:
    """Samples from `start` on, each late by its own extra path."""
    position = np.arange(len(extra_path_m)) + start + _MARGIN - extra_path_m * (RATE_HZ / SOUND_M_PER_S)
    whole, phase = np.divmod((position * _SINC_PHASES).astype(int), _SINC_PHASES)
    windows = sliding_window_view(np.pad(samples, _MARGIN, "wrap"), _SINC_TAPS)
    late: Floats = np.einsum("st,st->s", windows[whole - (_SINC_TAPS // 2 - 1)], _SINC[phase])
    return late
