"""Calibrates one channel while the daemon goes on predicting."""

import logging

from ssde_live.core.distance.calibration import Calibration, Walk, fit_calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.takes import Take
from ssde_live.core.takes import Recorder, TakeRecorder, WalkRecorder
from ssde_live.daemon.state_dir import InputStore, save_calibration
from ssde_live.errors import CalibrationError, StorageError
from ssde_live.limits import MAX_TAKES
from ssde_live.serve.calibration_api import (
    CalibrationInfo,
    CalibrationStatus,
    RecorderState,
    TakeInfo,
    WalkInfo,
)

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
        self._latest: dict[float, TakeRecorder] = {}
        self._earlier: dict[float, TakeRecorder] = {}  # done, and in line to be replaced by the latest
        self._walk: WalkRecorder | None = None
        self._finished: CalibrationStatus | None = None

    @property
    def recording(self) -> Recorder | None:
        """What the audio must be pushed to."""
        return next(
            (each for each in (*self._latest.values(), self._walk) if each and each.is_recording), None
        )

    def attach(self, store: InputStore) -> None:
        """The microphone is now known."""
        if self._named:
            self._named.check(self._model, store.input_name, self._channel)
        self.in_use = self._named or store.load_calibration()
        self._store = store
        self.cancel()

    def interrupt(self, reason: str | None) -> None:
        """The audio stopped. When it is back, the talker will have gone."""
        self.has_audio = False
        if recorder := self.recording:
            recorder.refusal = f"The input was lost during the take. {reason or ''}".strip()

    def status(self, note: str | None = None) -> CalibrationStatus:
        recording = self.recording
        takes = [
            TakeInfo(
                distance_m=distance_m,
                state=_state(each),
                progress=each.progress,
                reason=each.refusal,
                has_earlier=distance_m in self._earlier and not each.take,
            )
            for distance_m, each in self._latest.items()
        ]
        return CalibrationStatus(
            in_use=CalibrationInfo.model_validate(self.in_use) if self.in_use else None,
            takes=takes,
            walk=_walk_info(self._walk) if self._walk else None,
            note=note or (None if recording else self._fewer_takes_note("replaces")),
        )

    def start_take(self, distance_m: float, duration_s: float) -> CalibrationStatus:
        self._check_can_record()
        if len(self._latest.keys() | {distance_m}) > MAX_TAKES:
            raise CalibrationError(f"There are already {MAX_TAKES} takes. Finish or cancel.")
        if (replaced := self._latest.get(distance_m)) and replaced.take:
            self._earlier[distance_m] = replaced
        self._latest[distance_m] = TakeRecorder(self._model, distance_m, duration_s, self._threshold_dbfs)
        self._finished = None
        return self.status()

    def stop_take(self, distance_m: float) -> CalibrationStatus:
        latest, earlier = self._latest.get(distance_m), self._earlier.pop(distance_m, None)
        if latest and earlier and not latest.take:
            self._latest[distance_m] = earlier
        elif latest:
            del self._latest[distance_m]
        return self.status()

    def start_walk(self) -> CalibrationStatus:
        self._check_can_record()
        if not self.in_use:
            raise CalibrationError("There is no calibration to test. Record a take and finish first.")
        self._walk = WalkRecorder(self._model, self.in_use, self._threshold_dbfs, self._keep_verdict)
        return self.status()

    def stop_walk(self) -> CalibrationStatus:
        self._walk = None
        return self.status()

    def cancel(self) -> CalibrationStatus:
        self._latest.clear()
        self._earlier.clear()
        self._walk = self._finished = None
        return self.status()

    def finish(self) -> CalibrationStatus:
        """If this fails the takes stay, so that one can be redone or the disk put right."""
        if self._finished:  # a second tap, or a second phone
            return self.status(self._finished.note)
        self._check_not_recording()
        if not (takes := self._takes()):
            raise CalibrationError("There is no finished take. Record one first.")
        input_name = self._store.input_name if self._store else None
        calibration = fit_calibration(takes, self._model, input_name=input_name, channel=self._channel)
        if self._store:
            save_calibration(self._store.calibration_path, calibration)
        distances = ", ".join(f"{take.distance_m:g}" for take in takes)
        log.info("Calibrated channel %d at %s m. %s", self._channel, distances, calibration.advice)
        notes = [self._fewer_takes_note("replaced"), self._storage_note()]
        self.cancel()
        self.in_use = calibration
        self._finished = self.status(" ".join(filter(None, notes)) or None)
        return self._finished

    def retire(self) -> CalibrationStatus:
        if self._store:
            self._store.retire_calibration()
        log.info("Channel %d is no longer calibrated.", self._channel)
        self.in_use = self._walk = self._finished = None
        return self.status(self._storage_note())

    def _takes(self) -> list[Take]:
        counting = (each if each.take else self._earlier.get(at_m) for at_m, each in self._latest.items())
        return [each.take for each in counting if each and each.take]

    def _keep_verdict(self, walk: Walk) -> None:
        self.in_use = calibration = walk.calibration
        log.info("Walk test of channel %d: %s", self._channel, calibration.advice)
        if self._store and not self._named:  # a file that the settings name is the user's to change
            try:
                save_calibration(self._store.calibration_path, calibration)
            except StorageError as error:
                log.warning("%s The walk test's verdict will not survive a restart.", error)

    def _fewer_takes_note(self, verb: str) -> str | None:
        count = len(self._takes())
        if not (self.in_use and 0 < count < len(self.in_use.distances_m)):
            return None
        return (
            f"This calibration has fewer distances ({count}) than the one that it {verb} "
            f"({len(self.in_use.distances_m)}), so it may be less exact."
        )

    def _storage_note(self) -> str | None:
        if self._named:
            return "A restart goes back to the file in the calibration setting. Remove that setting."
        return None if self._store else "Not stored: the source is a recording."

    def _check_can_record(self) -> None:
        if not self.has_audio:
            raise CalibrationError("No audio is arriving. /healthz says why.")
        self._check_not_recording()

    def _check_not_recording(self) -> None:
        if recorder := self.recording:
            what = f"take at {recorder.distance_m:g} m" if isinstance(recorder, TakeRecorder) else "walk test"
            raise CalibrationError(f"The {what} is still recording. Wait, or cancel.")


def _state(recorder: Recorder) -> RecorderState:
    return "recording" if recorder.is_recording else "refused" if recorder.refusal else "done"


def _walk_info(recorder: WalkRecorder) -> WalkInfo:
    info = WalkInfo(
        state=_state(recorder), progress=recorder.progress, step=recorder.step, reason=recorder.refusal
    )
    if walk := recorder.walk:
        info.near_m, info.far_m = walk.near_m, walk.far_m
        info.verdict, info.reason = walk.calibration.verdict, f"{walk.summary} {walk.calibration.advice}"
    return info
