"""The store on a thread of its own, so that a slow, full or damaged disk never holds up the audio."""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from ssde_live.core.messages import Event
from ssde_live.errors import StorageError
from ssde_live.history import retention, transfer
from ssde_live.history.store import OlderFormatError, Record, Row, Store, is_damage, row_of

WRITE_DEADLINE_S = 1.0
WAITING_EVENTS = 1000
RETRY_S = 10.0
PRUNE_EVERY_S = 3600.0
_CLOSE_DEADLINE_S = 0.3
_STILL_READABLE = ("SQLITE_FULL", "SQLITE_IOERR_WRITE")  # on a full disk, the file might not open again

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_Work = Literal["write", "upkeep"]


class History:
    def __init__(self, path: Path | None, kept_days: float | None, kept_events: int | None) -> None:
        """With no path it is temporary. A limit is None if the user has not set it. Nothing is opened yet."""
        self.last_id = 0
        self.dropped_events = 0
        self._keeps_events = kept_days != 0
        self._disk = _Disk(path, kept_days, kept_events)
        self._faults: dict[_Work, str] = {}
        self._waiting: deque[Record] = deque()
        self._writing: asyncio.Task[None] | None = None
        self._reading = asyncio.Lock()  # so that a write never queues behind more than one read
        self._thread = ThreadPoolExecutor(1, "history")

    @property
    def fault(self) -> str | None:
        return next(iter(self._faults.values()), self._disk.damage)

    async def add(self, record: Record) -> None:
        """Returns once it is on disk. If the disk is at fault it returns too, and tries again later."""
        if not self._keeps_events:
            return
        if len(self._waiting) < WAITING_EVENTS:
            self._waiting.append(record)
        else:
            self.dropped_events += 1
        done, _ = await asyncio.wait([self._start_writing()], timeout=WRITE_DEADLINE_S)
        if not done:
            self._note("write", f"Cannot use the history {self._disk.path}: the disk is too slow. Check it.")

    async def read(self, job: Callable[[Store], _Result]) -> _Result:
        """Waits for any earlier history to be copied in, so no answer is partial. Raises StorageError."""

        def once_whole(store: Store) -> list[_Result]:
            return [] if self._disk.copy_some(store) else [job(store)]

        async with self._reading:
            while not (results := await self._run("upkeep", once_whole)):
                pass
        return results[0]

    async def ended_after(self, event_id: int, limit: int) -> list[Row]:
        """The next events in the order of ending, with those that wait in memory. Raises StorageError."""
        waiting = [record for record in self._waiting if isinstance(record, Event)]
        ids = [event.id for event in waiting]
        if event_id in ids:
            return [row_of(event) for event in waiting[ids.index(event_id) + 1 :][:limit]]
        rows, is_known = await self.read(
            lambda store: (store.ended_after(event_id, limit), store.has_event(event_id))
        )
        return rows or [row_of(event) for event in waiting if is_known or event.id > event_id][:limit]

    async def keep_up(self) -> None:
        """Copies an earlier history in, applies the limits and retries what has failed, for ever."""
        prune_at_s = time.monotonic()
        while True:
            with suppress(StorageError):
                self.last_id = max(await self._run("upkeep", self._disk.last_id), self.last_id)
                if self._waiting:
                    self._start_writing()
                await self.read(lambda _: self._disk.forget_deleted_backup())
                if time.monotonic() >= prune_at_s:
                    while await self._run("upkeep", self._disk.prune_some):
                        pass
                    prune_at_s = time.monotonic() + PRUNE_EVERY_S
                self._note("upkeep", None)
            await asyncio.sleep(RETRY_S)

    async def close(self) -> None:
        """Tries once more to store what waits. If that takes long, the process waits for it at its exit."""
        closing = asyncio.get_running_loop().run_in_executor(
            self._thread, self._disk.close, list(self._waiting)
        )
        await asyncio.wait([closing], timeout=_CLOSE_DEADLINE_S)

    def _start_writing(self) -> asyncio.Task[None]:
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_waiting())
        return self._writing

    async def _write_waiting(self) -> None:
        with suppress(StorageError):
            while self._waiting:
                await self._write(list(self._waiting))
            self._note("write", None)

    async def _write(self, records: list[Record]) -> None:
        await self._run("write", lambda store: store.add(records))
        for _ in records:
            self._waiting.popleft()

    async def _run(self, work: _Work, job: Callable[[Store], _Result]) -> _Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._disk.run, job)
        except StorageError as error:
            self._note(work, str(error))
            raise

    def _note(self, work: _Work, fault: str | None) -> None:
        if fault:
            if not self._faults:
                log.warning("%s Predictions go on, and events wait in memory.", fault)
            self._faults[work] = fault
        elif self._faults.pop(work, None) and not self._faults:
            log.info("The history is being written again.")


class _Disk:
    """All that blocks. Only History's thread calls its methods."""

    def __init__(self, path: Path | None, kept_days: float | None, kept_events: int | None) -> None:
        self.path = path
        self.damage: str | None = None
        self._limits = (kept_days, kept_events)
        self._store: Store | None = None
        self._backup: Path | None = None
        self._copying: Iterator[None] = iter(())
        self._pruning: Iterator[None] | None = None
        self._is_closed = False

    def run(self, job: Callable[[Store], _Result]) -> _Result:
        """Raises StorageError."""
        try:
            try:
                return job(self._opened())
            except (sqlite3.DatabaseError, OlderFormatError) as error:
                if not self.path or (isinstance(error, sqlite3.Error) and not is_damage(error)):
                    raise
                self._close_store()
                transfer.set_aside(self.path)
                return job(self._opened())
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", None) not in _STILL_READABLE:
                self._close_store()
            raise StorageError(
                f"Cannot use the history {self.path}: {getattr(error, 'strerror', error)}. "
                "Check the folder's permissions and free space, or move the file away."
            ) from None

    def last_id(self, store: Store) -> int:
        waiting = transfer.waiting_files(self.path) if self.path else []
        return max([store.last_id(), *map(transfer.last_id_in, waiting)])

    def copy_some(self, store: Store) -> bool:
        """False once no earlier history is left to copy."""
        if _step(self._copying):
            return True
        if not (waiting := transfer.waiting_files(self.path) if self.path else []):
            return False
        self._copying = self._copy(waiting[0], store)
        return True

    def prune_some(self, store: Store) -> bool:
        """False once all that is past the limits is gone."""
        if self.copy_some(store):
            return True
        pruning, self._pruning = self._pruning or retention.prune(store, self.path, *self._limits), None
        if _step(pruning):
            self._pruning = pruning
        return self._pruning is not None

    def forget_deleted_backup(self) -> None:
        if self._backup and not self._backup.exists():
            self._backup = self.damage = None

    def close(self, waiting: list[Record]) -> None:
        if waiting or self._store:
            try:
                self.run(lambda store: store.add(waiting))
            except StorageError:
                if waiting:
                    log.warning("%d events that waited for the history are lost.", len(waiting))
        self._close_store()
        self._is_closed = True

    def _copy(self, old: Path, store: Store) -> Iterator[None]:
        copy = transfer.Transfer(old)
        yield from copy.steps(store)
        if copy.is_damaged:
            self._backup = copy.backup
            self.damage = (
                f"The history was damaged, and events may be missing. The {copy.copied} that could be read "
                f"are in a new one. The damaged file is kept as {copy.backup}: delete it to end this notice."
            )
            log.warning("%s", self.damage)
            return
        log.info("The history's %d events were moved to today's format.", copy.copied)
        if None in self._limits:
            log.info("No default limit applies to those events. Set history_days to limit them.")

    def _opened(self) -> Store:
        if self._is_closed:
            raise StorageError("The history is closed, because the daemon is stopping.")
        if self.path and self._limits[0] == 0:
            retention.delete_all(self.path)
            self.path = None
        self._store = self._store or Store(self.path)
        return self._store

    def _close_store(self) -> None:
        store, self._store, self._copying, self._pruning = self._store, None, iter(()), None
        if store:
            with suppress(sqlite3.Error):
                store.close()


def _step(steps: Iterator[None]) -> bool:
    """Takes the next step, if there is one."""
    return next(steps, False) is None
