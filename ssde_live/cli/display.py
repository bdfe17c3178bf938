"""What is redrawn in a terminal. It is all rich Text, which takes no markup from a name."""

import time
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from ssde_live.cli.monitor import describe
from ssde_live.cli.terminal import printable
from ssde_live.core.messages import Message, Prediction, Status
from ssde_live.states import State

_METER_CELLS = 30
_METER_FLOOR_DBFS = -90
_FRESH_S = 2.5


def level_meter(level_dbfs: float | None, threshold_dbfs: float | None) -> Text:
    """A bar from -90 to 0 dBFS, with a mark at the gate."""
    cells = ["-"] * _METER_CELLS
    if level_dbfs is None or threshold_dbfs is None:
        return Text(f"[{''.join(cells)}] no level yet", "dim")
    filled = _cell(level_dbfs)
    cells[:filled] = "#" * filled
    cells[min(_cell(threshold_dbfs), _METER_CELLS - 1)] = "|"
    return Text.assemble(
        (f"[{''.join(cells)}]", "green" if level_dbfs > threshold_dbfs else "dim"),
        f" level {level_dbfs:.0f} dBFS, threshold {threshold_dbfs:.0f}",
    )


def _cell(dbfs: float) -> int:
    return round(_METER_CELLS * min(max(1 - dbfs / _METER_FLOOR_DBFS, 0), 1))


def progress_bar(*, is_shown: bool, above_stdout: bool = False) -> Progress:
    """A bar on standard error. With `above_stdout`, what is printed meanwhile appears above it."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=above_stdout,
        disable=not is_shown,
    )


class LiveView:
    """Each channel's state, level and latest distance."""

    def __init__(self) -> None:
        self._live = Live(console=Console(stderr=True), auto_refresh=False)
        self._statuses: dict[tuple[str, int], Status] = {}
        self._latest: dict[tuple[str, int], tuple[Prediction, float]] = {}

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, message: Message) -> None:
        if isinstance(message, Status):
            self._statuses[message.source, message.channel] = message
        elif isinstance(message, Prediction):
            self._latest[message.source, message.channel] = (message, time.monotonic())
        self._live.update(Group(*map(self._panel, self._statuses.values())), refresh=True)

    def _panel(self, status: Status) -> Text:
        distance = Text("no sound yet", "dim")
        if latest := self._latest.get((status.source, status.channel)):
            age_s = time.monotonic() - latest[1]
            is_fresh = age_s < _FRESH_S
            words = describe(latest[0]) + ("" if is_fresh else f", {age_s:.0f} s ago")
            distance = Text(words, "bold" if is_fresh else "dim")
        notes = {
            "paused": status.paused,
            "calibration set aside": status.calibration_set_aside,
            "calibrated": status.calibrated and not status.calibration_set_aside,
        }
        return Text.assemble(
            f"\n{printable(status.source)} channel {status.channel}: ",
            (status.state, "green" if status.state is State.LISTENING else "yellow"),
            "".join(f", {note}" for note, applies in notes.items() if applies),
            "\n  ",
            level_meter(status.level_dbfs, status.threshold_dbfs),
            "\n  distance ",
            distance,
        )
