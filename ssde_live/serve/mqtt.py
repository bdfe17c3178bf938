"""Publishes to an MQTT broker. paho's callbacks only hand over to the event loop, where all state lives."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import MQTTMessage
from paho.mqtt.enums import MQTTErrorCode

from ssde_live.core.messages import Alert, Event, Message, MqttHealth, Status, ZoneCrossed, encode
from ssde_live.serve import home_assistant
from ssde_live.serve.broker import Broker, Connection
from ssde_live.serve.service import Service

WAITING_EVENTS = 1000
REFRESH_S = 5.0
_RETAINED = ("hearing", "paused", "problem")  # lasting facts; readings are of the moment

log = logging.getLogger(__name__)


class MqttBridge:
    def __init__(self, service: Service, broker: Broker, prefix: str, *, takes_commands: bool) -> None:
        self.health = MqttHealth()
        self._service = service
        self._url = broker.url
        self._prefix = prefix
        self._takes_commands = takes_commands
        self._hello = service.hello()
        self._root = f"ssde-live/{home_assistant.slug(self._hello.name)}"
        self._node = home_assistant.node_id(self._hello.name)
        self._configs = home_assistant.discovery(
            self._hello, service.health(), self._root, prefix, has_switch=takes_commands
        )
        self._sent: dict[str, str] = {}
        self._refreshed_at_s = 0.0
        self._are_readings_due = False
        self._loop = asyncio.get_running_loop()
        self._connection = Connection(broker, self._node, lambda fault: self._on_loop(self._follow, fault))
        self._client = self._connection.client

    def start(self) -> None:
        # The daemon never says goodbye, so the broker sends this however the daemon ends.
        self._client.will_set(f"{self._root}/availability", "offline", qos=1, retain=True)
        self._client.max_queued_messages_set(WAITING_EVENTS)
        self._client.on_message = lambda _, __, message: self._on_loop(self._receive, message)
        self._connection.start()
        self._service.hub.listeners.append(self._forward)

    def _on_loop(self, function: Callable[[Any], None], argument: object) -> None:
        with suppress(RuntimeError):  # the daemon has stopped
            self._loop.call_soon_threadsafe(function, argument)

    def _follow(self, fault: str | None) -> None:
        if fault and fault != self.health.detail:
            log.warning("%s", fault)
        self.health.connected, self.health.detail = fault is None, fault
        if fault:
            return
        log.info("Publishing to %s under %s/.", self._url.public, self._root)
        topics = [f"{self._prefix}/status", f"{self._prefix}/+/{self._node}/+/config"]
        if self._takes_commands:
            topics.append(f"{self._root}/paused/set")
        self._client.subscribe([(topic, 0) for topic in topics])
        self._introduce()

    def _introduce(self) -> None:
        for topic, config in self._configs.items():
            self._client.publish(topic, config, retain=True)
        self._sent.clear()
        self._send_readings()
        self._client.publish(f"{self._root}/availability", "online", retain=True)

    def _receive(self, message: MQTTMessage) -> None:
        if message.topic == f"{self._root}/paused/set":
            # A retained command is an old one, which would come again at every connection.
            if not message.retain and (command := message.payload.strip().upper()) in (b"ON", b"OFF"):
                self._service.set_paused(command == b"ON")
        elif message.topic == f"{self._prefix}/status":
            if message.payload == b"online":
                self._introduce()
        elif message.retain and message.topic not in self._configs:
            self._client.publish(message.topic, None, retain=True)  # a source, zone or channel that is gone

    def _forward(self, message: Message) -> None:
        match message:
            case Alert():
                self._send_surely("alert", home_assistant.alert_payload(message))
            case Event(phase="end"):
                self._send_surely("event", encode(message))
            case Event() | ZoneCrossed() if self.health.connected:
                topic = "event" if isinstance(message, Event) else "crossing"
                self._client.publish(f"{self._root}/{topic}", encode(message))
        if isinstance(message, Event) and self.health.connected:
            self._send_readings()
        elif isinstance(message, Status) and self.health.connected and not self._are_readings_due:
            self._are_readings_due = True  # once for all the inputs, whose statuses come together
            self._loop.call_soon(self._send_readings)

    def _send_surely(self, topic: str, payload: str) -> None:
        """For what is worth hearing late: it waits for a broker that is away."""
        outcome = self._client.publish(f"{self._root}/{topic}", payload, qos=1)
        self.health.dropped_events += outcome.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE

    def _send_readings(self) -> None:
        """Those that changed and, since few are retained, all of them now and then."""
        self._are_readings_due = False
        is_due = time.monotonic() - self._refreshed_at_s >= REFRESH_S or not self._sent
        if is_due:
            self._refreshed_at_s = time.monotonic()
        values = home_assistant.readings(self._hello, self._service.health(), self._service.open_events())
        for topic, value in values.items():
            has_changed, last_level = self._sent.get(topic) != value, topic.rpartition("/")[2]
            if topic.startswith("zones/"):  # a zone may have any name
                last_level = "zone"
            is_retained = last_level in _RETAINED
            # A level changes every second, which would swell Home Assistant's database.
            if has_changed if is_retained else is_due or (has_changed and last_level != "level"):
                self._client.publish(f"{self._root}/{topic}", value, retain=is_retained)
        self._sent = values
