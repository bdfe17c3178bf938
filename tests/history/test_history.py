import asyncio
import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.errors import StorageError
from ssde_live.history import history as history_module
from ssde_live.history.history import History
from ssde_live.history.store import EventStore, Selection
from support.events import event

ZONES = ["door", "x' OR '1'='1", "Küche"]
SECONDS = st.none() | st.integers(0, 9)


@given(
    st.lists(st.tuples(st.integers(0, 9), st.sets(st.sampled_from(ZONES)))),
    *(SECONDS, SECONDS, st.sampled_from([None, *ZONES]), st.integers(1, 4)),
)
def test_pages_hold_each_match_once_even_if_the_clock_went_back(made, since_s, until_s, zone, limit):
    with closing(EventStore(None)) as store:
        store.add(event(n, at_s, *zones) for n, (at_s, zones) in enumerate(made, 1))
        selection = Selection(since_s and since_s * 1000, until_s and until_s * 1000, zone)
        rows = []
        while page := store.newest(selection, limit, rows[-1][:2] if rows else None):
            rows += page
    wanted = [
        (at_s * 1000, n)
        for n, (at_s, zones) in enumerate(made, 1)
        if (since_s or 0) <= at_s < (10 if until_s is None else until_s) and zone in (None, *zones)
    ]
    assert [row[:2] for row in rows] == sorted(wanted, reverse=True)


@pytest.mark.parametrize("zone", [None, "door", "nowhere"])
@pytest.mark.parametrize("before", [None, (2000_000, 2000)])
def test_a_pages_work_does_not_grow_with_the_history(zone, before):
    with closing(EventStore(None)) as store:
        store.add(event(n, n, *["door"] * (n % 50 == 0)) for n in range(1, 5000))
        steps = []
        store._db.set_progress_handler(lambda: steps.append(1), 1)
        store.newest(Selection(1000, 4000_000, zone), 10, before)
    assert 0 < len(steps) < 500


async def stored_ids(history):
    return [row.id for row in await history.use(lambda store: store.following(0, 100))]


@pytest.mark.parametrize(("days", "count", "kept"), [(2.5, 100, [3, 4]), (30, 3, [2, 3, 4]), (0, 100, [])])
def test_old_events_go(tmp_path, days, count, kept):
    with closing(EventStore(tmp_path / "events.db")) as store:
        store.add(event(n, time.time() - (5 - n) * 86_400, "door") for n in range(1, 5))

    async def keep_up():
        history = History(tmp_path / "events.db", days, count)
        upkeep = asyncio.create_task(history.keep_up())
        async with asyncio.timeout(20):
            while await stored_ids(history) != kept:
                await asyncio.sleep(0.01)
        upkeep.cancel()
        await history.close()
        return history.last_id

    assert asyncio.run(keep_up()) == 4
    with closing(sqlite3.connect(tmp_path / "events.db")) as db:
        assert db.execute("SELECT count(*) FROM visits").fetchone() == (len(kept),)
    assert (tmp_path / "events.db").stat().st_mode & 0o777 == 0o600


def test_events_wait_out_a_fault_up_to_a_bound(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(history_module, "WAITING_EVENTS", 3)
    (tmp_path / "state").touch()

    async def story():
        history = History(tmp_path / "state/events.db", 30, 100)
        for number in range(1, 5):
            await history.add(event(number, time.time()))
        assert history.fault and history.dropped_events == 1
        (tmp_path / "state").unlink()
        upkeep = asyncio.create_task(history.keep_up())
        async with asyncio.timeout(20):
            while history.fault:
                await asyncio.sleep(0.01)
        upkeep.cancel()
        return await stored_ids(history)

    assert asyncio.run(story()) == [1, 2, 3] and caplog.text.count("Cannot use the history") == 1


def test_a_hung_disk_delays_an_end_only_to_the_deadline(monkeypatch):
    monkeypatch.setattr(history_module, "WRITE_DEADLINE_S", 0.01)
    monkeypatch.setattr(EventStore, "add", lambda *_: time.sleep(0.5))
    history = History(None, 30, 100)
    asyncio.run(history.add(event(1, 0)))
    assert "too slow" in history.fault


def test_a_damaged_file_is_kept_and_a_newer_one_is_left_alone(tmp_path):
    path = tmp_path / "events.db"
    path.write_text("not a database, " * 100)

    async def add_one():
        history = History(path, 30, 100)
        await history.add(event(1, 0))
        try:
            return await stored_ids(history)
        finally:
            await history.close()

    assert asyncio.run(add_one()) == [1] and (tmp_path / "events.db.1.bak").read_text().startswith("not a")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="a newer release"):
        asyncio.run(add_one())
    assert path.read_bytes() == before
