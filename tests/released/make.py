"""Makes `files/`: what users of release 0.1.0 hold, and the answers that this release gave.

It runs on the code of that release, commit 7da00be, and on no later code:

    cd RELEASED_CHECKOUT && uv sync --all-extras && PYTHONPATH=tests .venv/bin/python PATH/make.py [STEP…]

The files are a record. Make them again only to add to them.
"""

import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path

import soundfile
from ssde_live.models import DEMO_CLIP

from support import sounds
from support.card import NAME, VirtualCard
from support.daemon import RunningDaemon, run
from support.servers import Camera
from support.terminal import Terminal
from support.waiting import wait_for

FILES = Path(__file__).parent / "files"
SECRET_PATH = "Zq7streamKey4Xw"
CAMERA_PORT = 18554
KINDS = ("smear-1", "pattern-1", "log-mel-1")
CONFIG = """\
version = 1
name = "Hall"
channels = [1, 2]
hop_s = 0.5
threshold_dbfs = -55
quiet_s = 2
history_days = 36500
history_events = 5000
allowed_origins = ["https://panel.example.org"]
log_level = "info"

[inputs.1]
name = "Tür"

[inputs.2]
name = "Stairs"
threshold_dbfs = -50

[zones."at the door"]
under_m = "150cm"
channel = 2

[zones."in the hall"]
over_m = 1.5
under_m = 12
"""


def note(name, answer):
    (FILES / "answers").mkdir(exist_ok=True)
    (FILES / f"answers/{name}.json").write_text(json.dumps(answer, indent=1, ensure_ascii=False) + "\n")


def succeed(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def analyze(*arguments):
    lines = succeed("analyze", "--json", *arguments, FILES / "walk.ogg").splitlines()
    kept = ("offset_s", "class_m", "distance_m", "probabilities")
    return [{key: each[key] for key in kept} for each in map(json.loads, lines)]


def cut(scratch, name, from_s, to_s):
    samples, rate_hz = soundfile.read(DEMO_CLIP)
    return sounds.write(scratch / name, samples[from_s * rate_hz : to_s * rate_hz], rate_hz)


def calibrate_from_clips(scratch, output, *arguments):
    # The labels are half as far again as the truth, so that a calibration that is ignored shows.
    near, far = cut(scratch, "near.wav", 0, 8), cut(scratch, "far.wav", 18, 26)
    output.unlink(missing_ok=True)
    succeed("calibrate", "--output", output, "--clip", f"1.5={near}", "--clip", f"4.5={far}", *arguments)


def calibration(scratch):
    calibrate_from_clips(scratch, FILES / "room.json")
    note("calibration", {"with": analyze("--calibration", FILES / "room.json"), "without": analyze()})


def calibrate_live(daemon):
    url = "/api/channels/1/calibration"
    daemon.wait_for_state("listening")
    assert daemon.http.post(f"{url}/takes", json={"distance_m": 2, "duration_s": 12}).status_code == 202
    wait_for(lambda: daemon.http.get(url).json()["takes"][0]["state"] == "done", "the take")
    return daemon.http.post(url).json()["in_use"]


def distances_m(daemon):
    with daemon.subscribe() as subscriber:
        return [subscriber.next("prediction", channel=1)["distance_m"] for _ in range(16)]


def state(scratch):
    """A camera and then a card use one folder. The box is left paused."""
    answers = {}
    with Camera(scratch) as camera:
        camera.port = CAMERA_PORT
        camera.start().publish(SECRET_PATH, "aac", 16_000, sounds.talk(4))
        arguments = ("--url", camera.url(SECRET_PATH), "--hop", 0.5, "--threshold", -55)
        with RunningDaemon(scratch, *arguments) as daemon:
            answers["camera"] = {"in_use": calibrate_live(daemon), "distances_m": distances_m(daemon)}
            daemon.stop()
    with VirtualCard() as card:
        card.plug().play(sounds.talk(120))
        arguments = ("--device", NAME, "--config", FILES / "config.toml")
        with RunningDaemon(scratch, *arguments, env=card.env) as daemon:
            answers["card"] = {"in_use": calibrate_live(daemon), "distances_m": distances_m(daemon)}
            with daemon.subscribe() as subscriber:
                answers["hello"] = subscriber.next("hello")
                for is_far in (True, False, True):
                    card.hush()
                    subscriber.next("event", phase="end")
                    card.play(sounds.talk(60, is_far=is_far))
                    subscriber.predictions(16)
                daemon.http.post("/api/pause")
                subscriber.next("event", phase="end")
            answers["events"] = daemon.http.get("/api/events").json()["events"]
            answers["csv"] = daemon.http.get("/api/events.csv").content.decode("utf-8-sig")
            daemon.stop()
    shutil.rmtree(FILES / "state", ignore_errors=True)
    shutil.copytree(scratch / "state", FILES / "state")
    note("state", answers)


def record(folder, source, play, env=None):
    shutil.rmtree(folder, ignore_errors=True)
    plan = ("--position", "1@0", "--position", "3@sofa", "--clips", 1, "--countdown", 0, "--noise-seconds", 1)
    with Terminal("record", folder, *source, *plan, "--threshold", -50, env=env) as terminal:
        terminal.expect("keep quiet")
        terminal.press_enter()
        for distance_m in (1, 3):
            terminal.expect(f"talk at {distance_m} m")
            play(sounds.talk(60, is_far=distance_m > 1))
            terminal.press_enter()
        assert terminal.process.wait(60) == 0


def recorder(scratch):
    with VirtualCard() as card:
        card.plug().play(sounds.noise(60, -65))
        record(FILES / "recorded-by-card", ("--device", NAME), card.play, card.env)
    with Camera(scratch) as camera:
        camera.port = CAMERA_PORT
        camera.start().publish(SECRET_PATH, "pcm_mulaw", 8000, sounds.talk(4))
        record(FILES / "recorded-by-camera", ("--url", camera.url(SECRET_PATH)), lambda _: None)


def models(scratch):
    """The release's own fitting and export, round networks of a few hundred weights."""
    import keras
    import numpy as np
    from keras import layers, ops
    from ssde_live.estimate.model import Metadata
    from ssde_live.training.learning.export import export, novelty
    from ssde_live.training.learning.feature_settings import feature_settings
    from ssde_live.training.own.classifier import Classifier
    from ssde_live.training.own.examples import as_row, sound_frames
    from ssde_live.training.own.recipes import Recipe

    def network(rows, labels):
        names = [name for name in rows.dtype.names if name != "targets"]
        given = [keras.Input(rows[name].shape[1:], name=name) for name in names]
        scaled = [(x - float(rows[n].mean())) / float(rows[n].std(dtype=float)) for x, n in zip(given, names)]  # noqa: B905
        steps = layers.AveragePooling1D(8)(layers.Reshape((scaled[0].shape[1], -1))(scaled[0]))
        steps = layers.GRU(3, return_sequences=True, unroll=True)(layers.Dense(3)(steps))
        others = [layers.Dense(1)(layers.Flatten()(x)) for x in scaled[1:]]
        summary = layers.Dense(4, name="summary")(ops.concatenate([steps[:, -1], *others], axis=1))
        return keras.Model(given, layers.Reshape((1, labels))(layers.Dense(labels)(summary)))

    samples, rate_hz = soundfile.read(DEMO_CLIP, dtype="float32")
    answers = {}
    for kind in KINDS:
        features = feature_settings(kind)
        extract = features.extractor()
        rows = np.concatenate(
            [
                as_row(extract(frame)._asdict(), distance_m)
                for distance_m, part in ((1, samples[: 8 * rate_hz]), (3.5, samples[-8 * rate_hz :]))
                for frame in sound_frames([part], rate_hz, extract.rate_hz, 0.25)
            ]
        )
        recipe = Recipe(
            kind,
            lambda labels, rows=rows: network(rows, labels),
            lambda _: keras.optimizers.Adam(0.01),
            16,
            4,
            0.1,
        )
        classifier = Classifier(recipe, [1, 3.5], 0)
        classifier.fit(rows, recipe.epochs)
        columns = classifier.observation(novelty(classifier.network, rows) / 3)
        if kind == "smear-1":  # as `ssde-train build` makes them: with a room term, and no probabilities
            mean, nil, spread, *_, unfamiliar, _ = columns
            columns = [mean - 0.2, nil + 0.2, spread, nil + 0.3, nil + 0.15, nil - 0.7, unfamiliar]
        path = scratch / f"{kind}.onnx"
        export(classifier.network, columns, Metadata(labels_m=(1, 3.5), features=features), rows, path)
        (FILES / f"{kind}.onnx.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        answers[kind] = analyze("--model", path)
    own = ("--model", scratch / "smear-1.onnx")
    calibrate_from_clips(scratch, FILES / "smear-1.room.json", *own)
    answers["smear-1 calibrated"] = analyze(*own, "--calibration", FILES / "smear-1.room.json")
    note("models", answers)


def features(scratch):
    """Every seventh number of each kind's features, for the walk's third second."""
    import numpy as np
    import soxr
    from ssde_live.training.learning.feature_settings import feature_settings

    samples, rate_hz = soundfile.read(DEMO_CLIP, dtype="float32")
    found = {}
    for kind in KINDS:
        extract = feature_settings(kind).extractor()
        frame = soxr.resample(samples[2 * rate_hz : 3 * rate_hz], rate_hz, extract.rate_hz)
        found |= {f"{kind} {name}": each.ravel()[::7] for name, each in extract(frame)._asdict().items()}
    np.savez_compressed(FILES / "answers/features.npz", **found)


if __name__ == "__main__":
    shutil.copy(DEMO_CLIP, FILES / "walk.ogg")
    (FILES / "config.toml").write_text(CONFIG, encoding="utf-8")
    for step in sys.argv[1:] or ("calibration", "state", "recorder", "models", "features"):
        with tempfile.TemporaryDirectory() as scratch:
            globals()[step](Path(scratch))
