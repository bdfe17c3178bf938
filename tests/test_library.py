"""`import ssde_live`, and that it, the daemon and `analyze` cannot disagree."""

import asyncio
import json
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssde_live
from ssde_live.config.layers import load_settings
from ssde_live.daemon.startup import build_daemon
from support import sounds
from support.card import RATE_HZ
from support.daemon import run

CONFIG = """
hop_s = 0.5
sources.hall = {channels = [1, 2], calibration = "first.json", inputs.2.name = "Door"}
zones.near.under_m = 2.5
alerts.someone = {zone = "near", cooldown_s = 0}
"""
OF_THE_CLOCK = ("time", "offset_s", "started", "ended", "id", "event_id", "file")


def distances_m(messages):
    return [each.distance_m for each in messages if each.type == "prediction"]


def timeless(value):
    if isinstance(value, dict):
        return {key: timeless(each) for key, each in value.items() if key not in OF_THE_CLOCK}
    return [timeless(each) for each in value] if isinstance(value, list) else value


def test_the_daemon_analyze_and_the_library_give_the_same_messages(tmp_path):
    samples = np.tile(sounds.visit(), (2, 1)).astype(np.float32)
    path, config = sounds.write(tmp_path / "a.wav", samples, subtype="FLOAT"), tmp_path / "c.toml"
    calibration = ssde_live.calibrate({6: sounds.talk(8, is_far=True)}, RATE_HZ)
    (tmp_path / "first.json").write_text(calibration.model_copy(update={"channel": 1}).to_json())
    config.write_text(CONFIG)

    daemon, live = build_daemon(load_settings(config, {"file": path, "speed": 10_000})), []
    daemon.hub.listeners.append(live.append)
    asyncio.run(daemon.run(asyncio.Event()))
    listener = ssde_live.Listener(RATE_HZ, config=config)
    pushed = [each for block in np.array_split(samples, 77) for each in listener.push(block)] + listener.end()
    from_file, from_array = (
        ssde_live.analyze(*audio, config=config) for audio in ([path], [samples, RATE_HZ])
    )
    ways = [
        [json.loads(ssde_live.encode(each)) for each in messages if each.type != "status"]
        for messages in (live, pushed, from_file, from_array)
    ]
    ways.append(
        list(
            map(
                json.loads, run("analyze", "--json", "--events", "--config", config, path).stdout.splitlines()
            )
        )
    )

    # The daemon lets predictions pass an event's end while that is being stored.
    first, *others = (timeless(sorted(way, key=lambda each: each["type"] == "prediction")) for way in ways)
    assert all(way == first for way in others)
    assert {each["type"] for each in first} == {"prediction", "event", "zone", "alert"}
    medians_m = [
        np.median([each["distance_m"] for each in first if each.get("seq") and each["channel"] == n])
        for n in (1, 2)
    ]
    assert medians_m[0] == pytest.approx(6, rel=0.3) and medians_m[1] < 1.6  # it calibrates channel 1 alone


def test_importing_loads_and_changes_nothing():
    code = (
        "import os, sys; before = dict(os.environ); import ssde_live; assert 'numpy' not in sys.modules;"
        "[getattr(ssde_live, name) for name in ssde_live.__all__]; assert os.environ == before"
    )
    subprocess.run([sys.executable, "-c", code], env={}, check=True)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: (x * 2**15).round().astype(np.int16),
        lambda x: (x * 2**31).round().astype(">i4"),
        lambda x: x.astype(np.float64)[:, None],
        lambda x: np.stack([x, 0 * x], axis=1),
        lambda x: x.tolist(),
    ],
)
def test_an_array_as_any_library_gives_it_reads_alike(convert):
    talk = sounds.talk(3)
    [expected, got] = (
        [m for m in ssde_live.analyze(x, RATE_HZ) if m.type == "prediction"] for x in (talk, convert(talk))
    )
    assert distances_m(got) == pytest.approx(distances_m(expected), rel=0.02) and len(got) == 3
    assert got[0].level_dbfs == pytest.approx(expected[0].level_dbfs, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([np.zeros(99_999)], {}, "Give rate_hz"),
        ([np.zeros(99_999), 44.1], {}, "sample rate in Hz"),
        ([np.zeros((2, 99_999)), RATE_HZ], {}, r"pass its \.T"),
        ([np.zeros(99_999, np.int64), RATE_HZ], {}, "int64 have no known full scale"),
        ([np.zeros(100), RATE_HZ], {}, "too short"),
        ([np.zeros(0), RATE_HZ], {}, "too short"),
        ([np.zeros(99_999), RATE_HZ], {"channels": [2]}, "no channel 2"),
        ([np.zeros(99_999), RATE_HZ], {"hop_s": 5}, "hop_s"),
        (["absent.wav"], {}, "No such file"),
    ],
)
def test_what_is_not_audio_is_refused_with_the_fix(arguments, options, cause):
    with pytest.raises(ssde_live.SsdeError, match=cause):
        list(ssde_live.analyze(*arguments, **options))


@settings(max_examples=5)
@given(st.integers(300, 60_000))
def test_a_buffer_may_be_used_again(size):
    talk, buffer, listener, messages = (
        sounds.talk(3),
        np.empty(size, np.float32),
        ssde_live.Listener(RATE_HZ),
        [],
    )
    for start in range(0, len(talk), size):
        part = talk[start : start + size]
        buffer[: len(part)] = part
        messages += listener.push(buffer[: len(part)])
    assert distances_m(messages) == distances_m(ssde_live.analyze(talk, RATE_HZ))


def test_a_talker_soon_after_another_owes_nothing_to_where_that_one_stood():
    far = sounds.talk(4, is_far=True)
    both = np.concatenate([sounds.talk(4), sounds.noise(4, -60), far])
    messages = list(ssde_live.analyze(both, RATE_HZ))
    first = next(each for each in messages if each.type == "prediction" and each.offset_s >= 8)
    *_, end = messages
    assert first.tracked_m == pytest.approx(first.distance_m)
    assert (end.offset_s, end.motion) == (8, "still") and end.closest_m > 1.8


def test_live_blocks_get_times_in_place_of_offsets():
    now = datetime(2027, 7, 1, 14, 0, 2, tzinfo=ZoneInfo("Europe/Berlin"))
    listener = ssde_live.Listener(RATE_HZ, source="desk")
    prediction, start, *_ = listener.push(sounds.talk(2), now=now)
    [end] = listener.end(now)
    assert (prediction.time, prediction.offset_s, prediction.source) == (
        "2027-07-01T12:00:00.000Z",
        None,
        "desk",
    )
    assert (start.started, end.ended) == (prediction.time, "2027-07-01T12:00:02.000Z")
