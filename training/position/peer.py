"""Bearings and their cost, beside those of pyroomacoustics' direction finders on the same frames."""

import time

import numpy as np
import pyroomacoustics
from ssde_live.training.position.cases import Case
from ssde_live.training.position.hearing import Outcome, listen

from ssde_live.core.distance.model import Model
from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.listener import Listener
from ssde_live.core.position.locator import Locator
from ssde_live.core.setup import InputSetup, Setup

PEERS = ("SRP", "NormMUSIC")

_FFT_SIZE = 512
_BAND_HZ = [300, 7000]  # as wide as ours


def peer_misses_deg(outcomes: list[Outcome], algorithm: str) -> tuple[list[float], float]:
    """The miss in each frame, and the CPU seconds for one. A line is searched in front only, like ours."""
    misses_deg, cpu_s = [], 0.0
    for outcome in outcomes:
        microphones_m = outcome.case.microphones_m - outcome.case.microphones_m.mean(axis=0)
        azimuths_deg = np.arange(360 if microphones_m[:, 1].any() else 181)
        finder = pyroomacoustics.doa.algorithms[algorithm](
            microphones_m.T, RATE_HZ, _FFT_SIZE, azimuth=np.radians(azimuths_deg)
        )
        samples = outcome.case.samples[:, round(outcome.offset_s * RATE_HZ) :][:, :RATE_HZ]
        started_s = time.process_time()
        spectra = pyroomacoustics.transform.stft.analysis(
            samples.T, _FFT_SIZE, _FFT_SIZE // 2, win=pyroomacoustics.hann(_FFT_SIZE)
        )
        finder.locate_sources(spectra.transpose(2, 1, 0), freq_range=_BAND_HZ)
        cpu_s += time.process_time() - started_s
        misses_deg.append(outcome.bearing_miss_deg(float(azimuths_deg[finder.grid.values.argmax()])))
    return misses_deg, cpu_s / len(outcomes)


def position_cpu_s(cases: list[Case], model: Model) -> float:
    """Of the position stage, for a frame with sound in it."""
    cpu_s, count = 0.0, 0
    for case in cases:
        moments, _ = listen(
            case.samples, Listener(Setup(model=model, inputs=dict.fromkeys(case.positions_m, InputSetup())))
        )
        first, *rest = [moment for moment in moments if moment.estimates] or moments
        locator = Locator(case.positions_m, case.room_m, model=model)
        locator.locate(first.frames, first.readings)  # it lays out its grid once
        started_s = time.process_time()
        for moment in rest:
            locator.locate(moment.frames, moment.readings)
        cpu_s, count = cpu_s + time.process_time() - started_s, count + len(rest)
    return cpu_s / count
