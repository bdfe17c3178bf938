"""Deletes what is past the limits. Age is `Store.age_s`, so a wrong system clock deletes nothing."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from ssde_live.history import transfer
from ssde_live.history.store import FIRST_OWN_SEQ, TABLES, Store

DEFAULT_DAYS = 30.0
DEFAULT_EVENTS = 100_000
DAY_S = 86_400
_PRUNED_AT_ONCE = 500  # a new event waits for at most one batch

log = logging.getLogger(__name__)
_Limit = TypeVar("_Limit", int, float)


def prune(
    store: Store, path: Path | None, kept_days: float | None, kept_events: int | None
) -> Iterator[None]:
    """Deletes a batch at each step. A limit is None if the user has not set it."""
    ledger, is_all_own = store.ledger, not store.has_earlier_rows()
    ledger.kept_days = _limit(kept_days, ledger.kept_days, DEFAULT_DAYS, is_all_own)
    ledger.kept_events = _limit(kept_events, ledger.kept_events, DEFAULT_EVENTS, is_all_own)
    if path:
        _prune_backups(store, path)
    store.save_ledger()
    # Where the user's choice is not known, the default spares the rows that were kept under that choice.
    days, aged_from = (ledger.kept_days, 0) if ledger.kept_days else (DEFAULT_DAYS, FIRST_OWN_SEQ)
    count, counted_from = (ledger.kept_events, 0) if ledger.kept_events else (DEFAULT_EVENTS, FIRST_OWN_SEQ)
    for table in TABLES:
        too_old = 0
        # Each kind of row is oldest first, but a copied row may be younger than the first of our own.
        for first_seq in {aged_from, FIRST_OWN_SEQ}:
            while removed := store.remove_oldest(table, first_seq, _PRUNED_AT_ONCE, days * DAY_S):
                too_old += removed
                yield
        if too_old:
            log.info("Deleted %d %s older than %g days (history_days).", too_old, table, days)
        if (too_many := store.count_from(table, counted_from) - count) > 0:
            for done in range(0, too_many, _PRUNED_AT_ONCE):
                store.remove_oldest(table, counted_from, min(too_many - done, _PRUNED_AT_ONCE))
                yield
            log.info("Deleted %d %s beyond the newest %d (history_events).", too_many, table, count)


def delete_all(path: Path) -> None:
    for each in filter(Path.exists, (path, *transfer.waiting_files(path), *transfer.backups(path))):
        transfer.delete(each)
        log.info("Deleted %s, because history_days is 0.", each)


def _limit(setting: _Limit | None, last: _Limit | None, default: _Limit, is_all_own: bool) -> _Limit | None:
    """A default may lengthen the last limit, but never shortens it."""
    if setting is not None:
        return setting
    return max(last or default, default) if last or is_all_own else None


def _prune_backups(store: Store, path: Path) -> None:
    ledger = store.ledger
    seen_s = {each: ledger.backups_seen_s.get(each.name, store.age_s) for each in transfer.backups(path)}
    ledger.backups_seen_s = {}
    for backup, at_s in seen_s.items():
        if ledger.kept_days and store.age_s - at_s > ledger.kept_days * DAY_S:
            transfer.delete(backup)
            log.info("Deleted %s, which is older than %g days (history_days).", backup, ledger.kept_days)
        else:
            ledger.backups_seen_s[backup.name] = at_s
