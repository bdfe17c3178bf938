import numpy as np
import pytest

from ssde_live.errors import DataError, StorageError
from ssde_live.recorder.clips import ClipCutter, snr_db
from ssde_live.recorder.folder import ClipFolder, claimed
from ssde_live.recorder.manifest import NAME, Manifest
from ssde_live.sources.source import Block
from support import sounds
from support.card import RATE_HZ


def test_a_clip_must_pass_the_gate_on_every_channel_and_spans_no_gap():
    cutter, talk, noise = ClipCutter(RATE_HZ, [None, None]), sounds.talk(1.6), sounds.noise(1.6)
    blocks = [
        Block(np.float32(rows), RATE_HZ, 0, True) for rows in ([talk, noise], [talk, talk], [noise, talk])
    ]
    assert [[clip.holds_sound for clip in cutter.push(block)] for block in blocks] == [
        [False],
        [True],
        [False],
    ]


def test_the_snr_leaves_the_noise_out_of_the_signal():
    assert [snr_db(*powers) for powers in ((11, 1), (2, 1), (1, 1), (1, 0))] == [10, 0, None, None]


def test_a_clip_that_a_crash_left_on_one_channel_is_neither_counted_nor_replaced(tmp_path):
    (tmp_path / "ch1-0001.wav").write_text("earlier")
    ClipFolder(tmp_path, [1, 2]).add([sounds.noise(1, -20), sounds.noise(1, -40)], RATE_HZ)
    resumed = ClipFolder(tmp_path, [1, 2])
    assert resumed.count == 1 and resumed.mean_power(2) == pytest.approx(1e-4, rel=0.05)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "ch1-0001.wav",
        "ch1-0002.wav",
        "ch2-0002.wav",
    ]
    assert (tmp_path / "ch1-0001.wav").read_text() == "earlier"


def test_two_recorders_cannot_share_a_folder(tmp_path):
    with claimed(tmp_path), pytest.raises(StorageError, match="Another recorder"), claimed(tmp_path):
        pass


@pytest.mark.parametrize(
    ("text", "words"), [('{"format_version": 2}', "has format 2"), ("{", "clips are kept")]
)
def test_a_bad_manifest_names_the_cause(tmp_path, text, words):
    (tmp_path / NAME).write_text(text)
    with pytest.raises(DataError, match=words):
        Manifest.load(tmp_path)
