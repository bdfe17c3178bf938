"""Ended events and alerts in SQLite. It blocks, so only History's thread calls it."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from pydantic import BaseModel

from ssde_live.core.messages import Alert, Event, encode
from ssde_live.history.uptime import Uptime

SCHEMA_VERSION = 2
FIRST_OWN_SEQ = 10**12  # rows that came from an earlier file are numbered below this, and so stay first

Record = Event | Alert
Table = Literal["events", "alerts"]
TABLES: tuple[Table, ...] = get_args(Table)

_NO_LIMIT = 2**62
_PERIOD_BITS = 26  # rows are tallied in periods of 2**26 ms, or 19 hours

# `seq` is the order of storing, which for events is the order of ending. `stored_s` is by `Store.age_s`.
# Rows that no filter can tell apart share one row of `facets`. A query picks from those few, so that any mix
# of filters reads only rows that match, and counts them from `tallies`.
_SHARED_SCHEMA = """
CREATE TABLE ledger (json TEXT NOT NULL);
CREATE TABLE facets (
    facet INTEGER PRIMARY KEY, of_table TEXT, source TEXT, kind TEXT, minor INTEGER, zones TEXT, alerts TEXT,
    UNIQUE (of_table, source, kind, minor, zones, alerts)
);
CREATE TABLE tallies (
    facet INTEGER, period INTEGER, tally INTEGER, PRIMARY KEY (facet, period)
) WITHOUT ROWID;
"""
_TABLE_SCHEMA = """
CREATE TABLE {table} (
    seq INTEGER PRIMARY KEY, id INTEGER NOT NULL, started_ms INTEGER NOT NULL, stored_s REAL NOT NULL,
    facet INTEGER NOT NULL, message TEXT NOT NULL
);
CREATE UNIQUE INDEX {table}_by_id ON {table} (id, started_ms);
CREATE INDEX {table}_by_facet ON {table} (facet, started_ms, id);
CREATE TRIGGER {table}_added AFTER INSERT ON {table} BEGIN
    INSERT INTO tallies VALUES (new.facet, new.started_ms >> {bits}, 1)
        ON CONFLICT (facet, period) DO UPDATE SET tally = tally + 1;
END;
CREATE TRIGGER {table}_removed AFTER DELETE ON {table} BEGIN
    UPDATE tallies SET tally = tally - 1 WHERE facet = old.facet AND period = old.started_ms >> {bits};
END;
"""
_ROW = "started_ms, id, message, json_valid(message)"
_FACET = "(of_table, source, kind, minor, zones, alerts)"
_CHOSEN_FACETS = """
SELECT facet FROM facets WHERE of_table = :table
    AND (:source IS NULL OR source = :source)
    AND (:kind IS NULL OR kind = :kind)
    AND (:minor OR :kind IS NOT NULL OR NOT minor)
    AND (:zone IS NULL OR :zone IN (SELECT value FROM json_each(zones)))
    AND (:alert IS NULL OR :alert IN (SELECT value FROM json_each(alerts)))
    AND (:alerted IS NULL OR :alerted = (alerts != '[]'))
"""


class Ledger(BaseModel):
    """What a history knows of itself."""

    age_s: float = 0.0
    age_taken_at: Uptime = Uptime()
    kept_days: float | None = None  # the limits as last chosen; None if that is not known
    kept_events: int | None = None
    last_pruned_id: int = 0
    backups_seen_s: dict[str, float] = {}  # the history's age when it first met each damaged file


class Row(NamedTuple):
    started_ms: int
    id: int
    message: str  # JSON


@dataclass(frozen=True)
class Selection:
    """A filter that is None lets everything through."""

    table: Table = "events"
    since_ms: int | None = None
    until_ms: int | None = None  # not included
    zone: str | None = None
    kind: str | None = None
    source: str | None = None
    alert: str | None = None
    alerted: bool | None = None
    minor: bool = False  # minor events too; a `kind` brings them as well


class OlderFormatError(Exception):
    """The file is left as it was."""


class _DamagedRowError(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


def epoch_ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def row_of(record: Record) -> Row:
    stamp = record.started if isinstance(record, Event) else record.time
    assert stamp, "only what was heard live is stored"
    return Row(epoch_ms(datetime.fromisoformat(stamp)), record.id, encode(record))


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def read_ledger(db: sqlite3.Connection) -> Ledger:
    stored = db.execute("SELECT json FROM ledger").fetchone()
    try:
        return Ledger.model_validate_json(stored[0]) if stored else Ledger()
    except ValueError:
        return Ledger()  # which only keeps events for longer


class Store:
    """Every method may raise sqlite3.Error."""

    def __init__(self, path: Path | None) -> None:
        """With no path it is temporary. Raises OSError and OlderFormatError too."""
        if path:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # it tells when someone was in the room
        self._db = sqlite3.connect(path or "", timeout=0.5)
        self._db.text_factory = lambda data: data.decode(errors="replace")
        try:
            self._prepare()
            self.ledger = read_ledger(self._db)
        except BaseException:
            self.close()
            raise
        self._zero_s = time.monotonic() - self.ledger.age_s - (self.ledger.age_taken_at.elapsed_s() or 0)

    def close(self) -> None:
        self._db.close()

    @property
    def age_s(self) -> float:
        """Time that has surely passed since the history began. What the machine spent switched off is not in
        it, since only the system clock could tell that."""
        return time.monotonic() - self._zero_s

    def save_ledger(self) -> None:
        with self._transaction():
            pass

    def add(self, records: Iterable[Record]) -> None:
        with self._transaction():
            for record in records:
                self._insert(record, self.age_s, FIRST_OWN_SEQ, _NO_LIMIT)

    def add_earlier(self, records: Iterable[tuple[Record, float]]) -> None:
        """Records from an earlier file, oldest first, each with its age. None is stored twice."""
        with self._transaction():
            now_s = self.age_s
            for record, age_s in records:
                self._insert(record, now_s - age_s, 1, FIRST_OWN_SEQ)

    def last_id(self) -> int:
        highest = (self._value(f"SELECT max(id) FROM {table}") or 0 for table in TABLES)
        return max(self.ledger.last_pruned_id, *highest)

    def has_earlier_rows(self) -> bool:
        return any(self._value(f"SELECT min(seq) < {FIRST_OWN_SEQ} FROM {table}") for table in TABLES)

    def newest(self, selection: Selection, limit: int, before: tuple[int, int] | None = None) -> list[Row]:
        """Newest first. `before` is the time and id of the last row of the page before."""
        values = _values(selection)
        until = (values["until_ms"], -_NO_LIMIT)
        values["top_ms"], values["top_id"] = min(until, before or until)
        # The inner query reads only the index, and leaves each facet once its rows are too old for the page.
        return self._rows(
            f"SELECT {_ROW} FROM {selection.table} WHERE seq IN ("
            f"SELECT seq FROM {selection.table} WHERE facet IN ({_CHOSEN_FACETS}) "
            "AND started_ms >= :since_ms AND (started_ms, id) < (:top_ms, :top_id) "
            "ORDER BY started_ms DESC, id DESC LIMIT :limit) ORDER BY started_ms DESC, id DESC",
            values | {"limit": limit},
        )

    def count(self, selection: Selection) -> int:
        values = _values(selection)
        since_ms, until_ms = values["since_ms"], values["until_ms"]
        # Whole periods are tallied already, and the rows in the two that are cut are counted.
        first, last = (since_ms >> _PERIOD_BITS) + 1, until_ms >> _PERIOD_BITS
        whole_from_ms = min(first << _PERIOD_BITS, until_ms)
        whole_to_ms = max(last << _PERIOD_BITS, whole_from_ms)
        chosen = f"WHERE facet IN ({_CHOSEN_FACETS}) AND"
        tallied = f"SELECT total(tally) FROM tallies {chosen} period >= :low AND period < :high"
        counted = f"SELECT count(*) FROM {selection.table} {chosen} started_ms >= :low AND started_ms < :high"
        parts = ((tallied, first, last), (counted, since_ms, whole_from_ms), (counted, whole_to_ms, until_ms))
        return sum(int(self._value(query, values | {"low": low, "high": high})) for query, low, high in parts)

    def has_event(self, event_id: int) -> bool:
        return self._seq_of(event_id) is not None

    def ended_after(self, event_id: int, limit: int) -> list[Row]:
        """The events that ended after this one, in that order, whatever the clock said."""
        seq = self._seq_of(event_id)
        if seq is None and event_id <= self.ledger.last_pruned_id:
            seq = 0
        elif seq is None:  # it was never stored, so the best guess is the first that started after it
            seq = self._value("SELECT min(+seq) - 1 FROM events WHERE id > :id", {"id": event_id})
        return self._rows(
            f"SELECT {_ROW} FROM events WHERE seq > :seq ORDER BY seq LIMIT :limit",
            {"seq": seq, "limit": limit},
        )

    def count_from(self, table: Table, first_seq: int) -> int:
        query = f"SELECT count(*) FROM {table} INDEXED BY {table}_by_id WHERE seq >= :first"
        return int(self._value(query, {"first": first_seq}))

    def remove_oldest(self, table: Table, first_seq: int, limit: int, older_than_s: float = 0) -> int:
        """Of the first `limit` rows from `first_seq` on, deletes those of that age. Returns how many."""
        values = {"first": first_seq, "limit": limit, "before_s": self.age_s - older_than_s}
        chosen = (
            f"FROM {table} WHERE stored_s <= :before_s "
            f"AND seq IN (SELECT seq FROM {table} WHERE seq >= :first ORDER BY seq LIMIT :limit)"
        )
        if (last_id := self._value(f"SELECT max(+id) {chosen}", values)) is None:
            return 0
        self.ledger.last_pruned_id = max(self.ledger.last_pruned_id, last_id)
        with self._transaction():
            removed = self._db.execute(f"DELETE {chosen}", values).rowcount
            self._db.execute("DELETE FROM tallies WHERE tally = 0")
            self._db.execute("DELETE FROM facets WHERE facet NOT IN (SELECT facet FROM tallies)")
        return removed

    def _prepare(self) -> None:
        version = self._value("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise sqlite3.NotSupportedError(f"a newer release wrote it (format {version})")
        if 0 < version < SCHEMA_VERSION:
            raise OlderFormatError
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
        )
        self._db.execute("PRAGMA cache_size = -512")  # KiB; the system caches the file anyway
        if version == 0:
            tables = "".join(_TABLE_SCHEMA.format(table=table, bits=_PERIOD_BITS) for table in TABLES)
            self._db.executescript(
                f"BEGIN IMMEDIATE; {_SHARED_SCHEMA} {tables} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
            )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """The ledger goes with every change, so that no row is ever younger than the history."""
        with self._db:
            yield
            self.ledger.age_s, self.ledger.age_taken_at = self.age_s, Uptime.now()
            self._db.execute(
                "REPLACE INTO ledger (rowid, json) VALUES (1, ?)", (self.ledger.model_dump_json(),)
            )

    def _insert(self, record: Record, stored_s: float, first_seq: int, end_seq: int) -> None:
        facet = _facet_of(record)
        found = self._value(f"SELECT facet FROM facets WHERE {_FACET} = (?, ?, ?, ?, ?, ?)", facet)
        if found is None:
            found = self._db.execute(
                f"INSERT INTO facets {_FACET} VALUES (?, ?, ?, ?, ?, ?)", facet
            ).lastrowid
        table, row = facet[0], row_of(record)
        self._db.execute(
            f"INSERT INTO {table} VALUES ("
            f"max(coalesce((SELECT max(seq) + 1 FROM {table} WHERE seq < ?), 0), ?), ?, ?, ?, ?, ?"
            ") ON CONFLICT (id, started_ms) DO NOTHING",
            (end_seq, first_seq, row.id, row.started_ms, stored_s, found, row.message),
        )

    def _seq_of(self, event_id: int) -> int | None:
        seq: int | None = self._value("SELECT max(+seq) FROM events WHERE id = :id", {"id": event_id})
        return seq

    def _value(self, query: str, values: dict[str, Any] | tuple[object, ...] = ()) -> Any:
        rows = self._db.execute(query, values).fetchall()
        return rows[0][0] if rows else None

    def _rows(self, query: str, values: dict[str, Any]) -> list[Row]:
        found = self._db.execute(query, values).fetchall()
        # SQLite checks its own structure, but not the pages that hold the rest of a long text.
        if not all(is_valid for *_, is_valid in found):
            raise _DamagedRowError
        return [Row(*fields) for *fields, _ in found]


def _facet_of(record: Record) -> tuple[Table, str, str, bool, str, str]:
    if isinstance(record, Event):
        zones, alerts = json.dumps(sorted(record.zones)), json.dumps(sorted(record.alerts))
        return "events", record.source, record.kind or "", record.minor, zones, alerts
    return (
        "alerts",
        record.source,
        record.kind or "",
        False,
        json.dumps([record.zone]),
        json.dumps([record.alert]),
    )


def _values(selection: Selection) -> dict[str, Any]:
    return asdict(selection) | {
        "since_ms": -_NO_LIMIT if selection.since_ms is None else selection.since_ms,
        "until_ms": _NO_LIMIT if selection.until_ms is None else selection.until_ms,
    }
