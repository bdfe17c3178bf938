"""The one exception tree. Every message names the cause and the fix, so commands print it as it is."""


class SsdeError(Exception):
    """A fault that the user can put right."""


class AudioError(SsdeError):
    """Audio that cannot be opened or read."""


class ModelError(SsdeError):
    """A model file that this release cannot run."""


class CalibrationError(SsdeError):
    """Takes that give no calibration, or a calibration that does not fit this model or input."""


class DataError(SsdeError):
    """Training or evaluation data that cannot be used."""
