"""A real Mosquitto on loopback."""

import json
import re
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.messages import Event, Health, Hello, Layout, SourceInfo
from ssde_live.errors import ConfigError, ListenError
from ssde_live.serve.broker import Broker as MqttBroker
from ssde_live.serve.home_assistant import readings, slug
from ssde_live.states import State
from ssde_live.urls import parse_url
from support.certificates import make_certificate
from support.servers import MOSQUITTO, PASSWORD, USER, Broker, MqttListener
from support.waiting import wait_for

ROOT, NODE = "ssde-live/front_hall", "ssde_live_front_hall"
ZONE = "a/b #+ {{ 1 }}"


@pytest.fixture
def broker(tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs Mosquitto, which tests/run installs")
    with Broker(tmp_path) as server:
        yield server


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_name_is_one_level_of_a_topic_and_its_own(name, other):
    assert re.fullmatch("[a-z0-9_-]+", slug(name))
    assert slug(name) != slug(other) or name.lower().replace(" ", "_") == other.lower().replace(" ", "_")


def test_home_assistant_finds_the_box_and_keeps_it_through_restarts(broker, start_daemon, visits, configure):
    config = f"""
        name = "Front hall"
        channels = [2]
        mqtt_url = "mqtt://{USER}:{PASSWORD}@127.0.0.1:{broker.port}"
        mqtt_control = true
        zones."{ZONE}".under_m = 20
    """
    stale, distance = (f"homeassistant/sensor/{NODE}/{key}/config" for key in ("gone", "distance"))
    with MqttListener(broker.start()) as home:
        for topic, payload in ((stale, "{}"), (f"{ROOT}/paused/set", "ON")):
            home.client.publish(topic, payload, qos=1, retain=True).wait_for_publish()
        daemon = start_daemon(*visits, *configure(config), "--log-level", "debug")
        home.wait_for(f"{ROOT}/availability", "online")
        entities = [
            json.loads(m.payload) for m in list(home.messages) if m.topic.endswith("config") and m.payload
        ]
        entities = {each["name"]: each for each in entities if each}
        assert {"Distance", "Zone", "Activity", "Channel 2 level", ZONE} <= set(entities)
        assert len({each["unique_id"] for each in entities.values()}) == len(entities)
        for each in entities.values():
            assert home.wait_for(each["state_topic"])
            assert re.fullmatch(r"[a-z_]+\.[a-z0-9]+(_[a-z0-9]+)*", each["default_entity_id"])
            assert all(home.wait_for(source["topic"], "online") for source in each["availability"])
        assert 0.2 < float(home.wait_for(f"{ROOT}/distance", ".")) < 20
        assert home.wait_for(f"{ROOT}/zone", ZONE) and home.wait_for(entities[ZONE]["state_topic"], "ON")
        assert json.loads(home.wait_for(f"{ROOT}/event", '"end"'))["zones"] == [ZONE]
        assert home.wait_for(f"{ROOT}/crossing", "leave") and home.payloads(stale)[-1] == ""

        home.client.publish("homeassistant/status", "online")
        wait_for(lambda: len(home.payloads(distance)) == 2, "discovery to be repeated")

    broker.stop()  # it forgets all that was retained
    wait_for(lambda: not daemon.health()["mqtt"]["connected"], "the loss to be noticed")
    with daemon.subscribe() as subscriber:
        missed = subscriber.next("event", phase="end")
    daemon.process.send_signal(signal.SIGSTOP)  # so that the listener is back first
    with MqttListener(broker.start()) as home:
        daemon.process.send_signal(signal.SIGCONT)
        assert json.loads(home.wait_for(f"{ROOT}/event", str(missed["id"]))) == missed
        assert home.wait_for(f"{ROOT}/availability", "online") and home.wait_for(distance)
        home.client.publish(entities["Paused"]["command_topic"], "ON")
        assert home.wait_for(f"{ROOT}/paused", "ON") and daemon.health()["paused"]
        daemon.process.kill()
        home.wait_for(f"{ROOT}/availability", "offline")
    with MqttListener(broker) as latecomer:
        assert latecomer.wait_for(distance) and latecomer.wait_for(f"{ROOT}/availability", "offline")
        assert not latecomer.payloads(f"{ROOT}/distance") + latecomer.payloads(f"{ROOT}/event")
    assert PASSWORD[:4] not in daemon.log and daemon.log.count("it closed the connection") == 1


def test_several_sources_share_a_device_and_the_first_keeps_its_topics(
    broker, start_daemon, visits, configure
):
    replay = f'file = "{visits[1]}"\nloop = true\nspeed = 6\nchannels = [2]'
    config = f"""
        name = "Front hall"
        mqtt_url = "mqtt://{USER}:{PASSWORD}@127.0.0.1:{broker.port}"
        alerts."{ZONE}" = {{ source = "Back yard", cooldown_s = 0 }}
        [sources.hall]\n{replay}
        [sources."Back yard"]\n{replay}
        [sources.gate]
        url = "rtsp://127.0.0.1:{broker.port}/no-camera"
    """
    with MqttListener(broker.start()) as home:
        daemon = start_daemon(*configure(config))
        home.wait_for(f"{ROOT}/availability", "online")
        alert = json.loads(home.wait_for(f"{ROOT}/alert"))
        configs = [json.loads(m.payload) for m in list(home.messages) if m.topic.endswith("config")]
        entities = {each["default_entity_id"].replace(f"{NODE}_", ""): each for each in configs}
        assert (
            alert["source"] == "Back yard" and [alert["event_type"]] == entities["event.alert"]["event_types"]
        )
        assert entities["sensor.distance"]["name"] == "hall Distance"
        for key in ("sensor.distance", "sensor.sources_back_yard_distance"):
            assert 0.2 < float(home.wait_for(entities[key]["state_topic"], ".")) < 20
            assert home.wait_for(entities[key]["availability"][1]["topic"], "online")
        assert home.payloads(entities["sensor.sources_gate_distance"]["availability"][1]["topic"]) == [
            "offline"
        ]
        assert home.wait_for(f"{ROOT}/problem", "ON") and len(entities) == len(configs)
    metrics = daemon.http.get("/metrics").text
    assert 'ssde_state{channel="2",source="Back yard",state="listening"} 1.0' in metrics
    assert 'ssde_state{channel="1",source="gate",state="listening"} 0.0' in metrics
    assert re.search(rf'ssde_alerts_total{{alert="{re.escape(ZONE)}"}} [1-9]', metrics)


def test_a_sounds_kind_and_place_are_published_and_background_is_not():
    layout = Layout(source="shop", room_m=None, positions_m={1: (0, 0, 2)})
    hello = Hello.model_construct(
        sources=[SourceInfo(name="shop", channels=(1,))], zones=[], layouts=[layout]
    )
    health = Health.model_construct(channels=[], state=State.LISTENING, paused=False)
    glass = Event.model_construct(
        source="shop",
        kind="glass",
        position_m=(1.234, 2, 1),
        current_zones=(),
        uncertain=True,
        nearest_name="A",
    )
    for minor, expected in (
        (False, ["ON", "glass", "1.23", "2.00"]),
        (True, ["OFF", "none", "None", "None"]),
    ):
        values = readings(hello, health, [glass.model_copy(update={"minor": minor})])
        assert [values[topic] for topic in ("activity", "kind", "position/x", "position/y")] == expected


def test_each_way_to_miss_a_broker_is_named(broker, tmp_path):
    ca, stranger = make_certificate(tmp_path, "ca"), make_certificate(tmp_path, "stranger")
    make_certificate(tmp_path, "broker", host="IP:127.0.0.1", signed_by=ca)
    own, secure = make_certificate(tmp_path, "client", signed_by=ca), Broker(tmp_path).port
    broker.extra_config = (
        f"listener {secure} 127.0.0.1\ncafile ca.crt\ncertfile broker.crt\nkeyfile broker.key\n"
        "require_certificate true\n"
    )

    def check(scheme="mqtts", password=PASSWORD, place=f"127.0.0.1:{secure}", ca=ca[0], certificate=own):
        MqttBroker.load(parse_url(f"{scheme}://{USER}:{password}@{place}"), ca, *certificate).check()

    with pytest.raises(ListenError, match="nothing listens"):
        check()
    broker.start()
    check()
    for mistake, words in [
        ({"password": "mistyped"}, r"refuses the connection \(Not authorized\)"),
        ({"ca": None}, "is not trusted.*mqtt_ca"),
        ({"place": f"localhost:{secure}"}, "not for the name localhost"),
        ({"certificate": (None, None)}, "wants a client certificate. Set mqtt_cert"),
        ({"certificate": stranger}, "refuses the client certificate"),
        ({"scheme": "mqtt"}, "start mqtt_url with mqtts://"),
        ({"place": f"127.0.0.1:{broker.port}"}, "does not speak TLS"),
    ]:
        with pytest.raises(ListenError, match=words):
            check(**mistake)
    with pytest.raises(ConfigError, match="Cannot load mqtt_cert"):
        check(certificate=(own[0], stranger[1]))


def test_the_daemon_tells_the_latest_cause_and_is_not_held_up(broker, start_daemon, configure):
    daemon = start_daemon(
        "--demo", *configure(f'mqtt_url = "mqtt://{USER}:mistyped@127.0.0.1:{broker.port}"')
    )
    daemon.wait_for_log("nothing listens")
    broker.start()
    wait_for(lambda: "Not authorized" in daemon.health()["mqtt"]["detail"], "the new cause")
    assert daemon.stop() < 4 and "mistyped" not in daemon.log
