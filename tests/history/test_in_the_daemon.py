"""Events, zones, history and pause, through the real command."""

import random
import re
import sys
import time
from contextlib import closing

import jsonschema
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import InvalidStatus

from ssde_live.history.store import Store
from support import sounds

ZONE = '=1+1, "Küche"\\'
CONFIG = f"""
channels = [1, 2]
inputs.2.name = "Door"
zones.'{ZONE}'.under_m = 20
zones.nowhere.over_m = 19
"""


def test_one_sound_on_two_inputs_is_one_event_that_outlives_kill_9(start_daemon, visits, configure):
    daemon = start_daemon(*visits, *configure(CONFIG))
    with daemon.subscribe() as subscriber:
        subscriber.next("event", phase="end")  # it may have joined in the middle of one
        start = subscriber.next("event", phase="start")
        enter, leave = subscriber.next("zone"), subscriber.next("zone")
        end = subscriber.next("event", phase="end")
        schema, metrics = (
            daemon.http.get("/api/messages.schema.json").json(),
            daemon.http.get("/metrics").text,
        )
        subscriber.next("status")
        last = subscriber.next("event", phase="end")
        daemon.process.kill()
    assert (end["id"], end["started"], end["duration_s"]) == (start["id"], start["started"], 5)
    assert (end["channels"], end["nearest_channel"], end["nearest_name"]) == ([1, 2], 2, "Door")
    assert start["ended"] is None and end["started"] < end["ended"] and end["zones"] == [ZONE]
    crossings = [(each["zone"], each["action"], each["event_id"]) for each in (enter, leave)]
    assert crossings == [(ZONE, "enter", end["id"]), (ZONE, "leave", end["id"])]

    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    by_type = {message["type"]: message for message in subscriber.heard}
    assert len(by_type) == 5 and all(map(validator.is_valid, by_type.values()))
    assert not validator.is_valid(end | {"phase": "middle"})
    samples = [each for family in text_string_to_metric_families(metrics) for each in family.samples]
    values = {(each.name, *each.labels.values()): each.value for each in samples}
    assert values["ssde_events_total",] >= 1 and values["ssde_zone_entries_total", ZONE] >= 1
    assert values["ssde_state", "2", "listening"] == 1 and values["ssde_heard_seconds_total", "1"] > 5

    daemon = start_daemon(*visits, *configure(CONFIG))
    assert last in daemon.http.get("/api/events", params={"zone": ZONE}).json()["events"]
    with daemon.subscribe(f"?after={end['id']}") as subscriber:
        ends = [subscriber.next("event", phase="end") for _ in range(3)]
    stored = daemon.http.get("/api/events").json()["events"][::-1]
    assert ends[0] == last and ends == stored[stored.index(last) :][:3]
    with pytest.raises(InvalidStatus, match="422"), daemon.subscribe("?after=yesterday"):
        pass


def test_a_pause_ends_the_event_silences_the_daemon_and_outlasts_a_restart(start_daemon, visits):
    daemon = start_daemon(*visits)
    with daemon.subscribe() as subscriber:
        subscriber.next("event", phase="start")
        assert daemon.http.post("/api/pause").json() == {"paused": True, "until": None, "note": None}
        subscriber.next("event", phase="end")
    daemon.stop()

    daemon = start_daemon(*visits)
    with daemon.subscribe() as subscriber:
        while subscriber.next("status", paused=True)["heard_s"] < 3:
            pass
        assert {message["type"] for message in subscriber.heard} == {"hello", "status"}
        assert daemon.http.get("/healthz").status_code == 200
        assert daemon.http.post("/api/pause", json={"duration_s": 0}).status_code == 422
        assert daemon.http.post("/api/pause", json={"duration_s": 0.3}).json()["until"]
        assert subscriber.next("prediction")["seq"] == 1
    assert not daemon.http.get("/api/pause").json()["paused"]


def test_each_round_of_the_demo_is_an_event_and_none_is_left_behind(start_daemon):
    daemon = start_daemon("--demo", "--speed", 100)
    with daemon.subscribe() as subscriber:
        end = subscriber.next("event", phase="end")
    assert end in daemon.http.get("/api/events").json()["events"] and not daemon.state_dir.exists()


def test_a_storage_fault_stops_neither_predictions_nor_events(start_daemon, visits, tmp_path):
    (tmp_path / "state").touch()
    daemon = start_daemon(*visits)
    with daemon.subscribe() as subscriber:
        subscriber.next("event", phase="end")
        subscriber.next("prediction")
    assert "Cannot use the history" in daemon.health()["history_fault"]
    assert daemon.http.get("/api/events").status_code == 507
    assert "A restart will undo this" in daemon.http.post("/api/pause").json()["note"]
    daemon.stop()
    assert len(re.findall("Cannot use the history", daemon.log)) == 1


def test_a_subscriber_that_keeps_reconnecting_gets_each_end_of_overlapping_events_once(
    start_daemon, configure, tmp_path
):
    sources = ""
    for talk_s in (2, 5, 17):
        samples = np.pad(sounds.talk(talk_s), (0, 4 * sounds.RATE_HZ)) + sounds.noise(talk_s + 4, -70)
        sounds.write(tmp_path / f"{talk_s}.wav", samples)
        sources += f'sources.s{talk_s} = {{file = "{talk_s}.wav", loop = true, speed = 40}}\n'
    daemon, rng, ids = start_daemon(*configure(sources)), random.Random(0), [0]
    while len(ids) < 40:
        with daemon.subscribe(f"?after={ids[-1]}") as subscriber:
            ids += [subscriber.next("event", phase="end")["id"] for _ in range(rng.randint(1, 5))]
        time.sleep(rng.uniform(0, 0.3))
    daemon.stop()
    with closing(Store(daemon.state_dir / "events.db")) as store:
        assert [row.id for row in store.ended_after(0, len(ids) - 1)] == ids[1:] != sorted(ids[1:])


def test_a_start_with_the_clock_far_ahead_deletes_no_event_and_ends_no_pause(start_daemon, visits):
    daemon = start_daemon(*visits)
    with daemon.subscribe() as subscriber:
        end = subscriber.next("event", phase="end")
    daemon.http.post("/api/pause", json={"duration_s": 3600})
    daemon.stop()
    ahead = (
        "import time, ssde_live.cli as c; now = time.time; time.time = lambda: now() + 40 * 86400; c.main()"
    )
    daemon = start_daemon(
        *visits, command=(sys.executable, "-c", ahead), env={"SSDE_LIVE_HISTORY_DAYS": "30"}
    )
    with daemon.subscribe() as subscriber:
        while subscriber.next("status", paused=True)["heard_s"] < 3:
            pass
    assert end in daemon.http.get("/api/events").json()["events"]
