"""Events to fill a history with."""

from datetime import UTC, datetime

from ssde_live.core.messages import Event

_PLAIN = Event(
    id=0, phase="end", time="", source="US-4x4", started="", ended="", duration_s=4, channels=(1,),
    nearest_channel=1, nearest_name="Door", tracked_m=2, closest_m=1.5, peak_dbfs=-30, motion="still",
    uncertain=False, zones=(), current_zones=(),
)  # fmt: skip


def stamp(epoch_s):
    return datetime.fromtimestamp(epoch_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def event(event_id, started_s, *zones):
    times = dict.fromkeys(("time", "started", "ended"), stamp(started_s))
    return _PLAIN.model_copy(update={"id": event_id, "zones": zones, **times})
