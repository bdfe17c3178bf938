"""The event store on a thread of its own, so that a slow, full or damaged disk never holds up the audio."""

import asyncio
import itertools
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ssde_live import storage
from ssde_live.core.messages import Event
from ssde_live.errors import StorageError
from ssde_live.history.store import EventStore

WRITE_DEADLINE_S = 1.0
WAITING_EVENTS = 1000
_PRUNED_EVERY_MINUTES = 60
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")


class History:
    def __init__(self, path: Path | None, kept_days: float, kept_events: int) -> None:
        """With no path it is temporary. With no days, events are not kept. Nothing is opened yet."""
        self.last_id = 0
        self.fault: str | None = None
        self.dropped_events = 0
        self._path = path if kept_days or (path and path.exists()) else None
        self._kept_days = kept_days
        self._kept_events = kept_events
        self._store: EventStore | None = None
        self._waiting: deque[Event] = deque()
        self._writing: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "history")

    async def add(self, event: Event) -> None:
        """Returns once it is on disk. If the disk is at fault it returns too, and tries again later."""
        if not self._kept_days:
            return
        if len(self._waiting) < WAITING_EVENTS:
            self._waiting.append(event)
        else:
            self.dropped_events += 1
        done, _ = await asyncio.wait([self._start_writing()], timeout=WRITE_DEADLINE_S)
        if not done:
            self._note_fault(f"Cannot use the history {self._path}: the disk is too slow. Check it.")

    async def use(self, job: Callable[[EventStore], _Result]) -> _Result:
        """Raises StorageError."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._on_thread, job)

    async def keep_up(self) -> None:
        """Applies the retention limits and retries failed writes, for ever."""
        for minute in itertools.count():
            try:
                self.last_id = max(await self.use(EventStore.last_id), self.last_id)
                if minute % _PRUNED_EVERY_MINUTES == 0:
                    await self._prune()
            except StorageError as error:
                self._note_fault(str(error))
            else:
                self._start_writing()
            await asyncio.sleep(60)

    async def close(self) -> None:
        closing = asyncio.get_running_loop().run_in_executor(self._thread, self._close_store)
        await asyncio.wait([closing], timeout=0.3)

    async def _prune(self) -> None:
        by_age_ms = round((time.time() - self._kept_days * 86_400) * 1000)
        before_ms = max(by_age_ms, await self.use(lambda store: store.cutoff_ms(self._kept_events)))
        while await self.use(lambda store: store.prune(before_ms)):
            pass

    def _start_writing(self) -> asyncio.Task[None]:
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_waiting())
        return self._writing

    async def _write_waiting(self) -> None:
        try:
            while self._waiting:
                await self._write(list(self._waiting))
        except StorageError as error:
            self._note_fault(str(error))
        else:
            self._note_fault(None)

    async def _write(self, events: list[Event]) -> None:
        await self.use(lambda store: store.add(events))
        for _ in events:
            self._waiting.popleft()

    def _note_fault(self, fault: str | None) -> None:
        if fault and not self.fault:
            log.warning("%s Predictions go on, and events wait in memory.", fault)
        elif self.fault and not fault:
            log.info("The history is being written again.")
        self.fault = fault

    def _on_thread(self, job: Callable[[EventStore], _Result]) -> _Result:
        try:
            try:
                return job(self._opened())
            except sqlite3.DatabaseError as error:
                if not (self._path and getattr(error, "sqlite_errorname", "").startswith(_DAMAGED)):
                    raise
                self._close_store()
                kept = storage.move_aside(self._path)
                log.warning("The history is damaged. It is kept as %s, and a new one begins.", kept)
                return job(self._opened())
        except (OSError, sqlite3.Error) as error:
            self._close_store()
            raise StorageError(
                f"Cannot use the history {self._path}: {getattr(error, 'strerror', error)}. "
                "Check the folder's permissions and free space, or move the file away."
            ) from None

    def _opened(self) -> EventStore:
        self._store = self._store or EventStore(self._path)
        return self._store

    def _close_store(self) -> None:
        store, self._store = self._store, None
        if store:
            with suppress(sqlite3.Error):
                store.close()
