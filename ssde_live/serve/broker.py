"""The connection to an MQTT broker, and why it fails.

paho connects, and reconnects for ever, on a thread of its own that holds up neither the audio nor the exit.
"""

import queue
import socket
import ssl
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from ssde_live import tls
from ssde_live.errors import ListenError
from ssde_live.urls import Url

_KEEPALIVE_S = 20
_CHECK_S = 8.0
_SILENT = "it does not answer. Check the network, and the host and port in mqtt_url."


@dataclass(frozen=True)
class Broker:
    url: Url
    context: ssl.SSLContext | None = None
    has_certificate: bool = False

    @classmethod
    def load(cls, url: Url, ca: Path | None, certificate: Path | None, key: Path | None) -> "Broker":
        """Reads the certificates. It does not connect."""
        if url.scheme != "mqtts":
            return cls(url)
        context = tls.client_context(ca, "mqtt_ca")
        if certificate:
            tls.load_own_certificate(context, certificate, key, "mqtt")
        return cls(url, context, bool(certificate))

    def check(self) -> None:
        """Logs in once, under a name of its own, so as not to push a running daemon off."""
        outcomes: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        connection = Connection(self, f"ssde_live_check_{uuid.uuid4().hex[:7]}", outcomes.put)
        connection.start()
        try:
            fault = outcomes.get(timeout=_CHECK_S)
        except queue.Empty:
            fault = connection.described(_SILENT)
        connection.client.disconnect()
        if fault:
            raise ListenError(fault)


class Connection:
    """`on_change` is called on paho's thread: with None once connected, else with the cause and the fix."""

    def __init__(self, broker: Broker, client_id: str, on_change: Callable[[str | None], None]) -> None:
        self.client = client = Client(CallbackAPIVersion.VERSION2, client_id=client_id)
        self._broker = broker
        self._on_change = on_change
        self._begin()
        if broker.url.user:
            client.username_pw_set(broker.url.user, broker.url.password)
        if broker.context:
            client.tls_set_context(broker.context)
        client.reconnect_delay_set(1, 10)
        client.on_pre_connect = lambda *_: self._begin()
        client.on_connect = lambda _, __, ___, reason, ____: self._answered(reason)
        # paho passes no error on, but calls this while it handles one.
        client.on_connect_fail = lambda *_: self._fail(self._cause_of(sys.exception()))
        client.on_disconnect = lambda _, __, ___, reason, ____: self._fail(self._cause_of_closing(reason))

    def start(self) -> None:
        url = self._broker.url
        port = url.port or (8883 if self._broker.context else 1883)
        self.client.connect_async(url.host.strip("[]"), port, _KEEPALIVE_S)
        self.client.loop_start()

    def described(self, cause: str) -> str:
        return f"No MQTT broker at {self._broker.url.public}: {cause}"

    def _begin(self) -> None:
        self._was_accepted = self._has_failed = False

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._fail(f"it refuses the connection ({reason}). Check the user and password in mqtt_url.")
        else:
            self._was_accepted = True
            self._on_change(None)

    def _fail(self, cause: str) -> None:
        if not self._has_failed:  # the rest of an attempt's troubles follow from the first
            self._has_failed = True
            self._on_change(self.described(cause))

    def _cause_of(self, error: BaseException | None) -> str:
        match error:
            case ssl.SSLCertVerificationError():
                return f"its certificate {tls.explain_refusal(error, self._broker.url.host, 'mqtt_ca')}"
            case ssl.SSLError() if any(
                word in str(error) for word in ("CERTIFICATE", "_CA", "HANDSHAKE_FAILURE")
            ):
                return self._certificate_wanted()
            case ssl.SSLError() | ConnectionResetError():
                return "this port does not speak TLS. Check the port, or start mqtt_url with mqtt://."
            case ConnectionRefusedError():
                return "nothing listens on that port. Start the broker, or check the port in mqtt_url."
            case socket.gaierror():
                return "that name is unknown here. Check the host in mqtt_url."
        return _SILENT

    def _cause_of_closing(self, reason: ReasonCode) -> str:
        if reason == "Keep alive timeout":
            return _SILENT
        if self._was_accepted:
            return "it closed the connection. If that repeats, check that no other daemon has the same name."
        if self._broker.context:  # in TLS 1.3, a client learns that it was refused only after the handshake
            return self._certificate_wanted()
        return "it hangs up without an answer. If this port is for TLS, start mqtt_url with mqtts://."

    def _certificate_wanted(self) -> str:
        if self._broker.has_certificate:
            return "it refuses the client certificate. Check that its authority signed mqtt_cert."
        return "it hangs up, as one does that wants a client certificate. Set mqtt_cert and mqtt_key."
