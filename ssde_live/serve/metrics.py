"""/metrics, for Prometheus."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fastapi import Response

from ssde_live.core.messages import Alert, Event, Health, Hello, Message, Prediction, Status, ZoneCrossed
from ssde_live.serve.service import Service
from ssde_live.states import State

if TYPE_CHECKING:
    from prometheus_client import Metric


_Input = tuple[str, int]  # source, channel
# Name, meaning, labels, and rows of label values that end in the value.
_Family = tuple[str, str, str, list[tuple[Any, ...]]]


class Metrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._predictions: Counter[tuple[str, int, bool]] = Counter()
        self._tracked_m: dict[_Input, float] = {}
        self._entries: Counter[str] = Counter()
        self._events: Counter[str] = Counter()
        self._kinds: Counter[tuple[str, str]] = Counter()
        self._alerts: Counter[str] = Counter()
        service.hub.listeners.append(self._count)

    async def serve(self) -> Response:
        """Prometheus's text format."""
        import prometheus_client  # at the first scrape: most boxes never see one

        return Response(prometheus_client.generate_latest(self), media_type="text/plain; version=0.0.4")

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client import PROCESS_COLLECTOR
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        hello, health = self._service.hello(), self._service.health()
        sounds = {event.source: event for event in self._service.open_events() if not event.minor}
        families = self._of_inputs(health.channels), self._of_sounds(hello, sounds), _of_box(hello, health)
        for name, meaning, labels, rows in itertools.chain(*families):
            # With one source, its label would tell nothing and would start every series afresh.
            first = int(labels.startswith("source") and len(hello.sources) == 1)
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"ssde_{name}", meaning, labels=labels.split()[first:])
            for *label_values, value in rows:
                if value is not None:
                    family.add_metric([str(each) for each in label_values[first:]], value)
            yield family
        yield from PROCESS_COLLECTOR.collect()

    def _of_inputs(self, statuses: list[Status]) -> Iterator[_Family]:
        inputs = {(status.source, status.channel): status for status in statuses}
        names = [(*key, status.name, 1) for key, status in inputs.items()]
        yield "channel_info", "Each input's name.", "source channel name", names
        states = [(*key, state, status.state is state) for key, status in inputs.items() for state in State]
        yield "state", "1 for the state that an input is in.", "source channel state", states
        for name, meaning, field in (
            ("level_dbfs", "The latest frame's level.", "level_dbfs"),
            ("threshold_dbfs", "The gate's level.", "threshold_dbfs"),
            ("calibrated", "1 if a calibration is loaded.", "calibrated"),
            (
                "calibration_set_aside",
                "1 while the room is unlike the calibration's.",
                "calibration_set_aside",
            ),
            ("heard_seconds_total", "Audio analysed.", "heard_s"),
            ("dropped_seconds_total", "Audio dropped because analysis fell behind.", "dropped_s"),
        ):
            yield (
                name,
                meaning,
                "source channel",
                [(*key, getattr(each, field)) for key, each in inputs.items()],
            )
        counts = [
            (*key, str(uncertain).lower(), self._predictions[*key, uncertain])
            for key in inputs
            for uncertain in (False, True)
        ]
        yield "predictions_total", "Frames that passed the gate.", "source channel uncertain", counts
        distances = [(*key, metres) for key, metres in self._tracked_m.items()]
        yield "distance_meters", "The tracked distance, during a sound.", "source channel", distances

    def _of_sounds(self, hello: Hello, sounds: dict[str, Event]) -> Iterator[_Family]:
        sources, zones = [each.name for each in hello.sources], [each.name for each in hello.zones]
        occupied = {zone for event in sounds.values() for zone in event.current_zones}
        yield "zone_entries_total", "Entries into a zone.", "zone", [(z, self._entries[z]) for z in zones]
        yield "zone_occupied", "1 while a sound is in a zone.", "zone", [(z, z in occupied) for z in zones]
        yield "events_total", "Events that have ended.", "source", [(s, self._events[s]) for s in sources]
        yield "event_active", "1 during an event.", "source", [(s, s in sounds) for s in sources]
        kinds = [(source, kind, self._kinds[source, kind]) for source in sources for kind in hello.kinds]
        yield "kind_events_total", "Events that have ended, by their kind.", "source kind", kinds
        places = [
            (source, axis, metres)
            for source, event in sounds.items()
            for axis, metres in zip("xyz", event.position_m or (), strict=False)
        ]
        yield "position_meters", "Where the sound is, during an event.", "source axis", places
        alerts = [(rule.name, self._alerts[rule.name]) for rule in hello.alerts]
        yield "alerts_total", "Alerts that a rule has raised.", "alert", alerts

    def _count(self, message: Message) -> None:
        match message:
            case Prediction():
                self._predictions[message.source, message.channel, message.uncertain] += 1
                self._tracked_m[message.source, message.channel] = message.tracked_m
            case ZoneCrossed(action="enter"):
                self._entries[message.zone] += 1
            case Alert():
                self._alerts[message.alert] += 1
            case Event(phase="end"):
                self._tracked_m = {key: m for key, m in self._tracked_m.items() if key[0] != message.source}
                if not message.minor:
                    self._events[message.source] += 1
                    self._kinds[message.source, message.kind or ""] += 1


def _of_box(hello: Hello, health: Health) -> Iterator[_Family]:
    yield "info", "The box and its model.", "name model", [(hello.name, hello.model.id, 1)]
    outcomes = [
        (each.alert, outcome, getattr(each, outcome))
        for each in health.notifications
        for outcome in ("sent", "failed", "dropped")
    ]
    yield "notifications_total", "Notifications, one for each address.", "alert outcome", outcomes
    working = [(each.alert, each.detail is None) for each in health.notifications]
    yield "notifications_ok", "0 while one of a rule's addresses fails.", "alert", working
    mqtt = health.mqtt
    for name, meaning, value in (
        ("paused", "1 while detection is paused.", health.paused),
        ("history_ok", "0 while the history cannot be written.", health.history_fault is None),
        ("dropped_events_total", "Events lost to a failing disk.", health.dropped_events),
        ("subscribers", "Open WebSockets.", health.subscribers),
        ("dropped_subscribers_total", "Subscribers that did not keep up.", health.dropped_subscribers),
        ("mqtt_connected", "1 while the broker is connected.", mqtt and mqtt.connected),
        ("mqtt_dropped_total", "Ended events and alerts that no broker got.", mqtt and mqtt.dropped_events),
    ):
        yield name, meaning, "", [(value,)]
