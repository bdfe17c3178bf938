"""Reads the files that the estimator needs; it does no I/O of its own."""

from pathlib import Path

from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.recognition.kinds import KindModel
from ssde_live.core.recognition.known_source import KnownSource
from ssde_live.errors import CalibrationError, KnownSourceError, ModelError
from ssde_live.models import SHIPPED_KINDS, SHIPPED_MODEL


def load_model(path: Path | None) -> Model:
    return Model(*_model_file(path or SHIPPED_MODEL))


def load_kinds(path: Path | None = None) -> KindModel:
    return KindModel(*_model_file(path or SHIPPED_KINDS))


def _model_file(path: Path) -> tuple[bytes, str]:
    try:
        return path.read_bytes(), path.name
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror}.") from None


def load_calibration(path: Path, model: Model) -> Calibration:
    try:
        return Calibration.from_json(path.read_bytes()).for_model(model)
    except OSError as error:
        raise CalibrationError(f"Cannot read the calibration {path}: {error.strerror}.") from None
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error}") from None


def load_known_source(path: Path) -> KnownSource:
    try:
        return KnownSource.from_json(path.read_bytes())
    except OSError as error:
        raise KnownSourceError(
            f"Cannot read the known source {path}: {error.strerror}. `ssde-live learn` makes one."
        ) from None
    except KnownSourceError as error:
        raise KnownSourceError(f"{path}: {error}") from None
