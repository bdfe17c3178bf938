"""A calibration from recordings made at known distances."""

from pathlib import Path

from ssde_live.core.distance.calibration import Calibration, fit_calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.takes import TakeRecorder
from ssde_live.errors import CalibrationError
from ssde_live.limits import MAX_TAKE_S
from ssde_live.sources.files import AudioFile


def calibrate_from_clips(
    clips: list[tuple[float, Path]], model: Model, channel: int, threshold_dbfs: float | None
) -> Calibration:
    """Fit to (metres, recording) pairs. Only the first MAX_TAKE_S of each is used."""
    takes = []
    for distance_m, path in clips:
        recorder = TakeRecorder(model, distance_m, MAX_TAKE_S, threshold_dbfs)
        with AudioFile(path, [channel]) as file:
            for block in file.blocks():
                recorder.push(block[0], file.rate_hz)
                if not recorder.is_recording:
                    break
            else:
                recorder.end()
        if recorder.take is None:
            raise CalibrationError(f"{path}: {recorder.refusal}")
        takes.append(recorder.take)
    return fit_calibration(takes, model)
