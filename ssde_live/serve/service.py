"""What the web layer needs from the daemon, which it may not import."""

from typing import Protocol

from ssde_live.core.messages import Event, Health, Hello, PauseStatus
from ssde_live.history.history import History
from ssde_live.serve.calibration_api import Calibrating
from ssde_live.serve.hub import Hub
from ssde_live.serve.known_sources_api import Knowing


class Service(Protocol):
    hub: Hub
    history: History

    @property
    def known_sources(self) -> Knowing: ...
    def hello(self) -> Hello: ...
    def health(self) -> Health: ...
    def open_events(self) -> list[Event]:
        """As last announced: at most one for each source, oldest first."""

    def unannounced_ids(self) -> set[int]:
        """Of the events that have started, and whose end has not been published."""

    async def send_test(self, rule: str) -> int: ...
    def pause_status(self) -> PauseStatus: ...
    def set_paused(self, is_paused: bool, duration_s: float | None = None) -> PauseStatus: ...
    def calibrator(self, source: str | None, channel: int) -> Calibrating | None:
        """With no source, the first one's."""
