"""The examples of docs/library.md, run as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import sounds
from support.daemon import environment

PAGE = (Path(__file__).parents[2] / "docs/library.md").read_text()
SHELL, (FROM_FILE, FROM_ARRAY, LIVE, CALIBRATING) = (
    re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL) for language in ("sh", "python")
)
HALL = """
channels = [1, 2]
room_m = [4, 5, 2.5]
inputs.1.position_m = [1, 0, 2]
inputs.2.position_m = [3, 0, 2]
zones.hall.under_m = 20
zones.till.area_m = [[0, 0], [1.5, 0], [1.5, 2]]
"""


@pytest.fixture
def output_of(tmp_path):
    for folder in ("night", "takes/1m"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("talk.wav", "night/a.wav", "takes/1m/a.wav"):
        sounds.write(tmp_path / name, np.stack([sounds.talk(4)] * 2, axis=1))
    sounds.write(tmp_path / "near.wav", sounds.talk(8))
    sounds.write(tmp_path / "far.wav", sounds.talk(8, is_far=True))
    (tmp_path / "hall.toml").write_text(HALL)

    def output_of(script, program=sys.executable, env=None):
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        options = {"cwd": tmp_path, "env": environment(path | (env or {})), "text": True}
        done = subprocess.run([program, "-c", script], capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output_of


def test_a_file_and_an_array(output_of):
    assert re.search(r"(?s)^0 s: \d\.\d m.* s: leave hall", output_of(FROM_FILE))
    messages = map(json.loads, output_of(FROM_ARRAY).splitlines())
    assert [each["channel"] for each in messages if each["type"] == "prediction"] == [2] * 4


def test_a_calibration_and_the_commands(output_of, tmp_path):
    assert json.loads(output_of(CALIBRATING)) == pytest.approx([1] * 4, abs=0.35)
    printed = output_of("set -e\n" + "".join(SHELL), "bash")
    assert all(
        part in printed for part in ("median", "enters hall", '"source":"-"', '"guess":', "constant guess")
    )
    assert ",event," in (tmp_path / "night.csv").read_text()
    assert (tmp_path / "talk.png").read_bytes().startswith(b"\x89PNG")


def test_a_sounddevice_loop(output_of, card):
    card.plug().play(sounds.talk(120))
    *predictions, ends = output_of(LIVE, env=card.env).splitlines()
    assert predictions and all(re.fullmatch(r"20\S+Z: \d+\.\d m", line) for line in predictions)
    assert "phase='end'" in ends
