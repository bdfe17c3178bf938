"""The one way from samples to messages. The daemon, `analyze`, calibration and the library all take it.

frames → gate → features → distance → position → known source, kind → tracks → events, alerts
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from ssde_live.core.distance.estimator import Estimator
from ssde_live.core.events.grouping import EventGrouper
from ssde_live.core.frames.frame import Floats, Frame
from ssde_live.core.frames.framing import Framer
from ssde_live.core.messages import Event, Prediction, RoomChanged, SoundMessage, label_text, stamp
from ssde_live.core.moment import Moment
from ssde_live.core.position.learning import LearnedLayout
from ssde_live.core.position.locator import Locator
from ssde_live.core.recognition.kinds import KindTracker
from ssde_live.core.recognition.known_source import Recogniser
from ssde_live.core.setup import Setup


class Listener:
    """Hears all inputs of one source. It does no I/O and reads no clock: callers say what time it is."""

    def __init__(self, setup: Setup, *, next_id: Callable[[], int] | None = None) -> None:
        """`next_id` numbers events and alerts, where several listeners must not share a number."""
        self.setup = setup
        self.is_paused = False
        """While it is, frames are still heard, but give no predictions or events."""
        self.observers: list[Callable[[Moment], None]] = []
        """Each is shown every moment, quiet ones too."""
        self.estimators = {
            channel: Estimator(setup.model, calibration=each.calibration)
            for channel, each in setup.inputs.items()
        }
        self.locator = Locator(setup.positions_m, setup.room_m, model=setup.model)
        self.recogniser = Recogniser(setup.known_sources)
        self._kinds = KindTracker(setup.kinds) if setup.kinds else None
        self._framer = Framer({n: each.threshold_dbfs for n, each in setup.inputs.items()}, setup.hop_s)
        self._events = EventGrouper(
            source=setup.source,
            names=setup.names,
            zones=setup.zones,
            rules=setup.rules,
            quiet_s=setup.quiet_s,
            next_id=next_id or itertools.count(1).__next__,
        )
        self._seq = itertools.count(1)

    def hear(self, samples: Floats, rate_hz: int, now: datetime | None = None) -> list[SoundMessage]:
        """Takes a block of (channels, samples). `now` is the local time of its last sample, if it is live."""
        messages: list[SoundMessage] = []
        for frames in self._framer.push(samples, rate_hz):
            moment = self._measure(frames, now)
            is_start = not self.is_paused and self._events.starts_event(moment)
            moment = self._follow(moment, is_start)
            for observe in self.observers:
                observe(moment)
            messages += self._placed(self._findings(moment), moment.started)
            if not self.is_paused:
                told = self._placed(self._events.add(moment, is_start=is_start, now=now), now)
                if told and not is_start and isinstance(told[-1], Event) and told[-1].phase == "end":
                    self.locator.end_tracks()
                messages += told
        return messages

    def skip(self, gap_s: float) -> None:
        """Tell it that this much audio was lost before the next block. No frame spans the gap."""
        self._framer.skip(gap_s)

    def end(self, now: datetime | None = None) -> list[SoundMessage]:
        """Ends the event that is going on, if there is one. Call it when the audio stops."""
        self.locator.end_tracks()
        return self._placed(self._events.end(), now)

    def restore_layout(self, learned: LearnedLayout | None) -> None:
        """Go on from what `locator.learned()` gave in an earlier run."""
        self.locator = Locator(self.setup.positions_m, self.setup.room_m, learned, model=self.setup.model)
        self._take_self_calibrations()

    def _measure(self, frames: dict[int, Frame], now: datetime | None) -> Moment:
        """What this second tells by itself: its distances, position, source and kind."""
        first = next(iter(frames.values()))
        readings = {channel: self.estimators[channel].read(frame) for channel, frame in frames.items()}
        fix = self.locator.locate(frames, readings)
        place = (fix.position_m, fix.radius_m) if fix else (None, None)
        known_source = self.recogniser.recognise(frames, *place)
        kind, kind_probability = None, 0.0
        if self._kinds and (passed := [frame for frame in frames.values() if frame.gating.passed]):
            clearest = max(passed, key=lambda frame: frame.gating.snr_db)
            kind, kind_probability = self._kinds.classify(clearest, known_source)
        return Moment(
            offset_s=first.offset_s,
            hop_s=first.hop_s,
            started=now - timedelta(seconds=self._framer.now_s - first.offset_s) if now else None,
            frames=frames,
            readings=readings,
            kind=kind,
            kind_probability=kind_probability,
            known_source=known_source,
            fix=fix,
            are_calibrated=all(each.is_calibrated for each in self.estimators.values()),
        )

    def _follow(self, moment: Moment, is_start: bool) -> Moment:
        """Learns from it, tracks it and weighs geometry in. A new sound owes nothing to the last one."""
        known_source = moment.known_source
        teaches_room = moment.kind in (None, "speech") and not known_source
        readings = {
            channel: self.estimators[channel].follow(
                reading, moment.hop_s, teaches_room=teaches_room, known_source=known_source, is_start=is_start
            )
            for channel, reading in moment.readings.items()
        }
        for channel in (channel for channel, reading in readings.items() if reading.room_changed):
            self.locator.forget_calibration(channel)
            self._take_self_calibrations()
        if fix := moment.fix:
            if teaches_room:
                self.locator.teach(fix, readings)
                self._take_self_calibrations()
            for channel, reading in readings.items():
                if reading.estimate:
                    estimate = fix.estimate(channel, reading.estimate, self.setup.model)
                    readings[channel] = replace(reading, estimate=estimate)
        return replace(moment, readings=readings)

    def _take_self_calibrations(self) -> None:
        for channel, estimator in self.estimators.items():
            estimator.self_calibration = self.locator.calibration(channel)

    def _findings(self, moment: Moment) -> Iterable[RoomChanged | Prediction]:
        source, offset_s = self.setup.source, moment.offset_s
        for channel, reading in moment.readings.items():
            if reading.room_changed:
                yield RoomChanged(offset_s=offset_s, source=source, channel=channel)
            if (estimate := reading.estimate) and not self.is_paused:
                yield Prediction(
                    seq=next(self._seq),
                    offset_s=offset_s,
                    source=source,
                    channel=channel,
                    class_m=estimate.class_m,
                    probabilities={label_text(m): share for m, share in estimate.probabilities.items()},
                    distance_m=estimate.distance_m,
                    interval_m=estimate.interval_m,
                    tracked_m=estimate.tracked_m,
                    uncertain=estimate.uncertain,
                    level_dbfs=reading.level_dbfs,
                    method=estimate.method,
                    kind=moment.kind,
                    kind_probability=moment.kind_probability if moment.kind else None,
                    known_source=moment.known_source,
                    position_m=moment.position_m,
                    radius_m=moment.radius_m,
                    bearing_deg=moment.fix.bearing_deg if moment.fix else None,
                )

    def _placed(self, messages: Iterable[SoundMessage], time: datetime | None) -> list[SoundMessage]:
        """Live messages have a time in place of their offset."""
        placed = list(messages)
        for message in placed:
            if time:
                message.time, message.offset_s = stamp(time), None
            if self.setup.file:
                message.file = self.setup.file
        return placed
