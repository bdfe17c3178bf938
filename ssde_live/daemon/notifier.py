"""Sends alerts to phones, mailboxes and webhooks, through Apprise.

An address is as secret as a password, so messages name it only by its place in its rule and its service.
"""

import asyncio
import logging
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from ssde_live.config.settings import Settings
from ssde_live.core.messages import Alert, Message, NotificationHealth
from ssde_live.errors import ConfigError, NotificationError
from ssde_live.threads import in_daemon_thread

WAITING_ALERTS = 100  # for one address
RETRY_WAITS_S = (1.0, 4.0, 15.0, 40.0, 120.0, 120.0, 300.0)  # ten minutes: a router's restart, with room
_ANSWER_S = 15.0  # Apprise's own 4 s would send an alert again to a webhook that is only slow

log = logging.getLogger(__name__)


class _Address:
    """Sends one message at a time, since a service has a pace that it must keep to."""

    def __init__(self, address: str) -> None:
        import apprise  # it takes a second to load, so only a box that notifies does

        for name in ("apprise", "urllib3"):  # their lines hold parts of addresses
            logging.getLogger(name).propagate = False
        asset = apprise.AppriseAsset(
            app_id="ssde-live", app_desc="ssde-live", async_mode=False, service_timeout=0
        )
        service = apprise.Apprise.instantiate(address.strip(), asset)
        if service is None:
            raise ValueError
        if "rto=" not in address:
            service.socket_read_timeout = _ANSWER_S
        self.service_name = str(service.service_name)
        self.waiting = 0
        self._apprise = apprise.Apprise(service, asset)
        self._turn = asyncio.Lock()

    async def send(self, title: str, body: str) -> str | None:
        """Why it failed, or None."""
        async with self._turn:
            return await in_daemon_thread(lambda: self._send(title, body))

    def _send(self, title: str, body: str) -> str | None:
        # As text, so that Apprise escapes it for a service that takes HTML or Markdown.
        with self._apprise.notify(body, title, "warning", body_format="text") as result:
            if result:
                return None
            said = " ".join(entry.message for entry in result.logs())
        if status := re.search(r"\berror=([1-5]\d\d)\b", said):
            return f"it answers with HTTP status {status[1]}"
        if re.search("connection error|socket", said, re.IGNORECASE):
            return "it cannot be reached, or its certificate is not trusted"
        return "it does not take the message"


class Notifier:
    """`forward` is a hub listener. Every address is sent to by itself, so a slow one delays no other."""

    def __init__(self, addresses_by_rule: Mapping[str, Sequence[str]], box_name: str) -> None:
        """It refuses a bad address, and sends nothing."""
        self._box_name = box_name
        self._rules: dict[str, list[_Address]] = {}
        known: dict[str, _Address] = {}
        for rule, addresses in addresses_by_rule.items():
            for number, address in enumerate(dict.fromkeys(addresses), 1):
                try:
                    known[address] = known.get(address) or _Address(address)
                except ValueError:
                    raise ConfigError(
                        f'Address {number} under notify of the alert "{rule}" is not one that Apprise can '
                        "use. Check it against Apprise's list. A webhook starts with json or jsons."
                    ) from None
                self._rules.setdefault(rule, []).append(known[address])
        self.health = {rule: NotificationHealth(alert=rule) for rule in self._rules}
        self._faults: dict[str, dict[_Address, str]] = {rule: {} for rule in self._rules}
        self._deliveries: set[asyncio.Task[None]] = set()
        self._tested: set[str] = set()

    @classmethod
    def of(cls, settings: Settings) -> "Notifier":
        rules = settings.alerts.items()
        return cls(
            {name: [each.get_secret_value() for each in rule.notify] for name, rule in rules}, settings.name
        )

    def forward(self, message: Message) -> None:
        if not isinstance(message, Alert):
            return
        for address in self._rules.get(message.alert, ()):
            if address.waiting >= WAITING_ALERTS:
                self.health[message.alert].dropped += 1
                continue
            address.waiting += 1
            delivery = asyncio.create_task(self._deliver(message, address))
            self._deliveries.add(delivery)
            delivery.add_done_callback(self._deliveries.discard)

    async def send_test(self, rule: str) -> int:
        """Sends once to each of the rule's addresses, and returns how many there are."""
        if rule not in self._rules:
            raise ConfigError(f'The alert "{rule}" has no address to send to. Give it one under notify.')
        if rule in self._tested:
            raise ConfigError("The last test is still being sent. Wait for its answer.")
        body = f"This is a test from {self._box_name}. Nothing was heard."
        self._tested.add(rule)
        try:
            are_sent = await asyncio.gather(*(self._attempt(rule, each, body) for each in self._rules[rule]))
        finally:
            self._tested.remove(rule)
        self.health[rule].failed += are_sent.count(False)
        if not all(are_sent):
            raise NotificationError(self.health[rule].detail)
        return len(are_sent)

    async def finish(self, grace_s: float) -> None:
        """Gives the alerts that are on their way a moment to leave."""
        if self._deliveries:
            _, unsent = await asyncio.wait(self._deliveries, timeout=grace_s)
            if unsent:
                log.warning("Stopping with notifications unsent: %d.", len(unsent))

    async def _deliver(self, alert: Alert, address: _Address) -> None:
        # With its time, because a retry may deliver it minutes later.
        heard = datetime.fromisoformat(alert.time).astimezone() if alert.time else datetime.now()
        body = f"{alert.text} From {alert.source} on {self._box_name}, at {heard:%H:%M:%S}."
        try:
            for wait_s in (0.0, *RETRY_WAITS_S):
                if wait_s:
                    await asyncio.sleep(wait_s)
                if await self._attempt(alert.alert, address, body):
                    return
            self.health[alert.alert].failed += 1
            log.warning('Gave up sending the alert "%s" to %s.', alert.alert, address.service_name)
        finally:
            address.waiting -= 1

    async def _attempt(self, rule: str, address: _Address, body: str) -> bool:
        cause, faults, health = await address.send(rule, body), self._faults[rule], self.health[rule]
        place = (
            f'address {self._rules[rule].index(address) + 1} ({address.service_name}) of the alert "{rule}"'
        )
        if cause:
            fault = f"Cannot notify {place}: {cause}. Check that address and the network."
            if faults.get(address) != fault:
                log.warning("%s", fault)
            faults[address] = fault
        else:
            health.sent += 1
            if faults.pop(address, None):
                log.info("Notifying %s works again.", place)
        health.detail = " ".join(faults.values()) or None
        return cause is None
