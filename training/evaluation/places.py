"""Where test sounds are made: the measured responses of a data folder, and simulated rooms."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr
from ssde_live.training.corpus import Split, recordings
from ssde_live.training.simulation.directivity import Source
from ssde_live.training.simulation.simulated_rooms import SimulatedRoom, random_room

from ssde_live.core.frames.frame import RATE_HZ, Floats

FILE_RATE_HZ = 44_100
FRONT_DEG = 30

_SIMULATED_SEED = 2718  # training draws its rooms from lists of several numbers, so it meets none of these


@dataclass(frozen=True)
class Place:
    name: str
    """Seeds the files that are made here."""
    room: str
    distance_m: float
    response: Floats = field(compare=False, repr=False)
    """At `FILE_RATE_HZ`."""
    mic: str = ""
    azimuth_deg: float = 0.0

    @property
    def is_mounted(self) -> bool:
        """The microphone is on a wall or a ceiling, so the source seldom faces it."""
        return self.mic.startswith(("wall", "ceiling"))


def measured_places(data_dir: Path, split: Split) -> list[Place]:
    """Those from the front."""
    return [
        Place(each.path.name, each.room, each.distance_m, each.read(FILE_RATE_HZ), each.mic, each.azimuth_deg)
        for each in recordings(data_dir, "rooms", split)
        if abs(each.azimuth_deg) <= FRONT_DEG
    ]


def simulated_rooms(count: int) -> list[SimulatedRoom]:
    """Random rooms in which someone can stand anywhere from 1 to 3.5 m from the microphone."""
    rng = np.random.default_rng(_SIMULATED_SEED)
    rooms: list[SimulatedRoom] = []
    while len(rooms) < count:
        room = random_room(rng)
        if all(room.place(rng, distance_m) is not None for distance_m in (1, 3.5) * 3):
            rooms.append(room)
    return rooms


def simulated_place(room: SimulatedRoom, number: int, distance_m: float, source: Source) -> Place:
    """The same room `number` and distance give the same spot, whatever the source."""
    rng = np.random.default_rng([_SIMULATED_SEED, number, round(distance_m * 1000)])
    while (source_m := room.place(rng, distance_m)) is None:
        pass
    response = soxr.resample(room.response_from(rng, source_m, source).samples, RATE_HZ, FILE_RATE_HZ)
    return Place(f"{number} at {distance_m:g} m", f"simulated {number}", distance_m, response)
