"""The doctor's checks. They run the daemon's own code, so they fail where it would, in the same words."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import Literal, NamedTuple

from ssde_live import storage
from ssde_live.config.sections import SourceSettings
from ssde_live.config.settings import Settings
from ssde_live.config.setups import load_setups
from ssde_live.core.distance.model import Model
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.listener import Listener
from ssde_live.core.moment import Moment
from ssde_live.core.position.coverage import coverage
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.daemon.notifier import Notifier
from ssde_live.daemon.signal_watch import SignalWatch
from ssde_live.daemon.sources import choose_source
from ssde_live.daemon.startup import load_broker
from ssde_live.errors import AudioError, SsdeError
from ssde_live.loading import load_model
from ssde_live.serve import server
from ssde_live.sources.card import list_inputs
from ssde_live.sources.source import Block

_QUIET_LISTEN_S = 3.3  # enough for a level
_LISTEN_S = 10.3  # enough to notice processing in a sound, or a camera's wrong rate
_FAINT_DBFS = -85


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL", "skip"]
    text: str


_SKIPPED = Finding("skip", "Needs what failed above.")


class Checks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model: Model | None = None
        self._setups: dict[str, Setup] = {}

    def findings(self) -> Iterator[tuple[str, Finding]]:
        """With each check's name, as soon as it is known. One failure hides none of the later checks."""
        settings = self._settings
        yield "model", _attempt(self._check_model)
        yield "settings", _attempt(self._check_settings)
        yield "PortAudio", _attempt(self._check_portaudio)
        yield "permissions", _attempt(self._check_permissions)
        trials = [SourceTrial(self._setup_of(name), each, name) for name, each in settings.sources.items()]
        asyncio.run(_listen_to_all(trials))
        for trial in trials:
            prefix = f"{trial.name}: " if len(trials) > 1 else ""
            for name, check in trial.checks().items():
                verdict, text = _attempt(check)
                yield name, Finding(verdict, prefix + text)
        yield "state", _attempt(self._check_state_dir)
        yield "port", _attempt(self._check_port)
        if settings.mqtt_url:
            yield "broker", _attempt(self._check_broker)
        if any(rule.notify for rule in settings.alerts.values()):
            yield "notify", _attempt(self._check_addresses)

    def _setup_of(self, name: str) -> Setup | None:
        """A bad zone or calibration does not keep the signal from being checked."""
        if name in self._setups or not self._model:
            return self._setups.get(name)
        return Setup(
            model=self._model, inputs=dict.fromkeys(self._settings.sources[name].channels, InputSetup())
        )

    def _check_model(self) -> Finding:
        self._model = load_model(self._settings.model)
        return Finding("ok", f"{self._model.name} ({self._model.id}) loads.")

    def _check_settings(self) -> Finding:
        if not self._model:
            return _SKIPPED
        self._setups = load_setups(self._settings)
        return Finding("ok", "The zones and alerts are valid, and the files that are named load.")

    def _check_portaudio(self) -> Finding:
        if not self._has_card:
            return Finding("ok", "Only a sound card needs it.")
        return Finding("ok", f"It loads. Inputs found: {len(asyncio.run(list_inputs()))}.")

    def _check_permissions(self) -> Finding:
        nodes = sorted(Path("/dev/snd").glob("pcm*c")) if self._has_card else []
        if nodes and not any(os.access(node, os.R_OK | os.W_OK) for node in nodes):
            raise AudioError(f"No permission to open {nodes[0]}. Add this user to the audio group.")
        return Finding("ok", "This user may open sound cards." if nodes else "No card in /dev/snd needs any.")

    def _check_state_dir(self) -> Finding:
        storage.check_writable(self._settings.state_dir / "token")
        return Finding("ok", f"{self._settings.state_dir} can be written.")

    def _check_port(self) -> Finding:
        server.check_tls(self._settings.tls_cert, self._settings.tls_key)
        server.bind(self._settings.host, self._settings.port).close()
        return Finding("ok", f"{self._settings.host} port {self._settings.port} is free.")

    def _check_broker(self) -> Finding:
        broker = load_broker(self._settings)
        assert broker
        broker.check()
        return Finding("ok", f"{broker.url.public} accepts the login.")

    def _check_addresses(self) -> Finding:
        Notifier.of(self._settings)
        return Finding("ok", "The addresses are well formed. To try one, use the dashboard's test button.")

    @property
    def _has_card(self) -> bool:
        return any(not (each.url or each.is_recording) for each in self._settings.sources.values())


class SourceTrial:
    """A few seconds of one source, heard as the daemon would hear them."""

    def __init__(self, setup: Setup | None, settings: SourceSettings, name: str) -> None:
        self.name = name
        self._setup = setup
        self._listener = Listener(setup) if setup else None
        self._settings = settings
        self._moments: list[Moment] = []
        self._last_block: Block | None = None
        self._fault: SsdeError | None = None

    async def listen(self) -> None:
        listener = self._listener
        if listener:
            listener.observers.append(self._moments.append)
        try:
            async with aclosing(choose_source(self._settings, FRAME_S).blocks()) as blocks:
                began_at_s = None
                async for block in blocks:
                    self._last_block, began_at_s = block, began_at_s or block.ended_at_s - block.duration_s
                    if listener:
                        listener.hear(block.samples, block.rate_hz)
                    needs_long = self._settings.url or self._has_sound
                    if block.ended_at_s - began_at_s > (_LISTEN_S if needs_long else _QUIET_LISTEN_S):
                        break
        except SsdeError as error:
            self._fault = error

    def checks(self) -> dict[str, Callable[[], Finding]]:
        checks = {
            "device": self._check_device,
            "signal": self._check_signal,
            "processing": self._check_processing,
            "calibration": self._check_calibration,
        }
        return checks | {"layout": self._check_layout} if self._settings.positions_m else checks

    @property
    def _has_sound(self) -> bool:
        return any(moment.estimates for moment in self._moments)

    def _check_device(self) -> Finding:
        if self._fault:
            raise self._fault
        assert self._last_block
        block = self._last_block
        if block.warning:
            return Finding("warn", block.warning)
        return Finding(
            "ok", f'"{block.input_name or self.name}" is free, and delivers audio at {block.rate_hz} Hz.'
        )

    def _check_signal(self) -> Finding:
        if not self._moments:
            return _SKIPPED
        levels, is_faint = [], False
        for channel in self._settings.channels:
            watch = SignalWatch(is_noise_gated=self._settings.input_of(channel).noise_gated)
            frames = [moment.frames[channel] for moment in self._moments]
            *_, (_, detail) = map(watch.judge, frames)
            if detail:
                raise AudioError(f"Channel {channel}: {detail}")
            level_dbfs = max(frame.gating.level_dbfs for frame in frames)
            is_faint |= level_dbfs < _FAINT_DBFS
            levels.append(f"Channel {channel} is at {level_dbfs:.0f} dBFS.")
        if is_faint:
            return Finding(
                "warn", f"{' '.join(levels)} That is faint: talk, and if it stays so, turn the gain up."
            )
        return Finding("ok", " ".join(levels))

    def _check_processing(self) -> Finding:
        if not self._moments:
            return _SKIPPED
        readings = self._moments[-1].readings
        if causes := [
            f"Channel {channel}: {each.processing}" for channel, each in readings.items() if each.processing
        ]:
            return Finding("warn", " ".join(causes))
        if not self._has_sound:
            return Finding("ok", "Only a sound can show it. To check, run this again while someone talks.")
        return Finding("ok", "The sound shows no sign of noise suppression or the like.")

    def _check_layout(self) -> Finding:
        if not self._setup or not self._setup.positions_m:
            return _SKIPPED
        if self._listener and (fault := self._listener.locator.fault):
            return Finding("warn", fault)
        return Finding("ok", coverage(self._setup.positions_m, self._setup.room_m).summary)

    def _check_calibration(self) -> Finding:
        paths = [self._settings.calibration, *(each.calibration for each in self._settings.inputs.values())]
        if not any(paths):
            return Finding("ok", "No file is set.")
        inputs = self._setup.inputs if self._setup else {}
        calibrations = {channel: each.calibration for channel, each in inputs.items() if each.calibration}
        if not self._setup or not calibrations:
            return _SKIPPED
        for channel, calibration in calibrations.items():
            if self._last_block and self._last_block.input_name:
                calibration.check(self._setup.model, self._last_block.input_name, channel)
        return Finding("ok", " ".join(f"{path} fits." for path in paths if path))


async def _listen_to_all(trials: list[SourceTrial]) -> None:
    await asyncio.gather(*(trial.listen() for trial in trials))


def _attempt(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except SsdeError as error:
        return Finding("FAIL", str(error))
