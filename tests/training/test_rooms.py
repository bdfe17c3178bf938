import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ssde_live.training.corpus import recordings
from ssde_live.training.simulation.measured_rooms import MeasuredRoom
from ssde_live.training.simulation.responses import DIRECT_AT, decay_profile, measure_drr_db, measure_rt60_s
from ssde_live.training.simulation.room_check import compare_rooms
from ssde_live.training.simulation.simulated_rooms import ordinary_room, random_room


def at(distance_m, seed=0):
    room = ordinary_room()
    return room.response_from(np.random.default_rng(seed), room.microphone_m + np.array([distance_m, 0, 0]))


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
    assert abs(np.median([room.drr_db - room.simulated_drr_db[1] for room in rooms])) < 3
