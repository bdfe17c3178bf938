"""Reads the files that the estimator needs; it does no I/O of its own."""

from pathlib import Path

from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.errors import CalibrationError, ModelError
from ssde_live.models import SHIPPED_MODEL


def load_model(path: Path | None) -> Model:
    path = path or SHIPPED_MODEL
    try:
        return Model(path.read_bytes(), path.name)
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror}.") from None


def load_calibration(path: Path, model: Model) -> Calibration:
    try:
        calibration = Calibration.from_json(path.read_bytes())
        calibration.check(model)
    except OSError as error:
        raise CalibrationError(f"Cannot read the calibration {path}: {error.strerror}.") from None
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error}") from None
    return calibration
