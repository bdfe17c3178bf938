"""Rules by zone, kinds, hours and cooldown, and the alerts that they raise."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import NamedTuple

from ssde_live.core.events.sound import Sound
from ssde_live.core.events.zones import Zone
from ssde_live.core.messages import Alert
from ssde_live.core.moment import Moment
from ssde_live.core.recognition.kinds import MERGED

# Brief and grave: they may never give a frame that can tell the distance, and must not be missed for that.
ALARMING_KINDS = frozenset({"glass", "scream", "alarm"})
# Other kinds wait for the next frame unless they are this sure, since a false alert costs more than a second.
_MOST_KIND_DOUBT = 0.1
_MOST_LIKELY_SPREAD = 0.45  # in log distance
_MASKED_FACTOR = 1.15  # a TV fills the gaps in a voice as reverberation does, so the voice reads farther


class Hours(NamedTuple):
    """Of the wall clock, so they follow daylight saving. They may run past midnight."""

    start: time
    end: time

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"

    def hold(self, now: time) -> bool:
        return self.start <= now < self.end if self.start < self.end else not self.end <= now < self.start


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    zone: str | None = None
    kinds: tuple[str, ...] | None = None
    """None is every kind but `other`."""
    hours: Hours | None = None
    cooldown_s: float = 0.0
    not_hearing_s: float | None = None

    @property
    def is_for_sounds(self) -> bool:
        return self.not_hearing_s is None or bool(self.zone or self.kinds)

    def wants(self, kind: str | None) -> bool:
        if not self.kinds:
            return kind != "other"
        return any(kind == (MERGED.get(each) or each) for each in self.kinds)

    def is_on(self, now: datetime | None) -> bool:
        """A recording has no time of day, so every rule is on."""
        return self.hours is None or now is None or self.hours.hold(now.time())


class Alarms:
    """One source's rules. Each alerts once for an event, or for each visit to its zone."""

    def __init__(
        self,
        rules: Sequence[Rule],
        zones: Sequence[Zone],
        source: str,
        names: Mapping[int, str],
        next_id: Callable[[], int],
    ) -> None:
        self._rules = [rule for rule in rules if rule.is_for_sounds]
        self._zones = {zone.name: zone for zone in zones}
        self._source = source
        self._names = names
        self._next_id = next_id
        self._raised_for: dict[str, tuple[int, int | None]] = {}  # the event's id, and the visit
        self._raised_at_s: dict[str, float] = {}

    def check(self, sound: Sound, moment: Moment, now: datetime | None) -> list[Alert]:
        alerts = []
        for rule in self._rules:
            has_cooled = moment.offset_s - self._raised_at_s.get(rule.name, -math.inf) >= rule.cooldown_s
            if sound.known_source or not (rule.wants(sound.kind) and has_cooled and rule.is_on(now)):
                continue
            zone = self._zones[rule.zone] if rule.zone else None
            visit = sound.occupancy.current.get(zone.name) if zone else None
            is_alarming = sound.kind in ALARMING_KINDS
            if not is_alarming and sound.kind not in (None, "other") and sound.kind_doubt > _MOST_KIND_DOUBT:
                continue
            if (
                zone
                and visit is None
                and not (_may_hold if is_alarming else _likely_holds)(zone, sound, moment)
            ):
                continue
            event_id, earlier = self._raised_for.get(rule.name, (None, None))
            self._raised_for[rule.name] = (
                sound.id,
                earlier if visit is None and event_id == sound.id else visit,
            )
            if event_id != sound.id or (None not in (earlier, visit) and earlier != visit):
                self._raised_at_s[rule.name] = moment.offset_s
                alerts.append(self._alert(rule, zone, sound, moment, is_inside=visit is not None))
        return alerts

    def _alert(
        self, rule: Rule, zone: Zone | None, sound: Sound, moment: Moment, *, is_inside: bool
    ) -> Alert:
        estimates = moment.estimates
        wanted = (zone and zone.channel) or sound.nearest_channel
        channel = wanted if wanted in estimates or wanted in sound.sure_m else next(iter(estimates))
        distance_m = sound.sure_m.get(channel) or estimates[channel].tracked_m
        is_in_doubt = not is_inside if zone else channel not in sound.sure_m
        where = f"{distance_m:.1f} m from {self._names[channel]}"
        if is_in_doubt:
            where = f"perhaps {where}; the distance is in doubt"
        what = sound.kind if sound.kind not in (None, "other") else "a sound"
        return Alert(
            id=self._next_id(),
            offset_s=moment.offset_s,
            alert=rule.name,
            source=self._source,
            channel=channel,
            kind=sound.kind,
            zone=rule.zone,
            distance_m=distance_m,
            position_m=moment.position_m,
            uncertain=is_in_doubt,
            event_id=sound.id,
            text=f"Heard {what}{f' ({zone.name})' if zone else ''}, {where}.",
        )


def _may_hold(zone: Zone, sound: Sound, moment: Moment) -> bool:
    """Whether this frame leaves it open that the sound is in the zone."""
    if zone.area_m:
        return not moment.position_m or zone.gap_m(moment.position_m) <= (moment.radius_m or 0)
    estimate = moment.estimates.get(zone.channel or sound.nearest_channel)
    if estimate is None:
        return False
    near_m, far_m = estimate.interval_m
    return estimate.uncertain or (near_m < zone.under_m and far_m > zone.over_m)


def _likely_holds(zone: Zone, sound: Sound, moment: Moment) -> bool:
    """Whether a sound that has not entered a band is probably in it all the same."""
    channel = zone.channel or sound.nearest_channel
    estimate, spread = moment.estimates.get(channel), sound.spread(channel)
    if zone.area_m or estimate is None or spread > _MOST_LIKELY_SPREAD:
        return False
    if sound.is_over_known_source and estimate.method == "reverberation":
        return zone.holds(estimate.tracked_m / _MASKED_FACTOR)
    # Frames that are each too vague to enter it may together put the sound well inside.
    return channel not in sound.sure_m and zone.holds(estimate.tracked_m, math.exp(-spread / 2))
