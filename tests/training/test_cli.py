import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from ssde_live.models import DEMO_CLIP

from ssde_live.loading import load_model
from support.frames import estimates, listen
from support.sounds import talk, write


def train(*arguments, cwd=None):
    command = [Path(sys.executable).with_name("ssde-train"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def test_any_folder_of_speech_gives_a_model_and_a_second_run_resumes(tmp_path):
    (tmp_path / "speech").mkdir()
    for name in ("one.ogg", "two.ogg"):
        shutil.copy(DEMO_CLIP, tmp_path / "speech" / name)
    command = ["build", "speech", "--output", "mine.onnx", "--rooms", 16, "--steps", 5]
    first = train(*command, cwd=tmp_path)
    assert "ONNX agrees with Keras" in first.stdout, first.stderr
    model = load_model(tmp_path / "mine.onnx")
    heard = estimates(listen(model, talk(3)))
    assert len(heard) == 3

    second = train(*command, cwd=tmp_path)
    assert "Step 5" in first.stdout
    assert "Step 5" not in second.stdout
    assert estimates(listen(load_model(tmp_path / "mine.onnx"), talk(3))) == heard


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
    assert (model.rate_hz, [list(estimate.probabilities) for estimate in heard]) == (44_100, [[1, 3.5]] * 3)


def test_a_folder_with_too_little_speech_says_what_to_add(tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16_000), 16_000)
    result = train("build", tmp_path, "--output", "mine.onnx", "--rooms", 8, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].endswith("is silent. Add real ones.")


def test_the_shipped_model_beats_the_paper_in_unseen_rooms(data_dir, tmp_path):
    result = train("evaluate", data_dir, "--files", 1, "--plot", tmp_path / "plot.png")
    assert result.returncode == 0, result.stderr
    frame, predicted = re.findall(r"^\| Unseen room +\| (\d+)%", result.stdout, re.MULTILINE)
    assert int(frame) >= 60
    assert int(predicted) >= 80
    assert "| Calibrated " in result.stdout
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
