import math
from types import SimpleNamespace

import numpy as np
import pytest

from ssde_live.core.distance.belief import Belief
from ssde_live.core.distance.reading import Reading
from ssde_live.core.position.fix import Fix
from ssde_live.core.position.learning import LearnedLayout
from ssde_live.core.position.locator import Locator
from support.arrays import ROOM_M, WALLS, fixes, heard, listener_at, syllables
from support.frames import observation


def taught(model, spread=0.03):
    """The first input's frame terms are 0.5 under its log distances."""
    locator = Locator(WALLS, ROOM_M, model=model)
    for log_m in np.log([1, 2, 4] * 10).tolist():
        heard = observation(frame_term=log_m - 0.5)
        reading = Reading(offset_s=0, level_dbfs=-30, threshold_dbfs=-50, observation=heard, usable=True)
        locator.teach(Fix(distances={1: Belief(log_m, spread)}), {1: reading})
    return locator


def test_sure_positions_alone_teach_an_input_its_scale(model):
    assert math.exp(taught(model).calibration(1).log_m(math.log(3) - 0.5)) == pytest.approx(3, rel=0.01)
    assert taught(model).calibration(2) is None
    assert taught(model, spread=0.3).calibration(1) is None


@pytest.mark.parametrize(
    ("positions_m", "is_kept"),
    [(WALLS, True), ({1: WALLS[1]}, True), ({}, True), (WALLS | {2: (5.9, 2, 2.2)}, False)],
)
def test_it_is_kept_while_no_microphone_has_moved(model, positions_m, is_kept):
    first = taught(model)
    stored = LearnedLayout.model_validate_json(first.learned().model_dump_json())
    again = Locator(positions_m, ROOM_M, stored, model=model)
    assert again.calibration(1) == (first.calibration(1) if is_kept else None)


def test_a_moved_input_forgets_it_for_good(model):
    locator = taught(model)
    locator.forget_calibration(1)
    assert locator.calibration(1) is Locator({}, None, locator.learned(), model=model).calibration(1) is None


def test_it_carries_over_to_a_later_model_and_not_to_an_unrelated_one(model, monkeypatch):
    stored = taught(model).learned().model_copy(update={"model_id": "earlier"})
    assert Locator({}, None, stored, model=model).calibration(1) is None
    plane = SimpleNamespace(at=lambda *_: 0.2)
    carry = SimpleNamespace(frame_gain=1.0, frame_shift=plane, room_term=plane, log_rt60=plane)
    monkeypatch.setattr(model, "earlier", {"earlier": carry})
    calibration = Locator({}, None, stored, model=model).calibration(1)
    assert calibration.log_m(math.log(3) - 0.3) == pytest.approx(math.log(3), abs=0.01)


def test_coordinates_that_are_5_cm_off_work_and_are_refined(model):
    rng = np.random.default_rng(0)
    true_m = np.array(list(WALLS.values()))
    taped_m = true_m + 0.05 * np.array([[0, 1, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0]])
    listener = listener_at(model, dict(zip(WALLS, map(tuple, taped_m.tolist()), strict=True)))
    for seed, place_m in enumerate(rng.uniform([0.7, 0.7, 1.3], [5.3, 4.3, 1.7], (16, 3))):
        [fix] = fixes(listener, heard(syllables(1, seed), place_m))
        assert math.dist(fix.position_m[:2], place_m[:2]) < 0.35

    def shape_miss_m(said_m):
        said, true = (np.linalg.norm(each[:, None] - each, axis=2) for each in (said_m, true_m))
        return np.linalg.norm(said - true)

    refined_m = np.array(list(listener.locator.learned().refined_m.values()))
    assert shape_miss_m(refined_m) < 0.6 * shape_miss_m(taped_m)
