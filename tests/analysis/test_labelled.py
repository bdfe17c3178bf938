import numpy as np
import pytest
import soundfile

from ssde_live.analysis.labelled import find_takes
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
        ("file,distance\na.wav,1\nTotal,1", "row 'Total': there is no such file"),
        ("file,distance", "no distance"),
    ],
)
def test_a_bad_table_names_the_cause(folder, table, cause):
    source = folder("a.wav") / "takes.csv"
    source.write_text(table)
    with pytest.raises(DataError, match=cause):
        find_takes(source, 1)


def test_a_takes_name_may_be_in_any_case(folder):
    source = folder("a.wav", "b.wav") / "takes.csv"
    source.write_text("file,distance,take\na.wav,1,Anna\nb.wav,1,anna")
    assert summary(source) == [(1, 2)]


def test_a_folder_that_is_not_named_by_a_distance_is_refused(folder):
    with pytest.raises(DataError, match="far is not named by a distance"):
        find_takes(folder("1m/a.wav", "far/a.wav"), 1)


def test_the_recorders_microphones_are_never_pooled(folder):
    source = folder(*(f"1m/0deg/ch{channel}-000{n}.wav" for channel in (2, 3) for n in (1, 2)), seconds=1)
    for chosen, heard in ((None, 2), (2, 2), (3, 3)):
        [take] = find_takes(source, chosen)
        assert [path.name for path in take.paths] == [f"ch{heard}-0001.wav", f"ch{heard}-0002.wav"]
        assert take.channel == 1
    with pytest.raises(DataError, match="one that was recorded: 2, 3"):
        find_takes(source, 1)


def test_an_empty_class_says_what_to_record(folder):
    source = folder("1m/a.wav", "1m/b.wav", "2m/a.wav", "2m/b.wav")
    (source / "3m").mkdir()
    with pytest.raises(DataError, match="Record at 3 m"):
        find_takes(source, 1)
