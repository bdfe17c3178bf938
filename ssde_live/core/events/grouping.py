"""Groups a source's moments into events, one at a time, and tells of their zones and alerts."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from ssde_live.core.events.alerts import Alarms, Rule
from ssde_live.core.events.sound import Sound, is_background
from ssde_live.core.events.zones import Zone
from ssde_live.core.messages import Alert, Event, ZoneCrossed
from ssde_live.core.moment import Moment

EventMessage = Event | ZoneCrossed | Alert

_WORTH_TELLING = 0.1  # a change of log distance
_TOLD_EVERY_S = 10.0
_ONSET_S = 2.0  # of a sound whose kind shows only later
_SURE_OF_KIND = 0.7


class EventGrouper:
    def __init__(
        self,
        *,
        source: str,
        names: Mapping[int, str],
        zones: Sequence[Zone],
        rules: Sequence[Rule],
        quiet_s: float,
        next_id: Callable[[], int],
    ) -> None:
        self._source = source
        self._names = names
        self._zones = zones
        self._quiet_s = quiet_s
        self._next_id = next_id
        self._alarms = Alarms(rules, zones, source, names, next_id)
        self._sound: Sound | None = None
        self._told: Event | None = None

    def starts_event(self, moment: Moment) -> bool:
        """Whether this is the first frame of a sound: after quiet, or of another source or kind."""
        sound = self._sound
        if not moment.estimates or sound is None:
            return bool(moment.estimates)
        if self._is_passed_over(moment):
            return False
        if moment.known_source != sound.known_source:
            return True
        if moment.kind != sound.kind and not sound.known_source:
            return sound.kind != "other" or sound.duration_s > _ONSET_S
        if None not in (moment.track_id, sound.track_id):
            return moment.track_id != sound.track_id
        return not sound.is_background and sound.is_left_behind_by(moment)

    def add(self, moment: Moment, *, is_start: bool, now: datetime | None) -> list[EventMessage]:
        """Takes every moment, quiet ones too. `is_start` is what `starts_event` said of it."""
        if not is_start and (not moment.estimates or self._is_passed_over(moment)):
            has_ended = self._sound and moment.offset_s - self._sound.last_s >= self._quiet_s - 1e-6
            return self.end() if has_ended else []
        interrupts_known_source = bool(is_start and self._sound and self._sound.known_source)
        messages = self.end() if is_start else []
        sound = self._sound = self._sound or Sound(
            self._next_id(), moment, self._zones, self._names, self._quiet_s
        )
        sound.is_over_known_source |= interrupts_known_source
        sound.add(moment)
        alerts = self._alarms.check(sound, moment, now)
        sound.alerts += [each.alert for each in alerts if each.alert not in sound.alerts]
        event = sound.report("update" if self._told else "start", self._source)
        if self._told is None or _is_news(event, self._told):
            messages += [event, *self._crossings(event, moment.offset_s)]
            self._told = event
        return [*messages, *alerts]

    def end(self) -> list[EventMessage]:
        """End the event now, if there is one."""
        if self._sound is None:
            return []
        event = self._sound.report("end", self._source)
        crossings = self._crossings(event, self._sound.first.offset_s + event.duration_s)
        self._sound = self._told = None
        return [*crossings, event]  # so that crossings stand between their event's start and end

    def _is_passed_over(self, moment: Moment) -> bool:
        """A frame that neither belongs to the event nor ends it, such as the TV between two sentences."""
        sound = self._sound
        if sound is None or (moment.kind, moment.known_source) == (sound.kind, sound.known_source):
            return False
        if is_background(moment.kind, moment.known_source):
            return not sound.is_background or (sound.known_source is not None and not moment.known_source)
        return not sound.is_background and moment.kind_probability < _SURE_OF_KIND

    def _crossings(self, event: Event, offset_s: float) -> list[ZoneCrossed]:
        before = self._told.current_zones if self._told else ()
        return [
            ZoneCrossed(
                offset_s=offset_s,
                source=self._source,
                zone=zone,
                action="leave" if zone in before else "enter",
                event_id=event.id,
                kind=event.kind,
            )
            for zone in dict.fromkeys([*before, *event.current_zones])
            if (zone in before) != (zone in event.current_zones)
        ]


def _is_news(event: Event, told: Event) -> bool:
    names = ("nearest_channel", "motion", "uncertain", "current_zones", "kind", "minor", "alerts")
    return (
        any(getattr(event, name) != getattr(told, name) for name in names)
        or round(event.closest_m, 1) != round(told.closest_m, 1)
        or abs(math.log(event.tracked_m / told.tracked_m)) > _WORTH_TELLING
        or event.duration_s - told.duration_s >= _TOLD_EVERY_S
    )
