"""The recorder, through the virtual card, and on to a model that is served."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from support import sounds
from support.card import NAME
from support.daemon import run
from support.terminal import Terminal

QUICK = ("--countdown", 0, "--noise-seconds", 1)


def test_it_shows_a_meter_warns_and_resumes_without_touching_a_clip(card, tmp_path):
    card.plug().play(sounds.noise(60))
    arguments = ("--device", NAME, "--channels", "1,3", "--position", "1,5@30", "--clips", 3, *QUICK)
    with Terminal("record", tmp_path, *arguments, env=card.env) as terminal:
        terminal.expect(r"(?s)only one position at 1.5 m.*keep quiet for 1 s")
        terminal.press_enter()
        terminal.expect("talk at 1.5 m, 30deg")
        card.play((sounds.talk(60)[:, None] * [1, 1, 15, 1]).clip(-1, 1))
        terminal.press_enter()
        terminal.expect("channel 3 is clipping")
        terminal.expect(r"\[#+.* level -\d+ dBFS.*, 1 of 3")
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("run the same command")
        assert terminal.process.wait(10) == 130
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.wav")}

    other = run("record", tmp_path, "--channels", 2, env=card.env)
    assert other.returncode == 1 and "Use the same input" in other.stderr
    resumed = run("record", tmp_path, *QUICK, env=card.env, stdin="\n")
    assert resumed.returncode == 0 and "keep quiet" not in resumed.stdout, resumed.stderr
    assert len(before) >= 4 and all(path.read_bytes() == data for path, data in before.items())
    clips = sorted((tmp_path / "1.5m/30deg").iterdir())
    assert [path.name for path in clips] == [
        f"ch{channel}-000{n}.wav" for channel in (1, 3) for n in (1, 2, 3)
    ]
    assert {(info.channels, info.duration) for info in map(soundfile.info, clips)} == {(1, 1.0)}

    power = np.mean([sounds.read(path) ** 2 for path in clips[:3]])
    manifest = json.loads((tmp_path / "recording.json").read_text())
    outcome = manifest["positions"]["1.5@30deg"]
    assert (manifest["format_version"], outcome["clips"], outcome["clipped"]) == (1, 3, 3)
    assert outcome["snr_db"]["1"] == pytest.approx(10 * np.log10(power / 1e-5 - 1), abs=1)
    assert f"SNR {outcome['snr_db']['1']} dB on channel 1" in resumed.stdout


def test_it_warns_of_clipping_that_is_too_steady_to_pass_the_gate(card, tmp_path):
    card.plug().play(sounds.noise(60))
    with Terminal("record", tmp_path, "--device", NAME, *QUICK, env=card.env) as terminal:
        terminal.expect("keep quiet")
        terminal.press_enter()
        terminal.expect("talk at 1 m")
        card.play(sounds.noise(60, 6).clip(-1, 1))
        terminal.press_enter()
        terminal.expect("channel 1 is clipping")
        terminal.expect("Nothing passes the gate on channel 1. Turn the gain down")


def test_the_default_plan_is_the_papers_nine_positions(card, tmp_path):
    stopped = run("record", tmp_path, "--device", NAME, env=card.plug().env)
    assert stopped.returncode == 1 and "Standard input has ended" in stopped.stderr
    planned = json.loads((tmp_path / "recording.json").read_text())["positions"]
    assert list(planned) == [f"{m}@{deg}deg" for m in (1, 2, 3) for deg in (0, 30, 60)]


def test_record_fit_export_and_serve(card, tmp_path, start_daemon):
    card.plug().play(sounds.noise(60, -65))
    plan = ("--device", NAME, "--channels", "1,2,3", "--distances", "1,4", "--angles", "0,30", "--clips", 7)
    with Terminal("record", tmp_path / "mine", *plan, *QUICK, env=card.env) as terminal:
        terminal.expect("keep quiet")
        terminal.press_enter()
        for distance_m in (1, 4):
            terminal.expect(f"talk at {distance_m} m, 0deg")
            card.play(sounds.talk(60, is_far=distance_m > 1))
            terminal.press_enter()
            terminal.expect(f"talk at {distance_m} m, 30deg")
            terminal.press_enter()
        terminal.expect("Next: ssde-train fit")

    command = [
        Path(sys.executable).with_name("ssde-train"),
        "fit",
        "mine",
        "--output",
        "mine.onnx",
        "--epochs",
        "2",
    ]
    fitted = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert fitted.returncode == 0, fitted.stderr
    with start_daemon("--device", NAME, "--model", "mine.onnx", env=card.env).subscribe() as subscriber:
        card.play(sounds.talk(30, is_far=True))
        assert subscriber.next("hello")["model"]["labels_m"] == [1, 4]
        assert list(subscriber.next("prediction")["probabilities"]) == ["1", "4"]
