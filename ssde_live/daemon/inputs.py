"""One input of the running daemon: its state, its calibration, and its learned room."""

import logging
import time
from collections.abc import Callable
from functools import partial

from ssde_live.config.sections import InputSettings
from ssde_live.core.distance.reading import Reading
from ssde_live.core.frames.frame import Floats
from ssde_live.core.listener import Listener
from ssde_live.core.moment import Moment
from ssde_live.daemon.calibrator import Calibrator
from ssde_live.daemon.signal_watch import SignalWatch
from ssde_live.daemon.state_dir import InputStore
from ssde_live.sources.source import Block
from ssde_live.states import State

log = logging.getLogger(__name__)


class Input:
    def __init__(self, channel: int, listener: Listener, settings: InputSettings) -> None:
        setup = listener.setup
        self.channel = channel
        self.name = setup.names[channel]
        self.label = f"{setup.source} channel {channel}"
        self.state = State.STARTING
        self.detail: str | None = None
        self.deaf_since_s: float | None = time.monotonic()
        self.reading: Reading | None = None
        own = setup.inputs[channel]
        self.calibrator = Calibrator(setup.model, channel, own.threshold_dbfs, own.calibration)
        self._estimator = listener.estimators[channel]
        self._signal = SignalWatch(is_noise_gated=settings.noise_gated)
        self._store: InputStore | None = None
        self._is_set_aside = False
        listener.observers.append(self._note)

    @property
    def calibration_set_aside(self) -> bool:
        return self._is_set_aside and self.calibrator.in_use is not None

    @property
    def is_self_calibrated(self) -> bool:
        return self._estimator.self_calibration is not None

    def attach(self, store: InputStore) -> None:
        """Only an open card tells which microphone this is."""
        self.calibrator.attach(store)
        self._store = store
        self._estimator.restore_room(store.room.load())

    def receive(self, samples: Floats, block: Block) -> None:
        """Called with each block, before the listener hears it."""
        if not self.calibrator.has_audio:
            self.calibrator.has_audio = True
            self.state, self.detail = State.LISTENING, None
        if recorder := self.calibrator.recording:
            recorder.push(samples, block.rate_hz, follows_gap=block.follows_gap)
        self._estimator.calibration = self.calibrator.in_use

    def lose_audio(self, state: State, detail: str | None) -> None:
        self._enter(state, detail)
        self.reading = None
        self.calibrator.interrupt(detail)

    def writes(self) -> list[Callable[[], object]]:
        return [partial(self._store.room.save, self._estimator.room_state())] if self._store else []

    def _enter(self, state: State, detail: str | None) -> None:
        self.state, self.detail = state, detail
        is_hearing = state in (State.LISTENING, State.CLIPPING)
        self.deaf_since_s = None if is_hearing else self.deaf_since_s or time.monotonic()

    def _note(self, moment: Moment) -> None:
        self.reading = reading = moment.readings[self.channel]
        self._enter(*self._signal.judge(moment.frames[self.channel]))
        if reading.room_changed:
            log.warning("%s: the microphone seems to have moved.", self.label)
        if reading.calibration_set_aside and not self._is_set_aside:
            log.warning(
                "%s: the calibration is set aside, because the room sounds like another one. "
                "Distances are uncalibrated until you calibrate again.",
                self.label,
            )
        elif self._is_set_aside and not reading.calibration_set_aside and self.calibrator.in_use:
            log.info("%s: the calibration fits the room, and is in use.", self.label)
        self._is_set_aside = reading.calibration_set_aside
