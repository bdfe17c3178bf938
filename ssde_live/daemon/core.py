"""Wires a source, the estimator and the hub together, and owns the states.

Everything runs on one event loop. A frame takes milliseconds, so it needs no thread and no lock.
"""

import asyncio
import dataclasses
import itertools
import logging
import time
from contextlib import aclosing, suppress

from ssde_live.config.settings import Settings
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.messages import (
    Event,
    Health,
    Hello,
    ModelInfo,
    MqttHealth,
    PauseStatus,
    Prediction,
    RoomChanged,
    SourceInfo,
    Status,
    ZoneInfo,
)
from ssde_live.core.pipeline import Heard
from ssde_live.daemon import systemd
from ssde_live.daemon.calibrator import Calibrator
from ssde_live.daemon.channel import Channel
from ssde_live.daemon.clock import Clock
from ssde_live.daemon.pause import Pause
from ssde_live.daemon.watcher import Watcher
from ssde_live.errors import SourceError
from ssde_live.history.history import WRITE_DEADLINE_S, History
from ssde_live.serve.hub import Hub
from ssde_live.sources.source import RETRY_S, Block, Source
from ssde_live.states import State

FIRST_RETRY_S = 0.3
HEALTHY_S = 10.0  # of audio, after which retries are quick again
MAX_LAG_S = 2.0
SAVE_EVERY_S = 300
DROP_LOG_EVERY_S = 60

log = logging.getLogger(__name__)


class Daemon:
    def __init__(
        self, settings: Settings, source: Source, model: Model, calibrations: dict[int, Calibration]
    ) -> None:
        self.hub = Hub()
        self.mqtt_health: MqttHealth | None = None
        folder = None if settings.demo else settings.state_dir  # the demo leaves nothing behind
        self.history = History(
            folder and folder / "events.db", settings.history_days, settings.history_events
        )
        self._settings = settings
        self._source = source
        self._model = model
        self._channels = [Channel(n, model, settings, calibrations.get(n)) for n in source.channels]
        self._clock = Clock()
        self._watcher = Watcher(settings, source.name, self._clock, self.hub, self.history)
        self._pause = Pause(folder and folder / "pause.json", self._clock)
        self._is_paused = False
        self._seq = itertools.count(1)
        self._announced: dict[int, tuple[State, str | None]] = {}
        self._heard_s = 0.0
        self._dropped_s = 0.0
        self._drop_logged_at_s = -float("inf")
        self._has_gap = False

    async def run(self, stop: asyncio.Event) -> None:
        """Listen until `stop` is set or the source ends. Raises what cannot be recovered from."""
        self._follow_pause()
        announcing = asyncio.create_task(self._watcher.announce())
        jobs = (self.history.keep_up(), self._listen(), self._tick(), stop.wait())
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait([announcing, *tasks], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            self._watcher.end_event()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._watcher.drain(), WRITE_DEADLINE_S + 0.1)
            announcing.cancel()
            await asyncio.wait([announcing, *tasks])
            await self.history.close()
            self._save_rooms()
        for task in done:
            task.result()
        self._lose_audio(State.STOPPING, None)

    def hello(self) -> Hello:
        return Hello(
            name=self._settings.name,
            model=ModelInfo.model_validate(self._model, from_attributes=True),
            sources=[SourceInfo(name=self._source.name, channels=self._source.channels)],
            hop_s=self._settings.hop_s,
            zones=[ZoneInfo(name=name, **zone.model_dump()) for name, zone in self._settings.zones.items()],
        )

    def health(self) -> Health:
        worst = self._worst_channel()
        return Health(
            state=worst.state,
            detail=worst.detail,
            channels=[self._status(channel) for channel in self._channels],
            subscribers=self.hub.subscribers,
            dropped_subscribers=self.hub.dropped_subscribers,
            paused=self._is_paused,
            history_fault=self.history.fault,
            dropped_events=self.history.dropped_events + self._watcher.dropped_reports,
            mqtt=self.mqtt_health,
        )

    def open_event(self) -> Event | None:
        return self._watcher.open_event

    def first_unended_id(self) -> int:
        return self._watcher.first_unended_id()

    def pause_status(self) -> PauseStatus:
        return self._pause.status()

    def set_paused(self, is_paused: bool, duration_s: float | None = None) -> PauseStatus:
        self._pause.set(is_paused, duration_s)
        self._follow_pause()
        return self._pause.status()

    def calibrator(self, channel: int) -> Calibrator | None:
        return next((each.calibrator for each in self._channels if each.number == channel), None)

    async def _listen(self) -> None:
        """The one place that decides to retry."""
        wait_s = RETRY_S
        while True:
            heard_before_s = self._heard_s
            try:
                async with aclosing(self._source.blocks()) as blocks:
                    async for block in blocks:
                        self._hear(block)
                break
            except SourceError as error:
                # A setting that has worked is not to blame, whatever the error looks like.
                if error.lasting and not self._heard_s:
                    raise
                self._lose_audio(error.state, str(error))
            heard_s = self._heard_s - heard_before_s
            if heard_s >= HEALTHY_S:
                wait_s = RETRY_S
            await asyncio.sleep(FIRST_RETRY_S if heard_s and wait_s == RETRY_S else wait_s)
            wait_s = min(2 * wait_s, self._source.longest_retry_s)
        log.info("The recording has ended.")

    def _hear(self, block: Block) -> None:
        is_stale = time.monotonic() - block.ended_at_s > MAX_LAG_S
        if lost_s := block.lost_s + is_stale * block.duration_s:
            self._count_drop(lost_s)
        elif block.follows_gap:  # a new stream, such as a recording that starts again
            self._watcher.end_event()
        if self._has_gap:
            block = dataclasses.replace(block, follows_gap=True)
        self._has_gap = is_stale
        if is_stale:
            return
        self._heard_s += block.duration_s
        frames = [
            each.hear(samples, block) for each, samples in zip(self._channels, block.samples, strict=True)
        ]
        for channel in self._channels:
            self._announce(channel)
        self._publish(frames, block.ended_at_s)

    def _count_drop(self, lost_s: float) -> None:
        self._dropped_s += lost_s
        if time.monotonic() - self._drop_logged_at_s > DROP_LOG_EVERY_S:
            self._drop_logged_at_s = time.monotonic()
            log.warning("Analysis fell behind, so the oldest audio was dropped. /healthz counts it.")

    def _publish(self, frames_by_channel: list[list[Heard]], ended_at_s: float) -> None:
        for moment in zip(*frames_by_channel, strict=True):
            age_s = moment[0].age_s
            began_at_s = ended_at_s - age_s
            readings = {
                each.number: heard.reading for each, heard in zip(self._channels, moment, strict=True)
            }
            for channel, reading in readings.items():
                self._publish_reading(channel, reading, self._clock.stamp(began_at_s))
            if not self._is_paused:
                are_calibrated = all(
                    c.calibrator.in_use and not c.calibration_set_aside for c in self._channels
                )
                self._watcher.hear(readings, self._heard_s - age_s, began_at_s, are_calibrated=are_calibrated)

    def _publish_reading(self, channel: int, reading: Reading, stamp: str) -> None:
        name = self._source.name
        if reading.room_changed:
            log.warning("%s channel %d: the microphone seems to have moved.", name, channel)
            self.hub.publish(RoomChanged(time=stamp, source=name, channel=channel))
        if reading.estimate and not self._is_paused:
            prediction = Prediction.of(reading.estimate, reading.level_dbfs, next(self._seq), name, channel)
            prediction.time = stamp
            self.hub.publish(prediction)

    def _follow_pause(self) -> None:
        if self._is_paused != self._pause.is_on:
            self._is_paused = not self._is_paused
            log.info("Detection is paused." if self._is_paused else "Detection has resumed.")
            self._watcher.end_event()
            self._publish_statuses()

    def _publish_statuses(self) -> None:
        for channel in self._channels:
            self.hub.publish(self._status(channel))

    async def _tick(self) -> None:
        for second in itertools.count(1):
            # Fed from the loop that does the work, so a hang anywhere in it gets a restart.
            systemd.notify("WATCHDOG=1")
            self._follow_pause()
            self._publish_statuses()
            if second % SAVE_EVERY_S == 0:
                self._save_rooms()
            await asyncio.sleep(1)

    def _save_rooms(self) -> None:
        for channel in self._channels:
            channel.save_room()

    def _lose_audio(self, state: State, detail: str | None) -> None:
        self._watcher.end_event()
        for channel in self._channels:
            channel.lose_audio(state, detail)
            self._announce(channel)

    def _announce(self, channel: Channel) -> None:
        """Tell the log, systemd and subscribers of a change, once."""
        if self._announced.get(channel.number) == (channel.state, channel.detail):
            return
        self._announced[channel.number] = (channel.state, channel.detail)
        log.log(logging.WARNING if channel.detail else logging.INFO, "%s", self._describe(channel))
        systemd.notify(f"STATUS={self._describe(self._worst_channel())}")
        self.hub.publish(self._status(channel))

    def _describe(self, channel: Channel) -> str:
        return (
            f"{self._source.name} channel {channel.number}: {channel.state}. {channel.detail or ''}".strip()
        )

    def _worst_channel(self) -> Channel:
        return min(self._channels, key=lambda channel: channel.state is State.LISTENING)

    def _status(self, channel: Channel) -> Status:
        return Status(
            time=self._clock.now(),
            source=self._source.name,
            channel=channel.number,
            name=self._settings.name_of(channel.number),
            state=channel.state,
            detail=channel.detail,
            paused=self._is_paused,
            level_dbfs=channel.reading.level_dbfs if channel.reading else None,
            threshold_dbfs=channel.reading.threshold_dbfs if channel.reading else None,
            calibrated=channel.calibrator.in_use is not None,
            calibration_set_aside=channel.calibration_set_aside,
            heard_s=self._heard_s,
            dropped_s=self._dropped_s,
        )
