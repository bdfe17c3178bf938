import asyncio
import logging
import sqlite3
import time
from contextlib import asynccontextmanager, closing

import pytest

from ssde_live.errors import StorageError
from ssde_live.history import history as history_module
from ssde_live.history import retention, transfer
from ssde_live.history.history import History
from ssde_live.history.store import Selection, Store
from support.clocks import DAY_S, Machine
from support.events import alert, event, write_released_history


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.db"


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


async def ids_after(history, event_id=0):
    ids = []
    while rows := await history.ended_after(ids[-1] if ids else event_id, 200):
        ids += [row.id for row in rows]
    return ids


@asynccontextmanager
async def kept_up(history):
    """The history after one whole round of upkeep."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(asyncio.CancelledError):

        async def stop(_):
            raise asyncio.CancelledError

        patch.setattr(asyncio, "sleep", stop)
        await history.keep_up()
    try:
        yield history
    finally:
        await history.close()
        history._thread.shutdown()


def start(path, *new_ids, days=None, count=None):
    """One run of a daemon, in which these events end. The ids that it then holds."""

    async def story():
        async with kept_up(History(path, days, count)) as history:
            for number in new_ids:
                await history.add(event(number, time.time()))
            return await ids_after(history)

    return asyncio.run(story())


def test_events_go_when_they_are_too_old_or_too_many_and_the_log_says_so(path, machine, caplog):
    caplog.set_level(logging.INFO)
    for number in range(1, 6):
        start(path, number)
        machine.wait(DAY_S)
    assert start(path, days=4.5) == [2, 3, 4, 5] and "Deleted 1 events older than 4.5 days" in caplog.text
    assert start(path, count=2) == [4, 5] and "Deleted 2 events beyond the newest 2" in caplog.text
    machine.wait(28.5 * DAY_S)
    assert start(path) == [5]
    machine.wait(DAY_S)
    assert start(path) == []
    with closing(Store(path)) as store:
        assert store.last_id() == 5 and store._db.execute("SELECT * FROM facets").fetchall() == []
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_default_never_shortens_what_was_chosen(path, machine, monkeypatch):
    monkeypatch.setattr(retention, "DEFAULT_EVENTS", 1)
    start(path, 1, 2, 3, days=365, count=10)
    machine.wait(300 * DAY_S)
    assert start(path) == start(path) == [1, 2, 3]
    machine.wait(66 * DAY_S)
    assert start(path) == []


@pytest.mark.parametrize("error_days", [40, 4000, -40, -20_000])
@pytest.mark.parametrize("reboots", [False, True])
def test_no_clock_error_deletes_an_event(path, machine, error_days, reboots):
    for number, error_s in enumerate([0, error_days * DAY_S, error_days * DAY_S, 0, 0], 1):
        machine.clock_error_s = error_s
        assert start(path, number, days=30) == list(range(1, number + 1))
        machine.wait(DAY_S)
        if reboots:
            machine.reboot()


def test_a_released_history_loses_nothing_to_a_default(path, machine, monkeypatch):
    monkeypatch.setattr(retention, "DEFAULT_EVENTS", 2)
    write_released_history(path, [time.time() - days * DAY_S for days in (200, 100, 20, 1)])
    assert start(path, 5) == [1, 2, 3, 4, 5]
    machine.wait(31 * DAY_S)
    assert start(path) == [1, 2, 3, 4]
    assert start(path, days=60) == [3, 4]


@pytest.mark.parametrize(
    ("ages_days", "error_days", "kept"),
    [
        ((40, 20, 1), 0, [2, 3]),
        ((20, 1), 40, [1, 2]),
        ((20_000, 2, 9000, 1), 0, [1, 2, 3, 4]),
        ((9, -99), 0, [1, 2]),
    ],
)
def test_a_released_event_is_only_as_old_as_is_sure(path, machine, ages_days, error_days, kept):
    write_released_history(path, [time.time() - days * DAY_S for days in ages_days])
    machine.clock_error_s = error_days * DAY_S
    assert start(path, days=30) == kept


def test_new_events_are_stored_during_a_migration_which_survives_a_stop(path, monkeypatch):
    monkeypatch.setattr(transfer, "BATCH_ROWS", 10)
    write_released_history(path, [time.time()] * 500, source="rtsp://camera:554/secret-path")

    async def stop_halfway():
        history = History(path, None, None)
        upkeep = asyncio.create_task(history.keep_up())
        while not history.last_id:
            await asyncio.sleep(0)
        for number in (501, 502):
            await history.add(event(number, time.time()))
        upkeep.cancel()
        await history.close()
        history._thread.shutdown()
        return history

    history = asyncio.run(stop_halfway())
    with closing(Store(path)) as store:
        assert (history.last_id, history.fault) == (500, None) and store.has_event(502)
        assert 2 < store.count(Selection()) < 502
    assert start(path) == list(range(1, 503))
    assert [each.name for each in path.parent.iterdir()] == ["events.db"]
    assert b"secret-path" not in path.read_bytes() and b"rtsp://camera:554" in path.read_bytes()


def zero_page(path, holding):
    data = bytearray(path.read_bytes())
    first = data.rindex(holding) // 4096 * 4096
    page, data[first : first + 4096] = bytes(data[first : first + 4096]), bytes(4096)
    path.write_bytes(data)
    return page.count(b'"phase"')


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("damaged_id", [1, 150, 300])
def test_damage_costs_only_its_own_page_and_is_reported(path, is_released, damaged_id):
    if is_released:
        write_released_history(path, [time.time()] * 300)
    else:
        with closing(Store(path)) as store:
            store.ledger.kept_days = 365
            store.add([*(event(n, time.time()) for n in range(1, 301)), alert(301, 0, "night")])
    lost = zero_page(path, (b'"id": %d,' if is_released else b'"id":%d,') % damaged_id)

    async def story():
        async with kept_up(History(path, None, None)) as history:
            rows = await history.read(lambda store: store.newest(Selection(), 500))
            assert "events.db.1.bak" in history.fault
            if not is_released:
                assert await history.read(lambda store: store.count(Selection("alerts"))) == 1
                assert await history.read(lambda store: store.ledger.kept_days) == 365
            return {row.id for row in rows}

    ids = asyncio.run(story())
    # Python's sqlite3 reads one row ahead, and so fails on the last before the damage too.
    assert damaged_id not in ids and 300 - lost - 1 <= len(ids) <= 300 - lost


def test_damage_inside_a_long_event_is_never_served(path):
    with closing(Store(path)) as store:
        store.add([event(1, 0), event(2, 0, nearest_name="x" * 5000 + "the end"), event(3, 0)])
    zero_page(path, b"the end")
    assert start(path) == [1, 3] and path.with_name("events.db.1.bak").exists()


def test_a_damaged_file_is_kept_only_as_long_as_its_events_would_be(path, machine):
    path.write_text("not a database, " * 100)
    assert start(path, 1, days=7) == [1]
    assert (path.parent / "events.db.1.bak").read_text().startswith("not a")
    machine.wait(8 * DAY_S)
    start(path, days=7)
    assert list(path.parent.iterdir()) == [path]


def test_no_days_leave_no_event_in_any_file(path):
    start(path, 1)
    for name in ("events.db.1.bak", "events.db.2.old", "token"):
        path.with_name(name).write_bytes(path.read_bytes())
    assert start(path, 2, days=0) == []
    assert [each.name for each in path.parent.iterdir()] == ["token"]


def test_a_newer_file_is_left_alone(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 3")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="a newer release"):
        start(path, 1)
    assert path.read_bytes() == before


def test_on_a_full_disk_events_wait_are_replayed_and_are_stored_at_the_stop(path, caplog):
    def allow_pages(count):
        return lambda store: store._db.execute(f"PRAGMA max_page_count = {count}").fetchall()

    async def story():
        async with kept_up(History(path, None, None)) as history:
            await history.read(allow_pages(1))
            for number in range(1, 31):
                await history.add(event(number, time.time()))
            stored = await history.read(lambda store: store.count(Selection()))
            assert 0 < stored < 29 and "disk is full" in history.fault
            for after in (0, 1, stored, stored + 1, 30):
                assert await ids_after(history, after) == list(range(after + 1, 31))
            await history.read(allow_pages(10_000))

    asyncio.run(story())
    assert start(path) == list(range(1, 31)) and caplog.text.count("Cannot use the history") == 1


def test_events_wait_out_a_fault_up_to_a_bound(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(history_module, "WAITING_EVENTS", 3)
    (tmp_path / "state").touch()

    async def story():
        history = History(tmp_path / "state/events.db", 30, 100)
        for number in range(1, 5):
            await history.add(event(number, time.time()))
        assert history.fault and history.dropped_events == 1
        (tmp_path / "state").unlink()
        async with kept_up(history), asyncio.timeout(20):
            while history.fault:
                await asyncio.sleep(0.01)
            return await ids_after(history)

    assert asyncio.run(story()) == [1, 2, 3] and caplog.text.count("Cannot use the history") == 1


def test_a_hung_disk_delays_an_end_only_to_the_deadline(monkeypatch):
    monkeypatch.setattr(history_module, "WRITE_DEADLINE_S", 0.01)
    monkeypatch.setattr(Store, "add", lambda *_: time.sleep(0.5))
    history = History(None, 30, 100)
    asyncio.run(history.add(event(1, 0)))
    assert "too slow" in history.fault
