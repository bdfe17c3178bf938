from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.distance.estimator import Estimator
from ssde_live.daemon.state_dir import InputStore, load_token
from ssde_live.loading import load_model


@pytest.fixture(scope="module")
def model():
    return load_model(None)


def test_the_token_is_made_once_and_private(tmp_path):
    token = load_token(tmp_path / "new")
    assert len(token) > 32 and load_token(tmp_path / "new") == token
    assert (tmp_path / "new/token").stat().st_mode & 0o777 == 0o600


def test_a_room_belongs_to_its_model_input_and_channel(tmp_path, model):
    room = Estimator(model).room_state()
    InputStore(tmp_path, model, "mic", 1).save_room(room)
    assert InputStore(tmp_path, model, "mic", 1).load_room() == room
    for other in ((SimpleNamespace(id="other"), "mic", 1), (model, "mic 2", 1), (model, "mic", 2)):
        assert InputStore(tmp_path, *other).load_room() is None


@given(name=st.text(min_size=1) | st.sampled_from(["..", "../..", "/etc"]))
def test_an_inputs_name_stays_one_folder(tmp_path_factory, model, name):
    folder = tmp_path_factory.getbasetemp()
    assert InputStore(folder, model, name, 1).calibration_path.resolve().parents[2] == folder / "inputs"


def test_corrupt_files_are_reported_and_left_alone(tmp_path, model, caplog):
    store = InputStore(tmp_path, model, "mic", 1)
    store.save_room(Estimator(model).room_state())
    for path in (*tmp_path.rglob("*.room.json"), store.calibration_path):
        path.write_bytes(b'{"mod\xff')
    assert store.load_room() is None and store.load_calibration() is None
    assert ["afresh" in caplog.messages[0], "uncalibrated" in caplog.messages[1]] == [True, True]
    assert store.calibration_path.read_bytes() == b'{"mod\xff'


def test_another_models_calibration_is_kept_and_not_used(tmp_path, model, caplog):
    older = InputStore(tmp_path, SimpleNamespace(id="older"), "mic", 1).calibration_path
    older.parent.mkdir(parents=True)
    older.write_text("{}")
    assert InputStore(tmp_path, model, "mic", 1).load_calibration() is None
    assert "for another model" in caplog.text and older.exists()


def test_a_folder_that_cannot_be_written_is_reported_once(tmp_path, model, caplog):
    (tmp_path / "inputs").touch()
    store = InputStore(tmp_path, model, "mic", 1)
    assert not any(store.save_room(Estimator(model).room_state()) for _ in range(3))
    assert len(caplog.messages) == 1 and "Predictions go on" in caplog.text
