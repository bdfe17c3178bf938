"""Events and alerts to fill a history with."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from ssde_live.core.messages import Alert, Event

RELEASED_HISTORY = Path(__file__).parents[1] / "released/files/state/events.db"

_PLAIN = Event(
    id=0, phase="end", time="", source="US-4x4", started="", ended="", duration_s=4, channels=(1,),
    nearest_channel=1, nearest_name="Door", tracked_m=2, closest_m=1.5, peak_dbfs=-30, motion="still",
    uncertain=False, zones=(), current_zones=(),
)  # fmt: skip


def stamp(epoch_s):
    return datetime.fromtimestamp(epoch_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def event(event_id, started_s, *zones, **fields):
    times = dict.fromkeys(("time", "started", "ended"), stamp(started_s))
    return _PLAIN.model_copy(update={"id": event_id, "zones": zones, **times, **fields})


def alert(alert_id, time_s, rule, **fields):
    return Alert(
        id=alert_id, time=stamp(time_s), alert=rule, source="US-4x4", channel=1, text="Heard.", **fields
    )


def write_released_history(path, starts_s, **fields):
    """A history of format 1, whose events are numbered from 1."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(RELEASED_HISTORY.read_bytes())
    with closing(sqlite3.connect(path)) as db, db:
        sample = json.loads(db.execute("SELECT message FROM events ORDER BY id DESC").fetchone()[0]) | fields
        db.execute("DELETE FROM events")
        rows = (
            (number, round(at_s * 1000), json.dumps(sample | {"id": number, "started": stamp(at_s)}))
            for number, at_s in enumerate(starts_s, 1)
        )
        db.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
