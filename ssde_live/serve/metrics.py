"""/metrics, for Prometheus."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fastapi import Response

from ssde_live.core.messages import Event, Message, Prediction, ZoneCrossed
from ssde_live.serve.service import Service
from ssde_live.states import State

if TYPE_CHECKING:
    from prometheus_client import Metric


class Metrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._predictions: Counter[tuple[int, bool]] = Counter()
        self._tracked_m: dict[int, float] = {}
        self._entries: Counter[str] = Counter()
        self._events = 0
        service.hub.listeners.append(self._count)

    async def serve(self) -> Response:
        """Prometheus's text format."""
        import prometheus_client  # at the first scrape: most boxes never see one

        return Response(prometheus_client.generate_latest(self), media_type="text/plain; version=0.0.4")

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client import PROCESS_COLLECTOR
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        for name, meaning, labels, values in self._families():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"ssde_{name}", meaning, labels=labels.split())
            for *label_values, value in values:
                if value is not None:
                    family.add_metric([str(each) for each in label_values], value)
            yield family
        yield from PROCESS_COLLECTOR.collect()

    def _families(self) -> Iterator[tuple[str, str, str, list[tuple]]]:  # type: ignore[type-arg]
        """Name, meaning, labels, and rows of label values that end in the value."""
        hello, health, event = (
            self._service.hello(),
            self._service.health(),
            next(iter(self._service.open_events()), None),
        )
        inputs = health.channels
        yield "info", "The box and its model.", "name model", [(hello.name, hello.model.id, 1)]
        yield "channel_info", "Each input's name.", "channel name", [(s.channel, s.name, 1) for s in inputs]
        states = [(s.channel, state, s.state is state) for s in inputs for state in State]
        yield "state", "1 for the state that an input is in.", "channel state", states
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
            yield name, meaning, "channel", [(s.channel, getattr(s, field)) for s in inputs]
        counts = [
            (s.channel, str(uncertain).lower(), self._predictions[s.channel, uncertain])
            for s in inputs
            for uncertain in (False, True)
        ]
        yield "predictions_total", "Frames that passed the gate.", "channel uncertain", counts
        yield (
            "distance_meters",
            "The tracked distance, during a sound.",
            "channel",
            [*self._tracked_m.items()],
        )
        zones, occupied = [zone.name for zone in hello.zones], event.current_zones if event else ()
        yield "zone_entries_total", "Entries into a zone.", "zone", [(z, self._entries[z]) for z in zones]
        yield "zone_occupied", "1 while a sound is in a zone.", "zone", [(z, z in occupied) for z in zones]
        for name, meaning, value in (
            ("events_total", "Events that have ended.", self._events),
            ("event_active", "1 during an event.", event is not None),
            ("paused", "1 while detection is paused.", health.paused),
            ("history_ok", "0 while the history cannot be written.", health.history_fault is None),
            ("dropped_events_total", "Events lost to a failing disk.", health.dropped_events),
            ("subscribers", "Open WebSockets.", health.subscribers),
            ("dropped_subscribers_total", "Subscribers that did not keep up.", health.dropped_subscribers),
            ("mqtt_connected", "1 while the broker is connected.", health.mqtt and health.mqtt.connected),
            (
                "mqtt_dropped_total",
                "Ended events that no broker got.",
                health.mqtt and health.mqtt.dropped_events,
            ),
        ):
            yield name, meaning, "", [(value,)]

    def _count(self, message: Message) -> None:
        if isinstance(message, Prediction):
            self._predictions[message.channel, message.uncertain] += 1
            self._tracked_m[message.channel] = message.tracked_m
        elif isinstance(message, ZoneCrossed):
            self._entries[message.zone] += message.action == "enter"
        elif isinstance(message, Event) and message.phase == "end":
            self._events += 1
            self._tracked_m.clear()
