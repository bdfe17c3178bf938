import copy
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.distance.calibration import (
    Calibration,
    Spot,
    TakeOrderError,
    fit_calibration,
    fit_spots,
    judge_walk,
)
from ssde_live.core.distance.carry_over import CarryOver, RoomPlane
from ssde_live.core.distance.reading import Reading
from ssde_live.core.distance.takes import Take
from ssde_live.errors import CalibrationError
from support.frames import observation

FORMAT_1 = b"""{"format_version": 1, "model_id": "0123456789abcdef", "input_name": "US-4x4", "channel": 2,
"distances_m": [1.0, 3.0], "slope": 1.25, "intercept": 0.5, "slope_spread": 0.1, "room_term": 0.4,
"log_rt60": -0.7, "expected_error": 0.2, "expected_frame_accuracy": 0.8}"""


def take(distance_m, term, *, seconds=20, spread=0.0, heard=True, fault=None, usable=True):
    terms = np.random.default_rng(0).normal(term, spread, seconds)
    seen = [observation(frame_term=term) if heard else None for term in terms]
    readings = [Reading(n, -30, -50, fault, observation=o, usable=usable) for n, o in enumerate(seen)]
    return Take(distance_m, readings)


@given(offset=st.floats(-2, 2), rise=st.floats(0.7, 1.15), order=st.permutations([1, 2, 3]))
def test_the_line_gives_back_the_measured_distances(model, offset, rise, order):
    """The prior on the rise holds back nothing at the usual rise, and up to 18% at the flattest."""
    calibration = fit_calibration([take(d, offset + rise * math.log(d)) for d in order], model)
    for distance_m in order:
        miss = calibration.log_m(offset + rise * math.log(distance_m)) - math.log(distance_m)
        assert abs(miss) <= 0.55 * abs(rise - 1) + 1e-9
    assert calibration.verdict == "good"


def test_honest_takes_are_hardly_ever_refused(model):
    refused = 0
    for terms in np.log([1, 2, 3]) + np.random.default_rng(0).normal(0, 0.2, (300, 3)):
        try:
            fit_calibration(
                [take(d, term, seconds=5) for d, term in zip([1, 2, 3], terms, strict=True)], model
            )
        except TakeOrderError:
            refused += 1
    assert refused <= 4


def test_swapped_takes_are_named(model):
    with pytest.raises(TakeOrderError, match="3 m sounds nearer than 2 m") as refusal:
        fit_calibration([take(1, 0), take(2, math.log(3)), take(3, math.log(2))], model)
    assert refusal.value.distances_m == (2, 3)


def test_one_take_promises_nothing(model):
    one, three = (fit_calibration([take(d, math.log(d)) for d in ds], model) for ds in ([1], [1, 2, 3]))
    assert (one.verdict, three.verdict) == ("untested", "good")
    assert "%" not in one.advice and f"{three.expected_error:.0%}" in three.advice
    assert one.expected_error > 1.5 * three.expected_error


def test_a_placement_that_reads_everything_alike_is_called_poor_and_its_intervals_hold(model):
    terms = {1.2: 0.2, 2.3: 0.25, 4.5: 0.18}
    calibration = fit_calibration([take(d, term) for d, term in terms.items()], model)
    assert calibration.verdict == "poor" and "cannot tell near from far" in calibration.advice
    for distance_m, term in terms.items():
        low_m, high_m = calibration.belief(observation(frame_term=term)).interval_m()
        assert low_m < distance_m < high_m


def test_the_latest_walk_gives_the_verdict_and_leaves_the_line_alone(model):
    calibration = fit_calibration([take(1.2, 0.2)], model)
    flat = judge_walk(take(1, 0.1), take(3, 0.3), calibration, model)
    assert flat.calibration.verdict == "poor" and flat.far_m == pytest.approx(1.2 * math.exp(0.1))
    assert flat.calibration.belief(observation()).spread > 1.5 * calibration.belief(observation()).spread
    steep = judge_walk(take(1, 0), take(3, 1), flat.calibration, model).calibration
    assert (steep.verdict, steep.intercept) == ("good", calibration.intercept)
    poor_takes = fit_spots([Spot(1, 0), Spot(4, 0.1)], model)
    assert judge_walk(take(1, 0), take(3, 1), poor_takes, model).calibration.verdict == "poor"


@given(term=st.floats(-2, 2), gain=st.floats(0.7, 1.4), shift=st.floats(-1, 1))
def test_a_calibration_reads_the_same_after_it_is_carried_over(model, term, gain, shift):
    old, later = Calibration.from_json(FORMAT_1), copy.copy(model)
    plane = RoomPlane(per_room_term=0.5, per_log_rt60=0.1, constant=shift)
    later.earlier = {
        old.model_id: CarryOver(frame_gain=gain, frame_shift=plane, room_term=plane, log_rt60=plane)
    }
    new, moved = old.for_model(later), 0.5 * 0.4 + 0.1 * -0.7 + shift
    assert new.log_m(gain * term + moved) == pytest.approx(old.log_m(term), abs=1e-9)
    assert (new.model_id, new.room_term, new.channel) == (model.id, pytest.approx(moved), 2)


def test_one_odd_spot_hardly_tilts_the_line_but_takes_far_apart_do(model):
    odd = fit_calibration([take(1, 0), take(2, math.log(2)), take(3, math.log(3) - 0.4)], model)
    assert odd.slope < 1.1
    flat_room = fit_calibration([take(d, 0.6 * math.log(d)) for d in (0.5, 2, 8)], model)
    assert flat_room.slope > 1.2


def test_one_distance_is_enough_and_doubt_grows_away_from_it(model):
    calibration = fit_calibration([take(2, -0.3)], model)
    there, far_off = (calibration.belief(observation(frame_term=term)) for term in (-0.3, 0.7))
    assert math.exp(there.log_m) == pytest.approx(2)
    assert far_off.log_m > there.log_m + 0.9
    assert far_off.spread > there.spread * 1.05


def test_a_gap_just_after_the_first_frame_does_not_spoil_a_take(model):
    whole = take(2, 0)
    interrupted = Take(2, whole.readings[:1] + whole.readings)
    assert fit_calibration([interrupted], model).intercept == fit_calibration([whole], model).intercept


def test_unsteady_takes_promise_less(model):
    steady, unsteady = (
        fit_calibration([take(d, math.log(d), spread=spread) for d in (1, 2, 3)], model)
        for spread in (0.05, 0.5)
    )
    assert steady.expected_error < unsteady.expected_error
    assert steady.expected_frame_accuracy > unsteady.expected_frame_accuracy


@pytest.mark.parametrize(
    ("takes", "reason"),
    [
        ([], "no takes"),
        ([take(1, 0, heard=False)], "1 m is silent"),
        ([take(1, 0, seconds=2)], "too short"),
        ([take(1, 0), take(2, 0.6, fault="clipping")], "2 m is clipped"),
        ([take(1, 0, usable=False)], "not speech"),
        ([take(150, 0)], "Give metres"),
        ([take(1, 0.9), take(3, 0)], "impossible order"),
        ([take(1, 0.2), take(3, 0.2)], "same recording"),
    ],
)
def test_bad_takes_are_refused_with_the_reason(model, takes, reason):
    with pytest.raises(CalibrationError, match=reason):
        fit_calibration(takes, model)


def test_it_knows_its_model_and_its_input(model):
    calibration = fit_calibration([take(2, 0)], model, input_name="US-4x4", channel=1)
    calibration.check(model)
    calibration.check(model, "US-4x4", 1)
    for other in [("Webcam", 1), ("US-4x4", 2)]:
        with pytest.raises(CalibrationError, match="was made on"):
            calibration.check(model, *other)
    with pytest.raises(CalibrationError, match="made for model 0123456789abcdef"):
        Calibration.from_json(FORMAT_1).check(model)


def test_format_1_opens_whole():
    opened = Calibration.from_json(b"\xef\xbb\xbf" + FORMAT_1)
    assert json.loads(opened.to_json()).items() >= json.loads(FORMAT_1).items()
    assert opened.verdict == "untested"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (FORMAT_1[:50], "damaged"),
        (FORMAT_1.replace(b"1.25", b"NaN"), "slope"),
        (FORMAT_1.replace(b'n": 1', b'n": 3'), "later release"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(data, reason):
    with pytest.raises(CalibrationError, match=reason):
        Calibration.from_json(data)
