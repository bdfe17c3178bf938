"""One input of the running daemon: its pipeline, its state and what it has learned."""

import logging

from ssde_live.config.settings import Settings
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.estimator import Estimator
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.distance.room import RoomState
from ssde_live.core.frames.frame import Floats
from ssde_live.core.pipeline import Heard, Pipeline
from ssde_live.daemon.calibrator import Calibrator
from ssde_live.daemon.state_dir import InputStore
from ssde_live.sources.source import Block
from ssde_live.states import State

# A shout that clips, or a muted second, is not a fault of the input; those frames are still `uncertain`.
FAULT_HOLD_S = 2.0
SIGNAL_FAULTS = {
    "dead": (
        State.DEAD_SIGNAL,
        "The signal is flat. Check the microphone, its cable, gain and phantom power.",
    ),
    "clipping": (State.CLIPPING, "The signal is clipping. Turn the gain down."),
    "broken": (State.BROKEN_SIGNAL, "The input delivers NaN or infinite samples. Check its driver."),
}

log = logging.getLogger(__name__)


class Channel:
    def __init__(self, number: int, model: Model, settings: Settings, named: Calibration | None) -> None:
        self.number = number
        self.state = State.STARTING
        self.detail: str | None = None
        self.reading: Reading | None = None
        self.calibrator = Calibrator(model, number, settings.threshold_of(number), named)
        self._model = model
        self._settings = settings
        self._store: InputStore | None = None
        self._pipeline = self._new_pipeline(None)
        self._saved_room: RoomState | None = None
        self._other_state_s = 0.0
        self._is_elsewhere = False

    @property
    def calibration_set_aside(self) -> bool:
        return self._is_elsewhere and self.calibrator.in_use is not None

    def hear(self, samples: Floats, block: Block) -> list[Heard]:
        if block.input_name and (self._store is None or self._store.input_name != block.input_name):
            self._attach(block.input_name)
        if not self.calibrator.has_audio:
            self.calibrator.has_audio = True
            self.state, self.detail = State.LISTENING, None
        if recorder := self.calibrator.recording:
            recorder.push(samples, block.rate_hz, follows_gap=block.follows_gap)
        self._pipeline.estimator.calibration = self.calibrator.in_use
        frames = self._pipeline.push(samples, block.rate_hz, follows_gap=block.follows_gap)
        for heard in frames:
            self._judge_signal(heard.reading)
            self._note_calibration(heard.reading.calibration_set_aside)
        return frames

    def lose_audio(self, state: State, detail: str | None) -> None:
        self.state, self.detail, self.reading = state, detail, None
        self.calibrator.interrupt(detail)

    def save_room(self) -> None:
        room = self._pipeline.estimator.room_state()
        if self._store and room != self._saved_room and self._store.save_room(room):
            self._saved_room = room

    def _attach(self, input_name: str) -> None:
        """Only an open card tells which microphone this is."""
        self.save_room()
        store = InputStore(self._settings.state_dir, self._model, input_name, self.number)
        self.calibrator.attach(store)
        self._store, self._saved_room = store, store.load_room()
        self._pipeline = self._new_pipeline(self._saved_room)
        self.save_room()  # so that a folder that cannot be written is reported now

    def _new_pipeline(self, room: RoomState | None) -> Pipeline:
        estimator = Estimator(self._model, threshold_dbfs=self._settings.threshold_of(self.number), room=room)
        return Pipeline(self._model, estimator, self._settings.hop_s)

    def _note_calibration(self, is_set_aside: bool) -> None:
        if is_set_aside and not self._is_elsewhere:
            log.warning(
                "Channel %d: the calibration is set aside, because the room sounds like another one. "
                "Distances are uncertain until you calibrate again or remove it.",
                self.number,
            )
        elif self._is_elsewhere and not is_set_aside and self.calibrator.in_use:
            log.info("Channel %d: the calibration fits the room, and is in use.", self.number)
        self._is_elsewhere = is_set_aside

    def _judge_signal(self, reading: Reading) -> None:
        is_first, self.reading = self.reading is None, reading
        state, detail = SIGNAL_FAULTS[reading.fault] if reading.fault else (State.LISTENING, None)
        self._other_state_s = 0.0 if state is self.state else self._other_state_s + self._settings.hop_s
        if is_first or self._other_state_s >= FAULT_HOLD_S or state in (State.LISTENING, State.BROKEN_SIGNAL):
            self.state, self.detail, self._other_state_s = state, detail, 0.0
