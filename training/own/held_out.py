"""Which of a user's takes are kept back to check their model, and whether there are enough for that."""

import numpy as np

from ssde_live.analysis.labelled import Take
from ssde_live.errors import DataError

_HELD_OUT_SHARE = 0.2


def check_enough(takes: list[Take]) -> None:
    """Two distances, with two takes at each."""
    distances_m = sorted({take.distance_m for take in takes})
    if len(distances_m) < 2:
        raise DataError(
            f"There is audio at {distances_m[0]:g} m only. Record at two or more distances with "
            "`ssde-live record`, or put recordings in folders named like 1m."
        )
    if lone := [f"{d:g} m" for d in distances_m if sum(take.distance_m == d for take in takes) < 2]:
        raise DataError(
            f"There is only one take at {', '.join(lone)}, so none can be held out to check the model. "
            "Record another there: as a second long file or, for short clips, in a subfolder for each take."
        )


def hold_out(takes: list[Take], rng: np.random.Generator) -> list[Take]:
    """Whole takes, about a fifth of those at each distance. The longest always stays in training."""
    held = []
    for distance_m in sorted({take.distance_m for take in takes}):
        *shorter, _ = sorted((t for t in takes if t.distance_m == distance_m), key=lambda t: t.duration_s)
        count = max(round((len(shorter) + 1) * _HELD_OUT_SHARE), 1)
        held += [shorter[index] for index in rng.choice(len(shorter), count, replace=False)]
    return held
