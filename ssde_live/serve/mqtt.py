"""Publishes to an MQTT broker.

paho connects, and reconnects for ever, on a thread of its own that holds up neither the audio nor the exit.
Its callbacks only hand over to the loop, where all state lives.
"""

import asyncio
import logging
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from ssde_live.core.messages import Event, Message, MqttHealth, Status, ZoneCrossed, encode
from ssde_live.serve import home_assistant
from ssde_live.serve.service import Service
from ssde_live.urls import Url

WAITING_EVENTS = 1000
REFRESH_S = 5.0
_KEEPALIVE_S = 20
_RETAINED = ("hearing", "paused", "problem")  # lasting facts; readings are of the moment

log = logging.getLogger(__name__)


class MqttBridge:
    def __init__(
        self, service: Service, url: Url, trust: ssl.SSLContext | None, prefix: str, *, takes_commands: bool
    ) -> None:
        self.health = MqttHealth()
        self._service = service
        self._url = url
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
        self._loop = asyncio.get_running_loop()
        self._client = Client(CallbackAPIVersion.VERSION2, client_id=self._node)
        if url.user:
            self._client.username_pw_set(url.user, url.password)
        if trust:
            self._client.tls_set_context(trust)

    def start(self) -> None:
        client = self._client
        # The daemon never says goodbye, so the broker sends this however the daemon ends.
        client.will_set(f"{self._root}/availability", "offline", qos=1, retain=True)
        client.max_queued_messages_set(WAITING_EVENTS)
        client.reconnect_delay_set(1, 10)
        client.on_connect = lambda _, __, ___, reason, ____: self._on_loop(self._answered, reason)
        client.on_connect_fail = lambda *_: self._on_loop(self._lose, "it cannot be reached or trusted")
        client.on_disconnect = lambda *_: self._on_loop(self._lose, "it closed the connection")
        client.on_message = lambda _, __, message: self._on_loop(self._receive, message)
        port = self._url.port or (8883 if self._url.scheme == "mqtts" else 1883)
        client.connect_async(self._url.host.strip("[]"), port, _KEEPALIVE_S)
        client.loop_start()
        self._service.hub.listeners.append(self._forward)

    def _on_loop(self, function: Callable[[Any], None], argument: object) -> None:
        with suppress(RuntimeError):  # the daemon has stopped
            self._loop.call_soon_threadsafe(function, argument)

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._lose(f"it refuses the connection ({reason})")
            return
        log.info("Publishing to %s under %s/.", self._url.public, self._root)
        self.health.connected, self.health.detail = True, None
        topics = [f"{self._prefix}/status", f"{self._prefix}/+/{self._node}/+/config"]
        if self._takes_commands:
            topics.append(f"{self._root}/paused/set")
        self._client.subscribe([(topic, 0) for topic in topics])
        self._introduce()

    def _lose(self, cause: str) -> None:
        if self.health.detail is None:
            self.health.detail = f"No MQTT broker at {self._url.public}: {cause}. Check it and mqtt_url."
            log.warning("%s", self.health.detail)
        self.health.connected = False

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
            self._client.publish(message.topic, None, retain=True)  # a zone or channel that is gone

    def _forward(self, message: Message) -> None:
        if isinstance(message, Event) and message.phase == "end":
            # Only this is worth hearing late, so only this waits for a broker that is away.
            outcome = self._client.publish(f"{self._root}/event", encode(message), qos=1)
            self.health.dropped_events += outcome.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE
        elif isinstance(message, Event | ZoneCrossed) and self.health.connected:
            topic = "event" if isinstance(message, Event) else "crossing"
            self._client.publish(f"{self._root}/{topic}", encode(message))
        if isinstance(message, Event | Status) and self.health.connected:
            self._send_readings()

    def _send_readings(self) -> None:
        """Those that changed and, since few are retained, all of them now and then."""
        is_due = time.monotonic() - self._refreshed_at_s >= REFRESH_S or not self._sent
        if is_due:
            self._refreshed_at_s = time.monotonic()
        values = home_assistant.readings(
            self._hello, self._service.health(), next(iter(self._service.open_events()), None)
        )
        for topic, value in values.items():
            has_changed, is_retained = self._sent.get(topic) != value, topic in _RETAINED
            # A level changes every second, which would swell Home Assistant's database.
            if has_changed if is_retained else is_due or (has_changed and not topic.endswith("/level")):
                self._client.publish(f"{self._root}/{topic}", value, retain=is_retained)
        self._sent = values
