"""The whole path: PortAudio on a virtual card, the real command, a real WebSocket client."""

import re
import signal
import socket
import statistics
import time
from datetime import UTC, datetime
from itertools import pairwise

import psutil
import pytest

from support import sounds
from support.card import NAME
from support.daemon import has_ended
from support.faults import AUDIO, FAULTS, fail_and_recover
from support.waiting import wait_for

FIELDS = (
    "type seq time source channel class_m probabilities distance_m interval_m tracked_m uncertain level_dbfs "
    "kind kind_probability known_source method position_m radius_m bearing_deg"
)


def test_three_metres_in_a_measured_office_reads_farther_than_one(data_dir, card, start_daemon):
    daemon = start_daemon("--device", NAME, "--hop", "0.5", env=card.plug().env)
    daemon.wait_for_state(*AUDIO)
    medians_m = {}
    for true_m in (1, 3):
        card.play(sounds.in_the_office(data_dir, true_m, seconds=25))
        with daemon.subscribe() as subscriber:
            predictions = subscriber.predictions(15)[3:]  # the first may hold the sound before
        medians_m[true_m] = statistics.median(each["distance_m"] for each in predictions)
    assert medians_m[3] > 1.3 * medians_m[1], medians_m
    assert (predictions[-1]["source"], predictions[-1]["channel"]) == (NAME, 1)


def test_the_demo_speaks_the_protocol_and_stores_nothing(start_daemon, tmp_path):
    (tmp_path / "home").mkdir()
    daemon = start_daemon("--demo", env={"HOME": str(tmp_path / "home")})
    with daemon.subscribe() as subscriber:
        hello = subscriber.next()
        first, second = subscriber.predictions(2)
        age_s = (datetime.now(UTC) - datetime.fromisoformat(second["time"])).total_seconds()
        status = subscriber.next("status")
        assert daemon.http.get("/healthz").status_code == 200
        daemon.stop(signal.SIGINT)
        assert subscriber.next("status", states=["stopping"])
    assert (hello["type"], hello["protocol"], hello["model"]["labels_m"]) == ("hello", 1, [1, 2, 3])
    assert hello["sources"] == [{"name": "demo", "channels": [1]}]
    assert list(first) == FIELDS.split() and second["seq"] == first["seq"] + 1
    assert isinstance(first["class_m"], int) and list(first["probabilities"]) == ["1", "2", "3"]
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", first["time"])
    assert 1 <= age_s < 4  # the stamp is the frame's start
    assert status["state"] == "listening" and -120 < status["threshold_dbfs"] < 0
    assert not daemon.state_dir.exists() and "\x1b" not in daemon.log
    assert not list((tmp_path / "home").iterdir())  # where ONNX Runtime would queue its telemetry


def test_a_file_is_replayed_in_real_time_and_ends_the_run(start_daemon, tmp_path):
    daemon = start_daemon("--file", sounds.write(tmp_path / "a.flac", sounds.talk(3)))
    started_s = time.monotonic()
    assert daemon.process.wait(30) == 0 and time.monotonic() - started_s > 2
    assert daemon.log.count("tracked") == 3


def test_every_fault_is_told_and_recovered_from_without_leaks(card, start_daemon):
    daemon = start_daemon("--device", NAME, env=card.env)
    process = psutil.Process(daemon.process.pid)
    with daemon.subscribe() as subscriber:
        assert "No input matches" in subscriber.next("status", states=["no_device"])["detail"]
        assert daemon.http.get("/healthz").status_code == 503
        daemon.http.close()
        card.plug()
        subscriber.next("status", states=AUDIO)
        descriptors = process.num_fds()
        assert max(fail_and_recover(fault, card, daemon, subscriber) for fault in FAULTS) < 15
        assert len(daemon.children) == 1 and process.num_fds() <= descriptors
        card.play(sounds.talk(10))
        assert subscriber.next("prediction")["distance_m"] > 0
    assert daemon.log.count(": stalled.") >= 1 and "The capture process died" in daemon.log


def test_a_daemon_that_falls_behind_drops_the_oldest_audio(card, start_daemon):
    daemon = start_daemon("--device", NAME, env=card.plug().env)
    card.play(sounds.talk(30))
    daemon.wait_for_state("listening")
    daemon.process.send_signal(signal.SIGSTOP)
    time.sleep(4.5)
    daemon.process.send_signal(signal.SIGCONT)
    wait_for(lambda: daemon.health()["channels"][0]["dropped_s"] > 1.5, "the count")
    with daemon.subscribe() as subscriber:
        stamp = subscriber.next("prediction")["time"]
    assert (datetime.now(UTC) - datetime.fromisoformat(stamp)).total_seconds() < 4
    assert daemon.log.count("fell behind") == 1 and "stalled" not in daemon.log


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_holding_a_hung_card(card, start_daemon, number):
    daemon = start_daemon("--device", NAME, env=card.plug().env)
    daemon.wait_for_state(*AUDIO)
    [child] = daemon.children
    card.stall()
    daemon.process.send_signal(number)
    assert daemon.process.wait(4) == (0 if number == signal.SIGTERM else -number)
    wait_for(lambda: has_ended(child), "the capture process to end", 4)


def test_systemd_hears_ready_without_a_card_then_the_state_and_the_watchdog(card, start_daemon):
    address = f"ssde-test-{time.monotonic_ns()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{address}")
        manager.settimeout(30)
        start_daemon("--device", NAME, env=card.env | {"NOTIFY_SOCKET": f"@{address}"})
        heard = manager.recv(4096)
        assert heard.startswith(b"READY=1")
        while heard.count(b"WATCHDOG=1") < 2 or b"STATUS=" + NAME.encode() not in heard:
            heard += manager.recv(4096)
    assert b"channel 1: no_device. No input matches" in heard


def test_memory_stays_flat(start_daemon):
    daemon = start_daemon("--demo", "--speed", "10000")
    sizes = []
    for heard_s in (1000, 2000, 3000, 4000):
        wait_for(lambda at_s=heard_s: daemon.health()["channels"][0]["heard_s"] > at_s, "the audio", 200)
        sizes.append(psutil.Process(daemon.process.pid).memory_info().rss)
    # A leak shows in every span. The allocator takes a megabyte in one now and then.
    assert min(later - earlier for earlier, later in pairwise(sizes)) < 5e5
