import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live import storage
from ssde_live.core.distance.estimator import Estimator
from ssde_live.daemon.state_dir import InputStore, claimed, load_token
from ssde_live.errors import StorageError
from ssde_live.loading import load_model
from ssde_live.urls import parse_url


@pytest.fixture(scope="module")
def model():
    return load_model(None)


def test_the_token_is_made_once_and_private(tmp_path):
    token = load_token(tmp_path / "new")
    assert len(token) > 32 and load_token(tmp_path / "new") == token
    assert (tmp_path / "new/token").stat().st_mode & 0o777 == 0o600


def test_a_room_belongs_to_its_model_input_and_channel(tmp_path, model):
    room = Estimator(model).room_state()
    InputStore(tmp_path, model, "mic", 1).room.save(room)
    assert InputStore(tmp_path, model, "mic", 1).room.load() == room
    for other in (
        (SimpleNamespace(id="other", earlier_ids=()), "mic", 1),
        (model, "mic 2", 1),
        (model, "mic", 2),
    ):
        assert InputStore(tmp_path, *other).room.load() is None


@given(name=st.text(min_size=1) | st.sampled_from(["..", "../..", "/etc"]))
def test_an_inputs_name_stays_one_folder(tmp_path_factory, model, name):
    folder = tmp_path_factory.getbasetemp()
    assert InputStore(folder, model, name, 1).calibration_path.resolve().parents[2] == folder / "inputs"


def test_corrupt_files_are_reported_and_left_alone(tmp_path, model, caplog):
    store = InputStore(tmp_path, model, "mic", 1)
    store.room.save(Estimator(model).room_state())
    for path in (*tmp_path.rglob("*.room.json"), store.calibration_path):
        path.write_bytes(b'{"mod\xff')
    assert store.room.load() is None and store.load_calibration() is None
    assert ["afresh" in caplog.messages[0], "uncalibrated" in caplog.messages[1]] == [True, True]
    assert store.calibration_path.read_bytes() == b'{"mod\xff'


def test_another_models_calibration_is_kept_and_not_used(tmp_path, model, caplog):
    older = InputStore(tmp_path, SimpleNamespace(earlier_ids=(), id="older"), "mic", 1).calibration_path
    older.parent.mkdir(parents=True)
    older.write_text("{}")
    assert InputStore(tmp_path, model, "mic", 1).load_calibration() is None
    assert "for another model" in caplog.text and older.exists()


def test_a_folder_that_cannot_be_written_is_reported_once(tmp_path, model, caplog):
    (tmp_path / "inputs").touch()
    store = InputStore(tmp_path, model, "mic", 1)
    assert not any(store.room.save(Estimator(model).room_state()) for _ in range(3))
    assert len(caplog.messages) == 1 and "Predictions go on" in caplog.text


def test_a_second_daemon_is_refused_until_the_first_has_gone(tmp_path):
    with claimed(tmp_path), pytest.raises(StorageError, match="Another daemon is using"), claimed(tmp_path):
        pass
    with claimed(tmp_path):
        pass


def open_to_others(folder):
    return {path.name for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077}


def test_old_and_new_state_is_private_and_other_files_keep_their_modes(tmp_path):
    for folder, names in (("own", ["events.db", "inputs/a/1/b.json"]), ("home", ["events.db", "notes"])):
        for name in names:
            storage.write_atomically(tmp_path / folder / name, b"", mode=0o644)
        (tmp_path / folder).chmod(0o755)
        with claimed(tmp_path / folder):
            (tmp_path / folder / "new").touch()
    assert open_to_others(tmp_path / "own") == set()
    assert open_to_others(tmp_path / "home") == {"home", "notes"}


@pytest.mark.parametrize(
    ("old_name", "address"),
    [
        ("rtsp://cam:7447/hunter2", "rtsp://cam:7447/hunter2"),
        ("rtsp://cam/key=hunter2&password=***", "rtsp://cam/key=hunter2&password=pw&channel=2"),
    ],
)
def test_a_cameras_folder_from_version_0_1_loses_its_secret_and_nothing_else(
    tmp_path, model, old_name, address
):
    room, old = Estimator(model).room_state(), InputStore(tmp_path, model, old_name, 1)
    old.room.save(room)
    calibration = {"model_id": model.id, "input_name": old_name, "channel": 1, "distances_m": [1]}
    numbers = "slope intercept slope_spread room_term log_rt60 expected_error expected_frame_accuracy"
    old.calibration_path.write_text(json.dumps(calibration | dict.fromkeys(numbers.split(), 0.5)))
    storage.keep_copy(old.calibration_path)

    with claimed(tmp_path):
        assert "hunter2" not in str([(p, p.is_file() and p.read_text()) for p in tmp_path.rglob("*")])
        store = InputStore(tmp_path, model, parse_url(address).lasting_name, 1)
    assert store.room.load() == room and store.load_calibration().slope == 0.5
    assert len(list(tmp_path.glob("inputs/*"))) == 1
