"""The one exception tree. Every message names the cause and the fix, so commands print it as it is."""

from ssde_live.states import State


class SsdeError(Exception):
    """A fault that the user can put right."""

    exit_code = 1


class AudioError(SsdeError):
    """Audio that cannot be opened or read."""


class SourceError(AudioError):
    """A live input that gives no audio. `lasting` says that waiting is unlikely to cure it."""

    def __init__(self, message: str, state: State = State.CAPTURE_FAILED, *, lasting: bool = False) -> None:
        super().__init__(message)
        self.state = state
        self.lasting = lasting


class ModelError(SsdeError):
    """A model file that this release cannot run."""

    exit_code = 65


class CalibrationError(SsdeError):
    """Takes that give no calibration, or a calibration that does not fit this model or input."""

    exit_code = 65


class KnownSourceError(SsdeError):
    """A known source that cannot be learned, read or changed."""

    exit_code = 65


class DataError(SsdeError):
    """Training or evaluation data that cannot be used."""


class ConfigError(SsdeError):
    """A setting that is unknown, out of range or at odds with another."""

    exit_code = 78


class StorageError(SsdeError):
    """A file that cannot be written."""

    exit_code = 74


class ListenError(SsdeError):
    """An address that cannot be served."""

    exit_code = 69


class NotificationError(SsdeError):
    """An address that did not take a notification."""
