import numpy as np
import pytest

from ssde_live.daemon.calibrator import Calibrator
from ssde_live.daemon.state_dir import InputStore
from ssde_live.errors import CalibrationError
from ssde_live.loading import load_model
from support.card import RATE_HZ
from support.sounds import noise, talk

NEAR, FAR = talk(6), talk(6, is_far=True)


@pytest.fixture
def store(tmp_path):
    return InputStore(tmp_path, load_model(None), "US-4x4", 1)


@pytest.fixture
def calibrator(store):
    calibrator = Calibrator(load_model(None), 1, None, None)
    calibrator.attach(store)
    calibrator.has_audio = True
    return calibrator


def record(calibrator, distance_m, samples):
    calibrator.start_take(distance_m, 6)
    calibrator.recording.push(samples.astype(np.float32), RATE_HZ)


def takes(status):
    return [(take.distance_m, take.state, take.has_earlier) for take in status.takes]


def test_a_good_take_counts_until_its_repeat_is_done(calibrator):
    record(calibrator, 1, NEAR)
    record(calibrator, 3, FAR)
    assert takes(calibrator.start_take(1, 6)) == [(1, "recording", True), (3, "done", False)]
    assert takes(calibrator.stop_take(1)) == [(1, "done", False), (3, "done", False)]
    record(calibrator, 3, noise(6))
    assert takes(calibrator.status()) == [(1, "done", False), (3, "refused", True)]
    assert calibrator.finish().in_use.distances_m == (1, 3)


def test_one_take_is_stopped_or_forgotten_alone(calibrator):
    for distance_m, samples in ((1, NEAR), (3, FAR), (3, FAR)):
        record(calibrator, distance_m, samples)
    calibrator.start_take(2, 6)
    calibrator.stop_take(2)
    assert calibrator.recording is None
    assert takes(calibrator.stop_take(3)) == [(1, "done", False)]


def test_finishing_twice_is_one_success_and_fewer_takes_are_warned_of(calibrator, store):
    record(calibrator, 1, NEAR)
    record(calibrator, 3, FAR)
    assert calibrator.finish() == calibrator.finish()
    assert len(list(store.calibration_path.parent.iterdir())) == 1
    record(calibrator, 1, NEAR)
    assert "fewer distances (1) than the one that it replaces (2)" in calibrator.status().note
    assert "fewer distances" in calibrator.finish().note
    calibrator.retire()
    with pytest.raises(CalibrationError, match="no finished take"):
        calibrator.finish()


@pytest.mark.parametrize(("goes_far", "verdict"), [(True, "good"), (False, "poor")])
def test_the_walk_test_gives_a_verdict_that_is_stored(calibrator, store, goes_far, verdict):
    with pytest.raises(CalibrationError, match="no calibration to test"):
        calibrator.start_walk()
    record(calibrator, 1, NEAR)
    assert calibrator.finish().in_use.verdict == "untested"
    steps = [calibrator.start_walk().walk.step]
    for part in (talk(11), talk(5), talk(9, is_far=goes_far)):
        calibrator.recording.push(part, RATE_HZ)
        steps.append(calibrator.status().walk.step)
    status = calibrator.status()
    assert steps == ["near", "walk", "far", "far"]
    assert (status.walk.state, status.walk.verdict, status.in_use.verdict) == ("done", verdict, verdict)
    assert store.load_calibration().verdict == verdict


def test_a_silent_walk_is_refused_and_changes_nothing(calibrator):
    record(calibrator, 1, NEAR)
    in_use = calibrator.finish().in_use
    calibrator.start_walk()
    calibrator.recording.push(noise(25).astype(np.float32), RATE_HZ)
    status = calibrator.status()
    assert "near end of the walk is silent" in status.walk.reason and status.in_use == in_use
