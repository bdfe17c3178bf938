"""Groups the frames of all channels into events: one for each sound, however many microphones hear it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ssde_live.core.distance.reading import Reading
from ssde_live.core.events.motion import Course, Motion
from ssde_live.core.events.nearest import Nearest, comparable
from ssde_live.core.events.zones import Occupancy, Zone
from ssde_live.core.frames.frame import FRAME_S

Phase = Literal["start", "update", "end"]

QUIET_S = 3.0
_WORTH_TELLING = 0.1  # a change of log distance
_TOLD_EVERY_S = 10.0


@dataclass(frozen=True, slots=True)
class Report:
    """An event as it stands."""

    phase: Phase
    duration_s: float
    channels: tuple[int, ...]
    nearest_channel: int
    tracked_m: float
    closest_m: float
    peak_dbfs: float
    motion: Motion
    uncertain: bool
    """No frame so far could tell the distance."""
    zones: tuple[str, ...]
    current_zones: tuple[str, ...]


class EventGrouper:
    def __init__(self, zones: Sequence[Zone] = (), quiet_s: float = QUIET_S) -> None:
        self._zones = zones
        self._quiet_s = quiet_s
        self._sound: _Sound | None = None
        self._told: Report | None = None

    def hear(
        self, readings: Mapping[int, Reading], now_s: float, *, are_calibrated: bool = False
    ) -> Report | None:
        """Takes each channel's frame that starts at `now_s`. Returns a report if there is news."""
        if not any(reading.estimate for reading in readings.values()):
            has_ended = self._sound and now_s - self._sound.last_s >= self._quiet_s - 1e-6
            return self.end() if has_ended else None
        self._sound = self._sound or _Sound(self._zones, self._quiet_s, now_s)
        report = self._sound.hear(readings, now_s, are_calibrated)
        if self._told is None:
            report = replace(report, phase="start")
        elif not _is_news(report, self._told):
            return None
        self._told = report
        return report

    def end(self) -> Report | None:
        """End the event now, if there is one."""
        sound, self._sound, self._told = self._sound, None, None
        return sound.summary() if sound else None


class _Sound:
    def __init__(self, zones: Sequence[Zone], quiet_s: float, now_s: float) -> None:
        self.last_s = -math.inf
        self._began_s = now_s
        self._quiet_s = quiet_s
        self._nearest = Nearest()
        self._occupancy = Occupancy(zones)
        self._courses: dict[int, Course] = defaultdict(Course)
        self._heard_at_s: dict[int, float] = {}
        self._tracked_m: dict[int, float] = {}
        self._sure_m: dict[int, float] = {}  # of the channels that have had a frame that could tell
        self._closest_m = math.inf
        self._peak_dbfs = -math.inf

    def hear(self, readings: Mapping[int, Reading], now_s: float, are_calibrated: bool) -> Report:
        estimates = {channel: each.estimate for channel, each in readings.items() if each.estimate}
        beliefs = comparable(readings, are_calibrated=are_calibrated)
        nearest = self._nearest.update(beliefs, min(max(now_s - self.last_s, 0.01), FRAME_S))
        self.last_s = now_s
        for channel, estimate in estimates.items():
            self._heard_at_s[channel], self._tracked_m[channel] = now_s, estimate.tracked_m
            self._peak_dbfs = max(self._peak_dbfs, readings[channel].level_dbfs)
            # After such a frame the tracker can be trusted: it gives uncertain ones little weight.
            if not estimate.uncertain or channel in self._sure_m:
                self._sure_m[channel] = estimate.tracked_m
                self._closest_m = min(self._closest_m, estimate.tracked_m)
                self._courses[channel].update(estimate.tracked_m, now_s)
        still_heard_m = {
            channel: distance_m
            for channel, distance_m in self._sure_m.items()
            if now_s - self._heard_at_s[channel] < self._quiet_s
        }
        self._occupancy.update(still_heard_m, nearest, now_s)
        return self._report("update", nearest, self._courses[nearest].motion)

    def summary(self) -> Report:
        nearest = self._nearest.overall()
        return self._report("end", nearest, self._courses[nearest].overall())

    def _report(self, phase: Phase, nearest: int, motion: Motion) -> Report:
        tracked_m = self._sure_m.get(nearest) or min(self._sure_m.values(), default=self._tracked_m[nearest])
        return Report(
            phase=phase,
            duration_s=self.last_s - self._began_s + FRAME_S,
            channels=tuple(sorted(self._tracked_m)),
            nearest_channel=nearest,
            tracked_m=tracked_m,
            closest_m=self._closest_m if self._sure_m else tracked_m,
            peak_dbfs=self._peak_dbfs,
            motion=motion,
            uncertain=not self._sure_m,
            zones=self._occupancy.visited,
            current_zones=() if phase == "end" else self._occupancy.current,
        )


def _is_news(report: Report, told: Report) -> bool:
    names = ("nearest_channel", "motion", "uncertain", "current_zones")
    return (
        any(getattr(report, name) != getattr(told, name) for name in names)
        or round(report.closest_m, 1) != round(told.closest_m, 1)
        or abs(math.log(report.tracked_m / told.tracked_m)) > _WORTH_TELLING
        or report.duration_s - told.duration_s >= _TOLD_EVERY_S
    )
