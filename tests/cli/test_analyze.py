import json
import statistics
import tracemalloc
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.analysis.analyzer import Analyzer
from ssde_live.cli.table import median
from ssde_live.config.settings import Settings
from support import sounds
from support.daemon import run
from support.terminal import Terminal


def test_bad_files_are_reported_while_the_others_run_each_afresh(tmp_path):
    sounds.write(tmp_path / "a.wav", sounds.talk(4))
    sounds.write(tmp_path / "short.wav", sounds.talk(0.3))
    (tmp_path / "text.wav").write_text("not audio")
    as_typed = f"{tmp_path}/./a.wav"
    done = run("analyze", "--json", as_typed, tmp_path / "text.wav", tmp_path / "short.wav", as_typed)
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert "text.wav: not audio" in done.stderr and "short.wav: too short" in done.stderr
    assert [each.pop("seq") for each in messages] == list(range(1, 9))
    assert [each["offset_s"] for each in messages[:4]] == [0, 1, 2, 3] and messages[:4] == messages[4:]
    assert messages[0]["source"] == as_typed and "time" not in messages[0]


def test_the_table_sums_up_the_chosen_channel(tmp_path):
    talk = sounds.write(tmp_path / "a.wav", np.stack([sounds.noise(4), sounds.talk(4)], axis=1))
    noise = sounds.write(tmp_path / "b.wav", np.stack([sounds.talk(4), sounds.noise(4)], axis=1))
    done = run("analyze", "--channels", "2", talk, noise)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Channel 2: median" in done.stdout and "over 4 frames" in done.stdout
    assert "b.wav: no sound passed the gate" in done.stdout


def test_a_long_file_shows_progress_in_a_terminal(tmp_path):
    with Terminal("analyze", sounds.write(tmp_path / "a.wav", np.zeros(130 * 8000), 8000)) as terminal:
        terminal.expect(r"a\.wav .* \d+%")
        terminal.expect("no sound passed")
        assert terminal.process.wait(20) == 0


def test_memory_does_not_grow_with_length(tmp_path):
    analyzer, peaks = Analyzer(Settings()), []
    for seconds in (40, 240):
        path = sounds.write(tmp_path / "a.wav", sounds.talk(seconds))
        tracemalloc.start()
        assert sum(len(batch.predictions) for batch in analyzer.batches(str(path))) > 0.8 * seconds
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@given(st.lists(st.integers(0, 20), min_size=1))
def test_the_median_of_counts_is_the_median(values):
    assert median(Counter(values)) == statistics.median(values)
