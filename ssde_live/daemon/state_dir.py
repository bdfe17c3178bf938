"""What the daemon keeps across restarts.

    token
    events.db
    pause.json
    known_sources/NAME.json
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
from urllib.parse import quote, unquote

from ssde_live import storage
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.room import RoomState
from ssde_live.errors import CalibrationError, StorageError
from ssde_live.loading import load_calibration
from ssde_live.urls import masked_name, upgraded_name

log = logging.getLogger(__name__)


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
        self._room_path = folder / f"{model.id}.room.json"
        self._is_failing = False

    def _stored(self, own: Path) -> Path | None:
        """This model's file, or else that of the latest model that it carries over from."""
        earlier = (own.with_name(own.name.replace(self._model.id, each)) for each in self._model.earlier_ids)
        return next(filter(os.path.exists, (own, *earlier)), None)

    def load_room(self) -> RoomState | None:
        try:
            return RoomState.model_validate_json(
                (self._stored(self._room_path) or self._room_path).read_bytes()
            )
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError):
            log.warning("Cannot read the learned room in %s. Learning it afresh.", self._room_path)
            return None

    def save_room(self, room: RoomState) -> bool:
        try:
            storage.write_atomically(self._room_path, room.model_dump_json().encode())
        except StorageError as error:
            if not self._is_failing:
                log.warning("%s Predictions go on, but the learned room will not survive a restart.", error)
            self._is_failing = True
        else:
            self._is_failing = False
        return not self._is_failing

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
