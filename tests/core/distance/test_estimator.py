"""The whole pipeline with the shipped model."""

import numpy as np
import pytest
import soundfile
import soxr
from ssde_live.models import DEMO_CLIP
from ssde_live.training.simulation.processors import mains_buzz, webrtc

from ssde_live.core.distance.calibration import Spot, fit_calibration, fit_spots
from ssde_live.core.distance.estimator import Estimator
from ssde_live.core.distance.takes import Take
from support.card import RATE_HZ
from support.frames import estimates, listen
from support.sounds import in_the_office, noise, read, talk, write

TIME_S = np.arange(6 * RATE_HZ) / RATE_HZ
BURSTS = TIME_S % 1 < 0.4


def median_m(readings):
    return np.median([estimate.distance_m for estimate in estimates(readings)])


def test_the_demo_walks_from_1_to_3_m(model):
    heard = estimates(listen(model, read(DEMO_CLIP)))
    third = len(heard) // 3
    tracked_m = [heard[third * part - 2].tracked_m for part in (1, 2, 3)]
    assert tracked_m == pytest.approx([1, 2, 3], rel=0.3)
    assert all(e.interval_m[0] < e.distance_m < e.interval_m[1] for e in heard)


@pytest.mark.parametrize("distance_m", [1, 3])
def test_gain_offset_format_and_rate_do_not_move_the_distance(model, data_dir, tmp_path, distance_m):
    samples = in_the_office(data_dir, distance_m, 15) / 4
    versions = {
        "loud.wav": (samples * 10, RATE_HZ),
        "quiet.wav": (samples / 10, RATE_HZ),
        "offset.wav": (samples + 0.2, RATE_HZ),
        "lossy.mp3": (samples, RATE_HZ),
        "lossy.ogg": (samples, RATE_HZ),
        **{
            f"{rate}.flac": (soxr.resample(samples, RATE_HZ, rate), rate) for rate in (16_000, 22_050, 96_000)
        },
    }
    expected_m = median_m(listen(model, samples))
    for name, version in versions.items():
        decoded, rate_hz = soundfile.read(write(tmp_path / name, *version))
        assert median_m(listen(model, decoded, rate_hz=rate_hz)) == pytest.approx(expected_m, rel=0.05), name


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param((talk(6) * 100).clip(-1, 1), id="clipped"),
        pytest.param((talk(6) * 100).clip(-1, 1) / 5, id="clipped before a quieter stage"),
        pytest.param((talk(6) * 30).clip(-1, 1) / 5, id="less clipped before a quieter stage"),
        pytest.param(talk(6) + noise(6, -20), id="drowned"),
        pytest.param(0.1 * np.sin(2 * np.pi * 1000 * TIME_S), id="tone"),
        pytest.param(0.1 * np.sin(2 * np.pi * 1000 * TIME_S) * BURSTS + noise(6, -80), id="beeps"),
        pytest.param(0.1 * np.sin(2 * np.pi * 3000 * (TIME_S % 1) ** 2) + noise(6, -80), id="sweeps"),
        pytest.param(0.1 * np.sign(np.sin(2 * np.pi * 300 * TIME_S)) * BURSTS + noise(6, -80), id="buzzer"),
        pytest.param(noise(6, -30), id="noise"),
        pytest.param(np.where(TIME_S % 1 < 0.01, np.nan, talk(6)), id="NaN"),
    ],
)
def test_a_frame_that_cannot_tell_is_uncertain(model, samples):
    heard = estimates(listen(model, samples, threshold_dbfs=-70))
    assert [estimate.uncertain for estimate in heard] == [True] * 6


def test_clear_speech_is_mostly_certain(model):
    assert np.mean([estimate.uncertain for estimate in estimates(listen(model, read(DEMO_CLIP)))]) < 0.4


@pytest.mark.parametrize("value", [0.0, 0.3])
def test_a_constant_signal_is_dead(model, value):
    readings = listen(model, np.full(4 * RATE_HZ, value))
    assert [reading.fault for reading in readings[1:-1]] == ["dead", "dead"]
    assert not estimates(readings)


def test_the_room_term_carries_over_only_with_its_own_model(model):
    first = Estimator(model)
    listen(model, talk(12), estimator=first)
    state = first.room_state()
    second = Estimator(model)
    second.restore_room(state)
    assert second.room_state() == state
    assert state.votes.seconds > 8
    foreign = state.model_copy(update={"model_id": "another"})
    second.restore_room(foreign)
    assert second.room_state().votes.seconds == 0


def test_a_calibration_sets_the_scale(model):
    takes = [Take(2, listen(model, talk(8))), Take(6, listen(model, talk(8, is_far=True)))]
    estimator = Estimator(model, calibration=fit_calibration(takes, model))
    assert median_m(listen(model, talk(8, is_far=True), estimator=estimator)) == pytest.approx(6, rel=0.25)


def test_a_calibration_from_a_very_different_room_is_not_trusted(model):
    calibration = fit_calibration([Take(5, listen(model, talk(8)))], model)
    elsewhere = calibration.model_copy(update={"log_rt60": calibration.log_rt60 + 1.2})
    last = estimates(listen(model, talk(40), estimator=Estimator(model, calibration=elsewhere)))[-1]
    uncalibrated = estimates(listen(model, talk(40)))[-1]
    assert (last.distance_m, last.uncertain) == (uncalibrated.distance_m, uncalibrated.uncertain)


def test_a_new_calibration_is_in_use_at_once_though_the_learned_room_is_another(model):
    calibration = fit_calibration([Take(5, listen(model, talk(8)))], model)
    before = Estimator(model)
    listen(model, talk(14), estimator=before)
    old_room = before.room_state()
    old_room.votes.log_rt60 += 1.2

    moved = Estimator(model, calibration=calibration)
    moved.restore_room(old_room)
    assert not any(reading.calibration_set_aside for reading in listen(model, talk(14), estimator=moved))

    # A restart does not bring back one that was set aside.
    set_aside = old_room.model_copy(update={"calibration_intercept": calibration.intercept})
    moved.restore_room(set_aside)
    assert listen(model, talk(1), estimator=moved)[0].calibration_set_aside


def test_a_calibration_by_hand_wins_over_one_from_positions(model):
    readings = listen(model, talk(6))
    estimator = Estimator(model)
    term = np.median([reading.observation.frame_term for reading in readings if reading.observation])
    estimator.self_calibration = fit_spots([Spot(8, term)], model)
    assert median_m(listen(model, talk(6), estimator=estimator)) == pytest.approx(8, rel=0.05)
    estimator.calibration = fit_calibration([Take(4, readings)], model)
    assert median_m(listen(model, talk(6), estimator=estimator)) == pytest.approx(4, rel=0.15)


def test_only_a_near_reading_is_trusted_of_a_sound_that_is_not_speech(model):
    for is_far in (False, True):
        readings = [each for each in listen(model, talk(4, is_far=is_far)) if not each.estimate.uncertain]
        others = [Estimator(model).follow(each, 1, teaches_room=False).estimate for each in readings]
        assert others and all(each.uncertain == is_far for each in others)


def test_suppression_and_buzz_are_named_and_the_intervals_still_hold(model):
    speech = soundfile.read(DEMO_CLIP, dtype="float32")[0][: 9 * 16_000]
    clean = np.pad(speech, (16_000, 0)) + np.random.default_rng(0).normal(0, 0.003, 160_000).astype(
        np.float32
    )
    buzz = mains_buzz(len(clean), mains_hz=60, gains=np.arange(1, 60) ** -0.5) * clean.std() / 6
    before = listen(model, clean, rate_hz=16_000)
    assert before[-1].processing is None
    for words, samples in (("noise suppression", webrtc(clean, suppression=3)), ("mains buzz", clean + buzz)):
        after = listen(model, samples, rate_hz=16_000)
        assert words in after[-1].processing
        assert median_m(after) == pytest.approx(median_m(before), rel=0.25)
        assert all(each.uncertain or each.interval_m[0] < 1 < each.interval_m[1] for each in estimates(after))


def test_suppressed_speech_is_uncertain_until_a_calibration_has_shown_that_it_will_do(model):
    clip, rng = soundfile.read(DEMO_CLIP, dtype="float32")[0], np.random.default_rng(0)
    near, far = (
        webrtc(np.pad(part, (32_000, 0)) + rng.normal(0, 0.003, 160_000), suppression=3)
        for part in (clip[:128_000], clip[-144_000:-16_000])
    )
    takes = [
        Take(distance_m, listen(model, each, rate_hz=16_000)) for distance_m, each in ((1, near), (3, far))
    ]
    estimator = Estimator(model, calibration=fit_calibration(takes, model))
    calibrated = listen(model, near, rate_hz=16_000, estimator=estimator)
    marked = [
        np.mean([each.uncertain for each in estimates(heard)]) for heard in (takes[0].readings, calibrated)
    ]
    assert marked[0] >= 0.7 and marked[1] <= 0.3


def test_the_class_is_the_most_probable_one(model):
    for estimate in estimates(listen(model, read(DEMO_CLIP), hop_s=0.25)):
        assert estimate.probabilities[estimate.class_m] == max(estimate.probabilities.values())
