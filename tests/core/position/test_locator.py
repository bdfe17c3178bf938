import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.arrays import (
    BAR,
    PAIR,
    ROOM_M,
    WALLS,
    clap,
    fixes,
    heard,
    listener_at,
    moments,
    syllables,
    walked,
)

TALKER_M = (4.1, 2.9, 1.5)
EIGHT = WALLS | {5: (4, 0.1, 1), 6: (5.9, 4, 1), 7: (0.1, 1, 1), 8: (3, 2.5, 2.7)}
TRIPODS = {1: (1.5, 1.2, 1.2), 2: (4, 1, 1.2), 3: (4.2, 3.2, 1.2), 4: (1.6, 3.6, 1.2)}


def miss_m(fix, place_m):
    return math.dist(fix.position_m[:2], place_m[:2])


def bearing_deg(place_m, microphones):
    x, y, _ = place_m - np.mean(list(microphones.values()), axis=0)
    return math.degrees(math.atan2(y, x)) % 360


@settings(max_examples=12)
@given(st.floats(0.5, 5.5), st.floats(0.5, 4.5), st.floats(0.2, 2.2), st.booleans())
def test_a_sound_anywhere_in_the_room_is_placed(model, x, y, z, has_room):
    listener = listener_at(model, room_m=ROOM_M if has_room else None)
    [fix] = fixes(listener, heard(syllables(1), (x, y, z)))
    assert miss_m(fix, (x, y)) < 0.5 and fix.radius_m < 0.6


@pytest.mark.parametrize(
    ("microphones", "place_m"),
    [
        (dict(list(WALLS.items())[:3]), TALKER_M),
        (EIGHT, TALKER_M),
        (BAR, (3.4, 2.4, 1.5)),
        (TRIPODS, (5, 2.4, 1.6)),
    ],
)
@pytest.mark.parametrize("room_m", [ROOM_M, None])
def test_every_distance_then_comes_from_geometry(model, microphones, place_m, room_m):
    *_, moment = moments(listener_at(model, microphones, room_m), heard(syllables(2), place_m, microphones))
    assert miss_m(moment.fix, place_m) < 0.25
    for channel, estimate in moment.estimates.items():
        true_m = math.dist(place_m, microphones[channel])
        assert estimate.method == "geometry" and not estimate.uncertain
        assert (estimate.distance_m, estimate.tracked_m) == pytest.approx((true_m, true_m), rel=0.12)
        assert estimate.class_m == max(estimate.probabilities, key=estimate.probabilities.get)


def test_a_close_pair_gives_a_bearing_and_leaves_the_distance_to_the_network(model):
    [moment] = moments(listener_at(model, PAIR), heard(syllables(1), TALKER_M, PAIR))
    assert moment.fix.bearing_deg == pytest.approx(bearing_deg(TALKER_M, PAIR), abs=3)
    assert moment.fix.position_m is None or moment.fix.radius_m > 0.3
    assert {estimate.method for estimate in moment.estimates.values()} == {"reverberation"}


@pytest.mark.parametrize("place_m", [(1, 1, 1.5), (5, 1.5, 1.5), (2.5, 4.5, 1.2)])
def test_a_small_square_gives_a_bearing_all_round(model, place_m):
    square = {
        n: (3 + x, 2.5 + y, 1.0) for n, (x, y) in enumerate([(0, 0), (0.1, 0), (0.1, 0.1), (0, 0.1)], 1)
    }
    [fix] = fixes(listener_at(model, square, None), heard(syllables(1), place_m, square))
    assert fix.bearing_deg == pytest.approx(bearing_deg(place_m, square), abs=4)


def test_a_line_takes_the_side_where_the_room_is(model):
    bar = {channel: (x, 4.5, z) for channel, (x, _, z) in BAR.items()}
    [fix] = fixes(listener_at(model, bar), heard(syllables(1), (3, 3, 1.4), bar))
    assert miss_m(fix, (3, 3)) < 0.2


@pytest.mark.parametrize(("x", "nearest"), [(2.7, 1), (3.3, 2)])
def test_two_far_apart_tell_which_is_nearer_and_no_sure_place(model, x, nearest):
    apart = {1: (0.1, 2.5, 2.0), 2: (5.9, 2.5, 2.0)}
    [fix] = fixes(listener_at(model, apart), heard(syllables(1), (x, 3.5, 1.5), apart))
    assert fix.nearest_channel == nearest
    assert fix.position_m is None or fix.radius_m > 0.6


def test_the_origin_need_not_be_on_the_floor(model):
    shifted = {channel: (x - 10, y + 3, z - 2.1) for channel, (x, y, z) in WALLS.items()}
    [fix] = fixes(listener_at(model, shifted, None), heard(syllables(1), TALKER_M))
    assert miss_m(fix, (TALKER_M[0] - 10, TALKER_M[1] + 3)) < 0.2


def test_a_hall_is_searched_on_a_bounded_grid(model):
    hall_m, corners = (60, 40, 9), {1: (20, 10, 3), 2: (38, 11, 3), 3: (37, 24, 3), 4: (21, 25, 3)}
    [fix] = fixes(
        listener_at(model, corners, hall_m), heard(syllables(1), (26, 15, 1.6), corners, hall_m, echo=0)
    )
    assert miss_m(fix, (26, 15)) < 0.5


def test_a_clap_is_placed(model):
    [fix] = fixes(listener_at(model), heard(clap(), (1.2, 3.1, 1.1)))
    assert miss_m(fix, (1.2, 3.1)) < 0.2


@pytest.mark.parametrize("microphones", [WALLS, BAR, PAIR])
def test_unrelated_sounds_on_each_input_give_no_sure_place(model, microphones):
    rng = np.random.default_rng(0)
    swells = np.exp(2 * np.sin(np.arange(48_000) / 700 + rng.uniform(0, 6, (len(microphones), 1))))
    found = moments(
        listener_at(model, microphones), (0.003 * swells * rng.normal(size=swells.shape)).astype("f4")
    )
    assert found
    for moment in found:
        assert not (moment.fix and moment.fix.position_m and moment.fix.radius_m < 0.5)
        assert {estimate.method for estimate in moment.estimates.values()} == {"reverberation"}


@pytest.mark.parametrize("hop_s", [1.0, 0.5, 0.1])
def test_a_walker_is_followed_on_one_track_and_approaches(model, hop_s):
    start_m, end_m = np.array([1.2, 3.6, 1.6]), np.array([4.8, 1.4, 1.6])
    found = moments(listener_at(model, hop_s=hop_s), walked(start_m, end_m, 4))
    for moment in found:
        assert miss_m(moment.fix, start_m + (end_m - start_m) * (moment.offset_s + 0.5) / 4) < 0.35
    assert {moment.fix.track_id for moment in found} == {1}
    last = found[-1].fix
    assert last.velocity_m_per_s == pytest.approx((0.9, -0.55), abs=0.2)
    assert last.closing_m_per_s[2] > 0.5 and last.closing_m_per_s[4] < -0.5


def test_two_people_in_turn_keep_their_tracks_until_the_tracks_end(model):
    listener = listener_at(model)
    one, other = (heard(syllables(2, seed), at_m) for seed, at_m in enumerate([(2, 2, 1.5), (3.3, 2.6, 1.5)]))
    found = fixes(listener, one, other, one, other)
    assert [fix.track_id for fix in found] == [1, 1, 2, 2] * 2
    assert {fix.velocity_m_per_s for fix in found} == {(0, 0)}
    listener.locator.end_tracks()
    assert [fix.track_id for fix in fixes(listener, one)] == [3, 3]
