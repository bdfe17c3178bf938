"""What Home Assistant makes of the daemon's discovery messages. `run`, beside this file, starts it."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from support.servers import PASSWORD, USER, Broker
from support.waiting import wait_for

RULE = "near {{ 1 }} é"


def test_home_assistant_shows_sources_zones_and_alerts(tmp_path, start_daemon, visits, configure):
    (tmp_path / "configuration.yaml").touch()
    with Broker(tmp_path).start() as broker, (tmp_path / "core.log").open("w") as log:
        command = [os.environ["HOME_ASSISTANT_PYTHON"], "-P", Path(__file__).with_name("bare_core.py")]
        arguments = [tmp_path, str(broker.port), USER, PASSWORD]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        with subprocess.Popen([*command, *arguments], text=True, bufsize=1, **pipes) as core:
            lines = []
            threading.Thread(target=lambda: [lines.append(json.loads(each)) for each in core.stdout]).start()
            try:
                check(core, lines, broker, start_daemon, visits, configure)
            finally:
                core.stdin.close()
                print((tmp_path / "core.log").read_text(), file=sys.stderr)
    assert "mqtt" not in (tmp_path / "core.log").read_text().lower()


def check(core, lines, broker, start_daemon, visits, configure):
    def seen(entity, is_right):
        entity_id = entity.replace(".", ".ssde_live_hall_")
        return wait_for(
            lambda: [
                each for each in lines if each.get("entity_id") == entity_id and is_right(each["state"])
            ],
            entity,
        )[-1]

    def is_number(state):
        return state.replace(".", "", 1).lstrip("-").isdecimal()

    version = wait_for(lambda: next((each for each in lines if "version" in each), None), "the start", 180)
    config = f"""
        name = "Hall"
        mqtt_url = "mqtt://{USER}:{PASSWORD}@127.0.0.1:{broker.port}"
        mqtt_control = true
        zones.door = {{ source = "Back yard", under_m = 20 }}
        alerts."{RULE}" = {{ zone = "door", cooldown_s = 0 }}
        [sources.front]
        file = "{visits[1]}"
        loop = true
        inputs.1.position_m = [1, 0, 1.5]
        inputs.2.position_m = [1.3, 0, 1.5]
        [sources."Back yard"]
        file = "{visits[1]}"
        loop = true
        channels = [2]
    """
    daemon = start_daemon(*configure(config))
    assert seen("sensor.sources_back_yard_distance", is_number)["attributes"]["unit_of_measurement"] == "m"
    assert seen("sensor.1_level", is_number) and seen("sensor.1_state", "listening".__eq__)
    assert seen("sensor.position_x", lambda state: state != "unavailable")
    assert seen("sensor.sources_back_yard_kind", "speech".__eq__)
    for entity in ("binary_sensor.activity", "binary_sensor.zones_door"):
        assert seen(entity, "on".__eq__) and seen(entity, "off".__eq__)
    alert = seen("event.alert", lambda state: state.startswith("20"))["attributes"]
    assert (alert["event_type"], alert["source"], alert["zone"]) == (RULE, "Back yard", "door")

    print("switch.ssde_live_hall_paused", file=core.stdin)
    assert seen("switch.paused", "on".__eq__) and daemon.health()["paused"]
    entities = {each["entity_id"] for each in lines if "entity_id" in each}
    lines.clear()
    daemon.stop()
    wait_for(
        lambda: {each["entity_id"] for each in lines if each["state"] == "unavailable"} == entities,
        "the will",
    )
    print(f"\nHome Assistant {version['version']} made {len(entities)} entities.")
