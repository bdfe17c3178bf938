"""The pause switch. It outlasts a restart: a box that was told not to watch must not start by itself.

A timed pause is stored as the time that is left, because the system clock may be wrong at the next start.
Only how long the machine was switched off needs that clock, and it is believed once a time server has set it.
"""

import asyncio
import logging
import math
import threading
import time
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from ssde_live import storage
from ssde_live.core.messages import PauseStatus
from ssde_live.daemon.clock import Clock, true_epoch_s
from ssde_live.errors import StorageError
from ssde_live.history.uptime import Uptime

STORE_EVERY_S = 60.0  # so a power cut adds no more than this to a pause

log = logging.getLogger(__name__)
_Seconds = Annotated[float | None, Field(ge=0, le=2**35)]


class _Format1(BaseModel):
    format_version: Literal[1] = 1
    until_epoch_s: _Seconds


class _Stored(BaseModel):
    format_version: Literal[2]
    left_s: _Seconds  # None: until resumed
    taken_at: Uptime
    until_epoch_s: _Seconds  # only from a clock that a time server has set


class Pause:
    def __init__(self, path: Path | None, clock: Clock) -> None:
        self._path = path
        self._clock = clock
        self._until_s = -math.inf  # monotonic
        self._until_epoch_s: float | None = (
            None  # by a true clock; not yet checked against one after a reboot
        )
        self._note: str | None = None
        self._storing = threading.Lock()
        if path:
            self._load(path)

    @property
    def is_on(self) -> bool:
        return time.monotonic() < self._until_s

    def status(self) -> PauseStatus:
        is_timed = self.is_on and self._until_s < math.inf
        until = self._clock.stamp(self._until_s) if is_timed else None
        return PauseStatus(paused=self.is_on, until=until, note=self._note)

    def set(self, is_on: bool, duration_s: float | None = None) -> None:
        self._until_s = time.monotonic() + (duration_s or math.inf) if is_on else -math.inf
        self._until_epoch_s = None
        self._store()

    async def keep_up(self) -> None:
        """Stores what is left of a timed pause, and retries a change that could not be stored, for ever."""
        while True:
            self._allow_for_time_off()
            if not self.is_on and math.isfinite(self._until_s):
                self._until_s = -math.inf
                await asyncio.to_thread(self._store)
            elif math.isfinite(self._until_s) or self._note:
                await asyncio.to_thread(self._store)
            await asyncio.sleep(STORE_EVERY_S)

    def _allow_for_time_off(self) -> None:
        if self._until_epoch_s is not None and (now_s := true_epoch_s()) is not None:
            self._until_s = min(self._until_s, time.monotonic() + self._until_epoch_s - now_s)
            self._until_epoch_s = None

    def _store(self) -> None:
        if not self._path:
            return
        with self._storing:  # the state is read inside, so the last write is of the last change
            try:
                if (left_s := self._until_s - time.monotonic()) > 0:
                    storage.write_atomically(self._path, self._as_stored(left_s).model_dump_json().encode())
                else:
                    storage.remove(self._path)
            except StorageError as error:
                if not self._note:
                    log.warning("%s A restart will undo this.", error)
                self._note = f"{error} A restart will undo this."
            else:
                self._note = None

    def _as_stored(self, left_s: float) -> _Stored:
        if left_s == math.inf:
            return _Stored(format_version=2, left_s=None, taken_at=Uptime.now(), until_epoch_s=None)
        now_s = true_epoch_s()
        until_epoch_s = self._until_epoch_s or (now_s and now_s + left_s)
        return _Stored(format_version=2, left_s=left_s, taken_at=Uptime.now(), until_epoch_s=until_epoch_s)

    def _load(self, path: Path) -> None:
        try:
            formats: TypeAdapter[_Stored | _Format1] = TypeAdapter(_Stored | _Format1)
            stored, written_epoch_s = formats.validate_json(path.read_text("utf-8-sig")), path.stat().st_mtime
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError):
            log.warning("Cannot read the pause in %s. Detection is paused until you resume it.", path)
            self._until_s = math.inf
            return
        if isinstance(stored, _Format1):
            # It has only the clock to go by, but the clock cannot truly be behind the file's own time.
            end_s = math.inf if stored.until_epoch_s is None else stored.until_epoch_s
            left_s = end_s - max(time.time(), written_epoch_s)
        elif stored.left_s is None:
            left_s = math.inf
        elif (elapsed_s := stored.taken_at.elapsed_s()) is not None:
            left_s = stored.left_s - elapsed_s
        else:
            left_s, self._until_epoch_s = stored.left_s, stored.until_epoch_s
        self._until_s = time.monotonic() + left_s
        self._allow_for_time_off()
