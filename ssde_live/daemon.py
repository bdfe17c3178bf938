"""Wires a source, the estimator and the hub together, and owns the states.

Everything runs on one event loop. A frame takes milliseconds, so it needs no thread and no lock.
"""

import asyncio
import dataclasses
import itertools
import logging
import time
from contextlib import aclosing

from ssde_live import systemd
from ssde_live.audio.source import Block, Source
from ssde_live.calibrator import Calibrator
from ssde_live.channel import Channel
from ssde_live.clock import Clock
from ssde_live.config import Settings
from ssde_live.errors import SourceError
from ssde_live.estimate.calibration import Calibration
from ssde_live.estimate.model import Model
from ssde_live.pipeline import Heard
from ssde_live.serve.hub import Hub
from ssde_live.serve.messages import Health, Hello, ModelInfo, Prediction, RoomChanged, SourceInfo, Status
from ssde_live.states import State

FIRST_RETRY_S = 0.3
RETRY_S = 1.5
MAX_LAG_S = 2.0
SAVE_EVERY_S = 300
DROP_LOG_EVERY_S = 60

log = logging.getLogger(__name__)


class Daemon:
    def __init__(
        self, settings: Settings, source: Source, model: Model, calibrations: dict[int, Calibration]
    ) -> None:
        self.hub = Hub()
        self._settings = settings
        self._source = source
        self._model = model
        self._channels = [Channel(n, model, settings, calibrations.get(n)) for n in source.channels]
        self._clock = Clock()
        self._seq = itertools.count(1)
        self._announced: dict[int, tuple[State, str | None]] = {}
        self._heard_s = 0.0
        self._dropped_s = 0.0
        self._drop_logged_at_s = -float("inf")
        self._last_block_at_s = 0.0
        self._has_gap = False

    async def run(self, stop: asyncio.Event) -> None:
        """Listen until `stop` is set or the source ends. Raises what cannot be recovered from."""
        tasks = [asyncio.create_task(job) for job in (self._listen(), self._tick(), stop.wait())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._save_rooms()
        for task in done:
            task.result()
        self._lose_audio(State.STOPPING, None)

    def hello(self) -> Hello:
        return Hello(
            model=ModelInfo.model_validate(self._model, from_attributes=True),
            sources=[SourceInfo(name=self._source.name, channels=self._source.channels)],
            hop_s=self._settings.hop_s,
        )

    def health(self) -> Health:
        worst = self._worst_channel()
        return Health(
            state=worst.state,
            detail=worst.detail,
            channels=[self._status(channel) for channel in self._channels],
            subscribers=self.hub.subscribers,
            dropped_subscribers=self.hub.dropped_subscribers,
        )

    def calibrator(self, channel: int) -> Calibrator | None:
        return next((each.calibrator for each in self._channels if each.number == channel), None)

    async def _listen(self) -> None:
        """The one place that decides to retry."""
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
            await asyncio.sleep(FIRST_RETRY_S if self._heard_s > heard_before_s else RETRY_S)
        for channel in self._channels:
            self._publish(channel, channel.flush())
        log.info("The recording has ended.")

    def _hear(self, block: Block) -> None:
        is_stale = time.monotonic() - block.ended_at_s > MAX_LAG_S
        if lost_s := block.lost_s + is_stale * block.duration_s:
            self._count_drop(lost_s)
        if self._has_gap:
            block = dataclasses.replace(block, follows_gap=True)
        self._has_gap = is_stale
        if is_stale:
            return
        self._heard_s += block.duration_s
        self._last_block_at_s = block.ended_at_s
        for channel, samples in zip(self._channels, block.samples, strict=True):
            frames = channel.hear(samples, block)
            self._announce(channel)
            self._publish(channel, frames)

    def _count_drop(self, lost_s: float) -> None:
        self._dropped_s += lost_s
        if time.monotonic() - self._drop_logged_at_s > DROP_LOG_EVERY_S:
            self._drop_logged_at_s = time.monotonic()
            log.warning("Analysis fell behind, so the oldest audio was dropped. /healthz counts it.")

    def _publish(self, channel: Channel, frames: list[Heard]) -> None:
        name = self._source.name
        for reading, age_s in frames:
            stamp = self._clock.stamp(self._last_block_at_s - age_s)
            if reading.room_changed:
                log.warning("%s channel %d: the microphone seems to have moved.", name, channel.number)
                self.hub.publish(RoomChanged(time=stamp, source=name, channel=channel.number))
            if reading.estimate:
                prediction = Prediction.of(
                    reading.estimate, reading.level_dbfs, next(self._seq), name, channel.number
                )
                prediction.time = stamp
                self.hub.publish(prediction)

    async def _tick(self) -> None:
        for second in itertools.count(1):
            # Fed from the loop that does the work, so a hang anywhere in it gets a restart.
            systemd.notify("WATCHDOG=1")
            for channel in self._channels:
                self.hub.publish(self._status(channel))
            if second % SAVE_EVERY_S == 0:
                self._save_rooms()
            await asyncio.sleep(1)

    def _save_rooms(self) -> None:
        for channel in self._channels:
            channel.save_room()

    def _lose_audio(self, state: State, detail: str | None) -> None:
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
            state=channel.state,
            detail=channel.detail,
            level_dbfs=channel.reading.level_dbfs if channel.reading else None,
            threshold_dbfs=channel.reading.threshold_dbfs if channel.reading else None,
            calibrated=channel.calibrator.in_use is not None,
            heard_s=self._heard_s,
            dropped_s=self._dropped_s,
        )
