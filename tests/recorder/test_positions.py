import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.distances import parse_distance
from ssde_live.errors import ConfigError
from ssde_live.recorder.manifest import spelling
from ssde_live.recorder.positions import parse_position, parse_positions, shortfalls


def test_a_position_may_be_typed_in_any_usual_way():
    [position] = parse_positions(["1.5@30", "1,5 m @ 30°", "150cm@+30 deg", "1.50@30.0"])
    assert str(position.folder) == "1.5m/30deg"
    assert parse_positions(["2", "2@-0", "2@Sofa"]) == [(2, "0deg"), (2, "sofa")]


@given(st.floats(0.2, 20), st.text() | st.text("./a1-"))
def test_a_place_is_refused_or_is_one_visible_folder_that_fit_reads(distance_m, place):
    try:
        position = parse_position(f"{distance_m:.2f}@{place}")
    except ConfigError as error:
        assert "such as" in str(error)
        return
    distance, name = position.folder.parts
    assert parse_distance(distance) == position.distance_m and not name.startswith(".")
    assert parse_position(spelling(position)) == position


@pytest.mark.parametrize(
    ("texts", "notes"),
    [("1@0 1@9 2@0 2@9", []), ("1@0 1@9 2@0", ["one position at 2 m"]), ("1@0 1@9", ["two distances"])],
)
def test_a_list_that_fit_cannot_use_is_told(texts, notes):
    told = shortfalls(parse_positions(texts.split()))
    assert all(note in text for note, text in zip(notes, told, strict=True))
