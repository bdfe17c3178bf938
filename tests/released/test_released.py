"""What users of release 0.1.0 hold still opens, and answers as it did. make.py says how `files/` was made."""

import csv
import gzip
import io
import json
import shutil
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pytest
import soundfile
import soxr

from ssde_live.core.distance.model import Model
from support import sounds
from support.card import NAME, RATE_HZ
from support.daemon import run
from support.servers import MEDIAMTX, Camera

FILES = Path(__file__).parent / "files"
WALK = FILES / "walk.ogg"
SECRET_PATH = "Zq7streamKey4Xw"
CAMERA_PORT = 18554
SPOTS_S = ((0, 8), (8, 17), (17, 26))  # the walk's three sentences
CALIBRATION_URL = "/api/channels/1/calibration"

needs_camera = pytest.mark.skipif(not MEDIAMTX, reason="needs mediamtx, which tests/run installs")


def answers(name):
    return json.loads((FILES / f"answers/{name}.json").read_text(encoding="utf-8"))


def analyze(*arguments):
    done = run("analyze", "--json", *arguments, WALK)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def first_sentence(seconds):
    return np.resize(sounds.read(WALK)[RATE_HZ : 5 * RATE_HZ], seconds * RATE_HZ)


def copy(name, to, camera_port=CAMERA_PORT):
    """As if the camera had been at this port all along."""
    before, after = f":{CAMERA_PORT}", f":{camera_port}"
    for path in filter(Path.is_file, (FILES / name).rglob("*")):
        copied = to / str(path.relative_to(FILES / name)).replace(before, after)
        copied.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copied)
        if path.suffix == ".json":
            copied.write_text(path.read_text().replace(before, after))
    return to


def assert_calibrated_as_before(daemon, before):
    daemon.wait_for_state("listening")
    assert daemon.http.get("/api/pause").json()["paused"]
    daemon.http.delete("/api/pause")
    with daemon.subscribe() as subscriber:
        distances_m = [subscriber.next("prediction", channel=1)["distance_m"] for _ in range(10)][2:]
    assert geometric_mean(distances_m) == pytest.approx(geometric_mean(before["distances_m"]), rel=0.1)
    assert daemon.http.get(CALIBRATION_URL).json()["in_use"]["distances_m"] == before["in_use"]["distances_m"]
    status = daemon.health()["channels"][0]
    assert status["calibrated"] and not status["calibration_set_aside"]
    assert "Cannot read" not in daemon.log


@pytest.mark.parametrize("name", ["smear-1", "smear-1 calibrated", "pattern-1", "log-mel-1"])
def test_an_own_model_gives_the_same_answers(name, tmp_path):
    kind, *calibrated = name.split()
    (tmp_path / "own.onnx").write_bytes(gzip.decompress((FILES / f"{kind}.onnx.gz").read_bytes()))
    calibration = ("--calibration", FILES / "smear-1.room.json") if calibrated else ()
    now = {each["offset_s"]: each for each in analyze("--model", tmp_path / "own.onnx", *calibration)}
    for before in answers("models")[name]:
        after = now[before["offset_s"]]
        assert after["distance_m"] == pytest.approx(before["distance_m"], rel=0.02)
        assert after["probabilities"] == pytest.approx(before["probabilities"], abs=0.02)
        assert after["class_m"] == before["class_m"] or max(before["probabilities"].values()) < 0.55


@pytest.mark.parametrize("kind", ["smear-1", "pattern-1", "log-mel-1"])
def test_a_kind_of_features_keeps_its_numbers(kind):
    """Users' models were fitted to these. Other numbers need another name."""
    extract = Model(gzip.decompress((FILES / f"{kind}.onnx.gz").read_bytes()), kind).extractor
    samples, rate_hz = soundfile.read(WALK, dtype="float32")
    features = extract(soxr.resample(samples[2 * rate_hz : 3 * rate_hz], rate_hz, extract.rate_hz))
    with np.load(FILES / "answers/features.npz") as before:
        names = [key.split()[1] for key in before if key.startswith(kind)]
        assert names
        for name in names:
            assert getattr(features, name).ravel()[::7] == pytest.approx(before[f"{kind} {name}"], abs=0.005)


def test_a_calibration_of_the_shipped_model_reads_within_a_tenth_of_before():
    def by_spot(predictions):
        return [
            geometric_mean(each["distance_m"] for each in predictions if from_s <= each["offset_s"] < to_s)
            for from_s, to_s in SPOTS_S
        ]

    now = analyze("--calibration", FILES / "room.json")
    assert by_spot(now) == pytest.approx(by_spot(answers("calibration")["with"]), rel=0.1)


def test_a_card_keeps_its_config_history_pause_and_calibration(card, start_daemon, tmp_path):
    before = answers("state")
    copy("state", tmp_path / "state")
    card.plug().play(first_sentence(120))
    daemon = start_daemon("--device", NAME, "--config", FILES / "config.toml", env=card.env)

    with daemon.subscribe("?after=0") as subscriber:
        hello = subscriber.next("hello")
        replayed = [subscriber.next("event") for _ in before["events"]]
    assert (hello["protocol"], hello["name"], hello["hop_s"]) == (1, "Hall", 0.5)
    for key in ("sources", "zones"):
        assert all(
            old.items() <= new.items() for old, new in zip(before["hello"][key], hello[key], strict=True)
        )
    assert [status["name"] for status in daemon.health()["channels"]] == ["Tür", "Stairs"]

    events = daemon.http.get("/api/events").json()["events"]
    assert events == replayed[::-1]
    for old, new in zip(before["events"], events, strict=True):
        assert (old | {"source": old["source"].removesuffix(f"/{SECRET_PATH}")}).items() <= new.items()
    at_the_door = daemon.http.get("/api/events", params={"zone": "at the door"}).json()["events"]
    assert at_the_door == [each for each in events if "at the door" in each["zones"]] != []

    exported = daemon.http.get("/api/events.csv").content.decode("utf-8-sig")
    old_rows = csv.reader(io.StringIO(before["csv"].replace(f"/{SECRET_PATH}", "")))
    for old, new in zip(old_rows, csv.reader(io.StringIO(exported)), strict=True):
        assert new[: len(old)] == old

    assert_calibrated_as_before(daemon, before["card"])


@needs_camera
def test_a_camera_keeps_its_calibration_and_its_path_is_stored_no_more(start_daemon, tmp_path):
    with Camera(tmp_path).start() as camera:
        state = copy("state", tmp_path / "state", camera.port)
        camera.publish(SECRET_PATH, "aac", 16_000, first_sentence(4))
        daemon = start_daemon("--url", camera.url(SECRET_PATH), "--hop", 0.5, "--threshold", -55)
        assert_calibrated_as_before(daemon, answers("state")["camera"])
        assert daemon.http.get("/api/events").status_code == 200
        daemon.stop()
    stored = [(path, path.is_file() and path.read_bytes()) for path in state.rglob("*")]
    assert [path for path, content in stored if SECRET_PATH in f"{path}{content}"] == []
    assert SECRET_PATH not in daemon.log


def assert_resumes(folder, *arguments, env=None):
    before = {path: path.read_bytes() for path in folder.rglob("*.wav")}
    quick = ("--clips", 2, "--countdown", 0, "--noise-seconds", 1, "--threshold", -50)
    resumed = run("record", folder, *quick, *arguments, env=env, stdin="\n\n")
    assert resumed.returncode == 0 and "keep quiet" not in resumed.stdout, resumed.stderr
    assert all(path.read_bytes() == data for path, data in before.items())
    added = {str(path.relative_to(folder)) for path in folder.rglob("*.wav") if path not in before}
    assert added == {"1m/0deg/ch1-0002.wav", "3m/sofa/ch1-0002.wav"}


def test_a_recording_from_a_card_resumes(card, tmp_path):
    card.plug().play(first_sentence(120))
    assert_resumes(copy("recorded-by-card", tmp_path), env=card.env)


@needs_camera
def test_a_recording_from_a_camera_resumes(tmp_path):
    with Camera(tmp_path).start() as camera:
        camera.publish(SECRET_PATH, "pcm_mulaw", 8000, first_sentence(4))
        folder = copy("recorded-by-camera", tmp_path / "hall", camera.port)
        assert_resumes(folder, "--url", camera.url(SECRET_PATH))
