import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from ssde_live.models import DEMO_CLIP, SHIPPED_WEIGHTS

from ssde_live.loading import load_model
from support.frames import estimates, listen
from support.sounds import talk, write


def train(*arguments, cwd=None):
    command = [Path(sys.executable).with_name("ssde-train"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def test_any_folder_of_speech_fine_tunes_a_model_that_keeps_its_users_calibrations(tmp_path):
    (tmp_path / "speech").mkdir()
    for name in ("one.ogg", "two.ogg"):
        shutil.copy(DEMO_CLIP, tmp_path / "speech" / name)
    options = ["--output", "mine.onnx", "--rooms", 16, "--steps", 1, "--start-from", SHIPPED_WEIGHTS]
    result = train("build", "speech", *options, cwd=tmp_path)
    assert "ONNX agrees with Keras" in result.stdout, result.stderr
    shipped, mine = load_model(None), load_model(tmp_path / "mine.onnx")
    assert mine.earlier_ids == (shipped.id, *shipped.earlier_ids)

    # One step changes little, so this also holds the shipped weights to the shipped model.
    before, after = (
        [each.distance_m for each in estimates(listen(model, talk(4)))] for model in (shipped, mine)
    )
    assert len(after) == 4 and after == pytest.approx(before, rel=0.15)
    assert mine.earlier[shipped.id].frame_gain == pytest.approx(1, abs=0.1)


def test_a_model_of_ones_own_tells_its_distances_apart(tmp_path):
    for folder, is_far in (("1m", False), ("350cm", True)):
        (tmp_path / folder).mkdir()
        for take in ("a.wav", "b.flac"):
            write(tmp_path / folder / take, talk(6, is_far=is_far))
    result = train("fit", ".", "--output", "mine.onnx", "--epochs", 2, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    model = load_model(tmp_path / "mine.onnx")
    for label_m, is_far in ((1, False), (3.5, True)):
        later = talk(4, is_far=is_far)[5000:]  # frames that start where none of the training frames did
        assert [estimate.class_m for estimate in estimates(listen(model, later))] == [label_m] * 3


def test_the_papers_recipe_exports_and_serves_like_any_other(tmp_path):
    for folder, is_far in (("1m", False), ("350cm", True)):
        (tmp_path / folder).mkdir()
        for take in ("a.wav", "b.flac"):
            write(tmp_path / folder / take, talk(6, is_far=is_far))
    result = train("fit", ".", "--output", "paper.onnx", "--recipe", "paper", "--epochs", 1, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "held out" in (tmp_path / "paper.html").read_text()
    model = load_model(tmp_path / "paper.onnx")
    heard = estimates(listen(model, talk(3)))
    assert model.extractor.rate_hz == 44_100
    assert [list(estimate.probabilities) for estimate in heard] == [[1, 3.5]] * 3


def test_a_folder_with_too_little_speech_says_what_to_add(tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16_000), 16_000)
    result = train("build", tmp_path, "--output", "mine.onnx", "--rooms", 8, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].endswith("is silent. Add real ones.")


def test_the_shipped_model_keeps_its_figures_in_the_validation_rooms(data_dir, tmp_path):
    options = ["--no-test", "--files", 1, "--part", "rooms", "--plot", tmp_path / "plot.png"]
    result = train("evaluate", data_dir, *options)
    assert result.returncode == 0, result.stderr
    row = re.search(r"^\| All unseen rooms .*", result.stdout, re.MULTILINE)[0]
    frame, tracked, error, _, guess_error, marked, missed, heard = map(int, re.findall(r"(\d+)%", row))
    assert frame >= 68 and tracked >= 72 and error <= min(36, guess_error - 10)
    assert marked <= 25 and missed < 20 and heard >= 95
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
