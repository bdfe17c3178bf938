"""A real Mosquitto on loopback."""

import json
import re
import signal
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.serve.home_assistant import slug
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
    assert PASSWORD[:4] not in daemon.log and daemon.log.count("No MQTT broker") == 1


def test_over_tls_a_wrong_password_is_named_and_delays_nothing(broker, start_daemon, configure, tmp_path):
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=broker"
    subprocess.run(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, capture_output=True
    )
    broker.extra_config = "certfile cert.pem\nkeyfile key.pem\n"
    config = f'mqtt_url = "mqtts://{USER}:mistyped@127.0.0.1:{broker.start().port}"\nmqtt_ca = "cert.pem"'
    daemon = start_daemon("--demo", *configure(config))
    daemon.wait_for_log(r"refuses the connection \(Not authorized\)")
    assert daemon.stop() < 4 and "mistyped" not in daemon.log
