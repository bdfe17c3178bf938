"""Sets each measured response beside simulated ones of the same distance and RT60."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ssde_live.training.corpus import Recording, recordings
from ssde_live.training.simulation.directivity import LOUDSPEAKER, Source
from ssde_live.training.simulation.measured_rooms import read_response
from ssde_live.training.simulation.responses import Response, measure_drr_db, measure_rt60_s
from ssde_live.training.simulation.simulated_rooms import FARTHEST_M, random_room
from ssde_live.training.tables import markdown_table

from ssde_live.errors import DataError

_ALIKE = 50


class Comparison(NamedTuple):
    room: str
    rt60_s: float
    drr_db: float
    simulated_drr_db: list[float]
    """10th, 50th and 90th percentile."""


def check_rooms(data_dir: Path) -> str:
    """A Markdown table of the training and validation rooms."""
    rows = []
    for split in ("train", "validation"):
        for room, rt60_s, drr_db, (low, middle, high) in compare_rooms(recordings(data_dir, "rooms", split)):
            rows.append(
                [room, split, f"{rt60_s:.2f}", f"{drr_db:.1f}", f"{middle:.1f} ({low:.0f} to {high:.0f})"]
            )
    if not rows:
        raise DataError(f"{data_dir} has no measured rooms. List their responses in rooms/index.csv.")
    return markdown_table(["Room", "split", "RT60, s", "DRR, dB", "simulated: median (10th to 90th)"], rows)


def compare_rooms(measured: list[Recording], *, simulated: int = 3000) -> list[Comparison]:
    """Means over each room's responses."""
    rng = np.random.default_rng(0)
    # Like for like: rooms are measured with a loudspeaker, which is more directional than most sources.
    stock = np.array(
        [_measures(random_room(rng).response(rng, Source(LOUDSPEAKER))) for _ in range(simulated)]
    )
    rooms = defaultdict(list)
    for recording in measured:
        if recording.distance_m <= FARTHEST_M:
            *place, drr_db = _measures(read_response(recording))
            alike = stock[np.argsort(np.linalg.norm(stock[:, :2] - place, axis=1))[:_ALIKE]]
            rooms[recording.room].append(
                [np.exp(place[1]), drr_db, *np.percentile(alike[:, 2], [10, 50, 90])]
            )
    means = {room: np.mean(values, axis=0).tolist() for room, values in rooms.items()}
    return [Comparison(room, mean[0], mean[1], mean[2:]) for room, mean in means.items()]


def _measures(response: Response) -> list[float]:
    samples = response.samples
    return [np.log(response.distance_m), np.log(measure_rt60_s(samples)), measure_drr_db(samples)]
