"""One sound from its first frame to its last, however many microphones hear it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ssde_live.core.distance.belief import Belief
from ssde_live.core.events.motion import MOST_SPREAD, Trend
from ssde_live.core.events.nearest import Nearest, comparable
from ssde_live.core.events.voice import Voice
from ssde_live.core.events.zones import Occupancy, Zone
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.messages import Event, Motion, Phase, TrackPoint
from ssde_live.core.moment import Moment

MOST_TRACK_POINTS = 64  # a longer track keeps every other point

# Changes of log distance. A still talker's words move it by less than the first, and positions by less
# than the second. Other sounds read nearer or farther with what they play, so their frames count for less.
_LEAST_MOTION, _LEAST_PLACED_MOTION = 0.35, 0.2
_OTHER_KINDS_SPREAD = 1.6
_PLACED_SPREADS = (0.05, 0.2)
# From one frame to the next: farther than anyone walks, and far enough to ask whether the voice changed.
_LEAP, _STEP = 0.9, 0.3


class Sound:
    def __init__(
        self, event_id: int, first: Moment, zones: Sequence[Zone], names: Mapping[int, str], quiet_s: float
    ) -> None:
        self.id = event_id
        self.first = first
        self.last_s = -math.inf
        self.kind = first.kind
        self.known_source = first.known_source
        self.track_id = first.track_id
        self.nearest_channel = 0
        self.sure_m: dict[int, float] = {}
        """The tracked distance from each input that has had a frame that could tell."""
        self.occupancy = Occupancy(zones, names, first)
        self.alerts: list[str] = []
        self.is_over_known_source = False
        self.kind_doubt = 1.0
        """The chance that every frame so far has mistaken its kind."""
        self._names = names
        self._quiet_s = quiet_s
        self._nearest = Nearest()
        self._trends: dict[int, Trend] = defaultdict(lambda: Trend(_LEAST_MOTION))
        self._placed_trends: dict[int, Trend] = defaultdict(lambda: Trend(_LEAST_PLACED_MOTION))
        self._closing_m_per_s: dict[int, float] = {}
        self._voice = Voice()
        self._heard_at_s: dict[int, float] = {}
        self._tracked_m: dict[int, float] = {}
        self._closest_m = math.inf
        self._peak_dbfs = -math.inf
        self._position_m, self._radius_m = first.position_m, first.radius_m
        self._track: list[TrackPoint] = []
        self._point_every_s = FRAME_S

    @property
    def duration_s(self) -> float:
        return self.last_s - self.first.offset_s + FRAME_S

    @property
    def is_background(self) -> bool:
        return is_background(self.kind, self.known_source)

    def add(self, moment: Moment) -> None:
        now_s = self.last_s = moment.offset_s
        if self.kind == "other" and moment.kind != "other":
            self.kind, self.kind_doubt = moment.kind, 1.0  # its first frames held too little of it to tell
        if moment.kind == self.kind:
            self.kind_doubt *= (1 - moment.kind_probability) ** moment.hop_s
        if moment.track_id is not None:
            self.track_id = moment.track_id
        if moment.position_m:
            self._position_m, self._radius_m = moment.position_m, moment.radius_m
        for channel, estimate in moment.estimates.items():
            self._heard_at_s[channel], self._tracked_m[channel] = now_s, estimate.tracked_m
            self._peak_dbfs = max(self._peak_dbfs, moment.readings[channel].level_dbfs)
            # After such a frame the tracker can be trusted: it gives uncertain ones little weight.
            if not estimate.uncertain or channel in self.sure_m:
                self.sure_m[channel] = estimate.tracked_m
                self._closest_m = min(self._closest_m, estimate.tracked_m)
        self.nearest_channel = self._nearest.update(comparable(moment), moment.hop_s, among=self.sure_m)
        if moment.nearest_channel in self.sure_m:
            self.nearest_channel = moment.nearest_channel
        if not self.known_source:
            still_heard = (n for n in self.sure_m if now_s - self._heard_at_s[n] < self._quiet_s)
            self.occupancy.update(moment, {n: self.sure_m[n] for n in still_heard}, self.nearest_channel)
            self._follow_motion(moment)
        self._extend_track(moment)

    def is_left_behind_by(self, moment: Moment) -> bool:
        """Whether this frame is so far from the last ones that another source must have made it."""
        before = self._trends[self.nearest_channel].latest()
        now = self._heard(moment, self.nearest_channel)
        if before is None or now is None or now.spread > MOST_SPREAD:
            return False
        jump = abs(now.log_m - before.log_m) - math.hypot(now.spread, before.spread) / 2
        frame = moment.frames.get(self.nearest_channel)
        if jump > _LEAP or not frame or self.kind != "speech":
            return jump > _LEAP
        return jump > _STEP and self._voice.is_unlike(frame)

    def spread(self, channel: int) -> float:
        """Of the log distance that its last frames give together."""
        latest = self._trends[channel].latest()
        return latest.spread if latest else math.inf

    def report(self, phase: Phase, source: str) -> Event:
        """As it stands or, at the end, as a whole."""
        has_ended = phase == "end"
        nearest = self._nearest.overall(among=self.sure_m) if has_ended else self.nearest_channel
        return Event(
            id=self.id,
            phase=phase,
            offset_s=self.first.offset_s,
            source=source,
            started=self.first.stamp(),
            ended=self.first.stamp(self.duration_s) if has_ended else None,
            duration_s=self.duration_s,
            channels=tuple(sorted(self._tracked_m)),
            nearest_channel=nearest,
            nearest_name=self._names[nearest],
            tracked_m=self._tracked_m[nearest],
            closest_m=min(self._closest_m, self._tracked_m[nearest]),
            peak_dbfs=self._peak_dbfs,
            motion=self._motion(nearest, has_ended=has_ended),
            uncertain=not self.sure_m,
            zones=self.occupancy.visited,
            current_zones=() if has_ended else tuple(self.occupancy.current),
            kind=self.kind,
            known_source=self.known_source,
            minor=self.is_background and not self.occupancy.visits and not self.alerts,
            position_m=self._position_m,
            radius_m=self._radius_m,
            alerts=tuple(dict.fromkeys(self.alerts)),
            visits=tuple(self.occupancy.visits),
            track=tuple(self._track) if has_ended else (),
        )

    def _heard(self, moment: Moment, channel: int) -> Belief | None:
        """Without the room's term, which changes while the room is being learned."""
        observation = moment.readings[channel].observation if channel in moment.readings else None
        factor = 1 if self.kind in (None, "speech") else _OTHER_KINDS_SPREAD
        return observation and Belief(observation.frame_term, observation.frame_spread * factor)

    def _follow_motion(self, moment: Moment) -> None:
        self._closing_m_per_s = moment.fix.closing_m_per_s if moment.fix else {}
        for channel in moment.readings:
            if heard := self._heard(moment, channel):
                self._trends[channel].update(heard, moment.offset_s, moment.hop_s)
        least_spread, most_spread = _PLACED_SPREADS
        for channel, placed in moment.fix.distances.items() if moment.fix else ():
            if placed.spread <= most_spread:
                belief = Belief(placed.log_m, max(placed.spread, least_spread))
                self._placed_trends[channel].update(belief, moment.offset_s, moment.hop_s)
        if self.kind == "speech" and (frame := moment.frames.get(self.nearest_channel)):
            self._voice.add(frame)

    def _motion(self, channel: int, *, has_ended: bool) -> Motion:
        """Positions tell it far better than reverberation does, where there are any."""
        trend = self._placed_trends.get(channel) or self._trends[channel]
        if has_ended:
            return trend.overall()
        if closing_m_per_s := self._closing_m_per_s.get(channel):
            return "approaching" if closing_m_per_s > 0 else "receding"
        return trend.motion

    def _extend_track(self, moment: Moment) -> None:
        after_s = moment.offset_s - self.first.offset_s
        is_due = not self._track or after_s - self._track[-1].after_s >= self._point_every_s - 1e-6
        if is_due and self.sure_m:
            distance_m = self.sure_m[self.nearest_channel]
            self._track.append(
                TrackPoint(after_s=after_s, distance_m=distance_m, position_m=moment.position_m)
            )
            if len(self._track) > MOST_TRACK_POINTS:
                self._track, self._point_every_s = self._track[::2], 2 * self._point_every_s


def is_background(kind: str | None, known_source: str | None) -> bool:
    return kind == "other" or known_source is not None
