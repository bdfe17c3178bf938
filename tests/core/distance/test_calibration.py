import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.distance.calibration import Calibration, Take, fit_calibration
from ssde_live.core.distance.reading import Reading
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


@given(offset=st.floats(-2, 2), rise=st.floats(0.85, 1.15), order=st.permutations([1, 2, 3]))
def test_the_line_gives_back_the_measured_distances(model, offset, rise, order):
    calibration = fit_calibration([take(d, offset + rise * math.log(d)) for d in order], model)
    for distance_m in order:
        assert math.exp(calibration.log_m(offset + rise * math.log(distance_m))) == pytest.approx(
            distance_m, rel=0.08
        )


def test_one_odd_spot_hardly_tilts_the_line_but_takes_far_apart_do(model):
    odd = fit_calibration([take(1, 0), take(2, math.log(2)), take(3, math.log(3) - 0.4)], model)
    assert odd.slope < 1.1
    flat_room = fit_calibration([take(d, 0.6 * math.log(d)) for d in (0.5, 2, 8)], model)
    assert flat_room.slope > 1.35


def test_one_distance_is_enough_and_doubt_grows_away_from_it(model):
    calibration = fit_calibration([take(2, -0.3)], model)
    there, far_off = (calibration.belief(observation(frame_term=term)) for term in (-0.3, 0.7))
    assert math.exp(there.log_m) == pytest.approx(2)
    assert far_off.log_m > there.log_m + 0.9
    assert far_off.spread > there.spread * 1.1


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
        ([take(1, 0.2), take(3, 0.2)], "impossible order"),
        ([take(1, 0), take(2, 0.95), take(3, 0.6)], "3 m sounds no farther than 2 m"),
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
    assert json.loads(Calibration.from_json(b"\xef\xbb\xbf" + FORMAT_1).to_json()) == json.loads(FORMAT_1)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (FORMAT_1[:50], "damaged"),
        (FORMAT_1.replace(b"1.25", b"NaN"), "slope"),
        (FORMAT_1.replace(b'n": 1', b'n": 2'), "later release"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(data, reason):
    with pytest.raises(CalibrationError, match=reason):
        Calibration.from_json(data)
