import json

import numpy as np
import soxr

from ssde_live.core.frames.frame import RATE_HZ
from support.daemon import run
from support.sounds import talk, write
from support.spots import TV, played, quiet


def test_a_source_that_is_learned_from_a_clip_is_named_and_raises_no_alert(tmp_path, configure):
    config = configure('known_sources = ["tv.json"]\n[alerts.any]\n')
    clip = write(tmp_path / "tv.wav", played(TV, 20), RATE_HZ)
    done = run("learn", "--name", "Télé <1>", "--output", tmp_path / "tv.json", "--clip", clip, *config)
    assert 'Learned "Télé <1>" from 20 s' in done.stdout, done.stderr

    night = np.concatenate([played(TV, 5, seed=1), quiet(4), soxr.resample(talk(3), 44_100, RATE_HZ)])
    lines = run(
        "analyze", "--json", "--events", *config, write(tmp_path / "night.wav", night, RATE_HZ)
    ).stdout
    messages = [json.loads(line) for line in lines.splitlines()]
    named = [each["known_source"] for each in messages if each["type"] == "prediction"]
    assert named == ["Télé <1>"] * 5 + [None] * 3
    assert [each["offset_s"] >= 9 for each in messages if each["type"] == "alert"] == [True]


def test_a_clip_without_sound_is_refused_and_the_old_file_stays(tmp_path):
    (output := tmp_path / "tv.json").write_text("old")
    done = run(
        "learn", "--name", "TV", "--output", output, "--clip", write(tmp_path / "a.wav", quiet(3), RATE_HZ)
    )
    assert (done.returncode, output.read_text()) == (65, "old") and "Only 0 s of sound" in done.stderr
