"""This box's MQTT topics, and the discovery messages that describe them to Home Assistant."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import NamedTuple

from ssde_live.core.messages import Alert, Event, Health, Hello, Status, encode
from ssde_live.states import State

UNKNOWN = "None"  # Home Assistant's word for no value
_MEASURED = {"state_class": "measurement"}
_METRES = _MEASURED | {"device_class": "distance", "unit_of_measurement": "m"}
_DIAGNOSTIC = {"entity_category": "diagnostic"}


class _Entity(NamedTuple):
    component: str
    topic: str
    name: str
    needs: str | None
    """The `hearing` topic that must be online for it to be available."""
    details: Mapping[str, object]


def slug(name: str) -> str:
    """A name as one level of a topic. Where that loses more than case and spaces, a checksum is added."""
    plain = name.lower().replace(" ", "_")
    safe = re.sub(r"[^a-z0-9_-]", "", plain)
    return safe if safe == plain else f"{safe}_{zlib.crc32(name.encode()):08x}".lstrip("_")


def readings(hello: Hello, health: Health, events: Sequence[Event]) -> dict[str, str]:
    """Each value, by its topic below the box's own."""
    sounds = {event.source: event for event in events if not event.minor}
    occupied = {zone for event in sounds.values() for zone in event.current_zones}
    values = {f"zones/{slug(zone.name)}": _switch(zone.name in occupied) for zone in hello.zones}
    for source in hello.sources:
        statuses = [status for status in health.channels if status.source == source.name]
        own = _readings_of(statuses, sounds.get(source.name), has_layout=_has_layout(hello, source.name))
        if source is hello.sources[0]:
            values |= own
        if len(hello.sources) > 1:
            values |= {f"sources/{slug(source.name)}/{topic}": value for topic, value in own.items()}
    return values | {
        "hearing": _hearing(health.channels),
        "problem": _switch(health.state not in (State.LISTENING, State.STARTING, State.STOPPING)),
        "paused": _switch(health.paused),
    }


def alert_payload(alert: Alert) -> str:
    """The message, with the key that an event entity needs."""
    return json.dumps(json.loads(encode(alert)) | {"event_type": alert.alert})


def discovery(hello: Hello, health: Health, root: str, prefix: str, *, has_switch: bool) -> dict[str, str]:
    """Each entity's config, by its whole topic."""
    node, release, configs = node_id(hello.name), version("ssde-live"), {}
    for component, topic, name, needs, details in _entities(hello, health, root, has_switch):
        key = topic.replace("/", "_")
        config = {
            "name": name,
            "unique_id": f"{node}_{key}",
            "default_entity_id": f"{component}.{re.sub('[_-]+', '_', f'{node}_{key}').strip('_')}",
            "state_topic": f"{root}/{topic}",
            "availability": [{"topic": f"{root}/{each}"} for each in ("availability", needs) if each],
            "availability_mode": "all",
            "device": {
                "identifiers": [node],
                "name": hello.name,
                "model": "ssde-live",
                "sw_version": release,
            },
            "origin": {"name": "ssde-live", "sw_version": release},
        }
        configs[f"{prefix}/{component}/{node}/{key}/config"] = json.dumps({**config, **details})
    return configs


def node_id(box_name: str) -> str:
    return f"ssde_live_{slug(box_name)}"


def _readings_of(statuses: Sequence[Status], event: Event | None, *, has_layout: bool) -> dict[str, str]:
    values = {
        "hearing": _hearing(statuses),
        "activity": _switch(event is not None),
        "distance": f"{event.tracked_m:.2f}" if event and not event.uncertain else UNKNOWN,
        "zone": event.current_zones[-1] if event and event.current_zones else "none",
        "nearest": event.nearest_name if event else "none",
        "kind": event.kind if event and event.kind else "none",
    }
    if has_layout:
        place_m = event.position_m if event else None
        for index, axis in enumerate("xy"):
            values[f"position/{axis}"] = f"{place_m[index]:.2f}" if place_m else UNKNOWN
    for status in statuses:
        level = UNKNOWN if status.level_dbfs is None else f"{status.level_dbfs:.0f}"
        values |= {f"{status.channel}/level": level, f"{status.channel}/state": status.state}
    return values


def _entities(hello: Hello, health: Health, root: str, has_switch: bool) -> Iterator[_Entity]:
    yield _Entity("binary_sensor", "problem", "Input", None, _DIAGNOSTIC | {"device_class": "problem"})
    if has_switch:
        yield _Entity("switch", "paused", "Paused", None, {"command_topic": f"{root}/paused/set"})
    else:
        yield _Entity("binary_sensor", "paused", "Paused", None, _DIAGNOSTIC)
    if hello.alerts:
        rules = {"event_types": [rule.name for rule in hello.alerts], "icon": "mdi:bell-ring", "qos": 1}
        yield _Entity("event", "alert", "Alert", None, rules)
    is_alone = len(hello.sources) == 1
    for zone in hello.zones:
        needs = "hearing" if is_alone or not zone.source else f"sources/{slug(zone.source)}/hearing"
        yield _Entity(
            "binary_sensor", f"zones/{slug(zone.name)}", zone.name, needs, {"device_class": "occupancy"}
        )
    for source in hello.sources:
        statuses = [status for status in health.channels if status.source == source.name]
        below = "" if is_alone else f"sources/{slug(source.name)}/"
        for entity in _entities_of(statuses, f"{below}hearing", has_layout=_has_layout(hello, source.name)):
            # The first source keeps its entities' ids when others are added.
            topic = entity.topic if source is hello.sources[0] else below + entity.topic
            yield entity._replace(
                topic=topic, name=entity.name if is_alone else f"{source.name} {entity.name}"
            )


def _entities_of(statuses: Sequence[Status], hearing: str, *, has_layout: bool) -> Iterator[_Entity]:
    yield _Entity("sensor", "distance", "Distance", hearing, _METRES)
    yield _Entity("sensor", "zone", "Zone", hearing, {"icon": "mdi:radar"})
    yield _Entity("sensor", "kind", "Kind", hearing, {"icon": "mdi:ear-hearing"})
    yield _Entity("binary_sensor", "activity", "Activity", hearing, {"device_class": "sound"})
    if len(statuses) > 1:
        yield _Entity("sensor", "nearest", "Nearest microphone", hearing, {"icon": "mdi:microphone"})
    for axis in "xy" if has_layout else "":
        yield _Entity("sensor", f"position/{axis}", f"Position {axis}", hearing, _METRES)
    for status in statuses:
        decibels = _MEASURED | {"unit_of_measurement": "dBFS"}
        yield _Entity("sensor", f"{status.channel}/level", f"{status.name} level", None, decibels)
        yield _Entity("sensor", f"{status.channel}/state", f"{status.name} state", None, _DIAGNOSTIC)


def _has_layout(hello: Hello, source: str) -> bool:
    return any(layout.source == source for layout in hello.layouts)


def _hearing(statuses: Sequence[Status]) -> str:
    return "online" if any(status.state is State.LISTENING for status in statuses) else "offline"


def _switch(is_on: bool) -> str:
    return "ON" if is_on else "OFF"
