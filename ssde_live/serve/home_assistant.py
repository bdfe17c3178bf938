"""This box's MQTT topics, and the discovery messages that describe them to Home Assistant."""

import json
import re
import zlib
from collections.abc import Iterator
from importlib.metadata import version

from ssde_live.core.messages import Event, Health, Hello
from ssde_live.states import State

UNKNOWN = "None"  # Home Assistant's word for no value


def slug(name: str) -> str:
    """A name as one level of a topic. Where that loses more than case and spaces, a checksum is added."""
    plain = name.lower().replace(" ", "_")
    safe = re.sub(r"[^a-z0-9_-]", "", plain)
    return safe if safe == plain else f"{safe}_{zlib.crc32(name.encode()):08x}".lstrip("_")


def readings(hello: Hello, health: Health, event: Event | None) -> dict[str, str]:
    """Each value, by its topic below the box's own."""
    occupied = event.current_zones if event else ()
    is_hearing = any(status.state is State.LISTENING for status in health.channels)
    values = {
        "hearing": "online" if is_hearing else "offline",
        "problem": _switch(health.state not in (State.LISTENING, State.STARTING, State.STOPPING)),
        "paused": _switch(health.paused),
        "activity": _switch(event is not None),
        "distance": f"{event.tracked_m:.2f}" if event and not event.uncertain else UNKNOWN,
        "zone": occupied[-1] if occupied else "none",
        "nearest": event.nearest_name if event else "none",
    }
    values |= {f"zones/{slug(zone.name)}": _switch(zone.name in occupied) for zone in hello.zones}
    for status in health.channels:
        level = UNKNOWN if status.level_dbfs is None else f"{status.level_dbfs:.0f}"
        values |= {f"{status.channel}/level": level, f"{status.channel}/state": status.state}
    return values


def discovery(hello: Hello, health: Health, root: str, prefix: str, *, has_switch: bool) -> dict[str, str]:
    """Each entity's config, by its whole topic."""
    node, release, configs = node_id(hello.name), version("ssde-live"), {}
    for component, topic, name, needs_audio, details in _entities(hello, health, root, has_switch):
        key = topic.replace("/", "_")
        config = {
            "name": name,
            "unique_id": f"{node}_{key}",
            "default_entity_id": f"{component}.{re.sub('[_-]+', '_', f'{node}_{key}').strip('_')}",
            "state_topic": f"{root}/{topic}",
            "availability": [
                {"topic": f"{root}/{each}"} for each in ["availability", *["hearing"] * needs_audio]
            ],
            "availability_mode": "all",
            "device": {
                "identifiers": [node],
                "name": hello.name,
                "model": "ssde-live",
                "sw_version": release,
            },
            "origin": {"name": "ssde-live", "sw_version": release},
        }
        configs[f"{prefix}/{component}/{node}/{key}/config"] = json.dumps(config | details)
    return configs


def node_id(box_name: str) -> str:
    return f"ssde_live_{slug(box_name)}"


def _entities(
    hello: Hello, health: Health, root: str, has_switch: bool
) -> Iterator[tuple[str, str, str, bool, dict[str, str]]]:
    """Component, topic, name, whether it needs audio, and the rest of its config."""
    measured, diagnostic = {"state_class": "measurement"}, {"entity_category": "diagnostic"}
    metres = {"device_class": "distance", "unit_of_measurement": "m"}
    yield "sensor", "distance", "Distance", True, measured | metres
    yield "sensor", "zone", "Zone", True, {"icon": "mdi:radar"}
    yield "binary_sensor", "activity", "Activity", True, {"device_class": "sound"}
    yield "binary_sensor", "problem", "Input", False, diagnostic | {"device_class": "problem"}
    if has_switch:
        yield "switch", "paused", "Paused", False, {"command_topic": f"{root}/paused/set"}
    else:
        yield "binary_sensor", "paused", "Paused", False, diagnostic
    if len(health.channels) > 1:
        yield "sensor", "nearest", "Nearest microphone", True, {"icon": "mdi:microphone"}
    for zone in hello.zones:
        yield "binary_sensor", f"zones/{slug(zone.name)}", zone.name, True, {"device_class": "occupancy"}
    for status in health.channels:
        decibels = measured | {"unit_of_measurement": "dBFS"}
        yield "sensor", f"{status.channel}/level", f"{status.name} level", False, decibels
        yield "sensor", f"{status.channel}/state", f"{status.name} state", False, diagnostic


def _switch(is_on: bool) -> str:
    return "ON" if is_on else "OFF"
