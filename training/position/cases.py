"""The test files of the position protocols, each with its layout and the true place of its sound."""

import json
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from ssde_live.training.corpus import Split
from ssde_live.training.position import scenes
from ssde_live.training.position.rooms import OwnRoom, PeerRoom, living_space, round_the_room
from ssde_live.training.position.scenes import Material, Route
from ssde_live.training.simulation.directivity import read_mouth
from ssde_live.training.simulation.responses import Doubles

from ssde_live.analysis.listings import read_table
from ssde_live.core.frames.frame import RATE_HZ, Floats
from ssde_live.core.position.layout import Point
from ssde_live.errors import DataError

SOUND_S, SNR_DB, PAPER_SNR_DB = 8, 20, 10
TURN_S = 3
TAPE_ERROR_M = 0.05
BAR_M, PAIR_M = (-0.5, -1 / 6, 1 / 6, 0.5), (-0.15, 0.15)

# The paper gives its rooms' volumes: 81, 167 and 333 m³. Their shapes and reverberation times are ours.
_PAPER_ROOMS = {(6.0, 5.0, 2.7): 0.4, (8.0, 7.0, 3.0): 0.5, (11.0, 9.0, 3.36): 0.6}
_PAPER_HEIGHT_M = 1.3
_ROOMS_M = {"dirha_livingroom": (4.513, 4.825, 2.743)}  # its microphones are on its walls and ceiling


@dataclass(frozen=True)
class Case:
    room: str
    samples: Floats
    """Input x sample at `RATE_HZ`, starting with `scenes.LEAD_S` of noise."""
    microphones_m: Doubles
    taped_m: Doubles
    """Where the product is told that they are."""
    room_m: Point | None
    route: Route

    @property
    def positions_m(self) -> dict[int, Point]:
        return {channel: (x, y, z) for channel, (x, y, z) in enumerate(self.taped_m.tolist(), 1)}

    def true_m(self, offset_s: float) -> Doubles:
        """In the middle of the frame that starts then."""
        return self.route.place_m(offset_s + 0.5 - scenes.LEAD_S)

    def only(self, rows: Sequence[int]) -> Self:
        kept = list(rows)
        return replace(
            self,
            samples=self.samples[kept],
            microphones_m=self.microphones_m[kept],
            taped_m=self.taped_m[kept],
        )


class Cases:
    """Talkers and noise come from `split`, which also seeds the simulated rooms."""

    def __init__(self, data_dir: Path, split: Split) -> None:
        self.material = Material(data_dir, split)
        self._data_dir = data_dir
        self._split = split

    def measured(self, name: str, files: int = 1, *, snr_db: float = SNR_DB) -> Iterator[Case]:
        """From the files of arrays/ whose path matches `name`: speech through a response, or a recording."""
        folder = self._data_dir / "arrays"
        rows = read_table(folder / "index.csv") if (folder / "index.csv").exists() else []
        for row in (row for row in rows if Path(row["file"]).match(name)):
            try:
                samples, rate_hz = soundfile.read(folder / row["file"], dtype="float32")
                microphones_m, source_m = (
                    np.array(json.loads(row[key])) for key in ("microphones_m", "source_m")
                )
                room, is_response = row["room"], row["kind"] == "response"
            except (soundfile.LibsndfileError, KeyError, ValueError) as error:
                raise DataError(
                    f"{folder / 'index.csv'}, row '{row['file']}' cannot be used ({error}). It needs a file "
                    "of audio, a room, a kind, and source_m and microphones_m as lists of [x, y, z]."
                ) from error
            read = soxr.resample(samples, rate_hz, RATE_HZ).T
            for number in range(files if is_response else 1):
                rng = self.rng(row["file"], number)
                if is_response:
                    heard = scenes.reverberate(self.material.dry(rng, SOUND_S), read)
                else:  # whole frames only, but at least one
                    seconds = max(read.shape[1] // RATE_HZ, 1)
                    heard = np.pad(read, ((0, 0), (0, RATE_HZ)))[:, : seconds * RATE_HZ]
                recorded = self.material.record(rng, heard, snr_db)
                route = scenes.standing(source_m)
                yield Case(room, recorded, microphones_m, microphones_m, _ROOMS_M.get(room), route)

    def own_room(self, rng: Generator) -> OwnRoom:
        space = living_space(rng)
        mouth = read_mouth(self._data_dir).varied(rng)
        return OwnRoom(space, round_the_room(rng, space.size_m), mouth, int(rng.integers(1 << 30)))

    def walkers(self, count: int) -> Iterator[Case]:
        for number in range(count):
            rng = self.rng("walkers", number)
            room = self.own_room(rng)
            yield self.simulated(rng, room, scenes.random_walk(rng, room.size_m, SOUND_S))

    def in_turn(self, number: int) -> tuple[Floats, Case]:
        """Two people, 1.5 m or more apart, who each speak twice: the samples, and a case for the layout."""
        rng = self.rng("in turn", number)
        room = self.own_room(rng)
        places_m = [scenes.random_place(rng, room.size_m)] * 2
        while math.dist(places_m[0][:2], places_m[1][:2]) < 1.5:
            places_m = [scenes.random_place(rng, room.size_m) for _ in range(2)]
        routes = [scenes.standing(place_m, rng.uniform(0, 2 * np.pi)) for place_m in places_m]
        talkers = np.arange(4 * TURN_S * RATE_HZ) // (TURN_S * RATE_HZ) % 2
        voices = [self.material.dry(rng, 4 * TURN_S) for _ in routes]
        one, other = (
            scenes.along_route(voice / voice.std() * (talkers == talker), room, route)
            for talker, (voice, route) in enumerate(zip(voices, routes, strict=True))
        )
        return self.material.record(rng, one + other, SNR_DB), self.simulated(rng, room, routes[0], seconds=1)

    def peer_talkers(self, count: int) -> Iterator[Case]:
        """In pyroomacoustics, standing and facing any way."""
        for number in range(count):
            rng = self.rng("peer", number)
            size_m = living_space(rng).size_m
            room = PeerRoom(size_m, rng.uniform(0.3, 0.7), round_the_room(rng, size_m))
            yield self.simulated(
                rng, room, scenes.standing(scenes.random_place(rng, size_m), rng.uniform(0, 2 * np.pi))
            )

    def simulated(
        self,
        rng: Generator,
        room: OwnRoom | PeerRoom,
        route: Route,
        *,
        seconds: float = SOUND_S,
        snr_db: float = SNR_DB,
    ) -> Case:
        """Every microphone is `TAPE_ERROR_M` from where it is said to be."""
        heard = scenes.along_route(self.material.dry(rng, seconds), room, route)
        slips = np.random.default_rng(zlib.crc32(room.microphones_m.tobytes())).normal(
            size=room.microphones_m.shape
        )
        taped_m = room.microphones_m + TAPE_ERROR_M * slips / np.linalg.norm(slips, axis=1, keepdims=True)
        x, y, z = room.size_m.tolist()
        return Case(
            "", self.material.record(rng, heard, snr_db), room.microphones_m, taped_m, (x, y, z), route
        )

    def paper(self, along_m: tuple[float, ...], files: int) -> Iterator[Case]:
        """1, 2 and 3 m at 0°, 30° and 60° from a bar with microphones at those marks, in pyroomacoustics."""
        for size_m in list(_PAPER_ROOMS)[:files]:
            for distance_m in (1, 2, 3):
                for angle_deg in (0, 30, 60):
                    microphones_m, source_m, responses = _paper_responses(size_m, distance_m, angle_deg)
                    rows = [(*BAR_M, *PAIR_M).index(mark_m) for mark_m in along_m]
                    for number in range(math.ceil(files / len(_PAPER_ROOMS))):
                        rng = self.rng(f"{size_m} {distance_m} {angle_deg}", number)
                        heard = scenes.reverberate(self.material.dry(rng, SOUND_S), responses[rows])
                        recorded = self.material.record(rng, heard, PAPER_SNR_DB)
                        marks_m = microphones_m[rows]
                        yield Case(str(size_m), recorded, marks_m, marks_m, size_m, scenes.standing(source_m))

    def rng(self, name: str, number: int) -> Generator:
        return np.random.default_rng([zlib.crc32(f"{self._split} {name}".encode()), number])


@cache
def _paper_responses(size_m: Point, distance_m: float, angle_deg: float) -> tuple[Doubles, Doubles, Floats]:
    centre_m = np.array([0.4 * size_m[0], 1.1, _PAPER_HEIGHT_M])
    microphones_m = centre_m + np.outer([*BAR_M, *PAIR_M], [1, 0, 0])
    bearing_rad = np.radians(90 - angle_deg)
    source_m = centre_m + distance_m * np.array([np.cos(bearing_rad), np.sin(bearing_rad), 0])
    room = PeerRoom(np.array(size_m), _PAPER_ROOMS[size_m], microphones_m)
    return microphones_m, source_m, room.responses(source_m, bearing_rad + np.pi)
