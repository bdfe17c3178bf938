"""Publishes one source's messages, and stores each event before it announces the end."""

import asyncio
from collections import deque
from collections.abc import Iterable

from ssde_live.core.messages import Alert, Event, Prediction, RoomChanged, SoundMessage
from ssde_live.history.history import History
from ssde_live.serve.hub import Hub

MOST_WAITING = 1000


class Announcer:
    def __init__(self, hub: Hub, history: History) -> None:
        self.open_event: Event | None = None  # as last announced
        self.unannounced_ids: set[int] = set()
        self.dropped_messages = 0
        self._hub = hub
        self._history = history
        self._waiting: deque[SoundMessage] = deque()
        self._tasks: set[asyncio.Task[None]] = set()

    def post(self, messages: Iterable[SoundMessage]) -> None:
        """Never waits. While an end waits for the disk, all but predictions queue behind it."""
        for message in messages:
            is_end = isinstance(message, Event) and message.phase == "end"
            if isinstance(message, Prediction | RoomChanged) or not (self._waiting or is_end):
                self._publish(message)
            elif len(self._waiting) >= MOST_WAITING:
                self.dropped_messages += 1
            else:
                if isinstance(message, Event):
                    self.unannounced_ids.add(message.id)
                self._waiting.append(message)
                if len(self._waiting) == 1:
                    self._keep(asyncio.create_task(self._publish_waiting()))

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def _publish_waiting(self) -> None:
        while self._waiting:
            message = self._waiting[0]
            if isinstance(message, Event) and message.phase == "end":
                await self._history.add(message)
            self._publish(self._waiting.popleft())

    def _publish(self, message: SoundMessage) -> None:
        if isinstance(message, Event):
            self.open_event = None if message.phase == "end" else message
            if self.open_event is None:
                self.unannounced_ids.discard(message.id)
        self._hub.publish(message)
        if isinstance(message, Alert):  # stored afterwards: nobody should wait for the disk to hear of it
            self._keep(asyncio.create_task(self._history.add(message)))

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
