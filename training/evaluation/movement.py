"""Protocols in which the talker moves: a sway on the spot, and a step away."""

import numpy as np
import soxr
from scipy import signal
from ssde_live.training.evaluation.places import Place
from ssde_live.training.evaluation.protocols import FILE_RATE_HZ, LEAD_S, SOUND_S, Bench, Trial
from ssde_live.training.evaluation.scores import estimates, median_m
from ssde_live.training.simulation.movement import delayed, sway_m
from ssde_live.training.simulation.responses import DIRECT_END, align

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

SWAY_M = 0.05
STEP_FOLLOWED_S = 3

# Cosines to the sway; the last is the direct sound's.
_DIRECTIONS = np.array([-0.8, -0.4, 0.0, 0.4, 0.8, 1.0])


def sway_shift(bench: Bench, places: list[Place]) -> float:
    """How far a sway of `SWAY_M` to either side moves a file's median distance, as a mean share."""
    shifts = []
    for number, place in enumerate(places):
        response = align(soxr.resample(place.response, FILE_RATE_HZ, RATE_HZ))
        medians_m = []
        for reach_m in (0.0, SWAY_M):
            rng = np.random.default_rng(number)
            dry = soxr.resample(bench.dry(rng, number), FILE_RATE_HZ, RATE_HZ)
            path_m = sway_m(rng, len(dry), reach_m=reach_m)
            # Each millisecond of echo leaves in its own direction, so its path changes in its own way.
            leaves = np.repeat(rng.integers(len(_DIRECTIONS) - 1, size=len(response)), 16)[: len(response)]
            leaves[:DIRECT_END] = len(_DIRECTIONS) - 1
            heard = sum(
                signal.fftconvolve(delayed(dry, 0, path_m * cosine), response * (leaves == direction))
                for direction, cosine in enumerate(_DIRECTIONS)
            )
            readings = bench.listen(bench.record(rng, soxr.resample(heard, RATE_HZ, FILE_RATE_HZ)))
            medians_m.append(median_m(Trial(place.room, place.distance_m, readings)))
        shifts.append(abs(medians_m[1] / medians_m[0] - 1))
    return float(np.nanmean(shifts))


def step_tracks_m(bench: Bench, places: list[Place]) -> Floats:
    """Step x second: `tracked_m` in the last second at 1 m, then after each second at 3 m."""
    tracks = []
    at_3_m = {(far.room, far.mic, far.azimuth_deg): far for far in places if far.distance_m == 3}
    for number, near in enumerate(places):
        far = at_3_m.get((near.room, near.mic, near.azimuth_deg))
        if near.distance_m != 1 or not far:
            continue
        rng = np.random.default_rng(number)
        halves = [signal.fftconvolve(bench.dry(rng, number), place.response) for place in (near, far)]
        heard = np.concatenate([half[: SOUND_S * FILE_RATE_HZ] / half.std() for half in halves])
        trial = Trial(near.room, 3, bench.listen(bench.record(rng, heard, seconds=2 * SOUND_S)))
        seconds = range(LEAD_S + SOUND_S, LEAD_S + 2 * SOUND_S + 1)
        tracks.append([estimates(trial, until_s=second)[-1].tracked_m for second in seconds])
    return np.array(tracks, np.float32)
