"""Turns readings into event and zone messages, and stores each event before it announces the end."""

import asyncio
import dataclasses
import time
from collections import deque
from collections.abc import Mapping

from ssde_live.config.settings import Settings
from ssde_live.core.distance.reading import Reading
from ssde_live.core.events.grouping import EventGrouper, Report
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.messages import Event, ZoneCrossed
from ssde_live.daemon.clock import Clock
from ssde_live.history.history import History
from ssde_live.serve.hub import Hub

OUTBOX_EVENTS = 1000


class Watcher:
    def __init__(
        self, settings: Settings, source_name: str, clock: Clock, hub: Hub, history: History
    ) -> None:
        self.open_event: Event | None = None  # as last announced
        self.dropped_reports = 0
        self._settings = settings
        self._source_name = source_name
        self._clock = clock
        self._hub = hub
        self._history = history
        self._grouper = EventGrouper(settings.watched_zones(), settings.quiet_s)
        self._id = 0
        self._unended_ids: deque[int] = deque()
        self._started = self._last_heard = ""
        self._outbox: asyncio.Queue[Event] = asyncio.Queue(OUTBOX_EVENTS)

    def hear(
        self, readings: Mapping[int, Reading], audio_s: float, monotonic_s: float, *, are_calibrated: bool
    ) -> None:
        """Takes each channel's frame. Both times mark its start; a fast replay makes them differ."""
        if any(reading.estimate for reading in readings.values()):
            self._last_heard = self._clock.stamp(monotonic_s + FRAME_S)
        report = self._grouper.hear(readings, audio_s, are_calibrated=are_calibrated)
        if report and report.phase == "start":
            self._id = self._next_id()
            self._unended_ids.append(self._id)
            self._started = self._clock.stamp(monotonic_s)
        self._post(report)

    def first_unended_id(self) -> int:
        """The ends of this event and of all later ones are still to be announced."""
        return self._unended_ids[0] if self._unended_ids else self._next_id()

    def end_event(self) -> None:
        self._post(self._grouper.end())

    async def announce(self) -> None:
        """Runs for ever. One queue keeps the order while an end waits for the disk."""
        while True:
            event = await self._outbox.get()
            if event.phase == "end":
                await self._history.add(event)
                while self._unended_ids and self._unended_ids[0] <= event.id:
                    self._unended_ids.popleft()
            before = self.open_event.current_zones if self.open_event else ()
            self.open_event = None if event.phase == "end" else event
            # Crossings stand between their event's start and end.
            if event.phase != "end":
                self._hub.publish(event)
            for zone in dict.fromkeys([*before, *event.current_zones]):
                if (zone in before) != (zone in event.current_zones):
                    self._hub.publish(ZoneCrossed.of(event, zone))
            if event.phase == "end":
                self._hub.publish(event)
            self._outbox.task_done()

    async def drain(self) -> None:
        await self._outbox.join()

    def _next_id(self) -> int:
        # From the clock, so that ids rise across restarts even when there is no history to ask.
        return max(self._id + 1, self._history.last_id + 1, time.time_ns() // 1_000_000)

    def _post(self, report: Report | None) -> None:
        if report is None:
            return
        if self._outbox.full():
            self.dropped_reports += 1
            return
        self._outbox.put_nowait(
            Event(
                id=self._id,
                time=self._clock.now(),
                source=self._source_name,
                started=self._started,
                ended=self._last_heard if report.phase == "end" else None,
                nearest_name=self._settings.name_of(report.nearest_channel),
                **dataclasses.asdict(report),
            )
        )
