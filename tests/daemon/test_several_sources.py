"""Several sources under one hub, history and port."""

import json

from support import sounds


def test_each_source_has_its_own_events_and_a_broken_one_holds_up_none(
    start_daemon, configure, card, tmp_path
):
    sounds.write(tmp_path / "visit.wav", sounds.visit())
    sounds.write(tmp_path / "long.wav", sounds.talk(23))
    config = configure(
        """
        loop = true
        sources.hall = {file = "visit.wav", speed = 12, channels = [1, 2]}
        sources.yard = {file = "long.wav", speed = 12}
        sources.attic = {device = "no such card"}
        zones.near = {source = "hall", under_m = 20}
        alerts.any = {zone = "near", cooldown_s = 0}
        """
    )
    daemon = start_daemon(*config, env=card.env)
    with daemon.subscribe() as subscriber:
        assert [each["name"] for each in subscriber.next("hello")["sources"]] == ["hall", "yard", "attic"]
        for source in ("hall", "yard", "hall", "yard", "hall"):
            subscriber.next("event", phase="end", source=source)
        heard = list(subscriber.heard)
    ends = [each for each in heard if each["type"] == "event" and each["phase"] == "end"]
    ids = [each["id"] for each in ends]
    assert len(set(ids)) == len(ids) and ids != sorted(ids)  # they overlapped
    assert {each["source"] for each in heard if each["type"] in ("zone", "alert")} == {"hall"}
    numbers = [each["seq"] for each in heard if each["type"] == "prediction"]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))

    for place in range(len(ends) - 1):
        with daemon.subscribe(f"?after={ids[place]}") as subscriber:
            assert [subscriber.next("event", phase="end") for _ in ends[place + 1 :]] == ends[place + 1 :]
    daemon.wait_for_state("no_device")
    states = {(each["source"], each["channel"]): each["state"] for each in daemon.health()["channels"]}
    assert states == {
        ("hall", 1): "listening",
        ("hall", 2): "listening",
        ("yard", 1): "listening",
        ("attic", 1): "no_device",
    }
    codes = [
        daemon.http.get(f"/api/channels/2/calibration{query}").status_code for query in ("", "?source=yard")
    ]
    assert codes == [200, 404]
    daemon.stop()


def test_a_source_that_floods_takes_turns_with_the_others(start_daemon, configure):
    daemon = start_daemon(
        *configure("sources.flood = {demo = true, speed = 10000}\nsources.calm = {demo = true}")
    )
    with daemon.subscribe() as subscriber:
        while json.loads(subscriber.websocket.recv(40)).get("seq", 0) < 300:
            pass
        first, second = (subscriber.next("prediction", source="calm") for _ in range(2))
    assert second["seq"] > first["seq"] + 1
    assert [each["dropped_s"] for each in daemon.health()["channels"]] == [0, 0]


def test_a_replay_leaves_the_history_of_a_microphone_alone(start_daemon, visits, tmp_path):
    (tmp_path / "state/inputs").mkdir(parents=True)
    daemon = start_daemon(*visits)
    with daemon.subscribe() as subscriber:
        end = subscriber.next("event", phase="end")
    assert end in daemon.http.get("/api/events").json()["events"]
    daemon.http.post("/api/pause")
    daemon.stop()
    assert [path.name for path in daemon.state_dir.iterdir()] == ["inputs"]
