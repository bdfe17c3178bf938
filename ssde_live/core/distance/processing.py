"""Names what has been done to an input's sound before it arrived, from the model's view of many frames."""

import math
from typing import Literal

Cause = Literal["suppression", "gate", "gain_control", "codec", "buzz"]

ADVICE: dict[Cause, str] = {
    "suppression": "The sound seems to pass through noise suppression, which makes distances uncertain. "
    "Switch off noise reduction and echo cancellation in the camera or microphone.",
    "gate": "The sound seems to pass through a noise gate, which cuts off the room's echo. "
    "Switch off the gate or squelch in the camera or mixer.",
    "gain_control": "The sound seems to pass through automatic gain control, "
    "which makes distances uncertain. Switch off AGC and compression in the camera or mixer.",
    "codec": "The sound seems to be coded at a low bit rate, which blurs distances. "
    "Raise the audio bit rate to 64 kbit/s or more.",
    "buzz": "The sound seems to carry mains buzz, which blurs distances. "
    "Look for a ground loop, a dimmer or a power supply near the microphone's cable.",
}
CAUSES = tuple(ADVICE)
"""In the order of a model's `processing` output."""

_MEMORY_S = 30.0  # of sound: a setting that is switched off stops being named within about a minute of talk
_LEAST_S = 4.0  # single frames of clean sound can pass for processed ones
# The mean probability that about one in a hundred clean validation files reaches.
_NAMED_ABOVE: dict[Cause, float] = {
    "suppression": 0.58,
    "gate": 0.2,
    "gain_control": 0.22,
    "codec": 0.36,
    "buzz": 0.5,
}
_FORGOTTEN_SHARE = 0.65  # of that, so that a notice does not come and go


class ProcessingDetector:
    def __init__(self) -> None:
        self.cause: Cause | None = None
        self._seconds = 0.0
        self._means = dict.fromkeys(CAUSES, 0.0)

    @property
    def shifts_distances(self) -> bool:
        """Suppression and gain control move them by 15% or more. Suppression shows from the start."""
        is_likely = self._means["suppression"] > _NAMED_ABOVE["suppression"]
        return is_likely or self.cause in ("suppression", "gain_control")

    def add(self, probabilities: tuple[float, ...], seconds: float) -> None:
        """One frame's probability of each of `CAUSES`, and how much new sound the frame holds."""
        self._seconds = self._seconds * math.exp(-seconds / _MEMORY_S) + seconds
        for cause, probability in zip(CAUSES, probabilities, strict=True):
            self._means[cause] += (probability - self._means[cause]) * seconds / self._seconds
        shares = {cause: mean / _NAMED_ABOVE[cause] for cause, mean in self._means.items()}
        if self.cause and shares[self.cause] > _FORGOTTEN_SHARE:
            return
        likeliest = max(shares, key=shares.__getitem__)
        self.cause = likeliest if self._seconds >= _LEAST_S and shares[likeliest] > 1 else None
