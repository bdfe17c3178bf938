"""Audio that a program hands over as an array, as soundfile and sounddevice give it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssde_live.core.frames.frame import Floats
from ssde_live.errors import AudioError
from ssde_live.limits import MAX_RATE_HZ, MIN_RATE_HZ

_MOST_CHANNELS = 64
_BLOCK_S = 10  # so that a long array costs no second copy


def array_blocks(
    audio: ArrayLike, rate_hz: float | None, channels: tuple[int, ...]
) -> Iterator[tuple[Floats, int]]:
    """Blocks of (channels, samples), each with its rate. The array is checked at once."""
    if rate_hz is None:
        raise AudioError("An array does not say its sample rate. Give rate_hz.")
    samples, rate = as_audio(audio), checked_rate(rate_hz)
    size = _BLOCK_S * rate
    return (
        (rows_of(samples[start : start + size], channels), rate) for start in range(0, len(samples), size)
    )


def checked_rate(rate_hz: float) -> int:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise AudioError(
            f"rate_hz is {rate_hz}. Give the sample rate in Hz, from {MIN_RATE_HZ} to {MAX_RATE_HZ}."
        )
    return round(rate_hz)


def as_audio(values: ArrayLike) -> NDArray[Any]:
    """As (samples, channels)."""
    array = np.asarray(values)
    if array.dtype.kind != "f" and array.dtype.str[1:] not in ("i1", "u1", "i2", "i4"):
        raise AudioError(
            f"Samples of type {array.dtype} have no known full scale. Give floats, int16 or int32."
        )
    if array.ndim not in (1, 2) or (array.ndim == 2 and array.shape[1] > _MOST_CHANNELS):
        raise AudioError(
            f"The array's shape is {array.shape}. Give (samples,) or (samples, channels), with up to "
            f"{_MOST_CHANNELS} channels. If channels come first, as in librosa, pass its .T."
        )
    return array[:, None] if array.ndim == 1 else array


def rows_of(samples: NDArray[Any], channels: tuple[int, ...]) -> Floats:
    """Those channels as (channels, samples), with a full scale of 1."""
    if max(channels) > samples.shape[1]:
        raise AudioError(
            f"There is no channel {max(channels)}: the array has {samples.shape[1]}. Set channels."
        )
    rows: Floats = np.array([samples[:, channel - 1] for channel in channels], np.float32)
    if samples.dtype.kind != "f":
        rows /= 2 ** (8 * samples.itemsize - 1)
        rows -= samples.dtype.kind == "u"  # unsigned samples rest at half their range
    return rows
