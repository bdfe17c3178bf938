"""The pause switch. It outlasts a restart: a box that was told not to watch must not start by itself."""

import logging
import math
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from ssde_live import storage
from ssde_live.core.messages import PauseStatus
from ssde_live.daemon.clock import Clock
from ssde_live.errors import StorageError

log = logging.getLogger(__name__)


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    until_epoch_s: float | None = Field(ge=0, le=2**35)


class Pause:
    def __init__(self, path: Path | None, clock: Clock) -> None:
        self._path = path
        self._clock = clock
        self._until_s = self._load(path) if path else -math.inf  # monotonic
        self._note: str | None = None

    @property
    def is_on(self) -> bool:
        return time.monotonic() < self._until_s

    def status(self) -> PauseStatus:
        is_timed = self.is_on and self._until_s < math.inf
        until = self._clock.stamp(self._until_s) if is_timed else None
        return PauseStatus(paused=self.is_on, until=until, note=self._note)

    def set(self, is_on: bool, duration_s: float | None = None) -> None:
        self._until_s = time.monotonic() + (duration_s or math.inf) if is_on else -math.inf
        self._note = None
        try:
            if self._path and is_on:
                stored = _Stored(until_epoch_s=time.time() + duration_s if duration_s else None)
                storage.write_atomically(self._path, stored.model_dump_json().encode())
            elif self._path:
                storage.remove(self._path)
        except StorageError as error:
            self._note = f"{error} A restart will undo this."
            log.warning("%s", self._note)

    @staticmethod
    def _load(path: Path) -> float:
        try:
            until_epoch_s = _Stored.model_validate_json(path.read_text("utf-8-sig")).until_epoch_s
        except (FileNotFoundError, NotADirectoryError):
            return -math.inf
        except (OSError, ValueError):
            log.warning("Cannot read the pause in %s. Detection is paused until you resume it.", path)
            return math.inf
        return math.inf if until_epoch_s is None else time.monotonic() + until_epoch_s - time.time()
