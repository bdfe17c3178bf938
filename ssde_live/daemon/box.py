"""The daemon: one runner for each source, under one hub, history and pause switch.

Everything runs on one event loop. A frame takes milliseconds, so it needs no thread and no lock.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ssde_live.config.settings import Settings
from ssde_live.core.messages import (
    AlertInfo,
    Event,
    Health,
    Hello,
    Layout,
    ModelInfo,
    MqttHealth,
    PauseStatus,
    SourceInfo,
    Status,
    ZoneInfo,
)
from ssde_live.core.recognition.kinds import KINDS
from ssde_live.core.setup import Setup
from ssde_live.daemon import systemd
from ssde_live.daemon.announcer import Announcer
from ssde_live.daemon.calibrator import Calibrator
from ssde_live.daemon.clock import Clock
from ssde_live.daemon.known_sources import KnownSources
from ssde_live.daemon.notifier import Notifier
from ssde_live.daemon.pause import Pause
from ssde_live.daemon.runner import Runner, Shared
from ssde_live.history.history import WRITE_DEADLINE_S, History
from ssde_live.serve.hub import Hub
from ssde_live.sources.source import Source
from ssde_live.states import State

SAVE_EVERY_S = 300

log = logging.getLogger(__name__)


class Daemon:
    def __init__(
        self,
        settings: Settings,
        sources: Mapping[str, Source],
        setups: Mapping[str, Setup],
        folder: Path | None,
    ) -> None:
        """`folder` keeps the history and the pause. Without one, they last until the daemon stops."""
        self.folder = folder
        self.hub = Hub()
        self.history = History(
            folder and folder / "events.db", settings.history_days, settings.history_events
        )
        self.mqtt_health: MqttHealth | None = None
        self.notifier = Notifier.of(settings)
        self.hub.listeners.append(self.notifier.forward)
        self._settings = settings
        self._last_id = 0
        clock = Clock()
        self._pause = Pause(folder and folder / "pause.json", clock)
        self._is_paused = False
        shared = Shared(settings.state_dir, clock, self.next_id, itertools.count(1), self._tell_change)
        self.runners = {
            name: Runner(
                source, setups[name], settings.sources[name], Announcer(self.hub, self.history), shared
            )
            for name, source in sources.items()
        }
        listeners = {name: runner.listener for name, runner in self.runners.items()}
        self.known_sources = KnownSources(listeners, folder and folder / "known_sources")

    async def run(self, stop: asyncio.Event) -> None:
        """Listen until `stop` is set or every source has ended. Raises what cannot be recovered from."""
        self._follow_pause()
        upkeep = (self.history.keep_up(), self._pause.keep_up(), self._keep_saving())
        jobs = (*upkeep, self._listen(), self._tick(), stop.wait())
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            for runner in self.runners.values():
                runner.end_event()
            with suppress(TimeoutError):
                async with asyncio.timeout(WRITE_DEADLINE_S + 0.1):
                    for runner in self.runners.values():
                        await runner.announcer.drain()
            await asyncio.wait(tasks)
            await self.history.close()
            for runner in self.runners.values():
                runner.save()
        for task in done:
            task.result()
        for runner in self.runners.values():
            runner.lose_audio(State.STOPPING, None)

    def hello(self) -> Hello:
        setups = [runner.listener.setup for runner in self.runners.values()]
        return Hello(
            name=self._settings.name,
            model=ModelInfo.model_validate(setups[0].model, from_attributes=True),
            sources=[SourceInfo(name=each.source, channels=tuple(each.inputs)) for each in setups],
            hop_s=self._settings.hop_s,
            kinds=KINDS,
            zones=[ZoneInfo(name=name, **dict(zone)) for name, zone in self._settings.zones.items()],
            alerts=[
                AlertInfo.model_validate(
                    dict(rule, name=name, notifies=bool(rule.notify), hours=str(rule.hours or "") or None)
                )
                for name, rule in self._settings.alerts.items()
            ],
            layouts=[
                Layout(source=each.source, room_m=each.room_m, positions_m=each.positions_m)
                for each in setups
                if each.positions_m
            ],
        )

    def health(self) -> Health:
        statuses = self._statuses()
        worst = _worst(statuses)
        return Health(
            state=worst.state,
            detail=worst.detail,
            channels=statuses,
            subscribers=self.hub.subscribers,
            dropped_subscribers=self.hub.dropped_subscribers,
            paused=self._is_paused,
            history_fault=self.history.fault,
            dropped_events=self.history.dropped_events
            + sum(runner.announcer.dropped_messages for runner in self.runners.values()),
            mqtt=self.mqtt_health,
            notifications=list(self.notifier.health.values()),
        )

    def open_events(self) -> list[Event]:
        events = (runner.announcer.open_event for runner in self.runners.values())
        return sorted(filter(None, events), key=lambda event: event.id)

    def unannounced_ids(self) -> set[int]:
        waiting = (runner.announcer.unannounced_ids for runner in self.runners.values())
        return {event.id for event in self.open_events()}.union(*waiting)

    def next_id(self) -> int:
        # From the clock, so that ids rise across restarts even when there is no history to ask.
        self._last_id = max(self._last_id + 1, self.history.last_id + 1, time.time_ns() // 1_000_000)
        return self._last_id

    async def send_test(self, rule: str) -> int:
        return await self.notifier.send_test(rule)

    def pause_status(self) -> PauseStatus:
        return self._pause.status()

    def set_paused(self, is_paused: bool, duration_s: float | None = None) -> PauseStatus:
        self._pause.set(is_paused, duration_s)
        self._follow_pause()
        return self._pause.status()

    def runner(self, source: str | None) -> Runner | None:
        """With no name, the first."""
        return self.runners.get(source or next(iter(self.runners)))

    def calibrator(self, source: str | None, channel: int) -> Calibrator | None:
        runner = self.runner(source)
        return runner.inputs[channel].calibrator if runner and channel in runner.inputs else None

    async def _listen(self) -> None:
        # Beside others, a source that cannot work must not take them down with it.
        runs = [
            asyncio.create_task(each.run(may_give_up=len(self.runners) == 1))
            for each in self.runners.values()
        ]
        try:
            await asyncio.gather(*runs)
        finally:
            for run in runs:
                run.cancel()
            await asyncio.wait(runs)

    async def _tick(self) -> None:
        while True:
            # Fed from the loop that does the work, so a hang anywhere in it gets a restart.
            systemd.notify("WATCHDOG=1")
            self._follow_pause()
            self._publish_statuses()
            for runner in self.runners.values():
                runner.alert_if_deaf(time.monotonic())
            await asyncio.sleep(1)

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(SAVE_EVERY_S)
            for write in [write for runner in self.runners.values() for write in runner.writes()]:
                await asyncio.to_thread(write)

    def _follow_pause(self) -> None:
        if self._is_paused != self._pause.is_on:
            self._is_paused = not self._is_paused
            log.info("Detection is paused." if self._is_paused else "Detection has resumed.")
            for runner in self.runners.values():
                runner.listener.is_paused = self._is_paused
                runner.end_event()
            self._publish_statuses()

    def _statuses(self) -> list[Status]:
        return [status for runner in self.runners.values() for status in runner.statuses()]

    def _publish_statuses(self) -> None:
        for status in self._statuses():
            self.hub.publish(status)

    def _tell_change(self, status: Status) -> None:
        log.log(logging.WARNING if status.detail else logging.INFO, "%s", _describe(status))
        systemd.notify(f"STATUS={_describe(_worst(self._statuses()))}")
        self.hub.publish(status)


def _worst(statuses: list[Status]) -> Status:
    """A recording that has ended is no fault of the sources that go on."""
    return min(statuses, key=lambda status: {State.LISTENING: 1, State.STOPPING: 2}.get(status.state, 0))


def _describe(status: Status) -> str:
    return f"{status.source} channel {status.channel}: {status.state}. {status.detail or ''}".strip()
