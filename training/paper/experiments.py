"""The paper's experiments. Each trained model's predictions are stored, so a stopped run goes on."""

import io
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import signal
from sklearn.model_selection import StratifiedKFold
from ssde_live.training.evaluation.protocols import FILE_RATE_HZ, LEAD_S, SOUND_S, excerpt, mix_file
from ssde_live.training.learning.dataset import Rows
from ssde_live.training.own.examples import as_row, sound_frames
from ssde_live.training.paper.material import Material
from ssde_live.training.paper.methods import Method

from ssde_live.storage import write_atomically

Talkers = Literal["training", "same", "new"]
Outcome = NDArray[np.float64]
"""The true distances, over the predicted ones."""

ROOMS = ("booth", "office", "stairway", "meeting", "lecture")
POOLED_ROOMS = ("booth", "office", "meeting", "lecture")

_CLASSES_M = (1.0, 2.0, 3.0)
_FOLDS = 5
_TEST_SHARE = 0.25
_SAME_SPEAKER_SHARE = 0.2


class Experiments:
    """Each experiment yields (row of the results table, outcome)."""

    def __init__(self, material: Material, method: Method, folder: Path, clips: int) -> None:
        """`clips` is the number of training seconds at each distance of each room."""
        self._material, self._method, self._folder, self._clips = material, method, folder, clips
        self._rows: dict[tuple[str, Talkers], Rows] = {}

    def per_room(self) -> Iterator[tuple[str, Outcome]]:
        def parts(room: str) -> list[Rows]:
            return [self._of([room], "training"), self._of([room], "new")]

        for room in self._present(ROOMS):
            yield f"One room: {room}", self._run(room, partial(parts, room))[0]

    def pooled(self) -> Iterator[tuple[str, Outcome]]:
        if rooms := self._present(POOLED_ROOMS):
            same, new = self._run("pooled", lambda: [self._of(rooms, t) for t in ("training", "same", "new")])
            yield "Pooled rooms: same speakers", same
            yield "Pooled rooms: new speakers", new

    def five_fold(self) -> Iterator[tuple[str, Outcome]]:
        """Frames are shuffled before the split, as in the paper, so utterances repeat across it."""

        def fold(number: int) -> list[Rows]:
            rows = self._of(self._rooms_with_classes(), "training", _CLASSES_M)
            folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(rows, rows["distance_m"])
            return [rows[part] for part in list(folds)[number]]

        if self._rooms_with_classes():
            yield (
                "Stratified 5-fold",
                np.hstack([self._run(f"fold{n}", partial(fold, n))[0] for n in range(_FOLDS)]),
            )

    def cross_room(self) -> Iterator[tuple[str, Outcome]]:
        rooms = self._rooms_with_classes()

        def parts(home: str) -> list[Rows]:
            return [
                self._of([home], "training", _CLASSES_M),
                *(self._of([r], "new", _CLASSES_M) for r in rooms),
            ]

        for home in rooms:
            for room, outcome in zip(rooms, self._run(f"from-{home}", partial(parts, home)), strict=True):
                if room != home:
                    yield f"Across rooms: {home} → {room}", outcome

    def _present(self, rooms: tuple[str, ...]) -> list[str]:
        return [room for room in rooms if room in self._material.responses]

    def _rooms_with_classes(self) -> list[str]:
        return sorted(
            room for room, heard in self._material.responses.items() if set(_CLASSES_M) <= set(heard)
        )

    def _run(self, name: str, parts: Callable[[], list[Rows]]) -> list[Outcome]:
        """Trains on the first of `parts` and tests on each of the others, unless that has been done."""
        path = self._folder / f"{name}.npz"
        if not path.exists():
            train, *tests = parts()
            predict = self._method.learn(train)
            stored = io.BytesIO()
            np.savez(stored, *(np.stack([test["distance_m"], predict(test)]) for test in tests))
            write_atomically(path, stored.getvalue())
        with np.load(path) as outcomes:
            return list(outcomes.values())

    def _of(self, rooms: list[str], talkers: Talkers, only_m: tuple[float, ...] = ()) -> Rows:
        for room in rooms:
            if (room, talkers) not in self._rows:
                self._rows[room, talkers] = np.concatenate(list(self._record(room, talkers)))
        rows = np.concatenate([self._rows[room, talkers] for room in rooms])
        return rows[np.isin(rows["distance_m"], only_m)] if only_m else rows

    def _record(self, room: str, talkers: Talkers) -> Iterator[Rows]:
        """The same files for every method. Responses take turns, and talkers and noises are drawn."""
        material, method = self._material, self._method
        speakers = material.new_speakers
        if talkers != "new":
            halves = [
                np.split(s, [int(len(s) * (1 - _SAME_SPEAKER_SHARE))]) for s in material.training_speakers
            ]
            speakers = [both[talkers == "same"] for both in halves]
        noises = material.training_noise if talkers == "training" else material.test_noise
        files = max(round(self._clips / SOUND_S * (1 if talkers == "training" else _TEST_SHARE)), 1)
        rng = np.random.default_rng(zlib.crc32(f"{room} {talkers}".encode()))
        for distance_m, responses in sorted(material.responses[room].items()):
            for number in range(files):
                dry = excerpt(rng, speakers[rng.integers(len(speakers))], SOUND_S)
                heard = signal.oaconvolve(dry, responses[number % len(responses)])[: len(dry)]
                samples = mix_file(
                    rng, heard, excerpt(rng, noises[rng.integers(len(noises))], LEAD_S + SOUND_S)
                )
                for frame in sound_frames([samples], FILE_RATE_HZ, method.rate_hz, hop_s=1):
                    yield as_row(method.extract(frame), distance_m)
