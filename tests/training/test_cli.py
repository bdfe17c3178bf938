import re
import shutil

import numpy as np
import pytest
import soundfile
from ssde_live.models import DEMO_CLIP, SHIPPED_WEIGHTS
from ssde_live.training.cli import app
from ssde_live.training.simulation.scenes import SceneMixer
from typer.testing import CliRunner

from ssde_live.errors import DataError
from ssde_live.loading import load_model
from support.frames import estimates, listen
from support.sounds import talk, write


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Runs `ssde-train` in this process, so that TensorFlow's slow start is paid once. Returns its output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_any_folder_of_speech_fine_tunes_a_model_that_keeps_its_users_calibrations(train, tmp_path):
    (tmp_path / "speech").mkdir()
    for name in ("one.ogg", "two.ogg"):
        shutil.copy(DEMO_CLIP, tmp_path / "speech" / name)
    options = ["--output", "mine.onnx", "--rooms", 16, "--steps", 1, "--start-from", SHIPPED_WEIGHTS]
    assert "ONNX agrees with Keras" in train("build", "speech", *options)
    shipped, mine = load_model(None), load_model(tmp_path / "mine.onnx")
    assert mine.earlier_ids == (shipped.id, *shipped.earlier_ids)

    # One step changes little, so this also holds the shipped weights to the shipped model.
    before, after = (
        [each.distance_m for each in estimates(listen(model, talk(4)))] for model in (shipped, mine)
    )
    assert len(after) == 4 and after == pytest.approx(before, rel=0.15)
    assert mine.earlier[shipped.id].frame_gain == pytest.approx(1, abs=0.1)


def test_a_model_of_ones_own_tells_its_distances_apart(train, tmp_path):
    for folder, is_far in (("1m", False), ("350cm", True)):
        (tmp_path / folder).mkdir()
        for take in ("a.wav", "b.flac"):
            write(tmp_path / folder / take, talk(6, is_far=is_far))
    train("fit", ".", "--output", "mine.onnx", "--epochs", 2)
    model = load_model(tmp_path / "mine.onnx")
    for label_m, is_far in ((1, False), (3.5, True)):
        later = talk(4, is_far=is_far)[5000:]  # frames that start where none of the training frames did
        assert [estimate.class_m for estimate in estimates(listen(model, later))] == [label_m] * 3


def test_the_papers_recipe_exports_and_serves_like_any_other(train, tmp_path):
    for folder, is_far in (("1m", False), ("350cm", True)):
        (tmp_path / folder).mkdir()
        for take in ("a.wav", "b.flac"):
            write(tmp_path / folder / take, talk(6, is_far=is_far))
    train("fit", ".", "--output", "paper.onnx", "--recipe", "paper", "--epochs", 1)
    assert "held out" in (tmp_path / "paper.html").read_text()
    model = load_model(tmp_path / "paper.onnx")
    heard = estimates(listen(model, talk(3)))
    assert model.extractor.rate_hz == 44_100
    assert [list(estimate.probabilities) for estimate in heard] == [[1, 3.5]] * 3


def test_a_folder_with_too_little_speech_says_what_to_add(tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16_000), 16_000)
    with pytest.raises(DataError, match="is silent"):
        SceneMixer(tmp_path, "train")


def test_the_shipped_model_keeps_its_figures_in_the_validation_rooms(train, data_dir, tmp_path):
    options = ["--no-test", "--files", 1, "--part", "rooms", "--plot", tmp_path / "plot.png"]
    report = train("evaluate", data_dir, *options)
    row = re.search(r"^\| All unseen rooms .*", report, re.MULTILINE)[0]
    frame, tracked, error, _, guess_error, marked, missed, heard = map(int, re.findall(r"(\d+)%", row))
    assert frame >= 68 and tracked >= 68 and error <= min(40, guess_error - 10)
    assert marked <= 25 and missed < 20 and heard >= 95
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
