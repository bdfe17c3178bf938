"""Made-up moments, to put through the stage of events."""

import itertools
import math
from dataclasses import replace

from ssde_live.core.distance.reading import Estimate, Reading
from ssde_live.core.events.grouping import EventGrouper
from ssde_live.core.moment import Moment
from ssde_live.core.position.fix import Fix
from support.frames import observation


def reading(distance_m, *, level_dbfs=-30, uncertain=False, room_term=0.0, spread=None):
    if distance_m is None:
        return Reading(0, -60, -50)
    estimate = Estimate(1, {}, distance_m, (distance_m / 1.3, distance_m * 1.3), distance_m, uncertain)
    heard = observation(
        frame_term=math.log(distance_m) - room_term, frame_spread=spread or (0.8 if uncertain else 0.2)
    )
    return Reading(0, level_dbfs, -50, observation=heard, estimate=estimate)


def moment(*heard, kind="speech", **fields):
    """Of each channel's reading or distance, None being quiet."""
    readings = {n: each if isinstance(each, Reading) else reading(each) for n, each in enumerate(heard, 1)}
    if placed := {key: fields.pop(key) for key in Fix.__slots__ if key in fields}:
        fields["fix"] = Fix(**placed)
    fields = {"kind_probability": 0.95, "started": None, "frames": {}} | fields
    return Moment(offset_s=0, hop_s=1, readings=readings, kind=kind, **fields)


def messages_of(moments, *, zones=(), rules=(), hop_s=1.0):
    names = {n: f"Channel {n}" for n in moments[0].readings}
    grouper = EventGrouper(
        source="hall", names=names, zones=zones, rules=rules, quiet_s=3, next_id=itertools.count(1).__next__
    )
    messages = []
    for step, each in enumerate(moments):
        each = replace(each, offset_s=step * hop_s, hop_s=hop_s)
        messages += grouper.add(each, is_start=grouper.starts_event(each), now=each.started)
    return [*messages, *grouper.end()]
