import json
import signal
import statistics

import pytest

from ssde_live.cli.calibrate import parse_clip
from ssde_live.errors import ConfigError
from support import sounds
from support.card import NAME
from support.daemon import run
from support.terminal import Terminal


@pytest.mark.parametrize("distance", ["1.5", "1,5", "1.5m", " 1.50 M", "150cm"])
def test_a_distance_may_be_typed_in_any_usual_way(distance):
    metres, path = parse_clip(f"{distance}=a=b.wav")
    assert (metres, path.name) == (1.5, "a=b.wav")


@pytest.mark.parametrize("text", ["a.wav", "1=", "nan=a.wav", "0=a.wav", "150=a.wav", "6ft=a.wav"])
def test_a_bad_clip_shows_a_good_one(text):
    with pytest.raises(ConfigError, match="such as"):
        parse_clip(text)


def test_clips_give_a_calibration_that_analyze_uses_and_none_is_lost(tmp_path):
    near = sounds.write(tmp_path / "near.wav", sounds.talk(12))
    far = sounds.write(tmp_path / "far.flac", sounds.talk(12, is_far=True))
    output = tmp_path / "room.json"
    output.write_text("an older one")

    swapped = run("calibrate", "--output", output, "--clip", f"6={near}", "--clip", f"2={far}")
    assert swapped.returncode == 65 and "order" in swapped.stderr and output.read_text() == "an older one"

    done = run("calibrate", "--output", output, "--clip", f"2={near}", "--clip", f"6={far}")
    assert done.returncode == 0 and "Expect an error of about" in done.stdout
    assert (tmp_path / "room.json.1.bak").read_text() == "an older one"
    lines = run("analyze", "--json", "--calibration", output, far).stdout.splitlines()
    assert statistics.median(json.loads(line)["distance_m"] for line in lines) == pytest.approx(6, rel=0.3)

    output.write_text(json.dumps(json.loads(output.read_text()) | {"model_id": "older"}))
    refused = run("analyze", "--calibration", output, far)
    assert refused.returncode == 65 and "model older" in refused.stderr


def test_the_guide_shows_a_meter_and_lets_a_silent_take_be_repeated(card, tmp_path):
    arguments = ("--device", NAME, "--distances", "1", "--seconds", "6", "--countdown", "0")
    with Terminal("calibrate", "--output", tmp_path / "c.json", *arguments, env=card.plug().env) as terminal:
        terminal.expect("Press Enter, then talk for 6 s at 1 m")
        terminal.press_enter()
        terminal.expect(r"(?s)is silent.*Press Enter")
        card.play(sounds.talk(30))
        terminal.press_enter()
        terminal.expect(r"\[#+.* level -\d+ dBFS.* \d+%")
        terminal.expect("walk test of 25 s")
        terminal.expect("about 1 m from the microphone")
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("(?s)skipped.*not yet known.*Wrote")
        assert terminal.process.wait(10) == 0
    written = json.loads((tmp_path / "c.json").read_text())
    assert (written["input_name"], written["channel"], written["distances_m"]) == (NAME, 1, [1])
