from ssde_live.core.frames.frame import RATE_HZ
from support.sounds import write
from support.spots import DOOR, TV, learned, played
from support.waiting import wait_for

URL = "/api/known-sources"
NAME = "../the <TV>"


def test_a_running_daemon_learns_offers_remembers_and_forgets(start_daemon, configure, tmp_path):
    (tmp_path / "radio.json").write_text(learned(played(DOOR, 20), name="Radio").to_json())
    clip = write(tmp_path / "tv.wav", played(TV, 41), RATE_HZ)
    arguments = ("--file", clip, "--loop", "--speed", 100, *configure('known_sources = ["radio.json"]'))
    daemon = start_daemon(*arguments)

    def state():
        return daemon.http.get(URL).json()

    def learn(**request):
        return daemon.http.post(f"{URL}/learning", json=request).status_code

    [offered] = wait_for(lambda: state()["suggestions"], "a suggestion")
    accepted = daemon.http.post(f"{URL}/suggestions/{offered['id']}", json={"name": "Spot"}).json()
    assert [(each["name"], each["removable"]) for each in accepted["known"]] == [
        ("Spot", True),
        ("Radio", False),
    ]
    assert accepted["suggestions"] == []
    assert daemon.http.delete(f"{URL}/suggestions/{offered['id']}").status_code == 404
    assert [
        daemon.http.delete(URL, params={"name": each}).status_code for each in ("Radio", "Spot", "Spot")
    ] == [
        409,
        200,
        404,
    ]

    assert [learn(name=" "), learn(name="a", source="cellar"), learn(name="Radio")] == [422, 404, 409]
    assert [learn(name="slow", duration_s=300), learn(name="second")] == [202, 409]
    assert daemon.http.delete(f"{URL}/learning").json()["learning"] is None
    assert learn(name=NAME, duration_s=15) == 202
    wait_for(lambda: state()["learning"]["state"] == "done", "the learning")
    daemon.stop()

    [stored] = (daemon.state_dir / "known_sources").iterdir()
    stored.with_name("damaged.json").write_text("{")
    daemon = start_daemon(*arguments)
    assert "damaged.json" in daemon.log
    with daemon.subscribe() as subscriber:
        assert subscriber.next("prediction")["known_source"] == NAME
    assert daemon.http.delete(URL, params={"name": NAME}).status_code == 200
    assert not stored.exists()
