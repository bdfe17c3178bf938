"""Calibrates one channel while the daemon goes on predicting."""

import logging

from ssde_live import storage
from ssde_live.core.distance.calibration import Calibration, fit_calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.takes import TakeRecorder
from ssde_live.daemon.state_dir import InputStore, save_calibration
from ssde_live.errors import CalibrationError
from ssde_live.limits import MAX_TAKES
from ssde_live.serve.calibration_api import CalibrationInfo, CalibrationStatus, TakeInfo

log = logging.getLogger(__name__)


class Calibrator:
    """Owns the calibration in use: the one in the settings, else the stored one, until the next is fitted."""

    def __init__(
        self, model: Model, channel: int, threshold_dbfs: float | None, named: Calibration | None
    ) -> None:
        self.in_use = named
        self.has_audio = False
        self._model = model
        self._channel = channel
        self._threshold_dbfs = threshold_dbfs
        self._named = named
        self._store: InputStore | None = None
        self._recorders: dict[float, TakeRecorder] = {}

    @property
    def recording(self) -> TakeRecorder | None:
        return next((recorder for recorder in self._recorders.values() if recorder.is_recording), None)

    def attach(self, store: InputStore) -> None:
        """The microphone is now known."""
        if self._named:
            self._named.check(self._model, store.input_name, self._channel)
        self.in_use = self._named or store.load_calibration()
        self._store = store
        self._recorders.clear()

    def interrupt(self, reason: str | None) -> None:
        """The audio stopped. When it is back, the talker will have gone."""
        self.has_audio = False
        if recorder := self.recording:
            recorder.refusal = f"The input was lost during the take. {reason or ''}".strip()

    def status(self, note: str | None = None) -> CalibrationStatus:
        return CalibrationStatus(
            in_use=CalibrationInfo.model_validate(self.in_use) if self.in_use else None,
            takes=[
                TakeInfo(
                    distance_m=each.distance_m,
                    state="recording" if each.is_recording else "done" if each.take else "refused",
                    progress=each.progress,
                    reason=each.refusal,
                )
                for each in self._recorders.values()
            ],
            note=note,
        )

    def start_take(self, distance_m: float, duration_s: float) -> CalibrationStatus:
        if not self.has_audio:
            raise CalibrationError("No audio is arriving. /healthz says why.")
        self._check_not_recording()
        if len(self._recorders.keys() | {distance_m}) > MAX_TAKES:
            raise CalibrationError(f"There are already {MAX_TAKES} takes. Finish or cancel.")
        self._recorders[distance_m] = TakeRecorder(self._model, distance_m, duration_s, self._threshold_dbfs)
        return self.status()

    def cancel(self) -> CalibrationStatus:
        self._recorders.clear()
        return self.status()

    def finish(self) -> CalibrationStatus:
        """If this fails the takes stay, so that one can be redone or the disk put right."""
        self._check_not_recording()
        takes = [recorder.take for recorder in self._recorders.values() if recorder.take]
        if not takes:
            raise CalibrationError("There is no finished take. Record one first.")
        input_name = self._store.input_name if self._store else None
        calibration = fit_calibration(takes, self._model, input_name=input_name, channel=self._channel)
        if self._store:
            save_calibration(self._store.calibration_path, calibration)
        self._recorders.clear()
        log.info(
            "Calibrated channel %d at %s m.", self._channel, ", ".join(f"{t.distance_m:g}" for t in takes)
        )
        return self._use(calibration)

    def retire(self) -> CalibrationStatus:
        if self._store and storage.keep_copy(self._store.calibration_path):
            storage.remove(self._store.calibration_path)
        log.info("Channel %d is no longer calibrated.", self._channel)
        return self._use(None)

    def _use(self, calibration: Calibration | None) -> CalibrationStatus:
        self.in_use = calibration
        if self._named:
            return self.status(
                "A restart goes back to the file in the calibration setting. Remove that setting."
            )
        return self.status(None if self._store else "Not stored: the source is a recording.")

    def _check_not_recording(self) -> None:
        if recorder := self.recording:
            raise CalibrationError(
                f"The take at {recorder.distance_m:g} m is still recording. Wait, or cancel."
            )
