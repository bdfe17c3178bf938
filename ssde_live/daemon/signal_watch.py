"""Tells a fault of an input from one bad second, and a dead microphone from one with a noise gate."""

from ssde_live.core.frames.frame import Frame
from ssde_live.states import State

# A shout that clips, or a muted second, is not a fault of the input; those frames are still `uncertain`.
FAULT_HOLD_S = 2.0
# A noise gate sends zeros straight after each sound, and never the room's own noise. So flatness that
# follows a sound gets this long to end in another sound; once it has, only a whole silent day is a fault.
PAUSE_S = 20.0
GATED_PAUSE_S = 86_400.0
_LONGEST_GATE_HOLD_S = 5.0  # of room noise, before a gate closes

SIGNAL_FAULTS = {
    "dead": (
        State.DEAD_SIGNAL,
        "The signal is flat. Check the microphone, its cable, gain and phantom power.",
    ),
    "clipping": (State.CLIPPING, "The signal is clipping. Turn the gain down."),
    "broken": (State.BROKEN_SIGNAL, "The input delivers NaN or infinite samples. Check its driver."),
}


class SignalWatch:
    def __init__(self, *, is_noise_gated: bool = False) -> None:
        self._is_said_gated = is_noise_gated
        self._seems_gated = False
        self._since_sound_s: float | None = None  # room noise alone; None until there has been a sound
        self._fault: str | None = None
        self._fault_s = 0.0
        self._is_first = True

    def judge(self, frame: Frame) -> tuple[State, str | None]:
        follows_sound = self._since_sound_s is not None and self._since_sound_s <= _LONGEST_GATE_HOLD_S
        if frame.gating.passed:
            self._seems_gated |= self._fault == "dead" and follows_sound
            self._since_sound_s = 0.0
        elif not frame.fault and self._since_sound_s is not None:
            self._since_sound_s += frame.hop_s
            self._seems_gated &= follows_sound
        if frame.fault != self._fault:
            self._is_first &= self._fault is None
            self._fault, self._fault_s = frame.fault, 0.0
        self._fault_s += frame.hop_s
        self._is_first &= frame.fault is not None

        hold_s = 0.0 if self._is_first or frame.fault == "broken" else FAULT_HOLD_S
        if frame.fault == "dead" and (self._is_said_gated or self._seems_gated):
            hold_s = GATED_PAUSE_S
        elif frame.fault == "dead" and follows_sound:
            hold_s = PAUSE_S
        has_lasted = self._fault_s >= hold_s - 1e-6
        return SIGNAL_FAULTS[frame.fault] if frame.fault and has_lasted else (State.LISTENING, None)
