import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ssde_live.training.own.held_out import check_enough, hold_out

from ssde_live.analysis.labelled import Take
from ssde_live.errors import DataError


@pytest.mark.parametrize(
    ("distances_m", "advice"), [([1, 1], "1 m only. Record at two"), ([1, 1, 2], "only one take at 2 m")]
)
def test_too_little_says_what_to_record(distances_m, advice):
    with pytest.raises(DataError, match=advice):
        check_enough([Take(str(number), distance_m, [], 3) for number, distance_m in enumerate(distances_m)])


@given(st.lists(st.lists(st.floats(1, 100), min_size=2, max_size=12), min_size=2, max_size=4))
def test_every_distance_is_both_held_out_and_trained_on(durations_s):
    takes = [Take(str(n), d, [], s) for d, seconds in enumerate(durations_s) for n, s in enumerate(seconds)]
    held = hold_out(takes, np.random.default_rng(0))
    distances = set(range(len(durations_s)))
    assert {take.distance_m for take in held} == distances
    assert {take.distance_m for take in takes if take not in held} == distances
