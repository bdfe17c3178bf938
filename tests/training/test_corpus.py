import numpy as np
import pytest
import soundfile
from ssde_live.training.corpus import recordings

from ssde_live.errors import DataError


@pytest.fixture
def rooms(tmp_path):
    (tmp_path / "rooms").mkdir()
    soundfile.write(tmp_path / "rooms/a.wav", np.eye(1, 800, 20)[0], 16_000)

    def read(index):
        (tmp_path / "rooms/index.csv").write_text(index, newline="")
        return recordings(tmp_path, "rooms", "train")

    return read


@pytest.mark.parametrize(
    "index",
    [
        "file,room,distance_m,azimuth_deg\na.wav,hall,1.5,330\n",
        "\ufeffFile;Room;Distance m;Azimuth_deg;Split\r\n;;;;\r\n a.wav ;hall;1,5;-30;TRAIN\r\n\r\n",
        "My rooms\n\nroom\tfile\tdistance_m\tazimuth_deg\nhall\ta.wav\t1.50\t-30\n",
    ],
)
def test_an_index_reads_the_same_however_it_was_saved(rooms, index):
    (found,) = rooms(index)
    assert (found.path.name, found.room, found.distance_m, found.azimuth_deg) == ("a.wav", "hall", 1.5, -30)


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ("name,room\na.wav,hall", "no column named 'file'"),
        ("file,room,distance_m\nb.wav,hall,1", "no such file"),
        ("file,room,distance_m\na.wav,hall,near", "plain numbers"),
        ("file,room\na.wav,hall", "distance_m above 0"),
        ("file,room,distance_m,split\na.wav,hall,1,dev", "the split is 'dev'"),
    ],
)
def test_a_bad_index_names_the_cause(rooms, index, cause):
    with pytest.raises(DataError, match=cause):
        rooms(index)


@pytest.mark.parametrize(
    ("licence", "kept"),
    [("MIT", 1), ("CC BY (ESC-50: CC BY-NC)", 1), ("GPL-2+", 0), ("CC BY-SA 4.0", 0), ("Not stated", 0)],
)
def test_licences_that_would_bind_the_model_stay_out_of_training(rooms, licence, kept):
    assert len(rooms(f"file,room,distance_m,licence\na.wav,hall,1,{licence}")) == kept


def test_a_plain_folder_is_speech_with_some_held_out(tmp_path):
    (tmp_path / "anna").mkdir()
    for name in ["notes.txt", "._a.wav", *(f"anna/{number}.WAV" for number in range(20))]:
        (tmp_path / name).touch()
    train, validation = (set(recordings(tmp_path, "speech", split)) for split in ("train", "validation"))
    assert (len(train), len(validation), train & validation) == (18, 2, set())
