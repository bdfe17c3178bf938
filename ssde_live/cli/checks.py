"""The doctor's checks. They run the daemon's own code, so they fail where it would, in the same words."""

import asyncio
import os
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

from ssde_live import storage
from ssde_live.config.settings import Settings
from ssde_live.config.setups import load_setups
from ssde_live.core.distance.model import Model
from ssde_live.core.frames.framing import Framer
from ssde_live.daemon.signal_watch import SIGNAL_FAULTS
from ssde_live.daemon.sources import choose_source
from ssde_live.errors import AudioError
from ssde_live.loading import load_model
from ssde_live.serve import server
from ssde_live.sources.card import list_inputs
from ssde_live.sources.source import Block

_LISTEN_S = 2.3
_FAINT_DBFS = -85


class Checks:
    """Each returns what it found, or None if an earlier failure rules it out, or raises SsdeError."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._name, self._source = settings.only_source()
        self._model: Model | None = None
        self._blocks: list[Block] = []

    def all(self) -> dict[str, Callable[[], str | None]]:
        return {
            "model": self._check_model,
            "PortAudio": self._check_portaudio,
            "permissions": self._check_permissions,
            "device": self._check_device,
            "signal": self._check_signal,
            "calibration": self._check_calibration,
            "state": self._check_state_dir,
            "port": self._check_port,
        }

    def _check_model(self) -> str:
        self._model = load_model(self._settings.model)
        return f"{self._model.name} ({self._model.id}) loads."

    def _check_portaudio(self) -> str:
        if self._source.url:
            return "A camera does not need it."
        return f"It loads. Inputs found: {len(asyncio.run(list_inputs()))}."

    def _check_permissions(self) -> str:
        nodes = sorted(Path("/dev/snd").glob("pcm*c"))
        if nodes and not any(os.access(node, os.R_OK | os.W_OK) for node in nodes):
            raise AudioError(f"No permission to open {nodes[0]}. Add this user to the audio group.")
        return "This user may open sound cards." if nodes else "There is no card in /dev/snd to need any."

    def _check_device(self) -> str:
        source = choose_source(self._source, self._settings.hop_s)

        async def listen() -> None:
            async with aclosing(source.blocks()) as blocks:
                async for block in blocks:
                    self._blocks.append(block)
                    if sum(each.duration_s for each in self._blocks) > _LISTEN_S:
                        break

        asyncio.run(listen())
        first = self._blocks[0]
        return f'"{first.input_name or source.name}" is free, and delivers audio at {first.rate_hz} Hz.'

    def _check_signal(self) -> str | None:
        if not self._model or not self._blocks:
            return None
        levels = []
        framer = Framer(dict.fromkeys(self._source.channels))
        moments = [each for block in self._blocks for each in framer.push(block.samples, block.rate_hz)]
        if not moments:
            return None
        for channel, frame in moments[-1].items():
            if frame.fault:
                raise AudioError(f"Channel {channel}: {SIGNAL_FAULTS[frame.fault][1]}")
            advice = " That is faint: talk, and if it stays so, turn the gain up."
            is_faint = frame.gating.level_dbfs < _FAINT_DBFS
            levels.append(f"Channel {channel} is at {frame.gating.level_dbfs:.0f} dBFS.{advice * is_faint}")
        return " ".join(levels)

    def _check_calibration(self) -> str | None:
        paths = [self._source.calibration, *(each.calibration for each in self._source.inputs.values())]
        if not any(paths):
            return "No file is set."
        if not self._model:
            return None
        for channel, each in load_setups(self._settings)[self._name].inputs.items():
            if each.calibration and self._blocks and (input_name := self._blocks[0].input_name):
                each.calibration.check(self._model, input_name, channel)
        return " ".join(f"{path} fits." for path in paths if path)

    def _check_state_dir(self) -> str:
        storage.check_writable(self._settings.state_dir / "token")
        return f"{self._settings.state_dir} can be written."

    def _check_port(self) -> str:
        server.check_tls(self._settings.tls_cert, self._settings.tls_key)
        server.bind(self._settings.host, self._settings.port).close()
        return f"{self._settings.host} port {self._settings.port} is free."
