"""Ended events in SQLite. It blocks, so only History's thread calls it."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ssde_live.core.messages import Event, encode

SCHEMA_VERSION = 1
PRUNED_AT_ONCE = 2000
_NO_LIMIT = 2**62

# `visits` repeats the time, so that every filter is one range of one index.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE events (id INTEGER PRIMARY KEY, started_ms INTEGER NOT NULL, message TEXT NOT NULL);
CREATE INDEX events_by_time ON events (started_ms);
CREATE TABLE visits (
    zone TEXT, started_ms INTEGER, id INTEGER, PRIMARY KEY (zone, started_ms, id)
) WITHOUT ROWID;
CREATE TRIGGER add_visits AFTER INSERT ON events BEGIN
    INSERT INTO visits SELECT value, new.started_ms, new.id FROM json_each(new.message, '$.zones');
END;
CREATE TRIGGER remove_visits AFTER DELETE ON events BEGIN
    DELETE FROM visits WHERE started_ms = old.started_ms AND id = old.id
        AND zone IN (SELECT value FROM json_each(old.message, '$.zones'));
END;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Row(NamedTuple):
    started_ms: int
    id: int
    message: str  # the event's JSON


@dataclass(frozen=True)
class Selection:
    since_ms: int | None = None
    until_ms: int | None = None  # not included
    zone: str | None = None


def epoch_ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


class EventStore:
    def __init__(self, path: Path | None) -> None:
        """With no path it is temporary. Raises OSError or sqlite3.Error, as every method may."""
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # it tells when someone was in the room
        self._db = sqlite3.connect(path or "", timeout=0.5)
        try:
            [version] = self._db.execute("PRAGMA user_version").fetchone()
            if version not in (0, SCHEMA_VERSION):
                raise sqlite3.NotSupportedError(f"a newer release wrote it (format {version})")
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            self._db.execute("PRAGMA cache_size = -256")  # KiB; the system caches the file anyway
            if version == 0:
                self._db.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def add(self, events: Iterable[Event]) -> None:
        rows = ((each.id, epoch_ms(datetime.fromisoformat(each.started)), encode(each)) for each in events)
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", rows)

    def last_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])

    def newest(self, selection: Selection, limit: int, before: tuple[int, int] | None = None) -> list[Row]:
        """Newest first. `before` is the time and id of the last row of the page before."""
        since_ms = -_NO_LIMIT if selection.since_ms is None else selection.since_ms
        until = (_NO_LIMIT if selection.until_ms is None else selection.until_ms, 0)
        source = (
            "events AS found WHERE"
            if selection.zone is None
            else "visits AS found CROSS JOIN events USING (id) WHERE zone = :zone AND"
        )
        top_ms, top_id = min(until, before or until)
        return self._rows(
            f"SELECT found.started_ms, found.id, message FROM {source} found.started_ms >= :since "
            "AND (found.started_ms, found.id) < (:top_ms, :top_id) "
            "ORDER BY found.started_ms DESC, found.id DESC LIMIT :limit",
            {"zone": selection.zone, "since": since_ms, "top_ms": top_ms, "top_id": top_id, "limit": limit},
        )

    def following(self, event_id: int, limit: int) -> list[Row]:
        """In the order in which they happened, whatever the clock said."""
        return self._rows(
            "SELECT started_ms, id, message FROM events WHERE id > :id ORDER BY id LIMIT :limit",
            {"id": event_id, "limit": limit},
        )

    def cutoff_ms(self, kept_events: int) -> int:
        """The time before which events are over the count."""
        found = self._db.execute(
            "SELECT started_ms FROM events ORDER BY started_ms DESC LIMIT 1 OFFSET ?", (kept_events - 1,)
        ).fetchone()
        return int(found[0]) if found else -_NO_LIMIT

    def prune(self, before_ms: int) -> bool:
        """Delete some of the older events. True if there may be more."""
        with self._db:
            deleted = self._db.execute(
                "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE started_ms < ? LIMIT ?)",
                (before_ms, PRUNED_AT_ONCE),
            )
        return deleted.rowcount == PRUNED_AT_ONCE

    def _rows(self, query: str, values: dict[str, object]) -> list[Row]:
        with closing(self._db.execute(query, values)) as cursor:
            return [Row(*fields) for fields in cursor]
