import csv
import io
import json
import re
import select
import socket
import subprocess
import tracemalloc

import numpy as np
import pytest

from ssde_live.analysis.analyzer import Analyzer
from ssde_live.config.settings import Settings
from support import sounds
from support.daemon import COMMAND, environment, run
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
    assert "b.wav: no sound passed the gate. There is sound on channel 1: try --channels 1" in done.stdout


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
        assert sum(len(batch.messages) for batch in analyzer.batches(str(path))) > 0.8 * seconds
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


NIGHT = """
[inputs.1]
name = "=Door $1$"
[zones.near]
under_m = 20
[alerts."someone near"]
zone = "near"
hours = "03:00-03:01"
notify = ["json://127.0.0.1:%d"]
"""


@pytest.fixture
def night(tmp_path, configure):
    """Arguments for a folder of two recordings, in each of which someone talks from 2 s to 6 s."""
    (tmp_path / "night/later").mkdir(parents=True)
    samples = np.pad(sounds.talk(4), (2 * sounds.RATE_HZ, 4 * sounds.RATE_HZ)) + sounds.noise(10, -70)
    for name in ("a.wav", "later/b.FLAC"):
        sounds.write(tmp_path / "night" / name, samples)
    for name in ("notes.txt", "._a.wav"):
        (tmp_path / "night" / name).write_text("not audio")
    with socket.create_server(("127.0.0.1", 0)) as webhook:
        yield (*configure(NIGHT % webhook.getsockname()[1]), tmp_path / "night")
        assert not select.select([webhook], [], [], 0)[0]


def analyzed(*arguments):
    done = run("analyze", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_events_join_the_predictions_with_their_place_and_ids_of_their_own(night):
    messages = [json.loads(line) for line in analyzed("--json", "--events", *night).splitlines()]
    predictions = [json.loads(line) for line in analyzed("--json", *night).splitlines()]
    assert [each for each in messages if each["type"] == "prediction"] == predictions
    assert all("offset_s" in each and "time" not in each for each in messages)
    ends = [each for each in messages if each.get("phase") == "end"]
    assert [(each["source"][-5:], each["offset_s"]) for each in ends] == [("a.wav", 2), (".FLAC", 2)]
    alerts = [each for each in messages if each["type"] == "alert"]
    assert [each["event_id"] for each in alerts] == [each["id"] for each in ends]
    assert len({each["id"] for each in ends + alerts}) == 4
    crossings = [(each["event_id"], each["action"]) for each in messages if each["type"] == "zone"]
    assert crossings == [(each["id"], action) for each in ends for action in ("enter", "leave")]


def test_events_as_a_table_and_a_picture(night, tmp_path):
    table = analyzed("--events", "--plot", tmp_path / "night.svg", *night)
    assert len(re.findall(r"0:00:02.00 +\w+ +4.0 s .*=Door", table)) == table.count("enters near") == 2
    assert "ALERT someone near" in table and "Visits to near: 1." in table
    picture = (tmp_path / "night.svg").read_text()
    assert all(f"{text} -->" in picture for text in ("a.wav", "b.FLAC", "=Door $1$", "near", "alert"))


def test_csv_opens_in_a_spreadsheet(night, tmp_path):
    rows = list(csv.DictReader(io.StringIO(analyzed("--csv", *night))))
    assert [(row["seq"], row["offset_s"]) for row in rows[3:5]] == [("4", "5.0"), ("5", "2.0")]
    assert all(float(row["from_m"]) < float(row["distance_m"]) < float(row["to_m"]) for row in rows)
    with (tmp_path / "events.csv").open("w") as file:
        subprocess.run([*COMMAND, "analyze", "--csv", "--events", *night], stdout=file, env=environment())
    text = (tmp_path / "events.csv").read_text()
    rows = list(csv.DictReader(io.StringIO(text[1:])))
    assert text[0] == "\ufeff" and [row["type"] for row in rows] == ["zone", "alert", "zone", "event"] * 2
    assert rows[3]["nearest_name"] == "'=Door $1$" and rows[3]["file"].endswith("a.wav")


def test_standard_input_is_heard_among_files_and_a_louder_channel_is_named(tmp_path):
    talk = sounds.write(tmp_path / "a.wav", sounds.talk(3))
    other = sounds.write(tmp_path / "b.wav", np.stack([np.zeros(3 * sounds.RATE_HZ), sounds.talk(3)], axis=1))
    command = [*COMMAND, "analyze", "--json", talk, "-", other]
    done = subprocess.run(command, input=talk.read_bytes(), capture_output=True, env=environment())
    assert [json.loads(line)["source"] for line in done.stdout.splitlines()] == [str(talk)] * 3 + ["-"] * 3
    assert (
        done.returncode == 0
        and b"b.wav: no sound passed the gate. There is sound on channel 2" in done.stderr
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--plot", "a.wav", "b.wav"], "End it in .png"),
        (["--csv", "--json", "a.wav"], "either"),
        (["{}"], "holds no"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_heard(tmp_path, arguments, cause):
    done = run("analyze", *(each.format(tmp_path) for each in arguments))
    assert done.returncode and cause in done.stderr and not done.stdout
