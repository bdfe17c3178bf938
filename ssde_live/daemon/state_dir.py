"""What the daemon keeps across restarts.

    token
    events.db
    pause.json
    known_sources/NAME.json
    inputs/INPUT/layout.json
    inputs/INPUT/CHANNEL/MODEL_ID.room.json
    inputs/INPUT/CHANNEL/MODEL_ID.calibration.json

The path names the model, so no model replaces another's files, or reads one that it cannot convert.
"""

import json
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote, unquote

from pydantic import BaseModel

from ssde_live import storage
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.room import RoomState
from ssde_live.core.position.learning import LearnedLayout
from ssde_live.errors import CalibrationError, StorageError
from ssde_live.loading import load_calibration
from ssde_live.urls import masked_name, upgraded_name

log = logging.getLogger(__name__)
_Learned = TypeVar("_Learned", bound=BaseModel)


@contextmanager
def claimed(state_dir: Path) -> Iterator[None]:
    """Refuse a second daemon, whose events would take the same ids, and keep the folder private."""
    with storage.claimed(
        state_dir,
        own_names=r"token|events\.db.*|pause\.json|inputs|known_sources",
        refusal=f"Another daemon is using {state_dir}. Stop it, or give this one its own --state-dir.",
    ):
        for folder in state_dir.glob("inputs/*"):
            _rename_input(folder, upgraded_name(unquote(folder.name)))
        yield


def _input_folder(inputs: Path, input_name: str) -> Path:
    return inputs / quote(input_name, safe=" :").replace(".", "%2E")


def _rename_input(folder: Path, input_name: str) -> None:
    """Give an input's folder, and the calibrations in it, the name that the input has now."""
    renamed = _input_folder(folder.parent, input_name)
    if unquote(folder.name) == input_name:
        return
    try:
        for path in folder.glob("*/*.calibration.json*"):
            with suppress(ValueError, TypeError):  # a damaged file moves as it is
                calibration = json.loads(path.read_bytes()) | {"input_name": input_name}
                storage.write_atomically(path, f"{json.dumps(calibration, indent=2)}\n".encode())
        if renamed.exists():  # an older version ran in between, so its files are the newer ones
            storage.move_aside(renamed)
        folder.rename(renamed)
    except (OSError, StorageError):  # their words would hold the old name, and so the secret
        log.warning(
            "Cannot rename a camera's folder in %s. Check its permissions and free space.", folder.parent
        )


def load_token(state_dir: Path) -> str:
    """The access token, made on first use."""
    path = state_dir / "token"
    try:
        token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        token = ""
    except OSError as error:
        raise StorageError(f"Cannot read the token in {path}: {error.strerror}.") from None
    if not token:
        token = secrets.token_urlsafe(32)
        storage.write_atomically(path, f"{token}\n".encode(), mode=0o600)
    log.info("Clients need the token in %s.", path)
    return token


def save_calibration(path: Path, calibration: Calibration) -> Path | None:
    """Write a calibration. Returns where the file that it replaces is kept."""
    kept = storage.keep_copy(path)
    storage.write_atomically(path, calibration.to_json().encode())
    return kept


class LearnedFile(Generic[_Learned]):
    """Something that the daemon learns by listening. A bad file or disk never stops the predictions."""

    def __init__(self, path: Path, schema: type[_Learned], what: str, earlier: Path | None = None) -> None:
        """`earlier` is read in place of `path`, and left as it is."""
        self._path, self._read_path = path, earlier or path
        self._schema = schema
        self._what = what
        self._saved: _Learned | None = None
        self._is_failing = False

    def load(self) -> _Learned | None:
        try:
            self._saved = self._schema.model_validate_json(self._read_path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError):
            log.warning("Cannot read the %s in %s. Learning it afresh.", self._what, self._read_path)
            return None
        return self._saved

    def save(self, learned: _Learned) -> bool:
        """Writes only a change. It waits for the disk."""
        try:
            if learned != self._saved:
                storage.write_atomically(self._path, learned.model_dump_json().encode())
        except StorageError as error:
            if not self._is_failing:
                log.warning("%s Predictions go on, but the %s will not survive a restart.", error, self._what)
            self._is_failing = True
        else:
            self._saved, self._read_path, self._is_failing = learned, self._path, False
        return not self._is_failing


def layout_file(state_dir: Path, input_name: str) -> LearnedFile[LearnedLayout]:
    path = _input_folder(state_dir / "inputs", input_name) / "layout.json"
    return LearnedFile(path, LearnedLayout, "learned layout")


class InputStore:
    """One model's files for one channel of one input. A bad file never stops the predictions."""

    def __init__(self, state_dir: Path, model: Model, input_name: str, channel: int) -> None:
        self.input_name = input_name
        self._model = model
        self._channel = channel
        own, masked = (_input_folder(state_dir / "inputs", n) for n in (input_name, masked_name(input_name)))
        if not os.path.exists(own) and os.path.exists(masked):  # noqa: PTH110 (pathlib's can raise)
            _rename_input(masked, input_name)
        folder = own / str(channel)
        self.calibration_path = folder / f"{model.id}.calibration.json"
        room_path = folder / f"{model.id}.room.json"
        self.room = LearnedFile(room_path, RoomState, "learned room", self._stored(room_path))

    def _stored(self, own: Path) -> Path | None:
        """This model's file, or else that of the latest model that it carries over from."""
        earlier = (own.with_name(own.name.replace(self._model.id, each)) for each in self._model.earlier_ids)
        return next(filter(os.path.exists, (own, *earlier)), None)

    def load_calibration(self) -> Calibration | None:
        try:
            if path := self._stored(self.calibration_path):
                calibration = load_calibration(path, self._model)
                calibration.check(self._model, self.input_name, self._channel)
                log.info("Using the calibration in %s.", path)
                return calibration
            if stored := list(self.calibration_path.parent.glob("*.calibration.json")):
                log.warning("%s is for another model. It is kept, but not used: calibrate again.", stored[0])
        except (CalibrationError, OSError) as error:
            log.warning("Running uncalibrated. %s", error)
        return None

    def retire_calibration(self) -> None:
        """Keeps it as a backup, with any earlier model's, which would otherwise come back."""
        for path in self.calibration_path.parent.glob("*.calibration.json"):
            storage.move_aside(path)
