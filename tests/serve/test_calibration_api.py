from support import sounds
from support.card import NAME
from support.daemon import run
from support.waiting import wait_for

URL = "/api/channels/1/calibration"


def record(daemon, distance_m, duration_s):
    reply = daemon.http.post(f"{URL}/takes", json={"distance_m": distance_m, "duration_s": duration_s})
    assert reply.status_code == 202, reply.text
    progress = []

    def finished():
        take = daemon.http.get(URL).json()["takes"][-1]
        progress.append(take["progress"])
        return take["state"] != "recording" and take

    take = wait_for(finished, "the take")
    assert progress == sorted(progress) and progress[-1] == 1
    return take


def test_a_running_daemon_is_calibrated_and_remembers_it(card, start_daemon, tmp_path):
    daemon = start_daemon("--device", NAME, env=card.plug().env)
    card.play(sounds.talk(60))
    daemon.wait_for_state("listening")
    [capture] = daemon.children
    assert record(daemon, 5, 7)["state"] == "done"
    in_use = daemon.http.post(URL).json()["in_use"]
    assert in_use["distances_m"] == [5] and in_use["verdict"] == "untested"
    assert daemon.children == [capture]
    daemon.stop()

    # Another spelling of the name is the same input.
    daemon = start_daemon("--device", "us-4", env=card.env)
    with daemon.subscribe() as subscriber:
        assert max(each["distance_m"] for each in subscriber.predictions(3)) > 3.5  # the talker is at 1 m
    assert daemon.http.get(URL).json()["in_use"] == in_use and daemon.health()["channels"][0]["calibrated"]
    assert daemon.http.delete(URL).json()["in_use"] is None
    [kept] = daemon.state_dir.rglob("*.calibration.json*")
    assert kept.suffix == ".bak"

    elsewhere = tmp_path / "elsewhere.json"
    elsewhere.write_text(kept.read_text().replace(NAME, "Scarlett"))
    arguments = ("--device", NAME, "--port", 0, "--state-dir", tmp_path, "--calibration", elsewhere)
    refused = run(*arguments, env=card.env)
    assert refused.returncode == 65 and "Scarlett" in refused.stderr


def test_refusals_give_their_reason(start_daemon, tmp_path):
    hum = sounds.write(tmp_path / "noise.wav", sounds.noise(20))
    daemon = start_daemon("--file", hum, "--loop", "--speed", "20")
    daemon.wait_for_state("listening")
    take = record(daemon, 1, 6)
    assert take["state"] == "refused" and "silent" in take["reason"]
    assert "no finished take" in daemon.http.post(URL).json()["detail"]

    daemon.http.post(f"{URL}/takes", json={"distance_m": 2, "duration_s": 300})
    for reply in (daemon.http.post(f"{URL}/takes", json={"distance_m": 3}), daemon.http.post(URL)):
        assert reply.status_code == 409 and "still recording" in reply.json()["detail"]
    assert [take["distance_m"] for take in daemon.http.delete(f"{URL}/takes/2.0").json()["takes"]] == [1]
    assert "no calibration to test" in daemon.http.post(f"{URL}/walk").json()["detail"]
    assert daemon.http.delete(f"{URL}/walk").json()["walk"] is None
    assert daemon.http.delete(f"{URL}/takes").json()["takes"] == []

    for body in ('{"distance_m": NaN}', '{"distance_m": 0}', '{"distance": 1}', "{"):
        reply = daemon.http.post(f"{URL}/takes", content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code == 422 and reply.json()["detail"].startswith("body")
    assert daemon.http.get("/api/channels/2/calibration").status_code == 404
    assert "TakeRequest" in daemon.http.get("/api/openapi.json").text
