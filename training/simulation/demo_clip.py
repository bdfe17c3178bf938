"""Makes the demo clip: three dry sentences, said at 1, 2 and 3 m in a simulated room."""

from pathlib import Path

import numpy as np
import soundfile
from scipy import signal
from ssde_live.training.corpus import Recording
from ssde_live.training.simulation.simulated_rooms import ordinary_room

from ssde_live.core.features.smear import RATE_HZ

_SNR_DB = 30
_LEVEL_DBFS = -28


def make_demo_clip(sentences: list[Path], output: Path) -> None:
    """The first sentence is said at 1 m and each later one a metre farther, all equally loud."""
    rng = np.random.default_rng(0)
    room = ordinary_room()
    parts = []
    for distance_m, path in enumerate(sentences, 1):
        dry = Recording(path, "test").read(RATE_HZ)
        response = room.response_from(rng, room.microphone_m + distance_m * np.array([0.94, 0.33, 0.08]))
        heard = signal.fftconvolve(dry, response.samples)
        parts.append(np.pad(heard / heard.std(), (0, -len(heard) % RATE_HZ)))
    clip = np.concatenate(parts)
    clip += rng.normal(0, 10 ** (-_SNR_DB / 20), len(clip))
    soundfile.write(output, clip * 10 ** (_LEVEL_DBFS / 20), RATE_HZ, compression_level=0.1)
