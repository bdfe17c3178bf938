import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ssde_live.core.position.coverage import coverage
from ssde_live.core.position.layout import check_layout
from ssde_live.errors import ConfigError
from support.arrays import BAR, PAIR, ROOM_M, WALLS, fixes, heard, listener_at, syllables


@pytest.mark.parametrize(
    ("positions_m", "room_m", "words"),
    [
        ({1: (0, 0, 0), 2: (30, 0, 0)}, None, "30 m apart.*centimetres"),
        ({1: (10, 5, 120), 2: (12, 5, 120)}, None, "120 m high.*centimetres"),
        (WALLS, (600, 500, 280), "room_m.*centimetres"),
        (WALLS, (5.0, 6.0, 2.8), "input 2.*outside"),
        ({1: (1, 1, 1), 3: (1, 1, 1)}, None, "1 and 3 have the same"),
    ],
)
def test_impossible_coordinates_are_refused(positions_m, room_m, words):
    with pytest.raises(ConfigError, match=words):
        check_layout(positions_m, room_m)


def radius_at(found, x, y):
    column, row = ((np.array([x, y]) - found.origin_m) / found.step_m).astype(int)
    return found.radius_m[row][column]


def test_coverage_shows_where_each_layout_works():
    walls, bar, pair = (coverage(each, ROOM_M) for each in (WALLS, BAR, PAIR))
    assert radius_at(walls, 3, 2.5) < 0.15 and "100% of the room" in walls.summary
    assert radius_at(bar, 2.5, 1.6) < radius_at(bar, 2.5, 4.5) and "mirror" in bar.summary
    assert radius_at(bar, 2.5, 0.2) is None and radius_at(bar, 5.8, 0.8) is None
    assert radius_at(pair, 2.5, 2.5) is None and "bearing" in pair.summary
    assert "nearest" in coverage({1: WALLS[1], 3: WALLS[3]}, ROOM_M).summary
    assert coverage({1: WALLS[1]}, ROOM_M).radius_m == []


places = st.tuples(*(st.sampled_from([0, 0.05, 0.3, 1, end / 2, end]) for end in ROOM_M))


@settings(max_examples=25)
@given(st.lists(places, min_size=2, max_size=5, unique=True), st.sampled_from([ROOM_M, None]))
def test_any_layout_that_is_accepted_gives_finite_answers(model, microphones_m, room_m):
    positions_m = dict(enumerate(microphones_m, 1))
    check_layout(positions_m, room_m)
    assert "NaN" not in coverage(positions_m, room_m).model_dump_json()
    [fix] = fixes(listener_at(model, positions_m, room_m), heard(syllables(1), (2, 2, 1.5), positions_m))
    assume(fix)
    assert np.isfinite([*(fix.position_m or ()), fix.radius_m or 0, fix.bearing_deg or 0]).all()
    assert np.isfinite(list(fix.distances.values())).all()
