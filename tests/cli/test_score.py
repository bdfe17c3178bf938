import json
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssde_live
from ssde_live.analysis.labelled import Take
from ssde_live.analysis.scoring import Answer, score
from support import sounds
from support.daemon import run


def test_the_figures_are_those_of_analyzes_predictions(tmp_path):
    made = {"1m/a.wav": (1, sounds.talk(4)), "3m/b.wav": (3, sounds.talk(3, is_far=True))}
    made |= {"3m/mislabelled.wav": (3, sounds.talk(2.5)), "3m/quiet.wav": (3, sounds.noise(3))}
    heard = []
    for name, (true_m, samples) in made.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        path = sounds.write(tmp_path / name, np.stack([samples * 0, samples], axis=1))
        heard += [
            (true_m, each) for each in ssde_live.analyze(path, channels=[2]) if each.type == "prediction"
        ]
    done = run("score", "--json", "--channel", 2, tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and "numpy" in done.stderr and "tensorflow" not in done.stderr
    found = json.loads(done.stdout)
    assert [(each["true_m"], each["frames"]) for each in found["distances"]] == [(1, 4), (3, 5)]
    assert [found[key] for key in ("error", "right_class", "covered")] == pytest.approx(
        [
            fmean(abs(each.distance_m - true_m) / true_m for true_m, each in heard),
            fmean(each.class_m == true_m for true_m, each in heard),
            fmean(each.interval_m[0] <= true_m <= each.interval_m[1] for true_m, each in heard),
        ],
        abs=1e-3,
    )
    guess = {"distance_m": 1, "error": 5 / 9 * 2 / 3, "class_m": 3, "right_class": 5 / 9}
    assert found["guess"] == pytest.approx(guess, abs=1e-3)
    assert found["unheard_takes"] == [str(tmp_path / "3m/quiet.wav")]
    silent = run("score", tmp_path)
    assert silent.returncode == 1 and "Check --channels" in silent.stderr


def test_a_released_recorder_folder_gets_a_table():
    done = run("score", Path(__file__).parents[1] / "released/files/recorded-by-card")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert [row[:3] for row in rows[1:3]] == [["1", "m", "1"], ["3", "m", "1"]], done.stderr
    assert rows[4] == ["constant", "guess", "1.00", "m", "33%", "50%"]


@given(st.lists(st.floats(0.2, 20), min_size=1), st.floats(0.2, 20))
def test_no_constant_beats_the_guess(truths_m, other_m):
    heard = [(Take("", m, [], 1), [Answer(m, other_m, 2, False, False)]) for m in truths_m]
    found = score(heard, (1, 2, 3))
    assert found.guess.error <= found.error + 1e-9 and found.guess.right_class >= found.right_class - 1e-9
