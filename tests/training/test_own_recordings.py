import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from ssde_live.training.own.fit import hold_out
from ssde_live.training.own.recordings import Take, find_takes

from ssde_live.errors import DataError


@pytest.fixture
def folder(tmp_path):
    def make(*names, seconds=3):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(tmp_path / name, np.zeros(8000 * seconds), 8000)
        return tmp_path

    return make


def summary(source):
    return [(take.distance_m, len(take.paths)) for take in find_takes(source, 1)]


def test_folders_are_named_as_people_name_them(folder):
    names = [f"{place}/{take}.wav" for place in ("1m", "2 M", "150cm", "2,5m") for take in "ab"]
    source = folder(*names, "noise/room.wav", "1m/._a.wav", ".trash/old.wav")
    assert summary(source) == [(d, 1) for d in (1, 1, 1.5, 1.5, 2, 2, 2.5, 2.5)]


def test_a_subfolder_is_one_take_and_so_is_a_run_of_short_clips(folder):
    folder("1m/0deg/a.wav", "1m/0deg/b.wav", "1m/30deg/a.wav")
    source = folder("2m/anna_01.wav", "2m/anna_02.wav", "2m/anna_03.wav", "2m/ben_01.wav", seconds=1)
    assert summary(source) == [(1, 2), (1, 1), (2, 3), (2, 1)]


@pytest.mark.parametrize(
    "table",
    [
        "file,distance\nx/a.wav,1\nx/b.wav,1m\nx/c.wav,1.5\nx/d.wav,150 cm\n",
        "\ufeffLobby;\r\n;\r\nDistance (m);File name\r\n"
        "1;x\\a.wav\r\n1,0;x\\b.wav\r\n;\r\n1,5;x/c.wav\r\n1,50;x/d.wav",
        'Path,Distance [cm],Note\nx/a.wav,100,"loud, near"\n'
        "x/b.wav,100\nx/c.wav,150,\nx/d.wav,150,\nx/d.wav,150\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(folder, table):
    source = folder(*(f"x/{name}.wav" for name in "abcd")) / "takes.csv"
    source.write_text(table, newline="")
    assert summary(source) == [(1, 1), (1, 1), (1.5, 1), (1.5, 1)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,distance\na.wav,1,5", "more cells than the header"),
        ("file,distance\na.wav,far", 'Bad distance "far"'),
        ("file,where\na.wav,1", "no column named 'distance'"),
        ("file,distance\na.wav,1\na.wav,2", "twice"),
        ("file,distance", "no distance"),
    ],
)
def test_a_bad_table_names_the_cause(folder, table, cause):
    source = folder("a.wav") / "takes.csv"
    source.write_text(table)
    with pytest.raises(DataError, match=cause):
        find_takes(source, 1)


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        (["1m/a.wav", "1m/b.wav"], "1 m only. Record at two"),
        (["1m/a.wav", "1m/b.wav", "2m/a.wav"], "only one take at 2 m"),
        (["1m/a.wav", "far/a.wav"], "far is not named by a distance"),
    ],
)
def test_too_little_says_what_to_record(folder, names, advice):
    with pytest.raises(DataError, match=advice):
        find_takes(folder(*names), 1)


def test_an_empty_class_says_what_to_record(folder):
    source = folder("1m/a.wav", "1m/b.wav", "2m/a.wav", "2m/b.wav")
    (source / "3m").mkdir()
    with pytest.raises(DataError, match="Record at 3 m"):
        find_takes(source, 1)


@given(st.lists(st.lists(st.floats(1, 100), min_size=2, max_size=12), min_size=2, max_size=4))
def test_every_distance_is_both_held_out_and_trained_on(durations_s):
    takes = [Take(str(n), d, [], s) for d, seconds in enumerate(durations_s) for n, s in enumerate(seconds)]
    held = hold_out(takes, np.random.default_rng(0))
    distances = set(range(len(durations_s)))
    assert {take.distance_m for take in held} == distances
    assert {take.distance_m for take in takes if take not in held} == distances
