"""Copies an earlier history into the current one: a file of format 1, or what can be read of a damaged file.

    events.db          the current history
    events.db.N.old    an earlier one that waits to be copied. It is only read, so a crash loses nothing
    events.db.N.bak    a damaged one, kept after the copying

A file that was copied whole is deleted, and with it the camera paths that format 1 held.
"""

import itertools
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ssde_live.core.messages import Alert, Event
from ssde_live.history.store import TABLES, Ledger, Record, Store, Table, is_damage, read_ledger
from ssde_live.urls import redacted

BATCH_ROWS = 500  # a new event waits for at most one batch
_SQLITE_SUFFIXES = ("-wal", "-shm", "")
_LAST_ROWID = 2**63 - 1
_FIRST_TRUE_MS = 1_767_225_600_000  # 2026; no release is older, so an earlier stamp is from a wrong clock

_source_name = lru_cache(maxsize=64)(redacted)


def waiting_files(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{path.name}.[0-9]*.old"), key=lambda old: (len(old.name), old.name))


def backups(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{path.name}.[0-9]*.bak"))


def set_aside(path: Path) -> None:
    """Makes room for a new history, into which this one is to be copied."""
    taken = {each.stem for each in (*waiting_files(path), *backups(path))}
    stem = next(stem for number in itertools.count(1) if (stem := f"{path.name}.{number}") not in taken)
    _rename(path, path.with_name(f"{stem}.old"))


def delete(path: Path) -> None:
    for suffix in _SQLITE_SUFFIXES:
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def last_id_in(old: Path) -> int:
    with closing(sqlite3.connect(old)) as db, suppress(sqlite3.DatabaseError):
        return int(db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])
    return 0


@dataclass
class Transfer:
    """The copying of one file."""

    old: Path
    copied: int = 0
    is_damaged: bool = False

    @property
    def backup(self) -> Path:
        return self.old.with_suffix(".bak")

    def steps(self, store: Store) -> Iterator[None]:
        """Copies a batch at each step. It may be begun again after a failure."""
        with closing(sqlite3.connect(self.old)) as db:
            is_released = self._read(db, "PRAGMA user_version") == [(1,)]
            self.is_damaged = not is_released  # nothing else sets a file of today's format aside
            records = self._of_format_1(db) if is_released else self._of_format_2(db, store.ledger)
            while batch := list(itertools.islice(records, BATCH_ROWS)):
                store.add_earlier(batch)
                self.copied += len(batch)
                yield
        store.save_ledger()
        if self.is_damaged:
            _rename(self.old, self.backup)
        else:
            delete(self.old)

    def _of_format_1(self, db: sqlite3.Connection) -> Iterator[tuple[Record, float]]:
        """It holds only stamps, so where they may be wrong, an event gets the least age that they allow."""
        last = self._read(db, "SELECT started_ms FROM events ORDER BY id DESC LIMIT 1")
        now_ms = min(time.time() * 1000, last[0][0]) if last else 0
        latest_ms = 0
        for event, started_ms in self._records(db, "events", "started_ms"):
            latest_ms = max(latest_ms, started_ms)
            event.source = _source_name(event.source)
            yield event, max(now_ms - latest_ms, 0) / 1000 if latest_ms >= _FIRST_TRUE_MS else 0

    def _of_format_2(self, db: sqlite3.Connection, ledger: Ledger) -> Iterator[tuple[Record, float]]:
        old = read_ledger(db) if self._read(db, "SELECT * FROM ledger") else Ledger()
        ledger.kept_days = ledger.kept_days or old.kept_days
        ledger.kept_events = ledger.kept_events or old.kept_events
        for table in TABLES:
            for record, stored_s in self._records(db, table, "stored_s"):
                yield record, max(old.age_s - stored_s, 0) if old.age_s else 0

    def _records(self, db: sqlite3.Connection, table: Table, column: str) -> Iterator[tuple[Record, Any]]:
        for _, message, value in self._readable_rows(
            db, f"rowid, CAST(message AS BLOB), {column} FROM {table}"
        ):
            try:
                yield (Event if table == "events" else Alert).model_validate_json(message or ""), float(value)
            except (ValueError, TypeError):
                self.is_damaged = True

    def _readable_rows(self, db: sqlite3.Connection, columns: str) -> Iterator[tuple[Any, ...]]:
        def rows_after(rowid: int, limit: int) -> list[tuple[Any, ...]] | None:
            return self._read(db, f"SELECT {columns} WHERE rowid > {rowid} ORDER BY rowid LIMIT {limit}")

        rowid, limit = -1, BATCH_ROWS
        while (rows := rows_after(rowid, limit)) != []:
            if rows:
                yield from rows
                rowid, limit = max(rows[-1][0], rowid + 1), min(2 * limit, BATCH_ROWS)
            elif limit > 1:
                limit //= 2
            else:  # The next row is lost. Double the leap until it clears the damage, then bisect.
                bad, good = rowid, rowid + 1
                while good < _LAST_ROWID and rows_after(good, 1) is None:
                    bad, good = good, min(2 * good - rowid, _LAST_ROWID)
                while good - bad > 1:
                    middle = (bad + good) // 2
                    bad, good = (middle, good) if rows_after(middle, 1) is None else (bad, middle)
                if good == _LAST_ROWID:
                    return
                rowid = good

    def _read(self, db: sqlite3.Connection, query: str) -> list[tuple[Any, ...]] | None:
        """None where the file is damaged. A fault of the disk is raised, since it may pass."""
        try:
            return db.execute(query).fetchall()
        except sqlite3.DatabaseError as error:
            if not is_damage(error) and error.sqlite_errorname != "SQLITE_ERROR":  # such as a missing table
                raise
            self.is_damaged = True
            return None


def _rename(path: Path, to: Path) -> None:
    for suffix in _SQLITE_SUFFIXES:
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{to}{suffix}")
