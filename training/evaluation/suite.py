"""Runs every protocol that a data folder has the audio for."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from ssde_live.training.corpus import Split, recordings
from ssde_live.training.evaluation.calibrated import Calibrations, with_many_spots
from ssde_live.training.evaluation.effects import EFFECTS
from ssde_live.training.evaluation.movement import step_tracks_m, sway_shift
from ssde_live.training.evaluation.places import measured_places, simulated_place, simulated_rooms
from ssde_live.training.evaluation.protocols import Bench, Trial
from ssde_live.training.simulation.directivity import Source, random_object, read_mouth

from ssde_live.core.distance.model import Model
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import DataError

ALL_ROOMS, TEST_ROOMS, VALIDATION_ROOMS = "All unseen rooms", "Test rooms", "Validation rooms"
MOUNTED, CALIBRATED, NEW_SPOTS = "Wall and ceiling microphones", "Calibrated", "Calibrated, new spots"
UNPROCESSED = "None"

_SIMULATED_ROOMS_PER_FILE = 6
_TURNS_DEG = {"Facing the microphone": 0, "Sideways": 90, "Back turned": 180}
_SOUND_LABELS = ("glass", "knock", "dog")


@dataclass
class Evaluation:
    """Trials by the name of their row, for each table of the report."""

    protocols: dict[str, list[Trial]] = field(default_factory=dict)
    by_talker: dict[str, list[Trial]] = field(default_factory=dict)
    """`CALIBRATED`, by who calibrated."""
    people: dict[str, list[Trial]] = field(default_factory=dict)
    processed: dict[str, list[Trial]] = field(default_factory=dict)
    """The same files in the same order in each row."""
    sounds: dict[str, list[Trial]] = field(default_factory=dict)
    calibrations: int = 0
    refused: int = 0
    sway_shift: float | None = None
    step_tracks_m: Floats | None = None


def evaluate(
    model: Model,
    data_dir: Path,
    *,
    parts: Collection[str],
    files_per_place: int,
    use_test: bool,
    announce: Callable[[str], None],
) -> Evaluation:
    """Without `use_test`, no test room, talker or noise is opened. `announce` gets each part's name."""
    suite = _Suite(model, data_dir, files_per_place, use_test)
    for part in parts:
        announce(f"Evaluating {part}")
        getattr(suite, part)()
    return suite.evaluation


class _Suite:
    """Has a method for each part of the evaluation."""

    def __init__(self, model: Model, data_dir: Path, files_per_place: int, use_test: bool) -> None:
        self.evaluation = Evaluation()
        self._test_places = measured_places(data_dir, "test") if use_test else []
        validation_places = measured_places(data_dir, "validation")
        if not (self._test_places or validation_places):
            raise DataError(f"{data_dir} has no held-out rooms. List measured responses in rooms/index.csv.")
        self._mounted = [place for place in validation_places if place.is_mounted]
        self._validation_places = [place for place in validation_places if not place.is_mounted]
        self._validation = Bench(model, data_dir, "validation", files_per_place=max(files_per_place // 2, 1))
        # Where there are no test rooms, the validation split stands in for them.
        split: Split = "test" if self._test_places else "validation"
        self._places = self._test_places or self._validation_places
        self._bench = Bench(model, data_dir, split, files_per_place=files_per_place)
        self._once = Bench(model, data_dir, split, files_per_place=1)
        self._rooms = simulated_rooms(_SIMULATED_ROOMS_PER_FILE * files_per_place)
        self._mouth = read_mouth(data_dir)

    def rooms(self) -> None:
        unseen = {
            TEST_ROOMS: list(self._bench.trials(self._test_places)),
            VALIDATION_ROOMS: list(self._validation.trials(self._validation_places)),
            MOUNTED: list(self._validation.trials(self._mounted)),
        }
        self._add(ALL_ROOMS, [trial for trials in unseen.values() for trial in trials])
        for name, trials in unseen.items():
            self._add(name, trials)
        self._add(f"{TEST_ROOMS}, 5 dB SNR", self._bench.trials(self._test_places, snr_db=5))
        if self._test_places and (events := recordings(self._bench.data_dir, "events", "test")):
            self._add(f"{TEST_ROOMS}, other sounds", self._bench.trials(self._test_places, sounds=events))

    def calibration(self) -> None:
        calibrations = Calibrations(self._bench)
        for talker in calibrations.talkers:
            if trials := list(calibrations.same_distances(self._places, talker)):
                self.evaluation.by_talker[talker.path.stem] = trials
        self._add(CALIBRATED, [trial for trials in self.evaluation.by_talker.values() for trial in trials])
        self._count(calibrations)

        calibrations = Calibrations(self._validation)
        places = self._validation_places + self._mounted
        self._add(NEW_SPOTS, calibrations.new_spots(places))
        spots = [spot for spots in with_many_spots(places) for spot in spots]
        self._add("The same spots, not calibrated", self._validation.trials(spots))
        self._count(calibrations)

    def people(self) -> None:
        calibrations, rows = Calibrations(self._once), self.evaluation.people
        for number, room in enumerate(self._rooms):
            rng = np.random.default_rng(number)
            distances_m = np.exp(rng.uniform(0, np.log(3.5), 3)).tolist()
            talker = calibrations.talkers[number % len(calibrations.talkers)]
            spots = [
                simulated_place(room, number, distance_m, Source(self._mouth)) for distance_m in (1, 2, 3)
            ]
            calibration = calibrations.fit([self._once.take(spot, talker) for spot in spots])
            turns_rad = {name: [np.radians(turn_deg)] * 3 for name, turn_deg in _TURNS_DEG.items()}
            for name, turns in (turns_rad | {"Facing any way": list(rng.uniform(-np.pi, np.pi, 3))}).items():
                # Only someone who faces the microphone looks up or down to it.
                sources = [Source(self._mouth, turn, 0 if turn else 0.75) for turn in turns]
                places = [
                    simulated_place(room, number, *each) for each in zip(distances_m, sources, strict=True)
                ]
                rows.setdefault(name, []).extend(self._once.trials(places))
                if name.startswith("Facing"):
                    trials = self._once.trials(places, calibration=calibration)
                    rows.setdefault(f"{name}, calibrated at other spots", []).extend(trials)
        self._count(calibrations)

    def processing(self) -> None:
        for name, effect in {UNPROCESSED: None, **EFFECTS}.items():
            self.evaluation.processed[name] = list(self._once.trials(self._places, effect=effect))

    def sounds(self) -> None:
        rng = np.random.default_rng(0)
        places = [
            simulated_place(room, number, 1, random_object(rng)) for number, room in enumerate(self._rooms)
        ]
        clips = recordings(self._once.data_dir, "sounds", self._once.split)
        for label in _SOUND_LABELS:
            if sounds := [clip for clip in clips if clip.label == label]:
                self.evaluation.sounds[label] = list(self._once.trials(places, sounds=sounds))

    def movement(self) -> None:
        self.evaluation.sway_shift = sway_shift(self._bench, self._places)
        tracks_m = step_tracks_m(self._bench, self._places)
        self.evaluation.step_tracks_m = tracks_m if len(tracks_m) else None

    def _add(self, name: str, trials: Iterable[Trial]) -> None:
        if found := list(trials):
            self.evaluation.protocols[name] = found

    def _count(self, calibrations: Calibrations) -> None:
        self.evaluation.calibrations += len(calibrations.fitted) + calibrations.refused
        self.evaluation.refused += calibrations.refused
