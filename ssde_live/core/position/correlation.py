"""Generalised cross-correlation (GCC) of every pair of inputs, and what it says of their delays.

A delay is given as a path difference: the way to a pair's first microphone less the way to its second.
"""

from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ssde_live.core.frames.frame import FRAME_S, RATE_HZ, Floats
from ssde_live.core.position.onsets import ATTACK_STEP, attacks
from ssde_live.core.position.perceptron import Perceptron

Doubles = NDArray[np.float64]

SOUND_M_PER_S = 343.0  # at 20 °C
SAMPLE_M = SOUND_M_PER_S / RATE_HZ
LAG_BIN_M = 2 * SAMPLE_M
BLOCKS = 4  # to a frame: in a whole second, a walker's peak would be smeared over a metre
BLOCK_S = FRAME_S / BLOCKS
FEATURES = 15

_STRIDE = round(BLOCK_S * RATE_HZ)
_RAMP = 1120  # blocks overlap, so that a clap on the edge of one reaches all microphones within it
_BLOCK_WINDOW = np.sin(
    np.pi
    / 2
    * np.minimum(np.minimum(np.arange(_STRIDE + _RAMP), np.arange(_STRIDE + _RAMP)[::-1]) / _RAMP, 1)
).astype(np.float32)
_LEAST_REACH, _SPARE_REACH = 192, 32  # in samples: a peak is judged against the lags round it
_SPANS = (2, 10, 48)  # in lag bins: the edges of the stretches before and after a lag that are compared
_SINC_REACH, _SINC_STEPS = 16, 16
_OFFSETS = np.arange(-_SINC_REACH, _SINC_REACH + 1)
_BETWEEN = _OFFSETS[:, None] - np.linspace(-1, 1, 2 * _SINC_STEPS + 1)
_SINC = np.sinc(_BETWEEN) * np.cos(np.pi / 2 * _BETWEEN / (_SINC_REACH + 1)) ** 2


def lag_reach(longest_m: float) -> int:
    """The samples of lag, each way, to keep for microphones up to that far apart."""
    return max(ATTACK_STEP * round(longest_m / SAMPLE_M / ATTACK_STEP) + _SPARE_REACH, _LEAST_REACH)


def correlate(signals: Floats, reach: int) -> Floats:
    """Block x pair x lag, from -`reach` up to `reach`. Pairs are in the order of `np.triu_indices`.

    `signals` is input x time for one frame, at `RATE_HZ` or a fraction of it. Lags are in its own steps.
    """
    step = BLOCKS * _STRIDE // signals.shape[1]
    ramp, window = _RAMP // step, _BLOCK_WINDOW[step // 2 :: step]
    padded = np.zeros((len(signals), signals.shape[1] + ramp), np.float32)
    padded[:, ramp // 2 : -ramp // 2] = signals
    spectra = np.fft.rfft(
        sliding_window_view(padded, len(window), axis=1)[:, :: _STRIDE // step] * window, norm="ortho"
    )
    conjugates = spectra.conj()
    pairs = list(combinations(range(len(signals)), 2))
    crossed = np.empty((len(pairs), *spectra.shape[1:]), spectra.dtype)
    for product, (first, second) in zip(crossed, pairs, strict=True):
        np.multiply(spectra[first], conjugates[second], out=product)
    circular = np.fft.irfft(crossed, norm="ortho").swapaxes(0, 1)
    return np.concatenate([circular[..., -reach:], circular[..., :reach]], axis=2)


def standardised(correlations: Floats) -> Floats:
    """In units of their root mean square over the lags."""
    scores: Floats = correlations / _rms(correlations)[..., None]
    return scores


def lag_features(
    blocks: Floats, total: Floats, waveforms: Floats, samples: Floats, *, is_still: bool = False
) -> Floats:
    """Feature x row x pair x lag bin. The rows are the blocks, unless it `is_still`, and then `total`.

    The direct sound is the first arrival, and seldom the strongest at a microphone behind the talker. So each
    lag is told what lies before and after it, and which of the two microphones has the sharper onsets.
    """
    wanted = slice(BLOCKS if is_still else 0, None)
    rows = np.concatenate([blocks, total[None]])
    sizes = _rms(rows)
    heights = np.abs(rows[wanted])
    peaks = np.maximum(heights[..., ::2], heights[..., 1::2]) / sizes[wanted, :, None]
    features = np.empty((FEATURES, *peaks.shape), np.float32)
    features[0] = np.minimum(peaks, 12) / 3
    features[1, ..., 1:], features[1, ..., 0] = features[0, ..., :-1], 0
    features[2, ..., :-1], features[2, ..., -1] = features[0, ..., 1:], 0
    near, middle, far = _SPANS
    count = peaks.shape[2]
    energy = np.ones((*peaks.shape[:2], count + 2 * far + 1), np.float32)
    energy[..., far + 1 : -far] = peaks**2
    summed = energy.cumsum(axis=2)
    spans = (
        (-far, -middle),
        (-middle, -near),
        (-near, near + 1),
        (near + 1, middle + 1),
        (middle + 1, far + 1),
    )
    for feature, (start, end) in zip(features[3:], spans, strict=False):
        within = summed[..., far + end :][..., :count] - summed[..., far + start :][..., :count]
        np.log(within / (end - start) + 0.1, out=feature)
    sharpness = np.log(_rms(waveforms))
    features[8] = [[2 * (first - second)] for first, second in combinations(sharpness.tolist(), 2)]
    features[9] = features[0].max(axis=2, keepdims=True)
    features[10] = np.log(np.minimum(sizes[wanted] / sizes[:-1].max(axis=0), 4) + 0.01)[..., None] / 2
    features[11] = (np.arange(len(rows)) == BLOCKS)[wanted, None, None]
    starts = correlate(attacks(samples), count // ATTACK_STEP + 1)
    starts = np.log1p(np.concatenate([starts, starts.sum(axis=0, keepdims=True)])[wanted].clip(0) / 5) / 2
    before, after = starts[..., 1:-1], starts[..., 2:]
    for part in range(bins := ATTACK_STEP // 2):
        features[12, ..., part::bins] = before + (after - before) * (part / bins)
    features[13] = features[12] - starts.max(axis=2, keepdims=True)
    features[14] = 1
    return features


def lag_likelihoods(features: Floats, perceptron: Perceptron) -> Floats:
    """Row x pair x lag bin: how many times likelier than chance it is that the direct sound has that lag."""
    logits = perceptron(features)
    ratios: Floats = np.exp(np.maximum(logits - logits.max(axis=2, keepdims=True), -20))
    ratios /= ratios.mean(axis=2, keepdims=True)
    return ratios


def lag_bins(differences_m: NDArray[np.floating], reach: int) -> NDArray[np.intp]:
    bins: NDArray[np.intp] = ((differences_m / SAMPLE_M + reach + 0.5) / 2).astype(np.intp)
    return bins


def near_lags(scores: Floats, differences_m: Doubles, within_m: float) -> tuple[NDArray[np.intp], Floats]:
    """For each pair, the indices of the lags round its path difference, and the scores there."""
    half = round(within_m / SAMPLE_M)
    centres = np.rint(differences_m / SAMPLE_M).astype(np.intp) + scores.shape[1] // 2
    lags = np.clip(
        centres[:, None] + np.arange(-half, half + 1), _SINC_REACH, scores.shape[1] - _SINC_REACH - 1
    )
    return lags, scores[np.arange(len(scores))[:, None], lags]


def interpolated_peaks(scores: Floats, lags: NDArray[np.intp]) -> tuple[Doubles, Doubles]:
    """The path difference and height of each pair's peak next to its lag, to a small part of a sample."""
    pairs = np.arange(len(scores))
    fine = scores[pairs[:, None], lags[:, None] + _OFFSETS] @ _SINC
    top = fine[:, 1:-1].argmax(axis=1) + 1
    before, height, after = fine[pairs, top - 1], fine[pairs, top], fine[pairs, top + 1]
    vertex = np.clip((before - after) / np.minimum(2 * (before - 2 * height + after), -1e-9), -1, 1)
    return (lags - scores.shape[1] // 2 + (top + vertex) / _SINC_STEPS - 1) * SAMPLE_M, height


def _rms(values: Floats) -> Floats:
    rms: Floats = np.sqrt(np.vecdot(values, values) / values.shape[-1]) + np.float32(1e-15)
    return rms
