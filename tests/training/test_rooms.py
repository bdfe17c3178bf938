import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ssde_live.training.corpus import recordings
from ssde_live.training.simulation.directivity import ANALYTIC_MOUTH, MOUTH_FILE, Source, read_mouth
from ssde_live.training.simulation.measured_rooms import MeasuredRoom
from ssde_live.training.simulation.responses import (
    DIRECT_AT,
    DIRECT_END,
    Response,
    decay_profile,
    measure_drr_db,
    measure_rt60_s,
)
from ssde_live.training.simulation.room_check import compare_rooms
from ssde_live.training.simulation.simulated_rooms import ordinary_room, random_room

from ssde_live.errors import DataError


def at(distance_m, seed=0, turn_rad=0.0):
    room = ordinary_room()
    return room.response_from(
        np.random.default_rng(seed),
        room.microphone_m + np.array([distance_m, 0, 0]),
        Source(turn_rad=turn_rad),
    )


@given(st.integers(0, 10_000))
def test_no_response_gives_its_distance_away_by_delay(seed):
    rng = np.random.default_rng(seed)
    response = random_room(rng).response(rng)
    assert np.isfinite(decay_profile(response.samples)).all()
    early = np.abs(response.samples[: DIRECT_AT + 1])
    assert early.argmax() == DIRECT_AT


def test_a_simulated_room_decays_as_asked_and_loses_6_db_of_drr_per_doubling():
    assert measure_rt60_s(at(2).samples) == pytest.approx(at(2).rt60_s, rel=0.15)
    near_db, far_db = (np.mean([measure_drr_db(at(d, seed).samples) for seed in range(8)]) for d in (1, 4))
    assert 9 < near_db - far_db < 13


def test_a_measurements_noise_does_not_lengthen_its_rt60():
    samples = np.pad(at(2).samples, (0, 16_000))
    noisy = samples + np.random.default_rng(0).normal(0, samples[400:720].std() / 100, len(samples))
    assert measure_rt60_s(noisy) == pytest.approx(measure_rt60_s(samples), rel=0.1)


def test_a_talker_who_turns_away_loses_direct_sound_but_not_reverberation():
    facing, turned = at(2).samples, at(2, turn_rad=np.pi).samples
    assert measure_drr_db(facing) - measure_drr_db(turned) > 8
    assert turned[1600:].std() == pytest.approx(facing[1600:].std(), rel=0.01)


def test_the_mouth_is_read_from_the_data_folder(tmp_path):
    assert read_mouth(tmp_path) is ANALYTIC_MOUTH
    (tmp_path / MOUTH_FILE).write_text("\ufeffhz,0,90,180\r\n125,1,1,1\r\n8000,0,-6,-20\r\n")
    mouth = read_mouth(tmp_path)
    assert 20 * np.log10(mouth.gains(np.array([1, 0, -1]))[:, -1]) == pytest.approx([0, -6, -20])
    assert mouth.index_db[0] == pytest.approx(0)
    (tmp_path / MOUTH_FILE).write_text("hz,front,back\n125,0,-3\n")
    with pytest.raises(DataError, match="not a table of levels"):
        read_mouth(tmp_path)


def test_a_relabelled_response_has_its_floor_echo_where_the_new_distance_puts_it():
    def delay(distance_m):
        return (np.hypot(distance_m, 3) - distance_m) / 343 * 16_000

    samples = np.zeros(4000, np.float32)
    samples[[DIRECT_AT, DIRECT_AT + round(delay(2))]] = 1, 0.4
    room, rng = MeasuredRoom([Response(samples, 2, 0.3)], 1, 1, 0), np.random.default_rng(0)
    for moved in (room.response(rng) for _ in range(10)):
        echo_at = DIRECT_END + np.abs(moved.samples[DIRECT_END:]).argmax()
        assert echo_at - DIRECT_AT == pytest.approx(delay(moved.distance_m), abs=3)


def test_varied_responses_keep_drr_and_label_in_step():
    room, rng = MeasuredRoom([at(2)], scale=1.0, rt60_ratio=1.0, focus_lost=0.5), np.random.default_rng(0)
    varied = [room.response(rng) for _ in range(20)]
    slope_db = np.polyfit(
        [np.log2(r.distance_m) for r in varied], [measure_drr_db(r.samples) for r in varied], 1
    )[0]
    assert -6.1 < slope_db < -4.5


def test_less_focus_costs_the_highs_their_drr_and_keeps_the_label():
    focused, plain = (MeasuredRoom([at(2)], 1, 1, lost).response(np.random.default_rng(0)) for lost in (0, 1))
    assert focused.distance_m == plain.distance_m
    assert 3 < measure_drr_db(focused.samples) - measure_drr_db(plain.samples) < 5


def test_the_simulator_agrees_with_the_measured_training_rooms(data_dir):
    rooms = compare_rooms(recordings(data_dir, "rooms", "train"), simulated=1000)
    # Dummy heads hear less of a room than most simulated microphones, and most of these rooms had one.
    gaps_db = np.array([room.drr_db - room.simulated_drr_db[1] for room in rooms])
    assert np.median(np.abs(gaps_db)) < 4 and gaps_db.min() > -6 and gaps_db.max() < 10
