import numpy as np
import pytest
from rich.progress import Progress
from ssde_live.training.kinds import synthesis
from ssde_live.training.kinds.clips import FOLDERS, labelled_recordings
from ssde_live.training.kinds.evaluation import evaluate, report

from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.errors import DataError
from ssde_live.loading import load_kinds
from support.sounds import talk, write


@pytest.fixture
def data(tmp_path):
    """Each folder has one file for each split. Every sound is a smoke alarm."""
    rng = np.random.default_rng(0)
    response = np.concatenate([np.zeros(16), [1], rng.normal(0, 0.03, 3000) * np.exp(-np.arange(3000) / 500)])
    beeps = np.sin(np.arange(2 * RATE_HZ) * 1.2) * (np.arange(2 * RATE_HZ) % 8000 < 5000) / 2
    contents = {
        "speech": {"voice": None},
        "rooms": {"hall": response},
        "sounds": dict.fromkeys(FOLDERS, beeps),
    }
    for folder, files in (contents | {"noise": {"hiss": rng.normal(0, 0.1, RATE_HZ)}}).items():
        (tmp_path / folder).mkdir()
        rows = ["file,split,kind,room,distance_m"]
        for name, samples in files.items():
            for split in ("train", "validation", "test"):
                path = tmp_path / folder / f"{name}-{split}.wav"
                write(path, talk(3)) if samples is None else write(path, samples, RATE_HZ)
                rows.append(f"{path.name},{split},{name},{name},1")
        (tmp_path / folder / "index.csv").write_text("\n".join(rows))
    return tmp_path


def test_a_data_folder_gives_a_model_that_the_product_loads(data):
    from ssde_live.training.kinds.build import build

    build(
        data,
        data / "kinds.onnx",
        data / "run",
        Progress(disable=True),
        scenes=48,
        steps=2,
        seed=0,
        holds_out=False,
    )
    tallies = evaluate(load_kinds(data / "kinds.onnx"), data, "test", plays=1)
    assert tallies["other"].plays.total() == 4 and tallies["dog"].frames.total() >= 2


def test_the_report_counts_right_and_wrong_answers(data):
    text = report(evaluate(load_kinds(), data, "test", plays=1))
    assert "| speech | 1 | 100% |" in text and "| alarm | 1 | 100% |" in text and "| dog | 1 | 0% |" in text


def test_no_test_clip_is_trained_on_and_a_missing_kind_is_named(data):
    found = labelled_recordings(data, "train", holds_out=False)
    assert [each.split for each in found["dog"]] == ["train", "validation"]
    index = data / "sounds/index.csv"
    index.write_text("\n".join(row for row in index.read_text().split() if "glass" not in row))
    with pytest.raises(DataError, match="no train clips of: glass"):
        labelled_recordings(data, "train")


@pytest.mark.parametrize(
    "name", ["alarm", "wind", "clicks", "motor", "clinks", "jingle", "rustle", "shatter"]
)
def test_synthesised_sounds_are_audible_and_finite(name):
    for seed in range(5):
        sound = getattr(synthesis, name)(np.random.default_rng(seed))
        assert np.isfinite(sound).all() and sound.any()
