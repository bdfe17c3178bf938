"""Protocols with a calibration: who made it, and whether it holds at spots where it was not made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from ssde_live.training.corpus import Recording
from ssde_live.training.evaluation.places import Place
from ssde_live.training.evaluation.protocols import Bench, Trial

from ssde_live.core.distance.calibration import Calibration, fit_calibration
from ssde_live.core.distance.takes import Take
from ssde_live.errors import CalibrationError

_SPOTS = 3
_LEAST_PLACES = 7  # of one microphone, so that more spots are new than calibrated
_MOST_TRIPLES = 35


@dataclass
class Calibrations:
    """Fits calibrations for the protocols, and counts the sets of takes that were refused."""

    bench: Bench
    fitted: list[Calibration] = field(default_factory=list)
    refused: int = 0

    @property
    def talkers(self) -> list[Recording]:
        return self.bench.sources("speech", "validation")

    def fit(self, takes: Sequence[Take]) -> Calibration | None:
        """None if the takes are refused; the user would then listen without a calibration."""
        try:
            self.fitted.append(fit_calibration(list(takes), self.bench.model))
        except CalibrationError:
            self.refused += 1
            return None
        return self.fitted[-1]

    def same_distances(self, places: Sequence[Place], talker: Recording) -> Iterator[Trial]:
        """A room is calibrated straight ahead of its first microphone, and tested through the others."""
        for room in sorted({place.room for place in places}):
            here = [place for place in places if place.room == room]
            first_mic = min(place.mic for place in here)
            used = [place for place in here if place.mic == first_mic and place.azimuth_deg == 0]
            distances_m = {place.distance_m for place in used}
            others = [place for place in here if place not in used and place.distance_m in distances_m]
            if len(distances_m) > 1 and others:
                calibration = self.fit([self.bench.take(place, talker) for place in used])
                yield from self.bench.trials(others, calibration=calibration)

    def new_spots(self, places: Sequence[Place]) -> Iterator[Trial]:
        """A microphone is calibrated at each three of its spots, and tested at the rest."""
        for spots in with_many_spots(places):
            takes = [{spot: self.bench.take(spot, talker) for spot in spots} for talker in self.talkers]
            triples = list(combinations(spots, _SPOTS))
            for number, index in enumerate(
                np.random.default_rng(0).permutation(len(triples))[:_MOST_TRIPLES]
            ):
                calibration = self.fit([takes[number % len(takes)][spot] for spot in triples[index]])
                others = [spot for spot in spots if spot not in triples[index]]
                yield from self.bench.trials(others, calibration=calibration)


def with_many_spots(places: Sequence[Place]) -> list[list[Place]]:
    """The places of each microphone that was measured from enough of them."""
    by_mic = defaultdict(list)
    for place in places:
        by_mic[place.room, place.mic, place.azimuth_deg].append(place)
    return [spots for spots in by_mic.values() if len(spots) >= _LEAST_PLACES]
