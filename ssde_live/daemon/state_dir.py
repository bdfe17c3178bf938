"""What the daemon keeps across restarts.

    token
    events.db
    pause.json
    inputs/INPUT/CHANNEL/MODEL_ID.room.json
    inputs/INPUT/CHANNEL/MODEL_ID.calibration.json

The path names the model, so one model never reads or replaces another's files.
"""

import logging
import secrets
from pathlib import Path
from urllib.parse import quote

from ssde_live import storage
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.room import RoomState
from ssde_live.errors import CalibrationError, StorageError
from ssde_live.loading import load_calibration

log = logging.getLogger(__name__)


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
        folder = state_dir / "inputs" / quote(input_name, safe=" :").replace(".", "%2E") / str(channel)
        self.calibration_path = folder / f"{model.id}.calibration.json"
        self._room_path = folder / f"{model.id}.room.json"
        self._is_failing = False

    def load_room(self) -> RoomState | None:
        try:
            return RoomState.model_validate_json(self._room_path.read_bytes())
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
            stored = list(self.calibration_path.parent.glob("*.calibration.json"))
            if self.calibration_path in stored:
                calibration = load_calibration(self.calibration_path, self._model)
                calibration.check(self._model, self.input_name, self._channel)
                log.info("Using the calibration in %s.", self.calibration_path)
                return calibration
            if stored:
                log.warning("%s is for another model. It is kept, but not used: calibrate again.", stored[0])
        except (CalibrationError, OSError) as error:
            log.warning("Running uncalibrated. %s", error)
        return None
