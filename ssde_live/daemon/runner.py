"""Runs one source: opens it again when it fails, passes its blocks to its listener, and tells its states."""

import asyncio
import dataclasses
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing
from functools import partial
from pathlib import Path

from ssde_live.config.sections import SourceSettings
from ssde_live.core.listener import Listener
from ssde_live.core.messages import Alert, Prediction, Status, stamp
from ssde_live.core.position.learning import LearnedLayout
from ssde_live.core.setup import Setup
from ssde_live.daemon.announcer import Announcer
from ssde_live.daemon.clock import Clock
from ssde_live.daemon.inputs import Input
from ssde_live.daemon.state_dir import InputStore, LearnedFile, layout_file
from ssde_live.errors import SourceError, SsdeError
from ssde_live.sources.source import RETRY_S, Block, Source
from ssde_live.states import State

FIRST_RETRY_S = 0.3
HEALTHY_S = 10.0  # of audio, after which retries are quick again
MAX_LAG_S = 2.0
DROP_LOG_EVERY_S = 60

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Shared:
    """What the box lends to each of its runners."""

    state_dir: Path
    clock: Clock
    next_id: Callable[[], int]
    seq: Iterator[int]
    publish_status: Callable[[Status], None]


class Runner:
    def __init__(
        self, source: Source, setup: Setup, settings: SourceSettings, announcer: Announcer, shared: Shared
    ) -> None:
        self.name = setup.source
        self.listener = Listener(setup, next_id=shared.next_id)
        self.inputs = {n: Input(n, self.listener, settings.input_of(n)) for n in setup.inputs}
        self.announcer = announcer
        self._source = source
        self._shared = shared
        self._input_name: str | None = None
        self._layout_file: LearnedFile[LearnedLayout] | None = None
        self._layout_fault: str | None = None
        self._warning: str | None = None
        self._heard_s = self._dropped_s = 0.0
        self._heard_until_s = -math.inf  # monotonic
        self._drop_logged_at_s = -math.inf
        self._has_gap = False
        self._told: dict[int, tuple[State, str | None]] = {}
        self._alerted_deaf: dict[tuple[str, int], tuple[float, float]] = {}  # the outage, and when

    async def run(self, *, may_give_up: bool) -> None:
        """The one place that decides to retry. It returns when a recording ends.

        With `may_give_up`, it raises a fault that waiting will not cure.
        """
        wait_s = RETRY_S
        while True:
            heard_before_s = self._heard_s
            try:
                async with aclosing(self._source.blocks()) as blocks:
                    async for block in blocks:
                        self.hear(block)
                        await asyncio.sleep(0)  # a source that floods takes turns with the others
                break
            except SsdeError as error:
                is_passing = isinstance(error, SourceError) and (self._heard_s or not error.lasting)
                if may_give_up and not is_passing:  # a setting that has worked is not to blame
                    raise
                state = error.state if isinstance(error, SourceError) else State.CAPTURE_FAILED
                self.lose_audio(state, str(error))
            heard_s = self._heard_s - heard_before_s
            if heard_s >= HEALTHY_S:
                wait_s = RETRY_S
            await asyncio.sleep(FIRST_RETRY_S if heard_s and wait_s == RETRY_S else wait_s)
            wait_s = min(2 * wait_s, self._source.longest_retry_s)
        log.info("%s: the recording has ended.", self.name)
        self.lose_audio(State.STOPPING, None)

    def end_event(self) -> None:
        self.announcer.post(self.listener.end(self._shared.clock.local(time.monotonic())))

    def lose_audio(self, state: State, detail: str | None) -> None:
        self.end_event()
        self._warning = None
        for each in self.inputs.values():
            each.lose_audio(state, detail)
        self._tell_changes()

    def alert_if_deaf(self, now_s: float) -> None:
        """Once for each outage that lasts as long as a rule says. `now_s` is monotonic."""
        for rule in self.listener.setup.rules:
            for channel, each in self.inputs.items():
                since_s = each.deaf_since_s
                if not (rule.not_hearing_s and since_s) or each.state is State.STOPPING:
                    continue
                outage_s, alerted_at_s = self._alerted_deaf.get((rule.name, channel), (None, -math.inf))
                is_due = now_s - since_s >= rule.not_hearing_s and now_s - alerted_at_s >= rule.cooldown_s
                if is_due and outage_s != since_s and rule.is_on(now := self._shared.clock.local(now_s)):
                    alike = [n for n, other in self.inputs.items() if other.detail == each.detail]
                    self._alerted_deaf |= {
                        (rule.name, n): (self.inputs[n].deaf_since_s or 0, now_s) for n in alike
                    }
                    names = ", ".join(self.inputs[n].name for n in alike)
                    alert = Alert(
                        id=self._shared.next_id(),
                        time=stamp(now),
                        alert=rule.name,
                        source=self.name,
                        channel=channel,
                        text=f"{names} stopped hearing. {each.detail or ''}".strip(),
                    )
                    self.announcer.post([alert])

    def writes(self) -> list[Callable[[], object]]:
        """Calls that store what has been learned so far. They wait for the disk, on any thread."""
        writes = [write for each in self.inputs.values() for write in each.writes()]
        learned = self.listener.locator.learned()
        if self._layout_file and len(learned.positions_m) > 1:
            writes.append(partial(self._layout_file.save, learned))
        return writes

    def save(self) -> None:
        for write in self.writes():
            write()

    def statuses(self) -> list[Status]:
        now = self._shared.clock.now()
        return [
            Status(
                time=now,
                source=self.name,
                channel=each.channel,
                name=each.name,
                state=each.state,
                detail=each.detail,
                paused=self.listener.is_paused,
                level_dbfs=each.reading.level_dbfs if each.reading else None,
                threshold_dbfs=each.reading.threshold_dbfs if each.reading else None,
                calibrated=each.calibrator.in_use is not None,
                calibration_set_aside=each.calibration_set_aside,
                heard_s=self._heard_s,
                dropped_s=self._dropped_s,
                self_calibrated=each.is_self_calibrated,
                warning=self._warning,
                layout_fault=self._layout_fault,
                processing=each.reading.processing if each.reading else None,
            )
            for each in self.inputs.values()
        ]

    def hear(self, block: Block) -> None:
        is_stale = time.monotonic() - block.ended_at_s > MAX_LAG_S
        if lost_s := block.lost_s + is_stale * block.duration_s:
            self._count_drop(lost_s)
        elif block.follows_gap:  # a new stream, such as a recording that starts again
            self.end_event()
        if self._has_gap:
            block = dataclasses.replace(block, follows_gap=True)
        self._has_gap = is_stale
        if is_stale:
            return
        if block.input_name and block.input_name != self._input_name:
            self._attach(block.input_name)
        if block.follows_gap and self._heard_s:
            self.listener.skip(max(block.ended_at_s - block.duration_s - self._heard_until_s, 0))
        self._heard_s, self._heard_until_s = self._heard_s + block.duration_s, block.ended_at_s
        for each, samples in zip(self.inputs.values(), block.samples, strict=True):
            each.receive(samples, block)
        messages = self.listener.hear(
            block.samples, block.rate_hz, self._shared.clock.local(block.ended_at_s)
        )
        for message in messages:
            if isinstance(message, Prediction):
                message.seq = next(self._shared.seq)
        warnings = block.warning, self.listener.locator.fault
        for warning in filter(None, warnings):
            if warning not in (self._warning, self._layout_fault):
                log.warning("%s: %s", self.name, warning)
        self._warning, self._layout_fault = warnings
        self._tell_changes()
        self.announcer.post(messages)

    def _attach(self, input_name: str) -> None:
        self.save()
        for channel, each in self.inputs.items():
            each.attach(InputStore(self._shared.state_dir, self.listener.setup.model, input_name, channel))
        self._input_name, self._layout_file = input_name, layout_file(self._shared.state_dir, input_name)
        self.listener.restore_layout(self._layout_file.load())
        self.save()  # so that a folder that cannot be written is reported now

    def _count_drop(self, lost_s: float) -> None:
        self._dropped_s += lost_s
        if time.monotonic() - self._drop_logged_at_s > DROP_LOG_EVERY_S:
            self._drop_logged_at_s = time.monotonic()
            log.warning(
                "Analysis fell behind %s, so its oldest audio was dropped. /healthz counts it.", self.name
            )

    def _tell_changes(self) -> None:
        states = {channel: (each.state, each.detail) for channel, each in self.inputs.items()}
        if states != self._told:
            told, self._told = self._told, states
            for status in self.statuses():
                if told.get(status.channel) != states[status.channel]:
                    self._shared.publish_status(status)
