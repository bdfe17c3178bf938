"""Fans each message out, so that no subscriber can hold up another."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ssde_live.core.messages import Message, encode

QUEUE_MESSAGES = 1000

log = logging.getLogger(__name__)

# Encoded messages. None ends the subscription: it fell too far behind.
Subscription = asyncio.Queue[str | None]


class Hub:
    """A subscriber gets every message in order, or is dropped: there are no silent gaps."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Message], None]] = []  # in this process; they must not block
        self.dropped_subscribers = 0
        self._subscriptions: set[Subscription] = set()

    @property
    def subscribers(self) -> int:
        return len(self._subscriptions)

    def publish(self, message: Message) -> None:
        for listener in self.listeners:
            listener(message)
        text = encode(message)
        for subscription in tuple(self._subscriptions):
            if subscription.qsize() < QUEUE_MESSAGES:
                subscription.put_nowait(text)
            else:
                self.drop(subscription)

    @contextmanager
    def subscribe(self) -> Iterator[Subscription]:
        subscription = Subscription()
        self._subscriptions.add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions.discard(subscription)

    def drop(self, subscription: Subscription) -> None:
        if subscription in self._subscriptions:
            self._subscriptions.remove(subscription)
            subscription.put_nowait(None)
            self.dropped_subscribers += 1
            log.warning("Dropped a subscriber that does not keep up.")
